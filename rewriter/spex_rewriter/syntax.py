"""The syntax tree of XPath 1.0, without abbreviations.

`//` is a `descendant-or-self::node()` step, `.` is `self::node()` and `..` is `parent::node()`.
Parentheses leave no trace. `at` is an index into the query's text, for error messages; it takes
no part in equality.
"""

from __future__ import annotations

from .record import Record


class Printable(Record):
    """The printer, which needs these classes first, gives them their `__str__`."""


class NameTest(Printable):
    """`name`, `p:name`, `p:*`, `*:name`, or `*`, which is `NameTest("*", "*")`."""

    prefix: str  # "" when there is none
    local: str


class KindTest(Printable):
    kind: str  # "node", "text", "comment" or "processing-instruction"
    target: str | None = None


class Step(Printable):
    axis: str  # as XPath spells it
    test: NameTest | KindTest
    predicates: tuple[Expr, ...] = ()
    at: int = 0


class Expr(Printable):
    pass


class Root(Expr):
    """`/`"""


class Path(Expr):
    """One or more steps from `start`, which is no `Path`; None is the context node."""

    start: Expr | None
    steps: tuple[Step, ...]


class Filter(Expr):
    """`(base)[predicate]...`: positions count in document order."""

    base: Expr
    predicates: tuple[Expr, ...]
    at: int = 0


class Binary(Expr):
    operator: str  # or and = != < <= > >= + - * div mod | intersect except
    left: Expr
    right: Expr
    at: int = 0

    # A chain of thousands of operands leans left, too deep for the recursive methods.
    def _flattened(self) -> tuple[Expr | str, ...]:
        parts: list[Expr | str] = []
        link: Expr = self
        while isinstance(link, Binary):
            parts += (link.right, link.operator)
            link = link.left
        return (*parts, link)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Binary) and self._flattened() == other._flattened()

    def __hash__(self) -> int:
        return hash(self._flattened())


class Negate(Expr):
    operand: Expr


class Call(Expr):
    name: str
    arguments: tuple[Expr, ...] = ()
    at: int = 0


class Literal(Expr):
    value: str


class Number(Expr):
    value: float


class Variable(Expr):
    name: str
    at: int = 0
