"""A condition over the nodes of several streams, as formulas over a row for each variable.

Each largest part that reads one variable becomes a *probe*: a column, which the engine computes at
that variable's node. What remains compares the probes by XPath's rules. A node-set is its strings.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product, starmap
from operator import not_
from typing import Any

from spex.flow.columns import Type
from spex.flow.formula import Apply, Connective, Constant, Formula, Item
from spex.flow.routing.binding import at_own_node, variables_in
from spex.plan import ranks
from spex.plan.functions import COMPARISONS, FUNCTIONS
from spex.plan.ordering import order_of_texts
from spex_rewriter import Expr, XPathError, is_plain, type_of
from spex_rewriter.analysis import in_own_context
from spex_rewriter.language import TAKES_A_NUMBER
from spex_rewriter.syntax import Binary, Call, Literal, Negate, Number

_FROM_TEXT: dict[str, Callable[[Any], Any]] = {
    "node-set": lambda texts: texts or (),
    "string": lambda text: text or "",
    "number": lambda text: float(text or "nan"),
    "boolean": lambda text: text == "true",
}


class Conditions:
    """
    Attributes:
        tests: The parts that `and` joins at the top.
        equalities: The two sides of each test that asks for equal strings.
        columns: For each variable, the XPath and the type of each column of its rows.
    """

    def __init__(self, names: Sequence[str], strict: bool) -> None:
        self._names, self._strict = names, strict
        self._converters = FUNCTIONS | ({"number": FUNCTIONS["strict-number"]} if strict else {})
        self.tests: list[Formula] = []
        self.equalities: list[tuple[Formula, Formula]] = []
        self.columns: list[list[tuple[Expr, str]]] = [[] for _ in names]

    def add(self, expr: Expr) -> None:
        if len(self.ports(expr)) < 2:
            self.tests.append(self._value(Call("boolean", (expr,))))
        elif isinstance(expr, Binary) and expr.operator == "and":
            self.add(expr.left)
            self.add(expr.right)
        else:
            self._add_across(expr)

    def _add_across(self, expr: Expr) -> None:
        choices = (n for n in in_own_context(expr) if isinstance(n, Call) and n.name == "if")
        if not is_plain(expr, with_formulas=True) or any(len(self.ports(n)) > 1 for n in choices):
            reason = "a condition on several streams must be XPath 1.0 outside its predicates"
            raise XPathError(reason, variables_in(expr)[0].at)
        match expr:
            case Binary("=", left, right) if self._is_key(left) and self._is_key(right):
                self.equalities.append((self._each("string", left), self._each("string", right)))
        self.tests.append(self._as("boolean", expr))

    def ports(self, expr: Expr) -> set[int]:
        """The numbers of the variables that it reads."""
        return {self._names.index(each.name) for each in variables_in(expr)}

    def column(self, port: int, expr: Expr, type: str) -> Item:
        if (expr, type) not in self.columns[port]:
            self.columns[port].append((expr, type))
        return Item(Type.ANY, port, self.columns[port].index((expr, type)))

    def _is_key(self, expr: Expr) -> bool:
        return len(self.ports(expr)) == 1 and type_of(expr) in ("node-set", "string")

    def _probe(self, expr: Expr) -> Formula:
        port, own = min(self.ports(expr), default=0), at_own_node(expr, is_only_variable=False)
        if type_of(expr) == "node-set":
            return self.column(port, own, "list")
        return self.column(port, Call("string", (own,)), "string")

    def _value(self, expr: Expr) -> Formula:
        match expr:
            case Literal() | Number():
                return Constant(Type.ANY, expr.value)
            case _ if len(self.ports(expr)) < 2:
                return _call(_FROM_TEXT[type_of(expr)], self._probe(expr))
            case Binary("and" | "or", left, right):
                truths = self._as("boolean", left), self._as("boolean", right)
                return Connective(Type.BOOLEAN, expr.operator == "or", truths)
            case Binary(operator, left, right) if operator in COMPARISONS:
                return self._comparison(operator, left, right)
            case Binary(operator, left, right) if operator in FUNCTIONS:
                numbers = self._as("number", left), self._as("number", right)
                return _call(FUNCTIONS[operator], *numbers)
            case Negate(operand):
                return _call(FUNCTIONS["negate"], self._as("number", operand))
            case Call("not", (operand,)):
                return _call(not_, self._as("boolean", operand))
            case Call("boolean", (operand,)):
                return self._as("boolean", operand)
            case Call(name, (first, *rest)) if name in FUNCTIONS:
                return _call(
                    FUNCTIONS[name],
                    self._as("number" if name in TAKES_A_NUMBER else "string", first),
                    *(self._as("number" if name == "substring" else "string", e) for e in rest),
                )
        raise XPathError("one node-set cannot span several streams", variables_in(expr)[-1].at)

    def _as(self, type: str, expr: Expr) -> Formula:
        """The value, converted to a type of XPath."""
        value = self._value(expr)
        if type_of(expr) == "node-set" and type != "boolean":
            value = _call(lambda texts: texts[0] if texts else "", value)
        return value if type_of(expr) == type else _call(self._converters[type], value)

    def _each(self, type: str, expr: Expr) -> Formula:
        """The values that a comparison takes of one side."""
        if type_of(expr) != "node-set":
            return _call(lambda value: (value,), self._as(type, expr))
        texts = self._value(expr)
        return texts if type == "string" else _call(partial(map, self._converters[type]), texts)

    def _comparison(self, operator: str, left: Expr, right: Expr) -> Formula:
        """A comparison by section 3.4 of XPath 1.0."""
        if not self._strict and (by_rank := ranks.by_rank(operator, left, right)):
            # The subject reads several streams, and so is no node-set.
            name, subject, operator, constant = by_rank
            table, rank_of = ranks.ranked(name, [constant])
            rank = _call(FUNCTIONS[name], self._value(subject), Constant(Type.ANY, table))
            return _call(COMPARISONS[operator], rank, Constant(Type.ANY, rank_of[constant]))
        types, compare = (type_of(left), type_of(right)), COMPARISONS[operator]
        is_equality = operator in ("=", "!=")
        if "boolean" in types and (is_equality or "node-set" in types):
            return _call(compare, self._as("boolean", left), self._as("boolean", right))
        orders_texts = not (is_equality or self._strict) and ranks.are_computed_texts(left, right)
        type = "string" if orders_texts or (is_equality and "number" not in types) else "number"

        def some_pair(ones: Iterable[Any], others: Iterable[Any]) -> bool:
            pairs = product(ones, others)
            return any(starmap(compare, starmap(order_of_texts, pairs) if orders_texts else pairs))

        return _call(some_pair, self._each(type, left), self._each(type, right))


def _call(function: Callable[..., Any], *operands: Formula) -> Formula:
    """XPath has no null, and its NaN is a number like any other."""
    return Apply(Type.ANY, function, operands, takes_nulls=True)
