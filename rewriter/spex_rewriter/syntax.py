"""The syntax tree of XPath, without abbreviations.

`//` is a `descendant-or-self::node()` step, `.` is `self::node()` and `..` is `parent::node()`.
Parentheses leave no trace, nor do `=>` and `union`. `at` is an index into the query's text, for
error messages; it takes no part in equality.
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
    kind: str  # as XPath spells it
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
    operator: str  # a key of PRECEDENCE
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
    """`if (a) then b else c` is a call of "if" with three arguments."""

    name: str
    arguments: tuple[Expr, ...] = ()
    at: int = 0


class Literal(Expr):
    value: str


class Number(Expr):
    value: float
    text: str = ""  # As it is written, which tells an integer, a decimal and a double apart.

    @classmethod
    def whole(cls, number: int) -> Number:
        try:
            return cls(float(number), str(number))
        except OverflowError:
            return cls(float("inf" if number > 0 else "-inf"))

    @property
    def digits(self) -> str:
        """Empty, unless it is a whole number too long for a double to tell from its neighbours."""
        is_long = 2**53 <= abs(self.value) < float("inf") and self.text.lstrip("-").isdigit()
        return self.text.lstrip("0") if is_long else ""

    def _compared(self) -> tuple[float, str]:
        return self.value, self.digits


class Variable(Expr):
    """A variable to which the caller gives a value."""

    name: str
    at: int = 0


# The rest is beyond XPath 1.0.


class Sequence(Expr):
    items: tuple[Expr, ...] = ()


class Each(Expr):
    """`source ! body`, or `source/body` where the body is no plain step."""

    operator: str
    source: Expr
    body: Expr
    at: int = 0


class Binding(Expr):
    """`for`, `let`, `some` or `every`, with one variable. No other in the query has its name."""

    keyword: str
    name: str
    value: Expr
    body: Expr


class Local(Expr):
    """The variable of a `Binding`."""

    name: str


class Cast(Expr):
    operator: str  # "cast" or "castable"
    operand: Expr
    type: str  # such as "xs:date?"
