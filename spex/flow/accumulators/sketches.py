"""Running totals of bounded size, with approximate answers."""

from __future__ import annotations

from collections.abc import Iterable
from random import Random
from typing import Any, Self

from spex.extras import require
from spex.flow.accumulators.exact import Accumulator
from spex.flow.columns import Type

_HLL_BITS = 12
_KLL_SIZE = 200
_FREQUENT_BITS = 10

DISTINCT_ERROR = "within 3.3% of the distinct count, with 95% confidence"
QUANTILE_ERROR = "a value whose rank is off by at most 1.33% of all values, with 99% confidence"
FREQUENT_ERROR = "each count is at most 0.35% of all values too high, and never too low"
SAMPLE_ERROR = "a share that is read from k values has a standard error of at most 0.5 / sqrt(k)"


def library() -> Any:
    return require("datasketches", "sketches", "an approximate aggregate")


class DistinctSketch(Accumulator):
    """HyperLogLog."""

    def __init__(self) -> None:
        self._sketch = library().hll_sketch(_HLL_BITS)

    def add(self, value: Any) -> None:
        self._sketch.update(repr(value))  # the library skips "", and has no integers over 64 bits

    def merge(self, other: Self) -> None:
        union = library().hll_union(_HLL_BITS)
        union.update(self._sketch)
        union.update(other._sketch)
        self._sketch = union.get_result()

    def result(self) -> Any:
        return round(self._sketch.get_estimate())


class QuantileSketch(Accumulator):
    """KLL."""

    def __init__(self, share: float, type: Type) -> None:
        self._share = share
        self._convert = int if type in (Type.INTEGER, Type.TIMESTAMP) else float
        self._sketch = library().kll_doubles_sketch(_KLL_SIZE)

    def add(self, value: Any) -> None:
        self._sketch.update(float(value))

    def merge(self, other: Self) -> None:
        self._sketch.merge(other._sketch)

    def result(self) -> Any:
        if self._sketch.is_empty():
            return None
        return self._convert(self._sketch.get_quantile(self._share, True))


class FrequentSketch(Accumulator):
    """Misra and Gries's counters."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._sketch = library().frequent_items_sketch(_FREQUENT_BITS)

    def add(self, value: Any) -> None:
        self._sketch.update(value)

    def merge(self, other: Self) -> None:
        self._sketch.merge(other._sketch)

    def result(self) -> Any:
        all_tracked = library().frequent_items_error_type.NO_FALSE_NEGATIVES
        found = self._sketch.get_frequent_items(all_tracked)
        return most_frequent(((item, upper) for item, _, _, upper in found), self._count)


def most_frequent(counts: Iterable[tuple[Any, int]], count: int) -> tuple[tuple[Any, int], ...]:
    return tuple(sorted(counts, key=lambda pair: (-pair[1], pair[0]))[:count])


class Reservoir(Accumulator):
    """The values that drew the lowest random numbers. So two reservoirs merge without bias."""

    def __init__(self, size: int, random: Random) -> None:
        self._size, self._random = size, random
        self._drawn: list[tuple[float, Any]] = []
        self._limit = 1.0

    def add(self, value: Any) -> None:
        if (number := self._random.random()) < self._limit:
            self._keep([(number, value)])

    def merge(self, other: Self) -> None:
        self._keep(other._drawn)

    def _keep(self, drawn: list[tuple[float, Any]]) -> None:
        self._drawn = sorted(self._drawn + drawn, key=lambda pair: pair[0])[: self._size]
        if len(self._drawn) == self._size:
            self._limit = self._drawn[-1][0]

    def result(self) -> Any:
        return tuple(value for _, value in self._drawn)
