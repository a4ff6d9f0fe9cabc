"""Tuples that wait for their time, on disk if they are many."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence

from spex.flow.batch import BATCH_BYTES, BATCH_ROWS, Batch
from spex.flow.kernels import weights
from spex.flow.spilling.spool import BLOCK_BYTES, Spool
from spex.flow.state import Pieces, Stateful, restore_run, save_run


class Backlog(Stateful):
    """First in, first out. The oldest batches are in memory, and the rest pass through files."""

    def __init__(self) -> None:
        self._head: deque[tuple[Batch, int]] = deque()  # with weights; empty only if all is
        self._files: deque[Spool[Batch]] = deque()
        self._offset = 0  # in the first file. One that is being read takes no more.
        self._tail: list[Batch] = []
        self._length = self._head_weight = self._tail_weight = self._allowance = 0

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Batch]:
        yield from (batch for batch, _ in list(self._head))
        for number, file in enumerate(list(self._files)):
            yield from (batch for batch, _ in file.blocks_from(0 if number else self._offset))
        yield from self._tail

    def append(self, batch: Batch, allowance: int) -> None:
        if not batch:
            return
        self._length += len(batch)
        self._allowance, weight = allowance, sum(weights(batch.rows))
        if not self._head or not (self._files or self._tail or self._head_weight > allowance):
            self._head.append((batch, weight))
            self._head_weight += weight
            return
        self._tail.append(batch)
        self._tail_weight += weight
        if self._tail_weight >= min(BLOCK_BYTES, allowance):
            if len(self._files) == bool(self._offset):
                self._files.append(Spool())
            whole = self._take_tail()
            self._files[-1].append(Batch(whole.times, whole.rows, whole.signs))

    def reach(self) -> int:
        """The time up to which `take_until` gives all that there is. It must not be empty."""
        count = taken = 0
        for batch, weight in self._head:
            count, taken = count + len(batch), taken + weight
            if count >= BATCH_ROWS or taken >= BATCH_BYTES:
                break
        return batch.times[-1]

    def take_until(self, latest: int) -> Batch:
        """Takes the tuples up to a time, but no more than about a batch."""
        head, taken, count, least = self._head, [], 0, self._head_weight - BATCH_BYTES
        while self.is_due(latest) and count < BATCH_ROWS and self._head_weight > least:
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
            batch = self._read() if self._files else self._take_tail()
            self._head_weight = sum(weights(batch.rows))
            head.append((batch, self._head_weight))
        return Batch.joined(taken)

    def is_due(self, latest: int) -> bool:
        return bool(self._head) and self._head[0][0].times[0] <= latest

    def close(self) -> None:
        for file in self._files:
            file.close()

    def save(self) -> Pieces:
        yield self._allowance
        yield from save_run(self)

    def restore(self, pieces: Pieces) -> None:
        allowance = next(pieces)
        for batch in restore_run(pieces):
            self.append(batch, allowance)

    def _read(self) -> Batch:
        batch, self._offset = next(self._files[0].blocks_from(self._offset))
        if self._offset == self._files[0].size:
            self._files.popleft().close()
            self._offset = 0
        return batch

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
