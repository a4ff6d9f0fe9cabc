"""The loops over a column that take most of a flow's time, as they run with no native engine.

spex/native/bind/columns.cpp has their twins.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import fsum
from operator import sub
from typing import Any, TypeVar

from spex import native

_ROW_BYTES = 300  # the tuple, its time, and its places in lists and hash tables
_VALUE_BYTES = 56
_F = TypeVar("_F", bound=Callable[..., Any])
IN_PYTHON: dict[str, Callable[..., Any]] = {}


def kernel(function: _F) -> _F:
    IN_PYTHON[function.__name__] = function
    return native.twin_of(function)


@kernel
def has_null(values: Sequence[Any]) -> bool:
    return any(value is None for value in values)


@kernel
def without_nan(values: Sequence[Any]) -> Sequence[Any]:
    """The values with null in place of NaN, which SQL lacks."""
    return [value if value == value else None for value in values]


@kernel
def steps(times: Sequence[int]) -> tuple[int, int]:
    """The least and the greatest of 0 and the differences from each time to the next."""
    differences = [0, *map(sub, times[1:], times)]
    return min(differences), max(differences)


def is_sorted(times: Sequence[int]) -> bool:
    return steps(times)[0] == 0


@kernel
def grouped(keys: Sequence[Any], values: Sequence[Any]) -> Mapping[Any, Sequence[Any]]:
    """Each key, in the order of first appearance, with those of its values that are not null."""
    groups: dict[Any, list[Any]] = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        group = groups[key]
        if value is not None:
            group.append(value)
    return groups


@kernel
def condensed(terms: Sequence[Any]) -> Sequence[Any]:
    """Numbers with exactly the same sum. Of floats, there are usually two or three."""
    if set(map(type, terms)) != {float} or not sum(map(abs, terms)) < 1e300:
        return terms
    rest, parts = list(terms), [0.0]
    while part := fsum(rest):
        parts.append(part)
        rest.append(-part)
    return parts


@kernel
def weights(rows: Sequence[Sequence[Any]]) -> list[int]:
    """About the bytes that it takes to keep each row. Equal rows weigh the same."""
    return [_ROW_BYTES + _VALUE_BYTES * len(row) + sum(map(_length, row)) for row in rows]


def _length(value: Any) -> int:
    if type(value) is str:
        return len(value) if value.isascii() else 4 * len(value)
    return len(repr(value)) if isinstance(value, (tuple, list, dict, bytes)) else 0
