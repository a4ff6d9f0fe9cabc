"""The syntax tree of XPath 1.0, without abbreviations.

`//` is a `descendant-or-self::node()` step, `.` is `self::node()` and `..` is `parent::node()`.
Parentheses leave no trace. `at` is an index into the query's text, for error messages; it takes
no part in equality.
"""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class NameTest:
    """`name`, `p:name`, `p:*`, `*:name`, or `*`, which is `NameTest("*", "*")`."""

    prefix: str  # "" when there is none
    local: str


@dataclass(frozen=True, slots=True)
class KindTest:
    kind: str  # "node", "text", "comment" or "processing-instruction"
    target: str | None = None


@dataclass(frozen=True, slots=True)
class Step:
    axis: str  # as XPath spells it
    test: NameTest | KindTest
    predicates: tuple[Expr, ...] = ()
    at: int = field(default=0, compare=False, repr=False)


class Expr:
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
