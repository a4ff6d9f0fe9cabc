"""Running totals with exact answers. None is ever given a null."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from math import ceil, copysign, fsum, inf, isfinite, sqrt
from typing import Any, Self


class Accumulator:
    """One that is made for a relation that only grows needs no `remove`; others need no `merge`."""

    def add(self, value: Any) -> None:
        raise NotImplementedError

    def add_all(self, values: Sequence[Any]) -> None:
        for value in values:
            self.add(value)

    def remove(self, value: Any) -> None:
        raise NotImplementedError

    def merge(self, other: Self) -> None:
        raise NotImplementedError

    def result(self) -> Any:
        raise NotImplementedError


class Count(Accumulator):
    count = 0

    def add(self, value: Any) -> None:
        self.count += 1

    def add_all(self, values: Sequence[Any]) -> None:
        self.count += len(values)

    def remove(self, value: Any) -> None:
        self.count -= 1

    def merge(self, other: Self) -> None:
        self.count += other.count

    def result(self) -> Any:
        return self.count


class Sum(Accumulator):
    """A fraction over a power of two. So a huge value that has left the window leaves no trace."""

    def __init__(self) -> None:
        self.count = self.numerator = 0
        self.denominator = 1
        self._is_whole = True
        self._infinite: dict[float, int] = {}

    def add(self, value: Any, sign: int = 1) -> None:
        self.count += sign
        if isinstance(value, int):
            self.numerator += sign * value * self.denominator
        elif isfinite(value):
            self._is_whole = False
            numerator, denominator = float(value).as_integer_ratio()
            self.add_fraction(sign * numerator, denominator)
        else:
            for each in (inf, -inf) if value != value else (value,):
                self._infinite[each] = self._infinite.get(each, 0) + sign

    def add_all(self, values: Sequence[Any]) -> None:
        total = sum(values)
        if isinstance(total, int):
            parts: list[float] = [total]
        elif abs(total) < 1e300:  # then `fsum` gives the exact sum in two or three parts
            rest, parts = list(values), [0.0]
            while part := fsum(rest):
                parts.append(part)
                rest.append(-part)
        else:
            parts = list(values)
        self.count += len(values) - len(parts)
        super().add_all(parts)

    def add_fraction(self, numerator: int, denominator: int) -> None:
        if denominator > self.denominator:
            self.numerator *= denominator // self.denominator
            self.denominator = denominator
        self.numerator += numerator * (self.denominator // denominator)

    def remove(self, value: Any) -> None:
        self.add(value, -1)

    def merge(self, other: Self) -> None:
        self.count += other.count
        self._is_whole &= other._is_whole
        for value, count in other._infinite.items():
            self._infinite[value] = self._infinite.get(value, 0) + count
        self.add_fraction(other.numerator, other.denominator)

    def result(self) -> Any:
        return (
            self.numerator if self.count and self._is_whole and not self._infinite else self.per(1)
        )

    def per(self, divisor: int) -> float | None:
        if infinite := [value for value, count in self._infinite.items() if count]:
            return infinite[0] if len(infinite) == 1 else None
        try:
            return self.numerator / (self.denominator * divisor) if self.count else None
        except OverflowError:
            return copysign(inf, (self.numerator > 0) - 0.5)


class Average(Sum):
    def result(self) -> Any:
        return self.per(self.count)


class Variance(Accumulator):
    """Of a sample."""

    def __init__(self) -> None:
        self._values, self._squares = Sum(), Sum()

    def add(self, value: Any, sign: int = 1) -> None:
        self._values.add(value, sign)
        if isfinite(value):
            numerator, denominator = value.as_integer_ratio()
            self._squares.add_fraction(sign * numerator**2, denominator**2)

    def remove(self, value: Any) -> None:
        self.add(value, -1)

    def merge(self, other: Self) -> None:
        self._values.merge(other._values)
        self._squares.merge(other._squares)

    def result(self) -> Any:
        count, mean = self._values.count, self._values.per(self._values.count)
        if count < 2 or mean is None or not isfinite(mean):
            return None
        total, squares = (
            Fraction(s.numerator, s.denominator) for s in (self._values, self._squares)
        )
        variance = (squares - total**2 / count) / (count - 1)
        return float(variance) if variance < 1e308 else inf


class Deviation(Variance):
    def result(self) -> Any:
        variance = super().result()
        return variance and sqrt(variance)


class Extreme(Accumulator):
    def __init__(self, pick: Callable[..., Any]) -> None:
        self._pick = pick
        self._best: Any = None

    def add(self, value: Any) -> None:
        self._best = value if self._best is None else self._pick(self._best, value)

    def add_all(self, values: Sequence[Any]) -> None:
        self.add(self._pick(values))

    def merge(self, other: Self) -> None:
        if other._best is not None:
            self.add(other._best)

    def result(self) -> Any:
        return self._best


class Ranked(Accumulator):
    """The least value that a share of all values do not exceed: 0 for MIN, and 1 for MAX."""

    def __init__(self, share: float) -> None:
        from sortedcontainers import SortedList

        self._share = share
        self._values = SortedList()

    def add(self, value: Any) -> None:
        self._values.add(value)

    def remove(self, value: Any) -> None:
        self._values.remove(value)

    def result(self) -> Any:
        values = self._values
        return values[max(ceil(self._share * len(values)) - 1, 0)] if values else None


class Distinct(Accumulator):
    """Shows each value once to another accumulator."""

    def __init__(self, inner: Accumulator) -> None:
        self._inner = inner
        self._counts: Counter[Any] = Counter()

    def add(self, value: Any) -> None:
        self._counts[value] += 1
        if self._counts[value] == 1:
            self._inner.add(value)

    def remove(self, value: Any) -> None:
        self._counts[value] -= 1
        if not self._counts[value]:
            del self._counts[value]
            self._inner.remove(value)

    def merge(self, other: Self) -> None:
        self.add_all(list(other._counts))

    def result(self) -> Any:
        return self._inner.result()


class Counted(Accumulator):
    """Any function of the values and of how often each is there."""

    def __init__(self, function: Callable[[Counter[Any]], Any]) -> None:
        self._function = function
        self._counts: Counter[Any] = Counter()

    def add(self, value: Any) -> None:
        self._counts[value] += 1

    def remove(self, value: Any) -> None:
        self._counts[value] -= 1
        if not self._counts[value]:
            del self._counts[value]

    def result(self) -> Any:
        return self._function(self._counts)


class Collected(Accumulator):
    """A user's function of the list of all values."""

    def __init__(self, function: Callable[[list[Any]], Any]) -> None:
        self._function = function
        self._values: list[Any] = []

    def add(self, value: Any) -> None:
        self._values.append(value)

    def result(self) -> Any:
        return self._function(self._values)
