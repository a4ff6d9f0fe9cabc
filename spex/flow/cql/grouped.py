"""Expressions over groups: in SELECT and HAVING, when a query aggregates."""

from __future__ import annotations

from collections.abc import Sequence

from spex.errors import MissingExtraError
from spex.flow.accumulators import sketches
from spex.flow.accumulators.calls import FUNCTIONS, Call
from spex.flow.cql.expressions import Compiler
from spex.flow.cql.literals import count_of
from spex.flow.cql.scope import Scope
from spex.flow.cql.syntax import Node, name_of
from spex.flow.formula import TRUE, Formula


def is_aggregate(node: Node) -> bool:
    return node.data == "call" and name_of(node.children[0]).upper() in FUNCTIONS


def has_aggregate(node: Node) -> bool:
    return any(map(is_aggregate, node.iter_subtrees()))


class GroupedCompiler(Compiler):
    """Compiles over the rows of an aggregate: the keys, then the `calls` that it has met."""

    def __init__(self, scope: Scope, keys: Sequence[Formula]) -> None:
        super().__init__(scope)
        self.keys = keys
        self.calls: list[Call] = []
        self._ungrouped = Compiler(scope)

    def compile(self, node: Node) -> Formula:
        if is_aggregate(node):
            if (call := aggregate_call(self._ungrouped, node)) not in self.calls:
                self.calls.append(call)
            position = len(self.keys) + self.calls.index(call)
            return Formula.of_column(position, call.as_column(call.text))
        if not has_aggregate(node):
            formula = self._ungrouped.compile(node)
            if formula in self.keys or node.data == "column":
                return self.key(node, formula)
        return super().compile(node)

    def key(self, node: Node, formula: Formula) -> Formula:
        if formula not in self.keys:
            raise self.text.error(node, f"{formula.text} must be in GROUP BY or in an aggregate")
        return Formula.of_column(self.keys.index(formula), formula.as_column(formula.text))


def aggregate_call(compiler: Compiler, node: Node) -> Call:
    text = compiler.text
    word, distinct, listed = node.children
    name = name_of(word).upper()
    function = FUNCTIONS[name]
    if listed == "*":
        if name != "COUNT" or distinct:
            raise text.error(listed, "* can stand only in COUNT(*)")
        return Call(function, TRUE, text=text.of(node))
    arguments = listed.children if listed else []
    if len(arguments) != 1 + bool(function.parameter):
        more = f" and a {function.parameter}" if function.parameter else ", and no more"
        raise text.error(node, f"{name} takes an expression{more}")
    if name == "APPROX_COUNT_DISTINCT":
        try:
            sketches.library()
        except MissingExtraError as error:
            raise MissingExtraError(str(text.error(node, str(error)))) from None
    argument = compiler.formula(arguments[0], function.takes)
    parameter: float | None = None
    if function.parameter:
        if arguments[1].data != "number":
            raise text.error(arguments[1], f"the {function.parameter} must be a number")
        (number,) = arguments[1].children
        parameter = count_of(text, number, 1) if function.parameter == "count" else float(number)
        if function.parameter == "share" and parameter > 1:
            raise text.error(number, "a share lies between 0 and 1")
    return Call(function, argument, bool(distinct), parameter, text.of(node))
