"""What a rule of spelling is, and what it may know of the place where it applies."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce, update_wrapper
from itertools import count

from ..analysis import is_positional, may_be_number, type_of
from ..parser import parse
from ..printer import unparse
from ..sites import Site
from ..syntax import Binary, Call, Each, Expr, Filter, KindTest, Path, Step
from ..terms import Term
from ..tree import map_operands, operands, path, walk

SELF = Step("self", KindTest("node"), (), -1)
HERE = Path(None, (SELF,))
_MOST_COPIED = 200  # parts of a tree; copies of copies would grow exponentially


class Written(Term):
    """A syntax tree, as a trace holds it."""

    def __init__(self, expr: Expr) -> None:
        self.expr = expr

    def to_syntax(self) -> Expr:
        return self.expr


class Nesting(Site):
    """Where an expression stands in its query. By default, it is the whole query."""

    def __init__(
        self, around: tuple[Nesting, Expr, int] | None = None, *, at_root: bool = True
    ) -> None:
        self.around = around
        self.is_at_root = at_root
        self.is_on_node = True  # The rules take `.` for a node.
        self.is_tested = False

    def inside(self, parent: Expr, index: int, operand: Expr, shares_context: bool) -> Nesting:
        place = Nesting((self, parent, index))
        place.is_at_root = self.is_at_root and shares_context
        match parent:
            case _ if shares_context:
                place.is_on_node = self.is_on_node
            case Filter(source) | Each("!", source):
                place.is_on_node = self.is_on_node and is_nodes(source)
        match parent:
            case Filter() | Path() if not shares_context:
                place.is_tested = not may_be_number(operand)
            case Binary("and" | "or") | Call("not" | "boolean"):
                place.is_tested = True
            case Call("if"):
                place.is_tested = index == 0 or self.is_tested
        return place

    def whole_query(self, term: Term) -> Term:
        expr, place = term.to_syntax(), self
        while place.around:
            place, parent, index = place.around
            expr = with_operand(parent, index, expr)
        return Written(expr)


Respelling = Callable[[Expr, Nesting], Expr | None]


class Spelling:
    """One equivalence. `why` says in a sentence why it holds."""

    def __init__(self, change: Respelling, why: str) -> None:
        self.change, self.why, self.name = change, why, change.__name__
        update_wrapper(self, change)  # type: ignore[arg-type]  # doctest then finds the examples

    def show(self, query: str) -> str | None:
        """The query after one application, at the outermost place that fits; None if none does."""
        places = [(parse(query), Nesting())]
        for expr, place in places:
            if place.is_on_node and (new := self.change(expr, place)) is not None:
                return unparse(place.whole_query(Written(new)).to_syntax(), abbreviate=True)
            places += [(o[0], place.inside(expr, i, *o)) for i, o in enumerate(operands(expr))]
        return None


def spelling(why: str) -> Callable[[Respelling], Spelling]:
    return lambda change: Spelling(change, why)


def with_operand(expr: Expr, index: int, new: Expr) -> Expr:
    indexes = count()
    return map_operands(expr, lambda old: new if next(indexes) == index else old)


def is_nodes(expr: Expr) -> bool:
    return type_of(expr) == "node-set"


def can_copy(expr: Expr, times: int = 1) -> bool:
    return sum(times for _ in walk(expr)) <= _MOST_COPIED


def joined(operator: str, exprs: Iterable[Expr]) -> Expr:
    return reduce(lambda left, right: Binary(operator, left, right), exprs)


def negated(condition: Expr) -> Expr:
    return Call("not", (condition,))


def where(nodes: Expr, condition: Expr) -> Expr:
    """The condition must not ask for a position."""
    if is_positional(condition):
        condition = Call("boolean", (condition,))
    if not isinstance(nodes, Path):
        return Filter(nodes, (condition,))
    *steps, last = nodes.steps
    return path(nodes.start, *steps, last.replace(predicates=(*last.predicates, condition)))
