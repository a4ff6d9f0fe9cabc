"""Results that wait to be put in order: an external merge sort that gives out as it goes."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import TypeAlias

from spex.flow.columns import Row
from spex.flow.spilling.spool import Spool, in_blocks, weigh
from spex.flow.times import END

Stamped: TypeAlias = tuple[int, int, Row, int]  # what it is sorted by, then a change
_STAMP = itemgetter(0)
_MERGED_AT_ONCE = 12


class _Run:
    """Sorted, and on disk."""

    def __init__(self, level: int) -> None:
        self.level = level  # how often its results have been merged
        self.file = Spool[list[Stamped]]()
        self._rest = chain.from_iterable(self.file)
        self.next: Stamped | None = None

    def fill(self, results: Iterable[Stamped]) -> None:
        for block in in_blocks(results, lambda result: weigh(result[2])):
            self.file.append(block)
        self.next = next(self._rest, None)

    def take_before(self, limit: int) -> Iterator[Stamped]:
        while self.next and self.next[0] < limit:
            yield self.next
            self.next = next(self._rest, None)
        if not self.next:
            self.file.close()


class Sorter:
    def __init__(self) -> None:
        self.size = 0
        self._held: list[Stamped] = []
        self._weight = 0
        self._runs: list[_Run] = []
        self._least = END

    def extend(self, results: Iterable[Stamped], allowance: int) -> None:
        for result in results:
            self._held.append(result)
            self._weight += weigh(result[2])
            self._least = min(self._least, result[0])
            self.size += 1
            if self._weight > allowance:
                self._spill()

    def take_before(self, limit: int) -> Iterator[Stamped]:
        if limit <= self._least:
            return
        held, self._least = self._held, limit
        self._held = [result for result in held if result[0] >= limit]
        self._weight = self._weight * len(self._held) // max(len(held), 1)
        due = sorted((result for result in held if result[0] < limit), key=_STAMP)
        for result in heapq.merge(*(run.take_before(limit) for run in self._runs), due, key=_STAMP):
            self.size -= 1
            yield result
        self._runs = [run for run in self._runs if run.next]

    def close(self) -> None:
        for run in self._runs:
            run.file.close()

    def _spill(self) -> None:
        runs = self._runs
        runs.append(_Run(0))
        runs[-1].fill(sorted(self._held, key=_STAMP))
        self._held, self._weight = [], 0
        while len(runs) >= _MERGED_AT_ONCE and runs[-_MERGED_AT_ONCE].level == runs[-1].level:
            parts = [run.take_before(END) for run in runs[-_MERGED_AT_ONCE:]]
            runs.append(_Run(runs[-1].level + 1))
            runs[-1].fill(heapq.merge(*parts, key=_STAMP))
            del runs[-_MERGED_AT_ONCE - 1 : -1]
