"""From an expression to a formula. Types are checked here, before any input is read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from spex.driver.settings import suggestion
from spex.flow.accumulators.calls import FUNCTIONS
from spex.flow.columns import Type
from spex.flow.cql import code
from spex.flow.cql.code import NULL, NUMBERS, literal, strict
from spex.flow.cql.functions import CASTS, SCALARS, SYNONYMS
from spex.flow.cql.literals import type_of, unit_of
from spex.flow.cql.scope import Scope
from spex.flow.cql.syntax import Node, name_of, unquoted
from spex.flow.formula import Formula
from spex.flow.scalars import to_microseconds
from spex.flow.times import SECOND
from spex.output.values import to_float

_COMPARATORS = {"=": "==", "<>": "!="}


class Compiler:
    """It has a method `_on_RULE` for each rule of the grammar's expressions."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.text = scope, scope.text

    def formula(self, node: Node) -> Formula:
        """Of a whole expression."""
        try:
            formula = self.compile(node)
            formula.over_rows([])
        except (RecursionError, SyntaxError, MemoryError):
            raise self.text.error(node, "this expression is nested too deeply") from None
        return formula

    def condition(self, node: Node) -> Formula:
        return self._checked(node, self.formula(node), (Type.BOOLEAN,))

    def compile(self, node: Node) -> Formula:
        formula: Formula = getattr(self, f"_on_{node.data}")(node)
        return replace(formula, text=self.text.of(node))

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
        (token,) = node.children
        is_whole = token.isdigit() and len(token) < 100
        return literal(int(token), Type.INTEGER) if is_whole else literal(float(token), Type.DOUBLE)

    def _on_string(self, node: Node) -> Formula:
        return literal(unquoted(node.children[0]), Type.TEXT)

    def _on_constant(self, node: Node) -> Formula:
        kind = node.children[0].type
        return NULL if kind == "NULL" else literal(kind == "TRUE", Type.BOOLEAN)

    def _on_timestamp(self, node: Node) -> Formula:
        (token,) = node.children
        try:
            written = unquoted(token) if token.type == "STRING" else token
            return literal(to_microseconds(written), Type.TIMESTAMP)
        except ValueError:
            raise self.text.error(node, f"{token} is no time like '2025-01-31T12:00:00Z'") from None

    def _on_interval(self, node: Node) -> Formula:
        """A number of seconds."""
        number, unit = node.children
        try:
            seconds = to_float(number.strip("' ")) * unit_of(self.text, unit) / SECOND
        except ValueError:
            raise self.text.error(number, "write it like INTERVAL 5 MINUTES") from None
        return literal(seconds, Type.DOUBLE)

    def _on_disjunction(self, node: Node) -> Formula:
        return code.connected(True, [self.typed(each, (Type.BOOLEAN,)) for each in node.children])

    def _on_conjunction(self, node: Node) -> Formula:
        return code.connected(False, [self.typed(each, (Type.BOOLEAN,)) for each in node.children])

    def _on_inverse(self, node: Node) -> Formula:
        return _negated(self.typed(node.children[1], (Type.BOOLEAN,)), True)

    def _on_comparison(self, node: Node) -> Formula:
        left, comparator, right = node.children
        return self._compared(left, _COMPARATORS.get(comparator, comparator), right)

    def _on_is_null(self, node: Node) -> Formula:
        operand, negation = node.children
        test = "is not" if negation else "is"
        return Formula(f"((value := {self.compile(operand).code}) {test} None)", Type.BOOLEAN)

    def _on_is_truth(self, node: Node) -> Formula:
        operand, negation, truth = node.children
        test = f"{'!=' if negation else '=='} {truth.type == 'TRUE'}"
        return Formula(f"({self.typed(operand, (Type.BOOLEAN,)).code} {test})", Type.BOOLEAN)

    def _on_is_distinct(self, node: Node) -> Formula:
        first, negation, _, second = node.children
        left, right = self._comparable(first, second)
        return Formula(f"({left.code} {'==' if negation else '!='} {right.code})", Type.BOOLEAN)

    def _on_between(self, node: Node) -> Formula:
        operand, negation, low, high = node.children
        bounds = [self._compared(operand, ">=", low), self._compared(operand, "<=", high)]
        return _negated(code.connected(False, bounds), negation)

    def _on_among(self, node: Node) -> Formula:
        operand, negation, options = node.children
        pairs = [self._comparable(operand, option) for option in options.children]
        if all(option.data in ("number", "string") for option in options.children):
            listed = (
                ", ".join(value.code for _, value in pairs).replace("{", "{{").replace("}", "}}")
            )
            return _negated(
                strict(f"{{0}} in {{{{{listed}}}}}", Type.BOOLEAN, pairs[0][0]), negation
            )
        tests = [strict("{0} == {1}", Type.BOOLEAN, *pair) for pair in pairs]
        return _negated(code.connected(True, tests), negation)

    def _on_like(self, node: Node) -> Formula:
        operand, negation, pattern = node.children
        operands = (self.typed(each, (Type.TEXT,)) for each in (operand, pattern))
        return _negated(strict("like({0}, {1})", Type.BOOLEAN, *operands), negation)

    def _on_signed(self, node: Node) -> Formula:
        sign, operand = node.children
        formula = self.typed(operand, NUMBERS)
        return strict(f"{sign}{{0}}", formula.type, formula)

    def _on_arithmetic(self, node: Node) -> Formula:
        first, symbol, second = node.children
        left, right = self.compile(first), self.compile(second)
        if symbol == "||":
            texts = self._cast(first, left, Type.TEXT), self._cast(second, right, Type.TEXT)
            return strict("{0} + {1}", Type.TEXT, *texts)
        if symbol == "+" and right.type is Type.TIMESTAMP:
            first, second, left, right = second, first, right, left
        if symbol in "+-" and left.type is Type.TIMESTAMP:
            if symbol == "-" and right.type is Type.TIMESTAMP:
                return strict("({0} - {1}) / 1_000_000", Type.DOUBLE, left, right)
            length = strict("microseconds({0})", Type.ANY, self._checked(second, right, NUMBERS))
            return strict(f"timestamp({{0}} {symbol} {{1}})", Type.TIMESTAMP, left, length)
        types = {
            self._checked(first, left, NUMBERS).type,
            self._checked(second, right, NUMBERS).type,
        }
        type = next(each for each in (Type.DOUBLE, Type.ANY, Type.INTEGER) if each in types)
        template = {
            "/": "quotient({0}, {1})" if type is Type.INTEGER else "{0} / {1} if {1} else None",
            "%": "remainder({0}, {1})",
        }.get(symbol, f"{{0}} {symbol} {{1}}")
        if type is Type.DOUBLE:  # where infinities make NaN, SQL has null
            template = f"number if (number := {template}) == number else None"
        return strict(template, type, left, right)

    def _on_cast(self, node: Node) -> Formula:
        operand, type = node.children
        return self._cast(operand, self.compile(operand), type_of(self.text, type))

    def _on_case(self, node: Node) -> Formula:
        subject, *whens, otherwise = node.children
        tests = [
            self._compared(subject, "==", test) if subject else self.typed(test, (Type.BOOLEAN,))
            for test, _ in (when.children for when in whens)
        ]
        values = [self.compile(when.children[1]) for when in whens]
        type, values = self._alike(node, [*values, self.compile(otherwise) if otherwise else NULL])
        branches = (
            f"{v.code} if {test.code} else " for test, v in zip(tests, values, strict=False)
        )
        return Formula(f"({''.join(branches)}{values[-1].code})", type)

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
        if name == "COALESCE" and arguments:
            return code.coalesced(*self._alike(node, list(map(self.compile, arguments))))
        if name == "NULLIF" and len(arguments) == 2:
            value, test = (
                self.compile(arguments[0]),
                self._compared(arguments[0], "==", arguments[1]),
            )
            return Formula(f"(None if {test.code} else {value.code})", value.type)
        for template, takes, result in SCALARS.get(name, ()):
            if len(takes) == len(arguments):
                operands = list(map(self.typed, arguments, takes))
                return strict(template, result or operands[0].type, *operands)
        count = len(arguments)
        raise self.text.error(node, f"{name} does not take {count} argument{'s' * (count != 1)}")

    def _on_semantics(self, node: Node) -> Formula:
        raise self.text.error(node, "this can stand only in MEASURES or DEFINE, outside a function")

    def _on_variable_count(self, node: Node) -> Formula:
        return self._on_semantics(node)

    def _cast(self, node: Node, formula: Formula, type: Type) -> Formula:
        if (formula.type, type) not in CASTS:
            raise self.text.error(node, f"{formula.type} cannot be cast to {type}")
        return strict(CASTS[formula.type, type], type, formula)

    def _alike(self, node: Node, formulas: list[Formula]) -> tuple[Type, list[Formula]]:
        types = [formula.type for formula in formulas]
        if (type := code.common_type(types)) is None:
            raise self.text.error(node, f"these values differ in type: {', '.join(types)}")
        return type, [code.widened(formula, type) for formula in formulas]

    def _compared(self, left: Node, comparator: str, right: Node) -> Formula:
        return strict(f"{{0}} {comparator} {{1}}", Type.BOOLEAN, *self._comparable(left, right))

    def _comparable(self, first: Node, second: Node) -> tuple[Formula, Formula]:
        """A literal beside a timestamp is one too."""
        left, right = self.compile(first), self.compile(second)
        if left.type is Type.TIMESTAMP and second.data in ("string", "number"):
            right = self._on_timestamp(second)
        elif right.type is Type.TIMESTAMP and first.data in ("string", "number"):
            left = self._on_timestamp(first)
        types = [Type.INTEGER if each.type is Type.BOOLEAN else each.type for each in (left, right)]
        if code.common_type(types) is None:
            reason = f"{left.text} is {left.type}, and {right.text} is {right.type}"
            raise self.text.error(first, f"{reason}; to compare them, CAST one")
        return left, right


def _negated(formula: Formula, negation: object) -> Formula:
    return strict("not {0}", Type.BOOLEAN, formula) if negation else formula
