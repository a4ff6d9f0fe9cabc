"""A condition over the nodes of several streams.

Each largest part that reads one variable becomes a *probe*: a column, which the engine computes at
that variable's node. What remains compares the probes of several rows, by XPath's rules.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from spex.flow.columns import Row
from spex.plan import ranks
from spex.plan.functions import COMPARISONS, FUNCTIONS
from spex.plan.ordering import order_of_texts
from spex.plan.values import to_boolean, to_number, to_string
from spex_rewriter import Expr, XPathError, is_plain, type_of, walk
from spex_rewriter.analysis import in_own_context
from spex_rewriter.language import READS_CONTEXT_NODE, TAKES_A_NUMBER
from spex_rewriter.syntax import Binary, Call, Each, Filter, Literal, Negate, Number, Path, Variable
from spex_rewriter.tree import map_operands, operands, path

Evaluate = Callable[
    [Sequence[Row]], Any
]  # takes a row for each variable; a node-set is its strings

_FROM_TEXT: dict[str, Callable[[Any], Any]] = {
    "node-set": lambda texts: texts or (),
    "string": lambda text: text or "",
    "number": lambda text: float(text or "nan"),
    "boolean": lambda text: text == "true",
}


class Side(NamedTuple):
    port: int  # the number of its variable
    column: int
    type: str

    def read(self, row: Row) -> Any:
        return _FROM_TEXT[self.type](row[self.column])

    def keys(self, row: Row) -> dict[str, None]:
        return dict.fromkeys(self.read(row) if self.type == "node-set" else [self.read(row)])


class Test(NamedTuple):
    """One of the conditions that `and` joins at the top."""

    holds: Evaluate
    ports: frozenset[int]
    equal: tuple[Side, ...] = ()  # the two sides, if it asks for equal strings


def variables_in(expr: Expr) -> list[Variable]:
    return [node for node in walk(expr) if isinstance(node, Variable)]


def at_own_node(expr: Expr, *, is_only_variable: bool) -> Expr:
    """An expression over one variable, with that variable's node as its context."""

    def moved(node: Expr) -> Expr:
        match node:
            case Path(None, (first, *_)) if not is_only_variable:
                raise XPathError("with several streams, a path starts at a variable", first.at)
            case Call(name, ()) if name in READS_CONTEXT_NODE and not is_only_variable:
                raise XPathError(f"with several streams, {name}() needs a variable", node.at)
            case Path(start, steps):
                return path(None if isinstance(start, Variable | None) else moved(start), *steps)
            case Filter(base, predicates):
                return Filter(moved(base), predicates)
            case Each(_, source):
                return node.replace(source=moved(source))
        return map_operands(node, moved)

    return moved(expr)


def refuse_variables_in_predicates(expr: Expr) -> None:
    for node in in_own_context(expr):
        for inner in (operand for operand, shares_context in operands(node) if not shares_context):
            for variable in variables_in(inner):
                place = f"after '{node.operator}'" if isinstance(node, Each) else "inside [...]"
                advice = "compare two paths, as in $x/a = $y/b"
                raise XPathError(f"${variable.name} cannot stand {place}; {advice}", variable.at)


