"""The syntax tree of XPath 1.0, without abbreviations.

`//` is a `descendant-or-self::node()` step, `.` is `self::node()` and `..` is `parent::node()`.
Parentheses leave no trace. `at` is an index into the query's text, for error messages; it takes
no part in equality.
"""

from __future__ import annotations

from dataclasses import dataclass, field


class _Printable:
    __slots__ = ()

    def __str__(self) -> str:
        from .printer import unparse  # the printer imports this module

        assert isinstance(self, Expr | Step | NameTest | KindTest)
        return unparse(self)


@dataclass(frozen=True, slots=True)
class NameTest(_Printable):
    """`name`, `p:name`, `p:*`, `*:name`, or `*`, which is `NameTest("*", "*")`."""

    prefix: str  # "" when there is none
    local: str


@dataclass(frozen=True, slots=True)
class KindTest(_Printable):
    kind: str  # "node", "text", "comment" or "processing-instruction"
    target: str | None = None


@dataclass(frozen=True, slots=True)
class Step(_Printable):
    axis: str  # as XPath spells it
    test: NameTest | KindTest
    predicates: tuple[Expr, ...] = ()
    at: int = field(default=0, compare=False, repr=False)


class Expr(_Printable):
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Root(Expr):
    """`/`"""


@dataclass(frozen=True, slots=True)
class Path(Expr):
    """One or more steps from `start`, which is no `Path`; None is the context node."""

    start: Expr | None
    steps: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class Filter(Expr):
    """`(base)[predicate]...`: positions count in document order."""

    base: Expr
    predicates: tuple[Expr, ...]
    at: int = field(default=0, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Binary(Expr):
    operator: str  # or and = != < <= > >= + - * div mod | intersect except
    left: Expr
    right: Expr
    at: int = field(default=0, compare=False, repr=False)

    # A chain of thousands of operands leans left, too deep for the generated, recursive methods.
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


@dataclass(frozen=True, slots=True)
class Negate(Expr):
    operand: Expr


@dataclass(frozen=True, slots=True)
class Call(Expr):
    name: str
    arguments: tuple[Expr, ...] = ()
    at: int = field(default=0, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Literal(Expr):
    value: str


@dataclass(frozen=True, slots=True)
class Number(Expr):
    value: float


@dataclass(frozen=True, slots=True)
class Variable(Expr):
    name: str
    at: int = field(default=0, compare=False, repr=False)
