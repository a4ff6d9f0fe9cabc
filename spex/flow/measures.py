"""What is measured of each operator, for schedulers and for people."""

from __future__ import annotations

from itertools import pairwise
from math import exp

_REMEMBERED_TUPLES = 20_000
_MARKS, _MARK_SECONDS = 8, 0.25
_LEAST_SECONDS = 1.0


class Rate:
    """Tuples a second, over the last two seconds or, in a slow stream, the last few arrivals."""

    def __init__(self) -> None:
        self._marks: tuple[tuple[float, int], ...] = ()  # a time, and the total by then
        self._latest = (0.0, 0)

    def add(self, count: int, now: float) -> None:
        if count:
            self._latest = now, self._latest[1] + count
            if not self._marks or now - self._marks[-1][0] >= _MARK_SECONDS:
                self._marks = (*self._marks[-_MARKS:], self._latest)

    def at(self, now: float) -> float:
        """The rate now. It falls to 0 after twice the longest of the recent silences."""
        marks, (time, total) = self._marks, self._latest
        if not marks:
            return 0.0
        gap = max((later - earlier for (earlier, _), (later, _) in pairwise(marks)), default=0.0)
        if now - time > max(2 * gap, _LEAST_SECONDS):
            return 0.0
        return (total - marks[0][1]) / max(time - marks[0][0], _LEAST_SECONDS)


class Measures:
    """Totals, and a cost and a selectivity in which recent tuples count most."""

    def __init__(self) -> None:
        self.tuples_in = self.tuples_out = 0
        self.seconds = 0.0
        self.latency = 0.0  # from arrival until this operator was through, for the latest batch
        self.rate_in, self.rate_out = Rate(), Rate()
        self._recent_in = self._recent_out = self._recent_seconds = 0.0

    def record(self, taken: int, given: int, seconds: float, now: float) -> None:
        self.tuples_in += taken
        self.tuples_out += given
        self.seconds += seconds
        if taken or given:
            self.rate_in.add(taken, now)
            self.rate_out.add(given, now)
            kept = exp(-taken / _REMEMBERED_TUPLES)
            self._recent_in = self._recent_in * kept + taken
            self._recent_out = self._recent_out * kept + given
            self._recent_seconds = self._recent_seconds * kept + seconds

    @property
    def cost(self) -> float:
        """Seconds for each tuple taken."""
        return self._recent_seconds / self._recent_in if self._recent_in else 0.0

    @property
    def selectivity(self) -> float:
        """Tuples given for each tuple taken."""
        return self._recent_out / self._recent_in if self._recent_in else 1.0
