"""Results that wait to be put in order: an external merge sort that gives out as it goes."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile
from typing import Any, TypeAlias

from spex.flow.batch import BATCH_BYTES
from spex.flow.columns import Row
from spex.flow.kernels import weights
from spex.flow.spilling.spool import Spool, in_blocks
from spex.flow.state import Pieces, Stateful, restore_run, save_run
from spex.flow.times import END

# The stamp of a change and those of its partners, which no other result has; then a change.
Stamped: TypeAlias = tuple[int, tuple[int, ...], int, Row, int]
_Weighed: TypeAlias = tuple[Stamped, int]
_MERGED_AT_ONCE = 12


class _Run:
    """A sorted run of results on disk."""

    def __init__(self, level: int) -> None:
        self.level = level  # how often its results have been merged
        self.file = Spool[list[_Weighed]]()
        self._rest = chain.from_iterable(self.file)
        self.next: Any = None

    def fill(self, results: Iterable[_Weighed]) -> None:
        for block in in_blocks(results, 1):
            self.file.append(block)
        self.next = next(self._rest, None)

    def take_before(self, limit: int) -> Iterator[_Weighed]:
        while self.next and self.next[0][0] < limit:
            yield self.next
            self.next = next(self._rest, None)
        if not self.next:
            self.file.close()

    def untaken(self) -> Iterator[_Weighed]:
        first = self.next[0][:2]
        return dropwhile(lambda each: each[0][:2] < first, chain.from_iterable(self.file))


class Sorter(Stateful):
    def __init__(self) -> None:
        self.size = self._weight = self._allowance = 0
        self._held: list[_Weighed] = []
        self._runs: list[_Run] = []
        self._least = END

    def extend(self, results: Sequence[Stamped], allowance: int) -> None:
        if results:
            own = weights([result[3] for result in results])
            self._held += zip(results, own, strict=True)
            self._least = min(self._least, min(results)[0])
            self.size += len(results)
            self._allowance, self._weight = allowance, self._weight + sum(own)
            if self._weight > allowance:
                self._spill()

    def take_before(self, limit: int) -> Iterator[list[Stamped]]:
        """Takes the results whose stamps lie before the limit, in order and in batches."""
        if limit <= self._least:
            return
        held, self._least = self._held, limit
        self._held = [each for each in held if each[0][0] >= limit]
        self._weight = sum(weight for _, weight in self._held)
        due = sorted(each for each in held if each[0][0] < limit)
        merged = heapq.merge(*(run.take_before(limit) for run in self._runs), due)
        for block in in_blocks(merged, 1, BATCH_BYTES):
            self.size -= len(block)
            yield [result for result, _ in block]
        self._runs = [run for run in self._runs if run.next]

    def close(self) -> None:
        for run in self._runs:
            run.file.close()

    def save(self) -> Pieces:
        yield self._allowance
        blocks = in_blocks(chain(self._held, *(run.untaken() for run in self._runs)), 1)
        yield from save_run([result for result, _ in block] for block in blocks)

    def restore(self, pieces: Pieces) -> None:
        allowance = next(pieces)
        for results in restore_run(pieces):
            self.extend(results, allowance)

    def _spill(self) -> None:
        runs = self._runs
        runs.append(_Run(0))
        runs[-1].fill(sorted(self._held))
        self._held, self._weight = [], 0
        while len(runs) >= _MERGED_AT_ONCE and runs[-_MERGED_AT_ONCE].level == runs[-1].level:
            parts = [run.take_before(END) for run in runs[-_MERGED_AT_ONCE:]]
            runs.append(_Run(runs[-1].level + 1))
            runs[-1].fill(heapq.merge(*parts))
            del runs[-_MERGED_AT_ONCE - 1 : -1]
