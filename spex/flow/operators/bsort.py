"""Aurora's BSort."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heappush, heappushpop
from typing import Any

from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.operator import Holding, Results, Synopsis
from spex.flow.ordering import Ordering


class BSort(Holding):
    """Sorts each group as `slack` passes of bubble sort would. It drops nothing; nulls pass."""

    saved = ("_heaps", "_taken", "_size")

    def __init__(self, ordering: Ordering) -> None:
        self._ordering = ordering
        self._heaps: dict[Any, list[tuple[Any, int, Row]]] = {}
        self._taken = self._size = 0

    def label(self) -> str:
        return f"bsort by {self._ordering}"

    def process(self, port: int, batch: Batch) -> Results:
        return in_batches(self._changes(batch))

    def finish(self) -> Results:
        return self._flush(self.horizon)

    def abandon(self) -> Results:
        return self._flush(self.frontiers[0])

    def _changes(self, batch: Batch) -> Iterator[Change]:
        for (group, value), (time, row, _) in zip(self._ordering.places(batch), batch, strict=True):
            heap = self._heaps.setdefault(group, [])
            self._taken += 1
            if value is None:
                yield time, row, 1
            elif len(heap) < self._ordering.slack:
                heappush(heap, (value, self._taken, row))
                self._size += 1
            else:
                yield time, heappushpop(heap, (value, self._taken, row))[2], 1

    def _flush(self, time: int) -> Results:
        heaps, self._heaps, self._size = self._heaps, {}, 0
        held = sorted(entry for heap in heaps.values() for entry in heap)
        return in_batches((time, row, 1) for _, _, row in held)

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the slack", self._size),)

    def caveat(self) -> str | None:
        return self._ordering.caveat()
