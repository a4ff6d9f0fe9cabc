"""Running totals with exact answers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from math import ceil, inf, isfinite, lcm, sqrt
from typing import Any, ClassVar

from spex.flow.kernels import condensed
from spex.flow.scalars import EXACT
from spex_rewriter import Record


class Accumulator(Record):
    """An aggregate that keeps no total itself: a method takes one, and returns the new one.

    No value is null. On a relation that only grows it needs no `remove`; on others, no `merge`.
    """

    empty: ClassVar[Any] = None
    is_small: ClassVar[bool] = False  # its totals never change, and can be hashed

    def start(self, name: object) -> Any:
        """A new total. `name` tells it from the others, as a seed."""
        return self.empty

    def add(self, total: Any, value: Any) -> Any:
        raise NotImplementedError

    def add_all(self, total: Any, values: Sequence[Any]) -> Any:
        return reduce(self.add, values, total)

    def remove(self, total: Any, value: Any) -> Any:
        raise NotImplementedError

    def merge(self, total: Any, other: Any) -> Any:
        """The total of both. `other` stays as it is."""
        raise NotImplementedError

    def result(self, total: Any) -> Any:
        return total

    def dump(self, total: Any) -> Any:
        """A total as plain data, for a checkpoint."""
        return total

    def load(self, dumped: Any) -> Any:
        return dumped


class Count(Accumulator):
    empty, is_small = 0, True

    def add(self, total: Any, value: Any) -> Any:
        return total + 1

    def add_all(self, total: Any, values: Sequence[Any]) -> Any:
        return total + len(values)

    def remove(self, total: Any, value: Any) -> Any:
        return total - 1

    def merge(self, total: Any, other: Any) -> Any:
        return total + other


class Sum(Accumulator):
    """An exact sum, as a fraction. So a huge value that has left the window leaves no trace.

    A total is the count, the numerator, the denominator, and the counts of inf and of -inf. The
    denominator is 1 only while all values have been integers.
    """

    scale: int | None = None  # of the values, if they are DECIMAL
    empty, is_small = (0, 0, 1, 0, 0), True

    def add(self, total: Any, value: Any, sign: int = 1) -> Any:
        count, sum, unit, highs, lows = total
        if isinstance(value, int):
            return count + sign, sum + sign * value * unit, unit, highs, lows
        if self.scale is None and not isfinite(value := float(value)):
            return self.merge(total, (sign, 0, 2, sign * (not value < 0), sign * (not value > 0)))
        numerator, denominator = value.as_integer_ratio()
        common = lcm(unit, 2 * denominator)
        sum = sum * (common // unit) + sign * numerator * (common // denominator)
        return count + sign, sum, common, highs, lows

    def add_all(self, total: Any, values: Sequence[Any]) -> Any:
        if self.scale is not None:
            parts: Sequence[Any] = [reduce(EXACT.add, values)]
        elif not (isinstance(values[0], int) and isinstance((parts := [sum(values)])[0], int)):
            parts = condensed(values)
        return (total[0] + len(values), *super().add_all(total, parts)[1:])

    def remove(self, total: Any, value: Any) -> Any:
        return self.add(total, value, -1)

    def merge(self, total: Any, other: Any) -> Any:
        unit = lcm(total[2], other[2])
        sum = total[1] * (unit // total[2]) + other[1] * (unit // other[2])
        return total[0] + other[0], sum, unit, total[3] + other[3], total[4] + other[4]

    def result(self, total: Any) -> Any:
        count, sum, unit, _, _ = total
        if count and self.scale is not None:
            return EXACT.scaleb(sum * 10**self.scale // unit, -self.scale)
        return sum if count and unit == 1 else _divided(total, 1)


def _divided(total: Any, divisor: int) -> float | None:
    count, sum, unit, highs, lows = total
    if highs or lows:
        return None if highs and lows else inf if highs else -inf
    try:
        return sum / (unit * divisor) if count else None
    except OverflowError:
        return inf if sum > 0 else -inf


class Average(Sum):
    def result(self, total: Any) -> Any:
        return _divided(total, total[0])


class Variance(Accumulator):
    """The variance of a sample. A total is the sum of the values, and that of their squares."""

    sums: Sum
    empty, is_small = (Sum.empty, Sum.empty), True

    def add(self, total: Any, value: Any, sign: int = 1) -> Any:
        _, sum, unit, _, _ = term = self.sums.add(Sum.empty, value, sign)
        return self.merge(total, (term, (0, sign * sum**2, unit**2, 0, 0)))

    def remove(self, total: Any, value: Any) -> Any:
        return self.add(total, value, -1)

    def merge(self, total: Any, other: Any) -> Any:
        return tuple(map(self.sums.merge, total, other))

    def result(self, total: Any) -> Any:
        count, _, _, highs, lows = total[0]
        if count < 2 or highs or lows:
            return None
        from fractions import Fraction

        sum, squares = (Fraction(each[1], each[2]) for each in total)
        variance = (squares - sum**2 / count) / (count - 1)
        return float(variance) if variance < 1e308 else inf


class Deviation(Variance):
    def result(self, total: Any) -> Any:
        variance = super().result(total)
        return variance and sqrt(variance)


class Extreme(Accumulator):
    pick: Callable[..., Any]
    is_small = True

    def add(self, total: Any, value: Any) -> Any:
        return value if total is None else self.pick(total, value)

    def add_all(self, total: Any, values: Sequence[Any]) -> Any:
        return self.add(total, self.pick(values))

    def merge(self, total: Any, other: Any) -> Any:
        return total if other is None else self.add(total, other)


def sorted_list(values: Sequence[Any] = ()) -> Any:
    from sortedcontainers import SortedList

    return SortedList(values)


class Ranked(Accumulator):
    """The least value that a share of all values do not exceed: 0 for MIN, and 1 for MAX."""

    share: float

    def start(self, name: object) -> Any:
        return sorted_list()

    def add(self, total: Any, value: Any) -> Any:
        total.add(value)
        return total

    def remove(self, total: Any, value: Any) -> Any:
        total.remove(value)
        return total

    def result(self, total: Any) -> Any:
        return total[max(ceil(self.share * len(total)) - 1, 0)] if total else None

    def dump(self, total: Any) -> Any:
        return list(total)

    def load(self, dumped: Any) -> Any:
        return sorted_list(dumped)


def recount(counts: dict[Any, int], value: Any, change: int) -> int:
    """Gives the new count. One of 0 is not kept."""
    if count := counts.get(value, 0) + change:
        counts[value] = count
    else:
        del counts[value]
    return count


class Distinct(Accumulator):
    """Shows each value once to another accumulator."""

    inner: Accumulator

    def start(self, name: object) -> Any:
        return {}, self.inner.start(name)

    def add(self, total: Any, value: Any) -> Any:
        counts, inner = total
        return (counts, self.inner.add(inner, value)) if recount(counts, value, 1) == 1 else total

    def remove(self, total: Any, value: Any) -> Any:
        counts, inner = total
        return total if recount(counts, value, -1) else (counts, self.inner.remove(inner, value))

    def merge(self, total: Any, other: Any) -> Any:
        return self.add_all(total, other[0])

    def result(self, total: Any) -> Any:
        return self.inner.result(total[1])

    def dump(self, total: Any) -> Any:
        return total[0], self.inner.dump(total[1])

    def load(self, dumped: Any) -> Any:
        return dumped[0], self.inner.load(dumped[1])


class Commonest(Accumulator):
    """The most frequent values, each with its count. A total is the counts and their ranking."""

    size: int

    def start(self, name: object) -> Any:
        return self.load({})

    def add(self, total: Any, value: Any, sign: int = 1) -> Any:
        counts, ranking = total
        if before := counts.get(value):
            ranking.remove((-before, value))
        if count := recount(counts, value, sign):
            ranking.add((-count, value))
        return total

    def remove(self, total: Any, value: Any) -> Any:
        return self.add(total, value, -1)

    def result(self, total: Any) -> Any:
        return tuple((value, -rank) for rank, value in total[1][: self.size])

    def dump(self, total: Any) -> Any:
        return total[0]

    def load(self, dumped: Any) -> Any:
        return dumped, sorted_list([(-count, value) for value, count in dumped.items()])


class Collected(Accumulator):
    """A user's function of the list of all values, in the order of their arrival."""

    function: Callable[[list[Any]], Any]

    def start(self, name: object) -> Any:
        return []

    def add(self, total: Any, value: Any) -> Any:
        return self.merge(total, [value])

    def merge(self, total: Any, other: Any) -> Any:
        total += other
        return total

    def result(self, total: Any) -> Any:
        return self.function(list(total))
