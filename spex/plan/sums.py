"""Sums without rounding, and extremes: neither depends on the order of its numbers."""

from __future__ import annotations

import math

_UNIT_BITS = 1074  # Every finite double is a whole multiple of 2 ** -1074.


class ExactSum:
    """A sum that is not rounded yet. It never changes.

    >>> rounded(add(add(0.1, 0.2), 0.3)), 0.1 + 0.2 + 0.3
    (0.6, 0.6000000000000001)
    """

    __slots__ = ("special", "units")

    def __init__(self, units: int, special: float) -> None:
        self.units = units  # the sum of the finite terms
        self.special = special  # the sum of the others

    def __str__(self) -> str:
        return f"{rounded(self):.15g}"


def exactly(number: float | ExactSum) -> ExactSum:
    if isinstance(number, ExactSum):
        return number
    if not math.isfinite(number):
        return ExactSum(0, number)
    numerator, denominator = number.as_integer_ratio()
    return ExactSum((numerator << _UNIT_BITS) // denominator, 0.0)


def add(left: float | ExactSum, right: float | ExactSum) -> ExactSum:
    left, right = exactly(left), exactly(right)
    return ExactSum(left.units + right.units, left.special + right.special)


def rounded(total: float | ExactSum) -> float:
    """The nearest double. A sum of zeros is +0."""
    return mean(total, 1)


def mean(total: float | ExactSum, count: float) -> float:
    total = exactly(total)
    if total.special or not count:
        return total.special or math.nan
    try:
        return total.units / (int(count) << _UNIT_BITS)
    except OverflowError:
        return math.inf if total.units > 0 else -math.inf


def rank(number: float) -> tuple[float, float]:
    """The order for `min` and `max`, in which -0 comes before 0."""
    return number, math.copysign(1, number)
