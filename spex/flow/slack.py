"""Sorting a stream that is almost in order."""

from __future__ import annotations

from heapq import heappush, heappushpop
from itertools import count
from operator import sub

from spex.flow.batch import EMPTY, Batch
from spex.flow.kernels import is_sorted
from spex.flow.state import Stateful
from spex.flow.times import BEGINNING


class Slack(Stateful):
    """Holds `size` tuples, and gives up the oldest when another comes.

    So a tuple is late if more than `size` later ones came before it.
    """

    saved = ("held", "floor")

    def __init__(self, size: int) -> None:
        self.size = size
        self.held = EMPTY
        self.floor = BEGINNING  # the time of the last tuple given up

    def push(self, batch: Batch) -> tuple[Batch, Batch]:
        """What is released, and what is late. The latter is stamped with the floor that it met."""
        whole = Batch.joined([self.held, batch])
        times = whole.times
        ordered = times if is_sorted(times) else sorted(times)
        if ordered and ordered[0] < self.floor:
            return self._push_singly(whole)
        if ordered is not times:
            order = sorted(range(len(times)), key=times.__getitem__)
            # The most places that any tuple moves forward is the most that overtook any tuple.
            if max(map(sub, order, count())) > self.size:
                return self._push_singly(whole)
            whole = whole.take(order)
        cut = max(len(whole) - self.size, 0)
        self.held = whole[cut:]
        if cut:
            self.floor = ordered[cut - 1]
        return whole[:cut], EMPTY

    def flush(self) -> Batch:
        released, self.held = self.held, EMPTY
        if released:
            self.floor = released.times[-1]
        return released

    def _push_singly(self, whole: Batch) -> tuple[Batch, Batch]:
        heap: list[tuple[int, int]] = []
        released, late, met = [], [], []
        for index, time in enumerate(whole.times):
            if time < self.floor:
                late.append(index)
                met.append(self.floor)
            elif len(heap) < self.size:
                heappush(heap, (time, index))
            else:
                self.floor, oldest = heappushpop(heap, (time, index))
                released.append(oldest)
        self.held = whole.take([index for _, index in sorted(heap)])
        return whole.take(released), whole.take(late).at(met)
