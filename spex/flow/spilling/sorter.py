"""Results that wait to be put in order: an external merge sort that gives out as it goes."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import TypeAlias

from spex.flow.columns import Row
from spex.flow.kernels import weights
from spex.flow.spilling.spool import Spool, in_blocks
from spex.flow.state import Pieces, Stateful, restore_run, save_run
from spex.flow.times import END

# The stamp of a change and those of its partners, which no other result has; then a change.
Stamped: TypeAlias = tuple[int, tuple[int, ...], int, Row, int]
_Blocks: TypeAlias = Iterator[list[Stamped]]
_MERGED_AT_ONCE = 100  # more than the partitions of a join, each of which gives a run
_RUNS_IN_A_FILE = 16  # A process may open few files, but a file's space is only freed whole.
_LONG_RUN = 2000  # results


def _weights(results: Iterable[Stamped]) -> list[int]:
    return weights(list(map(itemgetter(3), results)))


class _Run:
    """Sorted results on disk. `head` has the first of those that are not yet taken."""

    def __init__(self, level: int, earlier: Sequence[_Run]) -> None:
        self.level = level  # how often its results have been merged
        peers = [run for run in earlier if run.level == level]
        has_room = len(peers) % _RUNS_IN_A_FILE
        self.file: Spool[list[Stamped]] = peers[-1].file if has_room else Spool()
        self.head: list[Stamped] = []
        self.last: Stamped | None = None
        self._offsets = deque[int]()  # of the blocks after the head

    def extend(self, results: list[Stamped]) -> None:
        for block in in_blocks(results, _weights(results)):
            self._offsets.append(self.file.size)
            self.file.append(block)
            self.last = block[-1]
        if results and not self.head:
            self.take(0)

    def take(self, count: int) -> list[Stamped]:
        taken, self.head = self.head[:count], self.head[count:]
        if not self.head and self._offsets:
            self.head = self._block_at(self._offsets.popleft())
        return taken

    def untaken(self) -> _Blocks:
        return chain([self.head], map(self._block_at, self._offsets))

    def _block_at(self, offset: int) -> list[Stamped]:
        return next(self.file.blocks_from(offset))[0]


def _merged(runs: Sequence[_Run], held: list[Stamped], limit: int) -> _Blocks:
    """Takes the runs' results before the limit, among sorted `held` ones that all lie before it.

    Nothing on disk precedes the end of any head. So `sorted` can merge all that lies before those.
    """
    start = 0
    while runs := [run for run in runs if run.head and run.head[0][0] < limit]:
        last = min((limit,), *(run.head[-1] for run in runs))
        taken = [run.take(bisect_right(run.head, last)) for run in runs]
        end = bisect_right(held, last, start)
        yield sorted(chain(held[start:end], *taken))
        start = end
    yield held[start:]


class Sorter(Stateful):
    def __init__(self) -> None:
        self.size = self._weight = self._allowance = 0
        self._held: list[Stamped] = []
        self._runs: list[_Run] = []
        self._least = END

    def extend(self, results: Sequence[Stamped], allowance: int) -> None:
        if not results:
            return
        self._least = min(self._least, *map(itemgetter(0), results))
        self.size, self._allowance = self.size + len(results), allowance
        if self._runs and len(results) >= _LONG_RUN:  # They are written while the cache has them.
            self._write(sorted(results))
            return
        self._held += results
        self._weight += sum(_weights(results))
        if self._weight > allowance:
            self._write(sorted(self._held))
            self._held, self._weight = [], 0

    def take_before(self, limit: int) -> _Blocks:
        """Takes the results whose stamps lie before the limit, in order and in batches."""
        if limit <= self._least:
            return
        held, self._least = sorted(self._held), limit
        count = bisect_left(held, (limit,))
        self._held = held[count:]
        self._weight = sum(_weights(self._held))
        for block in _merged(self._runs, held[:count], limit):
            self.size -= len(block)
            yield block
        self._close_empty_runs()

    def close(self) -> None:
        for run in self._runs:
            run.file.close()

    def save(self) -> Pieces:
        yield self._allowance
        held = in_blocks(self._held, _weights(self._held))
        yield from save_run(chain(held, *(run.untaken() for run in self._runs)))

    def restore(self, pieces: Pieces) -> None:
        allowance = next(pieces)
        for results in restore_run(pieces):
            self.extend(results, allowance)

    def _write(self, results: list[Stamped]) -> None:
        """Adds sorted results to the last run if they follow it, and otherwise to a new one."""
        runs = self._runs
        if not (runs and runs[-1].last and runs[-1].last < results[0]):
            runs.append(_Run(0, runs))
        runs[-1].extend(results)
        while len(runs) >= _MERGED_AT_ONCE and runs[-_MERGED_AT_ONCE].level == runs[-1].level:
            merged = _merged(runs[-_MERGED_AT_ONCE:], [], END)
            runs.append(_Run(runs[-1].level + 1, runs))
            for block in merged:
                runs[-1].extend(block)
            self._close_empty_runs()

    def _close_empty_runs(self) -> None:
        files = {run.file for run in self._runs}
        self._runs[:] = [run for run in self._runs if run.head]
        for file in files.difference(run.file for run in self._runs):
            file.close()
