"""The base of the operators that need several inputs in one time order."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from operator import itemgetter

from spex.flow.batch import Batch
from spex.flow.buffer import Buffer
from spex.flow.columns import Row
from spex.flow.operator import Operator, Results


class Aligned(Operator):
    """Tuples are ordered by time, then by input, however the scheduler interleaves the inputs."""

    _waiting: Sequence[Buffer] = ()

    def open(self) -> None:
        self._waiting = [Buffer() for _ in self.frontiers]

    def advance(self, parts: Sequence[Batch]) -> Results:
        """Take the tuples of each input that nothing can come before any more."""
        raise NotImplementedError

    def process(self, port: int, batch: Batch) -> Results:
        self._waiting[port].append(batch)
        frontier = min(self.frontiers)
        slowest = self.frontiers.index(frontier)
        return self.advance(
            [held.take_until(frontier - (at > slowest)) for at, held in enumerate(self._waiting)]
        )

    def waiting(self, port: int) -> int:
        return len(self._waiting[port]) if self._waiting else 0


def interleaved(parts: Sequence[Batch]) -> list[tuple[int, int, Row, int]]:
    """The time, the input, the row and the sign of each tuple, in order."""
    tuples: list[tuple[int, int, Row, int]] = []
    for port, part in enumerate(parts):
        tuples += zip(part.times, repeat(port), part.rows, part.signs or repeat(1))
    tuples.sort(key=itemgetter(0))
    return tuples


def merged(parts: Sequence[Batch]) -> Batch:
    """One batch, in the same order."""
    whole = Batch.joined(parts)
    if sum(map(bool, parts)) < 2:
        return whole
    return whole.take(sorted(range(len(whole)), key=whole.times.__getitem__))
