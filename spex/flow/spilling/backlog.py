"""Tuples that wait for their time, on disk if they are many."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence

from spex.flow.batch import BATCH_ROWS, EMPTY, Batch
from spex.flow.spilling.spool import BLOCK_BYTES, Spool, weigh_all

_Weighed = tuple[Batch, int]


class Backlog:
    """First in, first out. The oldest batches are in memory, and the rest pass through files."""

    def __init__(self) -> None:
        self._head: deque[_Weighed] = deque()  # empty only if all is
        self._files: deque[tuple[Spool[Batch], Iterator[Batch]]] = deque()
        self._open: Spool[Batch] | None = None  # a file that is being read takes no more
        self._tail: list[Batch] = []
        self._length = self._head_weight = self._tail_weight = 0

    def __len__(self) -> int:
        return self._length

    def append(self, batch: Batch, allowance: int) -> None:
        if not batch:
            return
        self._length += len(batch)
        weight = weigh_all(batch.rows)
        if not self._head or not (self._files or self._tail or self._head_weight > allowance):
            self._head.append((batch, weight))
            self._head_weight += weight
            return
        self._tail.append(batch)
        self._tail_weight += weight
        if self._tail_weight >= min(BLOCK_BYTES, allowance):
            if self._open is None:
                self._open = Spool()
                self._files.append((self._open, iter(self._open)))
            whole = self._take_tail()
            self._open.append(Batch(whole.times, whole.rows, whole.signs))

    def reach(self) -> int:
        """The time up to which `take_until` gives all that there is. It must not be empty."""
        count = 0
        for batch, _ in self._head:
            count += len(batch)
            if count >= BATCH_ROWS:
                break
        return batch.times[-1]

    def take_until(self, latest: int) -> Batch:
        """It stops at about the size of a batch."""
        head, taken, count = self._head, [], 0
        while head and count < BATCH_ROWS and head[0][0].times[0] <= latest:
            batch, weight = head.popleft()
            if (cut := bisect_right(batch.times, latest)) < len(batch):
                left = weight * (len(batch) - cut) // len(batch)
                head.appendleft((batch[cut:], left))
                batch, weight = batch[:cut], weight - left
            taken.append(batch)
            count += len(batch)
            self._head_weight -= weight
        self._length -= count
        if self._length and not head:
            batch = self._read() or self._take_tail()
            self._head_weight = weigh_all(batch.rows)
            head.append((batch, self._head_weight))
        return Batch.joined(taken)

    def is_due(self, latest: int) -> bool:
        return bool(self._head) and self._head[0][0].times[0] <= latest

    def close(self) -> None:
        for file, _ in self._files:
            file.close()

    def _read(self) -> Batch:
        while self._files:
            file, batches = self._files[0]
            if file is self._open:
                self._open = None
            if batch := next(batches, None):
                return batch
            self._files.popleft()[0].close()
        return EMPTY

    def _take_tail(self) -> Batch:
        whole = Batch.joined(self._tail)
        self._tail, self._tail_weight = [], 0
        return whole


def in_turns(backlogs: Sequence[Backlog], limits: Sequence[int]) -> Iterator[list[Batch]]:
    """Take from each up to its limit, a little at a time, ordered by time and then by place."""
    pairs = list(enumerate(zip(backlogs, limits, strict=True)))
    while due := [(at, each) for at, (each, limit) in pairs if each.is_due(limit)]:
        ends = ((reach, at) for at, each in due if (reach := each.reach()) <= limits[at])
        time, first = min(ends, default=(max(limits), len(pairs)))
        yield [each.take_until(min(limit, time - (at > first))) for at, (each, limit) in pairs]