class Splitter:
    """`add_probe(port, expr)` gives the column that will have `expr` for the nodes of that port."""

    def __init__(
        self, names: Sequence[str], add_probe: Callable[[int, Expr], int], strict: bool
    ) -> None:
        self._names, self._add_probe, self._strict = list(names), add_probe, strict

    def tests(self, expr: Expr) -> list[Test]:
        ports = self.ports(expr)
        if len(ports) < 2:
            return [Test(self._compiled(Call("boolean", (expr,))), ports or frozenset({0}))]
        if isinstance(expr, Binary) and expr.operator == "and":
            return self.tests(expr.left) + self.tests(expr.right)
        choices = (n for n in in_own_context(expr) if isinstance(n, Call) and n.name == "if")
        if not is_plain(expr, with_formulas=True) or any(len(self.ports(n)) > 1 for n in choices):
            reason = "a condition on several streams must be XPath 1.0 outside its predicates"
            raise XPathError(reason, variables_in(expr)[0].at)
        equal: tuple[Side, ...] = ()
        if isinstance(expr, Binary) and expr.operator == "=":
            sides = expr.left, expr.right
            if all(len(self.ports(s)) == 1 and type_of(s) in ("node-set", "string") for s in sides):
                equal = tuple(map(self._probe, sides))
        return [Test(self._converted(expr, to_boolean), ports, equal)]

    def ports(self, expr: Expr) -> frozenset[int]:
        return frozenset(self._names.index(each.name) for each in variables_in(expr))

    def _probe(self, expr: Expr) -> Side:
        port = min(self.ports(expr), default=0)
        column = self._add_probe(port, at_own_node(expr, is_only_variable=False))
        return Side(port, column, type_of(expr))

    def _compiled(self, expr: Expr) -> Evaluate:
        if isinstance(expr, Literal | Number):
            return lambda rows: expr.value
        if len(self.ports(expr)) < 2:
            probe = self._probe(expr)
            return lambda rows: probe.read(rows[probe.port])
        match expr:
            case Binary("and" | "or", left, right):
                one, other = (self._converted(side, to_boolean) for side in (left, right))
                if expr.operator == "and":
                    return lambda rows: one(rows) and other(rows)
                return lambda rows: one(rows) or other(rows)
            case Binary(operator, left, right) if operator in COMPARISONS:
                return self._comparison(operator, left, right)
            case Binary(operator, left, right) if operator in FUNCTIONS:
                return self._call(FUNCTIONS[operator], (left, self._number), (right, self._number))
            case Negate(operand):
                return self._call(FUNCTIONS["negate"], (operand, self._number))
            case Call("not" | "boolean", (operand,)):
                truth = self._converted(operand, to_boolean)
                return truth if expr.name == "boolean" else lambda rows: not truth(rows)
            case Call(name, (first, *rest)) if name in FUNCTIONS:
                return self._call(
                    FUNCTIONS[name],
                    (first, self._number if name in TAKES_A_NUMBER else to_string),
                    *((each, self._number if name == "substring" else to_string) for each in rest),
                )
        raise XPathError("one node-set cannot span several streams", variables_in(expr)[-1].at)

    def _number(self, value: Any) -> float:
        return to_number(value, self._strict)

    def _converted(self, expr: Expr, convert: Callable[[Any], Any]) -> Evaluate:
        value = self._compiled(expr)
        if type_of(expr) == "node-set" and convert is not to_boolean:
            return lambda rows: convert(next(iter(value(rows)), ""))
        return lambda rows: convert(value(rows))

    def _call(
        self, function: Callable[..., Any], *arguments: tuple[Expr, Callable[[Any], Any]]
    ) -> Evaluate:
        values = [self._converted(*each) for each in arguments]
        return lambda rows: function(*[value(rows) for value in values])

    def _by_rank(self, name: str, subject: Expr, operator: str, constant: ranks.Exact) -> Evaluate:
        """The subject reads several streams, and so is no node-set."""
        table, rank_of = ranks.ranked(name, [constant])
        text, rank, compare = self._compiled(subject), FUNCTIONS[name], COMPARISONS[operator]
        return lambda rows: compare(rank(text(rows), table), rank_of[constant])

    def _comparison(self, operator: str, left: Expr, right: Expr) -> Evaluate:
        """A comparison by section 3.4 of XPath 1.0."""
        if not self._strict and (by_rank := ranks.by_rank(operator, left, right)):
            return self._by_rank(*by_rank)
        types, compare = (type_of(left), type_of(right)), COMPARISONS[operator]
        is_equality = operator in ("=", "!=")
        if "boolean" in types and (is_equality or "node-set" in types):
            return self._call(compare, (left, to_boolean), (right, to_boolean))
        orders_texts = not (is_equality or self._strict) and ranks.are_computed_texts(left, right)
        are_texts = orders_texts or (is_equality and "number" not in types)
        convert = to_string if are_texts else self._number

        def members(expr: Expr) -> Evaluate:
            value, is_set = self._compiled(expr), type_of(expr) == "node-set"
            return lambda rows: list(map(convert, value(rows) if is_set else [value(rows)]))

        ones, others = members(left), members(right)
        if orders_texts:
            return lambda rows: any(
                compare(*order_of_texts(a, b)) for a in ones(rows) for b in others(rows)
            )
        return lambda rows: any(compare(a, b) for a in ones(rows) for b in others(rows))
