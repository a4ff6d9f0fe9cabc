"""Tuples that wait for their time."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque

from spex.flow.batch import Batch


class Buffer:
    def __init__(self) -> None:
        self._batches: deque[Batch] = deque()
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def append(self, batch: Batch) -> None:
        if batch:
            self._batches.append(batch)
            self._length += len(batch)

    def take_until(self, latest: int) -> Batch:
        held, taken = self._batches, []
        while held and held[0].times[-1] <= latest:
            taken.append(held.popleft())
        if held and (count := bisect_right(held[0].times, latest)):
            taken.append(held[0][:count])
            held[0] = held[0][count:]
        batch = Batch.joined(taken)
        self._length -= len(batch)
        return batch
