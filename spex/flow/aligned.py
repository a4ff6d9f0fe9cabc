"""The base of the operators that need several inputs in one time order."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from operator import itemgetter

from spex.flow.batch import Batch
from spex.flow.columns import Row
from spex.flow.operator import Operator, Results
from spex.flow.spilling.backlog import Backlog, in_turns
from spex.flow.state import Pieces
from spex.flow.times import END


class Aligned(Operator):
    """Tuples are ordered by time, then by input, however the scheduler interleaves the inputs."""

    _waiting: Sequence[Backlog] = ()

    def open(self) -> None:
        self._waiting = [Backlog() for _ in self.frontiers]

    def advance(self, parts: Sequence[Batch]) -> Results:
        """Take some tuples of each input that nothing can come before any more."""
        raise NotImplementedError

    def settle(self) -> Results:
        """Called once all tuples before the frontiers have been taken."""
        return ()

    def last_wanted(self) -> int:
        """Later tuples need not be taken."""
        return END

    def process(self, port: int, batch: Batch) -> Results:
        waiting, last, frontier = self._waiting, self.last_wanted(), min(self.frontiers)
        if batch and batch.times[0] <= last:
            room = (self.allowance or self.context.max_memory // 4) // 8
            waiting[port].append(batch, room // len(waiting))
        slowest = self.frontiers.index(frontier)
        limits = [min(frontier - (at > slowest), last) for at in range(len(waiting))]
        for parts in in_turns(waiting, limits):
            yield from self.advance(parts)
        yield from self.settle()

    def waiting(self, port: int) -> int:
        return len(self._waiting[port]) if self._waiting else 0

    def close(self) -> None:
        for backlog in self._waiting:
            backlog.close()

    def save(self) -> Pieces:
        yield from super().save()
        for backlog in self._waiting:
            yield from backlog.save()

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        for backlog in self._waiting:
            backlog.restore(pieces)


def interleaved(parts: Sequence[Batch]) -> list[tuple[int, int, Row, int]]:
    """The time, the input, the row and the sign of each tuple, in order."""
    tuples: list[tuple[int, int, Row, int]] = []
    for port, part in enumerate(parts):
        tuples += zip(part.times, repeat(port), part.rows, part.signs or repeat(1))
    tuples.sort(key=itemgetter(0))
    return tuples


def merged(parts: Sequence[Batch]) -> Batch:
    """The parts as one batch, ordered by time and then by input."""
    whole = Batch.joined(parts)
    if sum(map(bool, parts)) < 2:
        return whole
    return whole.take(sorted(range(len(whole)), key=whole.times.__getitem__))
