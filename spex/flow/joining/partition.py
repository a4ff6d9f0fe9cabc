"""One hash partition of all the inputs of a join, partly in memory and partly on disk.

Each change gets an arrival stamp, and a departure stamp when it moves to disk. On arrival it meets
the tuples in memory. It still *owes* its results with any tuple whose departure precedes that
arrival. So each result belongs to one change, the last to arrive, and to one phase.

All inputs of a partition depart together. The history has the stamps of its probes from disk to
memory: a change that was in memory at such a stamp has paid, and a clean-up passes over it.

A deletion is a change like any other, so a tuple that expires keeps its place on disk until all
that it owes and is owed has been given.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from typing import Any, NamedTuple

from spex.flow.columns import Row
from spex.flow.joining.archive import Archive, Block, Record, pieces
from spex.flow.joining.tables import Tables, combinations
from spex.flow.spilling.sorter import Stamped
from spex.flow.spilling.spool import weigh
from spex.flow.times import END


class Debt(NamedTuple):
    """The first change that owes results."""

    stamp: int
    time: int


NO_DEBT = Debt(END, END)


class Partition:
    def __init__(self, deletes: Sequence[bool]) -> None:
        self._deletes = deletes
        self.tables = Tables(deletes)  # the tuples in memory
        self.archive = Archive(len(deletes))
        self.log: list[Record] = []  # the changes in memory, once there is an archive
        self.weight = 0  # of what is in memory
        self.debt_in_memory = self.debt_on_disk = NO_DEBT
        self.must_wait = [False] * len(deletes)  # whether an input's changes have partners on disk
        self._history: list[int] = []
        self._departed = 0
        self._cleaned = 0  # no change up to this stamp owes anything

    @property
    def debt(self) -> Debt:
        return min(self.debt_on_disk, self.debt_in_memory)

    def depart(self, stamp: int) -> None:
        """Move all that is in memory to disk."""
        if self.archive.size:
            self.archive.write(stamp, self.log)
        else:
            self._write_tuples(self.archive, self.tables)
        self.debt_on_disk, self.debt_in_memory = self.debt, NO_DEBT
        self.tables, self.log, self.weight = Tables(self._deletes), [], 0
        self._departed = stamp
        self._note_partners()

    def probe_memory(self, stamp: int, allowance: int) -> Iterator[Stamped]:
        """The second phase: what the changes in memory owe."""
        first = self.debt_in_memory.stamp
        keys = {record[3] for record in self.log if record[0] >= first}
        blocks = ((at, [each for each in block if each[3] in keys]) for at, block in self._blocks())
        for piece in pieces(blocks, self._weights(), self._deletes, allowance):
            yield from self._replay(piece, first - 1)
        if self._history and self._history[-1] > self._departed:
            self._history.pop()
        self._history.append(stamp)
        self.debt_in_memory = NO_DEBT

    def clean_up(self, stamp: int, allowance: int) -> Iterator[Stamped]:
        """The third phase: all that is owed."""
        for piece in pieces(self._blocks(), self._weights(), self._deletes, allowance):
            yield from self._replay(piece, self._cleaned)
        self._history, self._cleaned = [], stamp
        self.debt_in_memory = self.debt_on_disk = NO_DEBT

    def is_stale(self, is_probed: Sequence[bool]) -> bool:
        """Whether most of its archive is of tuples that have expired, or that nothing can probe."""
        totals = zip(self.archive.insertions, self.archive.deletions, is_probed, strict=True)
        return 3 * sum(plus - minus for plus, minus, kept in totals if kept) < self.archive.size

    def compact(self, is_probed: Sequence[bool], allowance: int) -> None:
        """Keep only the live tuples. Nothing may be owed, or in memory."""
        old, self.archive = self.archive, Archive(len(self._deletes))
        try:
            for port in (port for port, kept in enumerate(is_probed) if kept):
                blocks = ((at, [each for each in block if each[2] == port]) for at, block in old)
                weights = [weight * (at == port) for at, weight in enumerate(old.weights)]
                for piece in pieces(blocks, weights, self._deletes, allowance):
                    self._write_tuples(self.archive, self._live(piece))
        finally:
            old.close()
        self._note_partners()

    def come_back(self) -> None:
        """Undo all departures. Nothing may be owed, deleted, or in memory."""
        self.tables, self.weight = self._live(self.archive), sum(self.archive.weights)
        self.archive.close()
        self.archive = Archive(len(self._deletes))
        self._note_partners()

    def _blocks(self) -> Iterable[Block]:
        return chain(self.archive, [(END, self.log)])

    def _weights(self) -> list[int]:
        weights = list(self.archive.weights)
        for _, _, port, _, _, sign, weight in self.log:
            weights[port] += weight * (sign > 0)
        return weights

    def _replay(self, blocks: Iterable[Block], paid: int) -> Iterator[Stamped]:
        """Goes through the changes as they arrived, knowing which tuples had departed by then."""
        departed, present = Tables(self._deletes), Tables(self._deletes)
        current, history = None, self._history
        for departure, records in blocks:
            if departure != current:
                current = departure
                departed.take_over(present)
                if probes := bisect_right(history, departure):
                    paid = max(paid, history[probes - 1])
            for stamp, time, port, key, row, sign, _ in records:
                if sign > 0:
                    present.add(port, key, row)
                elif not present.remove(port, key, row):
                    departed.remove(port, key, row)
                if stamp > paid:
                    for joined in _owed(departed, present, port, key, row):
                        yield stamp, time, joined, sign

    def _live(self, blocks: Iterable[Block]) -> Tables:
        tables = Tables(self._deletes)
        for _, records in blocks:
            for _, _, port, key, row, sign, _ in records:
                (tables.add if sign > 0 else tables.remove)(port, key, row)
        return tables

    def _write_tuples(self, archive: Archive, tables: Tables) -> None:
        """They owe nothing, so their stamps need only differ and be earlier than all others."""
        numbered = enumerate(tables, archive.size)
        archive.write(
            0, ((-n, 0, port, key, row, 1, weigh(row)) for n, (port, key, row) in numbered)
        )

    def _note_partners(self) -> None:
        counts = self.archive.insertions
        self.must_wait = [sum(counts) > own for own in counts]


def _owed(departed: Tables, present: Tables, port: int, key: Any, row: Row) -> Iterable[Row]:
    """The results of a row in which at least one tuple has departed."""
    if len(departed.by_port) == 2:
        if (rows := departed.by_port[1 - port].get(key)) is None:
            return ()
        return (other + row if port else row + other for other in rows)
    choices = [
        [(table[key], is_gone) for table, is_gone in ((gone, True), (here, False)) if key in table]
        for gone, here in zip(departed.by_port, present.by_port, strict=True)
    ]
    choices[port] = [([row], False)]
    return chain.from_iterable(
        combinations([rows for rows, _ in choice])
        for choice in product(*choices)
        if any(is_gone for _, is_gone in choice)
    )
