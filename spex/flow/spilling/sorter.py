"""Results that wait to be put in order: an external merge sort that gives out as it goes.

Runs are kept by columns, with one integer as each result's key. That takes half as many objects.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import iadd, itemgetter
from typing import Any, TypeAlias

from spex.flow.batch import Batch
from spex.flow.columns import Row
from spex.flow.kernels import weights
from spex.flow.spilling.spool import Spool, block_slices
from spex.flow.state import Pieces, Stateful, restore_run, save_run
from spex.flow.times import END

# The stamp of a change and those of its partners, which no other result has; then a change.
Stamped: TypeAlias = tuple[int, tuple[int, ...], int, Row, int]
_Block: TypeAlias = list[Sequence[Any]]  # the keys, times and signs, and then each column
_MERGED_AT_ONCE = 72  # more than the partitions of a join, each of which gives a run
_RUNS_IN_A_FILE = 16  # A process may open few files, but a file's space is only freed whole.
_LONG_RUN = 2000  # results
_STAMP_BITS = 64
_LAST_STAMP = (1 << _STAMP_BITS) - 1


def _block_of(results: Sequence[Stamped]) -> _Block:
    keys: Sequence[int]
    keys, partners, times, rows, signs = zip(*results, strict=True)
    for stamps in zip(*partners, strict=True):
        if max(stamps) > _LAST_STAMP:  # MJoin has infinity in the place of the change itself.
            stamps = tuple(min(stamp, _LAST_STAMP) for stamp in stamps)
        keys = [key << _STAMP_BITS | stamp for key, stamp in zip(keys, stamps, strict=True)]
    return [keys, times, signs, *zip(*rows, strict=True)]


def _rows_of(block: _Block) -> list[Row]:
    return list(zip(*block[3:], strict=True)) or [()] * len(block[0])


def _joined(blocks: Iterable[_Block]) -> _Block:
    return [reduce(iadd, parts, []) for parts in zip(*blocks, strict=True)]


def _sliced(block: _Block, part: slice) -> _Block:
    return [column[part] for column in block]


class _Run:
    """Sorted results on disk. `head` has the first of those that are not yet taken."""

    def __init__(self, level: int, earlier: Sequence[_Run]) -> None:
        self.level = level  # how often its results have been merged
        peers = [run for run in earlier if run.level == level]
        self.file: Spool[_Block] = peers[-1].file if len(peers) % _RUNS_IN_A_FILE else Spool()
        self.head: _Block = [()]
        self.last_key = -1
        self._offsets = deque[int]()  # of the blocks after the head
        self._low = 0  # the length at which the head gets the next block

    def extend(self, block: _Block) -> None:
        for part in block_slices(weights(_rows_of(block))):
            self._offsets.append(self.file.size)
            self.file.append(_sliced(block, part))
        self.last_key = block[0][-1]
        self._refill()

    def take_before(self, key: int) -> _Block:
        count = bisect_left(self.head[0], key)
        taken, self.head = _sliced(self.head, slice(count)), _sliced(self.head, slice(count, None))
        self._refill()
        return taken

    def untaken(self) -> Iterator[_Block]:
        return chain([self.head], map(self._block_at, self._offsets))

    def _block_at(self, offset: int) -> _Block:
        return next(self.file.blocks_from(offset))[0]

    def _refill(self) -> None:
        """Reads on before the head is empty, so that each round of a merge takes much."""
        if len(self.head[0]) <= self._low and self._offsets:
            block = self._block_at(self._offsets.popleft())
            self.head = _joined([self.head, block]) if self.head[0] else block
            self._low = len(block[0]) // 2


def _merged(runs: Sequence[_Run], held: _Block, limit: int) -> Iterator[_Block]:
    """Takes the runs' results before a key, among sorted `held` ones that all lie before it.

    Nothing on disk precedes the end of its run's head. Each round sorts up to the first such end.
    """
    start = 0
    while runs := [run for run in runs if run.head[0] and run.head[0][0] < limit]:
        bound = min(limit, *(run.head[0][-1] + 1 for run in runs))
        parts = [run.take_before(bound) for run in runs if run.head[0][0] < bound]
        if (end := bisect_left(held[0], bound, start)) > start:
            parts.append(_sliced(held, slice(start, end)))
        block, start = _joined(parts), end
        if len(parts) > 1:
            order = sorted(range(len(block[0])), key=block[0].__getitem__)
            block = list(map(itemgetter(*order), block))
        yield block
    if start < len(held[0]):
        yield _sliced(held, slice(start, None))


class Sorter(Stateful):
    def __init__(self) -> None:
        self.size = self._weight = self._allowance = 0
        self._held: list[Stamped] = []
        self._runs: list[_Run] = []
        self._least = END
        self._shift = 0  # the bits of a key that its partners take

    def extend(self, results: Sequence[Stamped], allowance: int) -> None:
        if not results:
            return
        self._least = min(self._least, *map(itemgetter(0), results))
        self.size, self._allowance = self.size + len(results), allowance
        self._shift = _STAMP_BITS * len(results[0][1])
        if self._runs and len(results) >= _LONG_RUN:  # They are written while the cache has them.
            self._write(results)
            return
        self._held += results
        self._weight += sum(_weights(results))
        if self._weight > allowance:
            self._write(self._held)
            self._held, self._weight = [], 0

    def take_before(self, limit: int) -> Iterator[Batch]:
        """Takes the results whose stamps lie before the limit, in order."""
        if limit <= self._least:
            return
        held, self._least = sorted(self._held), limit
        count = bisect_left(held, (limit,))
        due: _Block = _block_of(held[:count]) if count else [()]
        self._held = held[count:]
        self._weight = sum(_weights(self._held))
        for _, times, signs, *columns in _merged(self._runs, due, limit << self._shift):
            self.size -= len(times)
            yield Batch(times, None, signs if -1 in signs else None, columns=columns)
        self._close_empty_runs()

    def close(self) -> None:
        for run in self._runs:
            run.file.close()

    def save(self) -> Pieces:
        yield self._allowance
        held = map(self._held.__getitem__, block_slices(_weights(self._held)))
        blocks = chain.from_iterable(run.untaken() for run in self._runs)
        yield from save_run(chain(held, map(self._results_of, blocks)))

    def restore(self, pieces: Pieces) -> None:
        allowance = next(pieces)
        for results in restore_run(pieces):
            self.extend(results, allowance)

    def _results_of(self, block: _Block) -> list[Stamped]:
        keys, times, signs, *_ = block
        shifts = range(self._shift, -1, -_STAMP_BITS)
        stamps, *partners = ([key >> shift & _LAST_STAMP for key in keys] for shift in shifts)
        by_result = zip(*partners, strict=True)
        return list(zip(stamps, by_result, times, _rows_of(block), signs, strict=True))

    def _write(self, results: Sequence[Stamped]) -> None:
        """Adds results to the last run if they all follow it, and otherwise to a new one."""
        runs, block = self._runs, _block_of(sorted(results))
        if not runs or runs[-1].last_key > block[0][0]:
            runs.append(_Run(0, runs))
        runs[-1].extend(block)
        while len(runs) >= _MERGED_AT_ONCE and runs[-_MERGED_AT_ONCE].level == runs[-1].level:
            merged = _merged(runs[-_MERGED_AT_ONCE:], [()], END << self._shift)
            runs.append(_Run(runs[-1].level + 1, runs))
            for block in merged:
                runs[-1].extend(block)
            self._close_empty_runs()

    def _close_empty_runs(self) -> None:
        files = {run.file for run in self._runs}
        self._runs[:] = [run for run in self._runs if run.head[0]]
        for file in files.difference(run.file for run in self._runs):
            file.close()


def _weights(results: Iterable[Stamped]) -> list[int]:
    return weights(list(map(itemgetter(3), results)))
