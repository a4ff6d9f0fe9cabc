"""Expressions in DEFINE and MEASURES: pattern variables, PREV, FIRST, LAST and aggregates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from spex.driver.settings import suggestion
from spex.flow.accumulators.exact import Count
from spex.flow.columns import Column, Type
from spex.flow.cql.expressions import Compiler
from spex.flow.cql.grouped import aggregate_call, is_aggregate
from spex.flow.cql.literals import count_of
from spex.flow.cql.scope import Scope
from spex.flow.cql.syntax import Node, name_of
from spex.flow.formula import TRUE, Formula, Item
from spex.flow.patterns.matcher import CLASSIFIER, Argument
from spex.flow.patterns.registers import Deferred, First, Last, Register

_NAVIGATION = ("PREV", "NEXT", "FIRST", "LAST")
_OF_THE_MATCH = ("CLASSIFIER", "MATCH_NUMBER")
_VALUES, _RUNNING, _FINAL, _MATCH = range(4)  # the parts of what a formula reads
_T = TypeVar("_T")


class Variables:
    """The names that can stand before a dot, each for the rows of some variables."""

    def __init__(self, scope: Scope, sets: Mapping[str, frozenset[int]]) -> None:
        self.scope, self._sets = scope, sets
        self.all = frozenset[int]().union(*sets.values())

    def find(self, node: Node) -> frozenset[int]:
        name = name_of(node)
        if name.casefold() in self._sets:
            return self._sets[name.casefold()]
        if name.casefold() == self.scope.entries[0].qualifier.casefold():
            return self.all
        hint = suggestion(name.casefold(), self._sets)
        raise self.scope.text.error(node, f"PATTERN has no variable {name}{hint}")


class _RowCompiler(Compiler):
    """Compiles the argument of a function, which reads one row of one variable."""

    def __init__(self, variables: Variables) -> None:
        super().__init__(variables.scope)
        self._variables = variables
        self._read: frozenset[int] | None = None

    @property
    def read(self) -> frozenset[int]:
        return self._read or self._variables.all

    def _on_column(self, node: Node) -> Formula:
        first, second = node.children
        read = self._variables.find(first) if second else self._variables.all
        if self._read not in (None, read):
            raise self.text.error(node, "all columns in one argument must be of one variable")
        self._read = read
        return super()._on_column(Node("column", [second or first, None], node.meta))

    def _on_call(self, node: Node) -> Formula:
        if is_aggregate(node) or _function(node) in (*_NAVIGATION, *_OF_THE_MATCH):
            reason = "these functions do not nest, except for FIRST or LAST directly inside PREV"
            raise self.text.error(node, reason)
        return super()._on_call(node)


class PatternCompiler(Compiler):
    """Compiles DEFINE or MEASURES, and collects the `arguments` and `registers` of `Search`."""

    def __init__(self, variables: Variables, arguments: list[Argument]) -> None:
        super().__init__(variables.scope)
        self._variables, self._arguments = variables, arguments
        self.registers: list[Register] = []
        self.defined: int | None = None  # the variable in hand, or None in MEASURES
        self.numbers_matches = False
        self._part = _RUNNING

    def register(self, register: Register) -> int:
        return _index(self.registers, register)

    def in_hand(self, formula: Formula, lag: int = 0) -> Formula:
        """A formula over one row, for the row that is being defined or given."""
        return Item(formula.type, _VALUES, self._argument(formula, lag), scale=formula.scale)

    def _on_column(self, node: Node) -> Formula:
        return self._navigated(node, Last, 0, 0)

    def _on_semantics(self, node: Node) -> Formula:
        word, operand = node.children
        if word.upper() == "FINAL" and self.defined is not None:
            raise self.text.error(word, "FINAL can stand only in MEASURES")
        self._part = _FINAL if word.upper() == "FINAL" else _RUNNING
        formula, self._part = self.compile(operand), _RUNNING
        return formula

    def _on_variable_count(self, node: Node) -> Formula:
        function, variable, star = node.children
        if name_of(function).upper() != "COUNT":
            raise self.text.error(star, "* can stand only in COUNT")
        counted = Register(self._variables.find(variable), self._argument(TRUE), Count())
        return self._result(counted, Column("", Type.INTEGER))

    def _on_call(self, node: Node) -> Formula:
        name = _function(node)
        if is_aggregate(node):
            return self._aggregate(node)
        if name == "NEXT":
            raise self.text.error(node, "NEXT is not supported; give the next row a variable")
        if name in _OF_THE_MATCH:
            if self.defined is not None or node.children[2]:
                raise self.text.error(
                    node, f"{name}() can stand only in MEASURES, with no argument"
                )
            if name == "CLASSIFIER":
                last = Register(self._variables.all, CLASSIFIER, Last())
                return self._result(last, Column("", Type.TEXT))
            self.numbers_matches = True
            return Item(Type.INTEGER, _MATCH, 0)
        if name not in _NAVIGATION:
            return super()._on_call(node)
        lag = 0
        if name == "PREV":
            node, lag = self._with_offset(node, 1)
            node = node.children[1] if node.data == "semantics" else node
            if (name := _function(node)) not in ("FIRST", "LAST"):
                return self._navigated(node, Last, 0, lag)
        node, offset = self._with_offset(node, 0)
        return self._navigated(node, First if name == "FIRST" else Last, offset, lag)

    def _with_offset(self, call: Node, default: int) -> tuple[Node, int]:
        _, distinct, listed = call.children
        given = listed.children if isinstance(listed, Node) and not distinct else []
        if len(given) == 1:
            return given[0], default
        if len(given) == 2 and given[1].data == "number":
            return given[0], count_of(self.text, given[1].children[0], 0)
        reason = f"{_function(call)} takes an expression, and then perhaps a number of rows"
        raise self.text.error(call, reason)

    def _navigated(self, node: Node, kind: type[Last], offset: int, lag: int) -> Formula:
        compiler = _RowCompiler(self._variables)
        formula = compiler.formula(node)
        if kind is Last and not offset and self.defined in compiler.read:
            return self.in_hand(formula, lag)
        register = Register(compiler.read, self._argument(formula, lag), kind(offset))
        return self._result(register, formula.as_column(""))

    def _aggregate(self, node: Node) -> Formula:
        compiler = _RowCompiler(self._variables)
        call = aggregate_call(compiler, node)
        if not (accumulator := call.accumulator(deletes=False)).is_small:
            if self.defined is not None:
                raise self.text.error(node, "the aggregates of DEFINE are exact, without DISTINCT")
            accumulator = Deferred(accumulator)
        register = Register(compiler.read, self._argument(call.argument), accumulator)
        return self._result(register, call.as_column(""))

    def _argument(self, formula: Formula, lag: int = 0) -> int:
        return _index(self._arguments, Argument(formula, lag))

    def _result(self, register: Register, like: Column) -> Formula:
        return Item(like.type, self._part, self.register(register), scale=like.scale)


def _function(node: Node) -> str:
    return name_of(node.children[0]).upper() if node.data == "call" else ""


def _index(known: list[_T], item: _T) -> int:
    if item not in known:
        known.append(item)
    return known.index(item)
