"""What is measured of each operator, for schedulers and for people."""

from __future__ import annotations

from math import exp

_REMEMBERED_TUPLES = 20_000
_REMEMBERED_SECONDS = 1.0


class Rate:
    """Tuples a second, over about the last second."""

    def __init__(self) -> None:
        self._rate = self._at = 0.0

    def add(self, count: int, now: float) -> None:
        self._rate, self._at = self.at(now) + count / _REMEMBERED_SECONDS, now

    def at(self, now: float) -> float:
        return self._rate * exp(min(self._at - now, 0) / _REMEMBERED_SECONDS)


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
