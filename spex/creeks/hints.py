"""Warnings about names that a creek expression reads, and that the input spells otherwise."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import chain

from spex.creeks.operators import AGGREGATES, Aggregation, Field, Join, Selection, fields_of
from spex.creeks.program import Program
from spex.driver.near_names import missing_names

_WRITTEN = (*AGGREGATES, "of", "by", "key")  # the names in the result of an aggregation


def misspelt_names(
    program: Program, first: Collection[str], second: Collection[str]
) -> Iterator[str]:
    """A sentence for each, given the names in the input and in the second stream of a join."""
    expressions = chain.from_iterable(program.queries.values())
    operators = [each.operator for expression in expressions for each in expression.operators]
    for side, seen in enumerate((first, second)):
        fields = (field for operator in operators for field in _fields(operator, side))
        names = [
            name
            for field in fields
            if field and str(field) not in seen  # A bare B.y may be a name with a dot.
            for name in (field.element, field.attribute)
            if name and name not in _WRITTEN
        ]
        yield from missing_names(names, seen, {"namespaces": program.prefixes}, only_typos=True)


def _fields(operator: Selection | Aggregation | Join, side: int) -> list[Field | None]:
    if isinstance(operator, Join):
        return [operator.keys[side], operator.times[side] if operator.times else None]
    if side:
        return []
    if isinstance(operator, Selection):
        return [field for field, _ in fields_of(operator.condition)]
    return [operator.of, operator.by]
