"""The three quality graphs of an output."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise
from math import isfinite
from typing import Any, TypeAlias

from spex.tuples import NamedTuple
from spex_rewriter import Record

Point: TypeAlias = tuple[float, float]
DEFAULT_BOUND = 1.0  # seconds, for an output with no graph over latency


class Curve(Record):
    """Utility from 0 to 1: straight between its points, and level beyond them.

    >>> curve = Curve.of([(1, 1), (3, 0)])
    >>> curve.over([0, 1.5, 9, None])
    [1.0, 0.75, 0.0, 0.0]
    """

    points: tuple[Point, ...]

    @staticmethod
    def of(points: Iterable[Point]) -> Curve:
        listed = tuple((float(x), float(utility)) for x, utility in points)
        if len(listed) < 2:
            raise ValueError("a quality graph needs at least two points")
        for x, utility in listed:
            if not isfinite(x):
                raise ValueError(f"a point cannot lie at {x}")
            if not 0 <= utility <= 1:
                raise ValueError(f"a utility lies between 0 and 1, not at {utility:g}")
        for (left, _), (right, _) in pairwise(listed):
            if left >= right:
                raise ValueError(f"points go from left to right, but {right:g} follows {left:g}")
        return Curve(listed)

    def at(self, x: float) -> float:
        return self.over((x,))[0]

    def over(self, values: Iterable[Any]) -> list[float]:
        """The utility of each value. What is no number is worth nothing."""
        xs = [x for x, _ in self.points]
        slopes = [(v - u) / (y - x) for (x, u), (y, v) in pairwise(self.points)]
        first, last = self.points[0], self.points[-1]
        utilities = []
        for value in values:
            if not isinstance(value, (int, float, Decimal)) or value != value:
                utilities.append(0.0)
            elif first[0] < value < last[0]:
                index = bisect_right(xs, value) - 1
                x, utility = self.points[index]
                utilities.append(utility + slopes[index] * (float(value) - x))
            else:
                utilities.append(first[1] if value <= first[0] else last[1])
        return utilities


def latency_curve(points: Iterable[Point]) -> Curve:
    curve = Curve.of(points)
    if curve.points[0][0] < 0:
        raise ValueError("a latency cannot be negative")
    if any(later > earlier for (_, earlier), (_, later) in pairwise(curve.points)):
        raise ValueError(
            "utility cannot rise with latency; a point is the latency, then its utility"
        )
    return curve


def delivered_curve(points: Iterable[Point]) -> Curve:
    curve = Curve.of(points)
    if curve.points[0][0] < 0 or curve.points[-1][0] > 1:
        raise ValueError("a share lies between 0 and 1, or between 0% and 100%")
    if any(more < fewer for (_, fewer), (_, more) in pairwise(curve.points)):
        raise ValueError("utility cannot fall as more is delivered")
    return curve


class Quality(NamedTuple):
    latency: Curve | None = None  # over seconds
    delivered: Curve | None = None  # over the share of results
    values: Curve | None = None  # over the values in `column`
    column: int | None = None
    whole_windows: bool = False

    @property
    def bound(self) -> float:
        """The latency to stay within: the last at which utility is whole.

        For a graph that falls from the start, it is half the way to its second point.
        """
        if self.latency is None:
            return DEFAULT_BOUND
        points = self.latency.points
        return max(x for x, utility in points if utility == points[0][1]) or points[1][0] / 2

    def utility_of(self, share: float) -> float:
        return self.delivered.at(share) if self.delivered else share
