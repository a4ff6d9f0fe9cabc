"""Projections, and those ahead of a join, which spare it the text that no result needs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from spex.flow.columns import Type
from spex.flow.formula import Formula, fields_of
from spex.flow.joining.join import Join, join
from spex.flow.operators.stateless import Filter, Map
from spex.flow.plan import Plan


def projected(plan: Plan, names: Sequence[str], formulas: Sequence[Formula]) -> Plan:
    columns = tuple(each.as_column(name) for name, each in zip(names, formulas, strict=True))
    if [formula.index for formula in formulas] != list(range(len(plan.columns))):
        plan = plan.then(Map, *formulas)
    return plan.replace(columns=columns)


def narrowed(
    plan: Plan, formulas: Sequence[Formula], given: Sequence[Plan]
) -> tuple[Plan, list[Formula]]:
    """A plan, and formulas over it, that give the same values. Other queries may read the `given`
    plans, so those stay as they are."""
    joined, tests = plan, list[Any]()
    while joined.kind is Filter and joined not in given:
        tests, (joined,) = [*joined.arguments, *tests], joined.inputs
    arguments: Any = joined.arguments
    if joined.kind is not Join or joined in given or arguments[3]:
        return plan, list(formulas)
    moves: dict[Formula, Formula] = {}
    inputs, keys, start, width = [], [], 0, 0
    for each, key in zip(joined.inputs, arguments[0], strict=True):
        fields = fields_of(each.columns)
        own = dict(zip(fields_of(joined.columns)[start:], fields, strict=False))
        # A formula over this input's text alone is computed here, in place of keeping that text.
        early = [f for f in formulas if _is_worth_moving(f) and f.fields() <= own.keys()]
        read = {field for f in (*formulas, *tests) if f not in early for field in f.fields()}
        wanted = {f: f.replaced(own) for f in (*filter(read.__contains__, own), *early)}
        kept = list(dict.fromkeys((*key, *wanted.values())))
        if each.deletes or all(f in kept for f in fields if f.type is Type.TEXT) or not kept:
            wanted, kept = own, fields  # A window holds its rows anyway.
        else:
            each, computed = narrowed(each, kept, given)
            each = projected(each, [f.text for f in kept], computed)
            key = tuple(_column(kept.index(part), part) for part in key)
        moves |= {old: _column(width + kept.index(new), new) for old, new in wanted.items()}
        inputs.append(each)
        keys.append(key)
        start, width = start + len(fields), width + len(kept)
    plan = join(inputs, tuple(keys))
    for test in tests:
        plan = plan.then(Filter, test.replaced(moves))
    return plan, [formula.replaced(moves) for formula in formulas]


def _is_worth_moving(formula: Formula) -> bool:
    """Whether the formula reads text, and no Python value, on which it might fail early."""
    types = {field.type for field in formula.fields()}
    return Type.TEXT in types and Type.ANY not in types


def _column(index: int, like: Formula) -> Formula:
    return Formula.of_column(index, like.as_column(like.text))
