"""Running totals of bounded size, with approximate answers."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from heapq import nsmallest
from itertools import zip_longest
from operator import itemgetter, neg
from typing import Any

from spex.extras import require
from spex.flow.accumulators.exact import Accumulator, recount, sorted_list

_HLL_BITS = 12
_LEVEL_SIZE = 512
_COUNTERS = 384
_WORD = (1 << 64) - 1

DISTINCT_ERROR = "within 3.3% of the distinct count, with 95% confidence"
QUANTILE_ERROR = "a value whose rank is off by at most 1.33% of all values, with 99% confidence"
FREQUENT_ERROR = "each count is at most 0.35% of all values too high, and never too low"
SAMPLE_ERROR = "a share that is read from k values has a standard error of at most 0.5 / sqrt(k)"


def library() -> Any:
    return require("datasketches", "sketches", "APPROX_COUNT_DISTINCT")


class DistinctSketch(Accumulator):
    """HyperLogLog."""

    def start(self, name: object) -> Any:
        return library().hll_sketch(_HLL_BITS)

    def add(self, total: Any, value: Any) -> Any:
        total.update(repr(value))  # the library skips "", and has no integers over 64 bits
        return total

    def merge(self, total: Any, other: Any) -> Any:
        union = library().hll_union(_HLL_BITS)
        union.update(total)
        union.update(other)
        return union.get_result()

    def result(self, total: Any) -> Any:
        return round(total.get_estimate())

    def dump(self, total: Any) -> Any:
        return total.serialize_updatable()

    def load(self, dumped: Any) -> Any:
        return library().hll_sketch.deserialize(dumped)


class QuantileSketch(Accumulator):
    """Karnin, Lang and Liberty's compactors, all of one size. A total is the state of its own
    generator, and sorted levels in which a value stands for 1, 2, 4 and so on.

    A full level hands up its odd or its even values, as a coin falls. By Hoeffding's bound, that
    moves a rank by less than 4.7 / `_LEVEL_SIZE` of all values with 99% confidence, and one value
    stands for at most 2 / `_LEVEL_SIZE`. DataSketches has the same, but its coin cannot be seeded
    or saved, and it rounds values to doubles.
    """

    share: float

    def start(self, name: object) -> Any:
        return _seed(name), [[]]

    def add(self, total: Any, value: Any) -> Any:
        if value == value:  # A Python function can give NaN, which has no rank.
            insort(total[1][0], value)
        return total if len(total[1][0]) < _LEVEL_SIZE else self._compacted(*total)

    def merge(self, total: Any, other: Any) -> Any:
        pairs = zip_longest(total[1], other[1], fillvalue=())
        return self._compacted(total[0], [sorted((*ours, *theirs)) for ours, theirs in pairs])

    def _compacted(self, seed: int, levels: list[list[Any]]) -> Any:
        for height, level in enumerate(levels):
            if len(level) >= _LEVEL_SIZE:
                if level is levels[-1]:
                    levels.append([])
                seed, number = _draw(seed)
                unpaired = len(level) % 2
                levels[height + 1] = sorted(levels[height + 1] + level[unpaired + number % 2 :: 2])
                del level[unpaired:]
        return seed, levels

    def result(self, total: Any) -> Any:
        levels = list(enumerate(total[1]))

        def rank(value: Any) -> int:
            return sum(bisect_right(level, value) << height for height, level in levels)

        wanted, least = self.share * sum(len(level) << height for height, level in levels), None
        for _, level in reversed(levels):
            end = len(level) if least is None else bisect_left(level, least)
            if end and rank(level[end - 1]) >= wanted:
                least = level[bisect_left(level, wanted, hi=end - 1, key=rank)]
        return least


class FrequentSketch(Accumulator):
    """Misra and Gries's counters. A total is the counters, and the most that any has lost.

    A purge takes as much from at least `_COUNTERS` of them, so that loss is at most 1/384 of all
    values. DataSketches has the same, but its merge forgets the loss of a sketch with no counters.
    """

    size: int

    def start(self, name: object) -> Any:
        return {}, 0

    def add(self, total: Any, value: Any) -> Any:
        recount(total[0], value, 1)
        return self._purged(*total)

    def merge(self, total: Any, other: Any) -> Any:
        for value, count in other[0].items():
            recount(total[0], value, count)
        return self._purged(total[0], total[1] + other[1])

    def _purged(self, counts: dict[Any, int], lost: int) -> Any:
        if len(counts) <= 2 * _COUNTERS:
            return counts, lost
        cut = sorted(counts.values())[-_COUNTERS]
        return {value: count - cut for value, count in counts.items() if count > cut}, lost + cut

    def result(self, total: Any) -> Any:
        counts, lost = total
        ranks = nsmallest(self.size, zip(map(neg, counts.values()), counts, strict=True))
        return tuple((value, lost - rank) for rank, value in ranks)


class Reservoir(Accumulator):
    """The values that drew the lowest random numbers. So two reservoirs merge without bias.

    A total is the state of its own generator, and the numbers with their values.
    """

    size: int

    def start(self, name: object) -> Any:
        return _seed(name), []

    def add(self, total: Any, value: Any) -> Any:
        (seed, number), drawn = _draw(total[0]), total[1]
        if len(drawn) < self.size or number < drawn[-1][0]:
            insort(drawn, (number, value), key=itemgetter(0))
            del drawn[self.size :]
        return seed, drawn

    def merge(self, total: Any, other: Any) -> Any:
        return total[0], sorted(total[1] + other[1], key=itemgetter(0))[: self.size]

    def result(self, total: Any) -> Any:
        return tuple(value for _, value in total[1][: self.size])


class ChangingReservoir(Reservoir):
    """A reservoir that can lose values. It keeps all that was drawn, and each value's numbers."""

    def start(self, name: object) -> Any:
        return _seed(name), sorted_list(), {}

    def add(self, total: Any, value: Any) -> Any:
        (seed, number), (_, drawn, numbers) = _draw(total[0]), total
        drawn.add((number, value))
        numbers.setdefault(value, []).append(number)
        return seed, drawn, numbers

    def remove(self, total: Any, value: Any) -> Any:
        _, drawn, numbers = total
        drawn.remove((numbers[value].pop(0), value))
        if not numbers[value]:
            del numbers[value]
        return total

    def dump(self, total: Any) -> Any:
        return total[0], list(total[1]), total[2]

    def load(self, dumped: Any) -> Any:
        return dumped[0], sorted_list(dumped[1]), dumped[2]


def _seed(name: object) -> int:
    from hashlib import blake2b

    return int.from_bytes(blake2b(ascii(name).encode(), digest_size=8).digest())


def _draw(seed: int) -> tuple[int, int]:
    """SplitMix64: the next seed, and a number. A `Random` for each group would take 2.5 KB."""
    seed = (seed + 0x9E3779B97F4A7C15) & _WORD
    number = (seed ^ seed >> 30) * 0xBF58476D1CE4E5B9 & _WORD
    number = (number ^ number >> 27) * 0x94D049BB133111EB & _WORD
    return seed, number ^ number >> 31
