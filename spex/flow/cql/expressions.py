"""From an expression to a formula. Types are checked here, before any input is read."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from spex.driver.settings import suggestion
from spex.flow import scalars
from spex.flow.accumulators.calls import FUNCTIONS
from spex.flow.columns import NUMBERS, TIMES, Column, Type
from spex.flow.cql import functions
from spex.flow.cql.functions import SCALARS, SYNONYMS, applied, combined
from spex.flow.cql.literals import type_of, unit_of
from spex.flow.cql.parser import Token
from spex.flow.cql.scope import Scope
from spex.flow.cql.syntax import Node, name_of, unquoted
from spex.flow.formula import NULL, TRUE, Apply, Case, Connective, Constant, Formula
from spex.flow.times import SECOND
from spex.output.column_types import MOST_DIGITS
from spex.output.values import to_float

_COMPARATORS = {
    **dict.fromkeys(("=", "=="), operator.eq),
    **dict.fromkeys(("<>", "!="), operator.ne),
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_DEEPEST = 100  # formulas are evaluated by recursion
_TRUTH = (Type.BOOLEAN,)


class Compiler:
    """Compiles expressions, with a method `_on_RULE` for each of their rules in the grammar."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.text = scope, scope.text

    def formula(self, node: Node, types: Sequence[Type] = ()) -> Formula:
        """The formula of a whole expression, which must have one of the `types`, if any."""
        level = [node]
        for _ in range(_DEEPEST):
            level = [child for each in level for child in each.children if isinstance(child, Node)]
        if level:
            raise self.text.error(node, "this expression is nested too deeply")
        return self.typed(node, types)

    def condition(self, node: Node) -> Formula:
        return self.formula(node, _TRUTH)

    def compile(self, node: Node) -> Formula:
        with self.text.blaming(node):
            formula: Formula = getattr(self, f"_on_{node.data}")(node)
        if formula.scale > MOST_DIGITS:
            raise self.text.error(node, f"a DECIMAL has at most {MOST_DIGITS} places; CAST a part")
        return formula.replace(text=self.text.of(node))

    def typed(self, node: Node, types: Sequence[Type]) -> Formula:
        return self._checked(node, self.compile(node), types)

    def _checked(self, node: Node, formula: Formula, types: Sequence[Type]) -> Formula:
        if types and formula.type not in (*types, Type.ANY):
            reason = f"{formula.text} is {formula.type}, but {' or '.join(types)} is needed here"
            raise self.text.error(node, reason)
        return formula

    def _on_column(self, node: Node) -> Formula:
        entry = self.scope.find(node)
        return Formula.of_column(entry.position, entry.column)

    def _on_parenthesized(self, node: Node) -> Formula:
        return self.compile(node.children[0])

    def _on_number(self, node: Node) -> Formula:
        return _number(node.children[0])

    def _on_string(self, node: Node) -> Formula:
        return Constant(Type.TEXT, unquoted(node.children[0]))

    def _on_constant(self, node: Node) -> Formula:
        kind = node.children[0].type
        return NULL if kind == "NULL" else Constant(Type.BOOLEAN, kind == "TRUE")

    def _on_time(self, node: Node) -> Formula:
        return self._time(node, node.children[1], Type(node.children[0].upper()))

    def _time(self, node: Node, token: Token, type: Type = Type.TIMESTAMP) -> Formula:
        read = scalars.to_midnight if type is Type.DATE else scalars.to_microseconds
        try:
            return Constant(type, read(unquoted(token) if token.type == "STRING" else token))
        except ValueError:
            raise self.text.error(node, f"{token} is no time like '2025-01-31T12:00:00Z'") from None

    def _on_interval(self, node: Node) -> Formula:
        """An INTERVAL is a number of seconds."""
        number, unit = node.children
        try:
            count = to_float(number.strip("' "))
        except ValueError:
            raise self.text.error(number, "write it like INTERVAL 5 MINUTES") from None
        return Constant(Type.DOUBLE, count * unit_of(self.text, unit) / SECOND)

    def _on_disjunction(self, node: Node) -> Formula:
        return _connected(True, [self.typed(each, _TRUTH) for each in node.children])

    def _on_conjunction(self, node: Node) -> Formula:
        return _connected(False, [self.typed(each, _TRUTH) for each in node.children])

    def _on_inverse(self, node: Node) -> Formula:
        return _negated(self.typed(node.children[1], _TRUTH), True)

    def _on_comparison(self, node: Node) -> Formula:
        return self._compared(*node.children)

    def _on_is_null(self, node: Node) -> Formula:
        operand, negation = node.children
        test = operator.is_not if negation else operator.is_
        return Apply(Type.BOOLEAN, test, (self.compile(operand), NULL), takes_nulls=True)

    def _on_is_truth(self, node: Node) -> Formula:
        operand, negation, truth = node.children
        operands = self.typed(operand, _TRUTH), Constant(Type.BOOLEAN, truth.type == "TRUE")
        return _negated(Apply(Type.BOOLEAN, operator.eq, operands, takes_nulls=True), negation)

    def _on_is_distinct(self, node: Node) -> Formula:
        first, negation, _, second = node.children
        operands = self.comparable(first, second)
        return _negated(Apply(Type.BOOLEAN, operator.ne, operands, takes_nulls=True), negation)

    def _on_between(self, node: Node) -> Formula:
        operand, negation, low, high = node.children
        bounds = [self._compared(operand, ">=", low), self._compared(operand, "<=", high)]
        return _negated(_connected(False, bounds), negation)

    def _on_among(self, node: Node) -> Formula:
        operand, negation, options = node.children
        pairs = [self.comparable(operand, option) for option in options.children]
        known = [o.value for _, o in pairs if isinstance(o, Constant) and o.value is not None]
        if len(known) == len(pairs) and len({subject for subject, _ in pairs}) == 1:
            members = Constant(Type.LIST, frozenset(known))
            return _negated(
                applied(Type.BOOLEAN, operator.contains, members, pairs[0][0]), negation
            )
        tests = [applied(Type.BOOLEAN, operator.eq, *pair) for pair in pairs]
        return _negated(_connected(True, tests), negation)

    def _on_like(self, node: Node) -> Formula:
        operand, negation, pattern = node.children
        operands = (self.typed(each, (Type.TEXT,)) for each in (operand, pattern))
        return _negated(applied(Type.BOOLEAN, scalars.like, *operands), negation)

    def _on_signed(self, node: Node) -> Formula:
        sign, operand = node.children
        if operand.data == "number":
            return _number(sign + operand.children[0])
        formula = self.typed(operand, NUMBERS)
        return combined(functions.negative, formula) if sign == "-" else formula

    def _on_arithmetic(self, node: Node) -> Formula:
        first, symbol, second = node.children
        left, right = self.compile(first), self.compile(second)
        if symbol == "||":
            texts = (functions.cast(each, Type.TEXT) for each in (left, right))
            return applied(Type.TEXT, operator.add, *texts)
        if symbol == "+" and right.type in TIMES:
            first, second, left, right = second, first, right, left
        is_timed = symbol in "+-" and left.type in TIMES
        self._checked(first, left, TIMES if is_timed else NUMBERS)
        self._checked(second, right, NUMBERS + TIMES * (is_timed and symbol == "-"))
        is_fraction = right.type in (Type.DECIMAL, Type.DOUBLE)
        if left.type is Type.DATE and is_fraction and not any(second.find_data("interval")):
            reason = f"{right.text} is {right.type}; a DATE moves by INTEGER days or by an INTERVAL"
            raise self.text.error(second, reason)
        return combined(lambda a, b: functions.arithmetic(a, symbol, b), left, right)

    def _on_cast(self, node: Node) -> Formula:
        formula, wanted = self.compile(node.children[0]), type_of(self.text, node.children[1])
        type = Column.of_table("", wanted).type
        return functions.cast(formula, type, wanted.precision, wanted.scale)

    def _on_case(self, node: Node) -> Formula:
        subject, *whens, otherwise = node.children
        tests = [
            self._compared(subject, "=", test) if subject else self.typed(test, _TRUTH)
            for test, _ in (when.children for when in whens)
        ]
        values = [self.compile(when.children[1]) for when in whens]
        values.append(self.compile(otherwise) if otherwise else NULL)
        return combined(partial(functions.chosen, tests), *values)

    def _on_call(self, node: Node) -> Formula:
        word, distinct, listed = node.children
        name = SYNONYMS.get(name := name_of(word).upper(), name)
        if name in FUNCTIONS:
            reason = f"{name} is an aggregate: it can stand in SELECT and HAVING, outside any other"
            raise self.text.error(node, reason)
        known = [*SCALARS, *FUNCTIONS, "COALESCE", "NULLIF"]
        if name not in known:
            raise self.text.error(node, f"there is no function {name}{suggestion(name, known)}")
        if distinct or listed == "*":
            raise self.text.error(distinct or listed, f"{name} is no aggregate")
        arguments = listed.children if listed else []
        count = len(arguments)
        if name == "COALESCE" and arguments:
            return combined(functions.first_known, *map(self.compile, arguments))
        if name == "NULLIF" and count == 2:
            value, test = (
                self.compile(arguments[0]),
                self._compared(arguments[0], "=", arguments[1]),
            )
            return Case(value.type, (test, NULL, TRUE, value), scale=value.scale)
        if (scalar := SCALARS.get(name)) and 0 <= len(scalar.takes) - count <= scalar.optional:
            first, *rest = map(self.typed, arguments, scalar.takes)
            scale, places = first.scale, rest[0] if rest else functions.whole(0)
            if name == "ROUND" and isinstance(places, Constant):
                scale = min(scale, max(places.value or 0, 0))
            return applied(scalar.result or first.type, scalar.function, first, *rest, scale=scale)
        raise self.text.error(node, f"{name} does not take {count} argument{'s' * (count != 1)}")

    def _on_semantics(self, node: Node) -> Formula:
        raise self.text.error(node, "this can stand only in MEASURES or DEFINE, outside a function")

    def _on_variable_count(self, node: Node) -> Formula:
        return self._on_semantics(node)

    def _compared(self, left: Node, comparator: str, right: Node) -> Formula:
        return applied(Type.BOOLEAN, _COMPARATORS[comparator], *self.comparable(left, right))

    def comparable(self, first: Node, second: Node) -> tuple[Formula, ...]:
        """Two formulas in types that compare. A literal beside a time is read as a time."""
        left, right = self.compile(first), self.compile(second)
        if left.type in TIMES and second.data in ("string", "number"):
            right = self._time(second, second.children[0])
        elif right.type in TIMES and first.data in ("string", "number"):
            left = self._time(first, first.children[0])
        types = [Type.INTEGER if each.type is Type.BOOLEAN else each.type for each in (left, right)]
        if functions.common_type(types) is None:
            reason = f"{left.text} is {left.type}, and {right.text} is {right.type}"
            raise self.text.error(first, f"{reason}; to compare them, CAST one")
        return tuple(functions.comparable((left, right)))


def _connected(decisive: bool, operands: Sequence[Formula]) -> Formula:
    return Connective(Type.BOOLEAN, decisive, tuple(operands))


def _number(written: str) -> Formula:
    if written.lstrip("+-").isdigit() and len(written) < 100:
        return functions.whole(int(written))
    if "e" in written.lower():
        return Constant(Type.DOUBLE, float(written))
    exact = Constant(Type.DECIMAL, Decimal(written), scale=len(written.partition(".")[2]))
    return Constant(Type.DOUBLE, float(written), as_decimal=exact)


def _negated(formula: Formula, negation: object) -> Formula:
    return applied(Type.BOOLEAN, operator.not_, formula) if negation else formula
