"""From operators to a network. Their conditions and values run on the transducers of XPath."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from spex.creeks.operators import (
    Aggregation,
    Comparison,
    Condition,
    Field,
    Join,
    Operator,
    Selection,
)
from spex.output.markup import attribute_xml
from spex.plan import operators as logic
from spex.plan import ranks
from spex.plan.builder import Builder
from spex.plan.logical import TRUE, Constant, Value
from spex.plan.lowering import Lowering
from spex.plan.network import Network
from spex.plan.nodes import ELEMENT
from spex.plan.paths import Focus
from spex.plan.patterns import ROOT
from spex.plan.transducers import ALWAYS
from spex.plan.transducers.creeks import CreekOperator, Creeks
from spex_rewriter import parse, syntax


class CreekLowering:
    def __init__(self, namespaces: Mapping[str, str], strict: bool) -> None:
        self.xpath = Lowering(namespaces, strict)

    def network(
        self, outlets: Collection[Sequence[Operator]], top: int, sync_every: int
    ) -> Network:
        builder = Builder()
        patterns = builder.patterns

        def at_level(level: int) -> int:
            pattern = ROOT
            for _ in range(top + level):
                pattern = patterns.of_kinds(patterns.child(pattern), ELEMENT)
            return pattern

        def lowered(operator: Operator) -> CreekOperator:
            at = at_level(operator.level)
            return self._lowered(operator, lambda value: builder.value(value, at))

        levels = {0, *(operator.level for operators in outlets for operator in operators)}
        wired = tuple(tuple(map(lowered, operators)) for operators in outlets)
        watch = patterns.union(*map(at_level, sorted(levels)))
        return builder.finish(Creeks(wired, top, sync_every, max(levels) + 1, watch), ELEMENT)

    def check(self, operator: Operator) -> None:
        """Raises the `XPathError` that building a network with the operator would."""
        self._lowered(operator, lambda _: ALWAYS)

    def _lowered(self, operator: Operator, wire: Callable[[Value], int]) -> CreekOperator:
        level = operator.level
        if isinstance(operator, Selection):
            return CreekOperator("select", level, wire(self._holds(operator.condition)))
        if isinstance(operator, Aggregation):
            of, by = operator.of, operator.by
            attributes = f" {attribute_xml('of', str(of))}"
            number = TRUE if operator.function == "count" else self._number(of)
            key: tuple[Value, Value] = TRUE, TRUE
            if by:
                attributes += f" {attribute_xml('by', str(by))}"
                nearest = f"ancestor-or-self::{by.element}[1]/"
                is_own = by.element in (of.element, "*")
                key = self._key(by, "" if is_own else nearest)
            holds, value, has_key, text = map(wire, (self._holds(of), number, *key))
            return CreekOperator(
                operator.function, level, holds, value, has_key, text, operator.context, attributes
            )
        join, side = (operator, 0) if isinstance(operator, Join) else (operator.join, 1)
        element = join.keys[side].element
        time = self._key(join.times[side])[1] if join.times else Constant("")
        key = self._key(join.keys[side])
        holds, value, has_key, text = map(wire, (self._holds(Field(element)), time, *key))
        return CreekOperator("mark", level, holds, value, has_key, text)

    def _holds(self, condition: Condition) -> Value:
        if isinstance(condition, Field):
            return self.xpath.boolean(_path(condition), Focus.SINGLE)
        if isinstance(condition, Comparison):
            return self._compared(condition)
        parts = [self._holds(part) for part in condition.parts]
        if condition.operator == "not":
            return logic.negation(parts[0])
        return logic.junction(condition.operator, *parts)

    def _compared(self, comparison: Comparison) -> Value:
        left, operator, right = _path(comparison.left), comparison.operator, comparison.right
        other: syntax.Expr
        if isinstance(right, Field):
            other = _path(right, comparison.levels_up)
        elif not isinstance(right, str):
            other = syntax.Number.whole(right) if type(right) is int else syntax.Number(right)
        else:
            other = syntax.Literal(right)
        if by_rank := ranks.by_rank(operator, left, other):  # also if strict: this is no XPath
            return self.xpath.compared_by_rank(by_rank, Focus.SINGLE)
        return self.xpath.comparison(operator, left, other, Focus.SINGLE)

    def _number(self, field: Field) -> Value:
        # The sum of one node is its number, and costs less than the first of a node-set.
        return self.xpath.number(parse(f"sum({_nodes(field, '', '[1]')})"), Focus.SINGLE)

    def _key(self, field: Field, holder: str = "") -> tuple[Value, Value]:
        path = parse(_nodes(field, holder))
        return self.xpath.boolean(path, Focus.SINGLE), self.xpath.string(path, Focus.SINGLE)


def _path(field: Field, levels_up: int = 0) -> syntax.Expr:
    step = f"{'../' * levels_up}self::{field.element}"
    return parse(step if field.attribute is None else _nodes(field, f"{step}/"))


def _nodes(field: Field, holder: str, of_children: str = "") -> str:
    """An element that has the attribute is decided at its start tag, whatever its children are."""
    attribute = f"{holder}@{field.attribute}"
    if field.only_attribute:
        return attribute
    return f"{attribute} | {holder}self::*[not(@{field.attribute})]/{field.attribute}{of_children}"
