"""Results that wait to be put in order: an external merge sort that gives out as it goes.

Each result is kept packed. Its bytes sort as its stamps do, and are one object in place of ten.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any, TypeAlias

from spex.flow.batch import BATCH_BYTES, Batch
from spex.flow.codec import Build, build_any, pack_some, packed, split_any, unpacked
from spex.flow.columns import Row
from spex.flow.kernels import kernel
from spex.flow.spilling.spool import BLOCK_BYTES, Spool, block_slices
from spex.flow.state import Pieces, Stateful, restore_run, save_run
from spex.flow.times import END

# The stamp of a change and those of its partners, which no other result has; then a change.
Stamped: TypeAlias = tuple[int, tuple[int, ...], int, Row, int]
_MERGED_AT_ONCE = 72  # more than the partitions of a join, each of which may give a run
_RUNS_IN_A_FILE = 16  # A process may open few files, but a file's space is only freed whole.
_OBJECT_BYTES = 56  # what a packed result takes beside its length
_RUN_BLOCK_BYTES = BLOCK_BYTES // 4  # A merge holds a block or two of each run.


def _before(stamp: int) -> bytes:
    """What sorts after the results of all earlier stamps, and before the others."""
    return packed((stamp, (), 0, (), 0), split_any)


@kernel
def columns_of_results(results: list[bytes], build: Build) -> list[list[Any]]:
    """The times, each column of the rows, and the signs."""
    stamped = map(unpacked, results, repeat(build))
    changes = ((time, *row, sign) for _, _, time, row, sign in stamped)
    return list(map(list, zip(*changes, strict=True)))


def _in_blocks(parts: Iterable[list[bytes]]) -> Iterator[list[bytes]]:
    return (part[each] for part in parts for each in block_slices(map(len, part)))


class _Run:
    """Sorted results on disk. `head` has the first of those that are not yet taken.

    A result wider than a block ends its block. The head has only its start, which sorts as it does.
    """

    def __init__(self, level: int, earlier: Sequence[_Run]) -> None:
        self.level = level  # how often its results have been merged
        peers = [run for run in earlier if run.level == level]
        self.file: Spool[list[bytes]] = peers[-1].file if len(peers) % _RUNS_IN_A_FILE else Spool()
        self.head: list[bytes] = []
        self.last = b""
        self._offsets = deque[int]()  # of the blocks after the head
        self._low = 0  # the length at which the head gets the next block
        self._cut: int | None = None  # the offset of the head's last block, if that is cut short

    def extend(self, results: list[bytes]) -> None:
        for part in block_slices(map(len, results), _RUN_BLOCK_BYTES):
            self._offsets.append(self.file.size)
            self.file.append(results[part])
        self.last = results[-1][:_RUN_BLOCK_BYTES]
        self._refill()

    def take_before(self, bound: bytes) -> list[bytes]:
        taken = _take_before(self.head, bound)
        if not self.head:
            taken, self._cut = self._whole(taken), None
        self._refill()
        return taken

    def untaken(self) -> Iterator[list[bytes]]:
        return chain([self._whole(self.head)], map(self.file.block_at, self._offsets))

    def _whole(self, head: list[bytes]) -> list[bytes]:
        return head if self._cut is None else [*head[:-1], self.file.block_at(self._cut)[-1]]

    def _refill(self) -> None:
        """Reads on before the head is empty, so that each round of a merge takes much."""
        if len(self.head) <= self._low and self._offsets and self._cut is None:
            block = self.file.block_at(offset := self._offsets.popleft())
            if len(block[-1]) > _RUN_BLOCK_BYTES:
                block[-1], self._cut = block[-1][:_RUN_BLOCK_BYTES], offset
            self.head += block
            self._low = len(block) // 2


def _take_before(results: list[bytes], bound: bytes) -> list[bytes]:
    taken = results[: bisect_left(results, bound)]
    del results[: len(taken)]
    return taken


def _merged(runs: Sequence[_Run], held: list[bytes], limit: bytes) -> Iterator[list[bytes]]:
    """Takes the runs' results before a limit, among sorted `held` ones that all lie before it.

    Nothing on disk precedes the end of its run's head. Each round sorts up to the first such end.
    """
    while runs := [run for run in runs if run.head and run.head[0] < limit]:
        bound = min(limit, min(run.head[-1] for run in runs) + b"\0")
        parts = [run.take_before(bound) for run in runs if run.head[0] < bound]
        yield sorted(chain(_take_before(held, bound), *parts))
    yield held


class Sorter(Stateful):
    def __init__(self) -> None:
        self.size = self._weight = self._allowance = 0
        self._held: list[bytes] = []
        self._runs: list[_Run] = []
        self._least = _before(END)  # no result lies before it

    def extend(self, results: list[Stamped], allowance: int) -> None:
        """Packs a few at a time: results share their texts, but each packed one has a copy."""
        self.size, self._allowance = self.size + len(results), allowance
        while results:
            new = pack_some(results, split_any, BATCH_BYTES)
            results = results[len(new) :]
            self._least = min(self._least, min(new))
            self._held += new
            self._weight += _weight(new)
            if self._weight > allowance:
                self._write(sorted(self._held))
                self._held, self._weight = [], 0

    def take_before(self, stamp: int) -> Iterator[Batch]:
        """Takes the results of all earlier stamps, in order."""
        if (limit := _before(stamp)) <= self._least:
            return
        self._least = limit
        self._held.sort()
        due = _take_before(self._held, limit)
        self._weight -= _weight(due)
        for results in _in_blocks(_merged(self._runs, due, limit)):
            self.size -= len(results)
            times, *columns, signs = columns_of_results(results, build_any)
            yield Batch(times, None, signs if -1 in signs else None, columns=columns)
        self._close_empty_runs()

    def close(self) -> None:
        for run in self._runs:
            run.file.close()

    def save(self) -> Pieces:
        yield self._allowance
        on_disk = chain.from_iterable(run.untaken() for run in self._runs)
        blocks = _in_blocks(chain([self._held], on_disk))
        yield from save_run(list(map(unpacked, each, repeat(build_any))) for each in blocks)

    def restore(self, pieces: Pieces) -> None:
        allowance = next(pieces)
        for results in restore_run(pieces):
            self.extend(results, allowance)

    def _write(self, results: list[bytes]) -> None:
        """Adds sorted results to the last run if they all follow it, and otherwise to a new one."""
        runs = self._runs
        if not runs or runs[-1].last > results[0]:
            runs.append(_Run(0, runs))
        runs[-1].extend(results)
        while len(runs) >= _MERGED_AT_ONCE and runs[-_MERGED_AT_ONCE].level == runs[-1].level:
            merged = _merged(runs[-_MERGED_AT_ONCE:], [], _before(END))
            runs.append(_Run(runs[-1].level + 1, runs))
            for block in filter(None, merged):
                runs[-1].extend(block)
            self._close_empty_runs()

    def _close_empty_runs(self) -> None:
        files = {run.file for run in self._runs}
        self._runs[:] = [run for run in self._runs if run.head]
        for file in files.difference(run.file for run in self._runs):
            file.close()


def _weight(results: Sequence[bytes]) -> int:
    return sum(map(len, results)) + _OBJECT_BYTES * len(results)
