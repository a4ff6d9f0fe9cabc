"""A time that lies far ahead may be a typing error, which would make all later tuples late."""

from __future__ import annotations

from collections.abc import Iterator
from time import time as seconds_now

from spex.flow.batch import EMPTY, Batch
from spex.flow.kernels import steps
from spex.flow.state import Stateful
from spex.flow.times import BEGINNING, SECOND, UNITS

YEAR = 366 * UNITS["DAY"]
MOST_WINDOWS = 10_000


class Leaps(Stateful):
    """A tuple that leaps more than `limit` waits, and the next one tells whether it counts.

    The first has nothing before it, so it leaps if it lies more than a year ahead of today.
    """

    saved = ("waiting", "highest")

    def __init__(self) -> None:
        self.limit = YEAR
        self.waiting = EMPTY
        self.highest = BEGINNING  # of the times that count

    def judge(self, batch: Batch) -> Iterator[tuple[Batch, bool]]:
        """Runs of tuples that count, and single ones that do not."""
        if not batch:
            return
        times, start = batch.times, 0
        if self.highest == BEGINNING and not (self.waiting or self._leaps(times[0])):
            self.highest = times[0]
        if not self.waiting and self.highest > BEGINNING and self._has_no_leap(batch):
            yield batch, True
            return
        for index, time in enumerate(times):
            if self.waiting:
                ahead = time - self.highest if self.highest > BEGINNING else YEAR
                if not self._leaps(time) and ahead < self.waiting.times[0] - time:
                    stray, self.waiting = self.waiting, EMPTY
                    yield stray, False
                else:
                    yield self.release(), True
            if self._leaps(time):
                yield batch[start:index], True
                self.waiting, start = batch[index : index + 1], index + 1
            else:
                self.highest = max(self.highest, time)
        yield batch[start:], True

    def release(self) -> Batch:
        """The tuple that waits, if there is one, now counts."""
        leap, self.waiting = self.waiting, EMPTY
        self.highest = max([self.highest, *leap.times])
        return leap

    def _leaps(self, time: int) -> bool:
        if self.highest == BEGINNING:
            return time - seconds_now() * SECOND > YEAR
        return time - self.highest > self.limit

    def _has_no_leap(self, batch: Batch) -> bool:
        """Whether no tuple of the batch leaps. If none does, `highest` moves past them."""
        times = batch.times
        least, greatest = steps(times)
        highest = max(times) if least < 0 else times[-1]
        if min(highest - self.highest, max(times[0] - self.highest, greatest)) > self.limit:
            return False
        self.highest = max(self.highest, highest)
        return True
