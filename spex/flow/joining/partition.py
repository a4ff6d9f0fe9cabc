"""One hash partition of all the inputs of a join, partly in memory and partly on disk.

Each change gets an arrival stamp, and meets the tuples in memory. It still *owes* its results with
any tuple that had departed to disk by then. So each result belongs to one change, the last to
arrive, and to one phase.

All inputs of a partition depart together. So a block of changes needs only two stamps: that of the
departure before they arrived, and that of the last probe from disk to memory, by which they paid.

A deletion is a change like any other, so a tuple that expires keeps its place on disk until all
that it owes and is owed has been given.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from spex.flow.joining.archive import Archive, Block, Record
from spex.flow.joining.splitting import pieces
from spex.flow.joining.tables import Shape, Tables
from spex.flow.kernels import weights
from spex.flow.spilling.sorter import Stamped
from spex.flow.state import Pieces, Stateful
from spex.flow.times import END

NO_DEBT = (END, END)  # a debt is the stamp and the time of the first change that owes results
Found = Iterator[list[Stamped]]  # in pieces that each take little time, and may be empty
_FOUND_AT_ONCE = 256  # results, so few that the cache still has their values when they are used


class Partition(Stateful):
    saved = (
        "archive",
        "log",
        "weight",
        "debt_in_memory",
        "debt_on_disk",
        "must_wait",
        "_departed",
        "_probed",
        "_cleaned",
    )

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self.tables = shape.tables()  # the tuples in memory
        self.archive = self._new_archive()
        self.log: list[Record] = []  # the changes in memory, once there is an archive
        self.weight = 0  # of what is in memory
        self.debt_in_memory = self.debt_on_disk = NO_DEBT
        self.must_wait = [False] * len(shape.deletes)  # whether an input has partners on disk
        self._departed = self._probed = 0
        self._cleaned = 0  # no change up to this stamp owes anything

    @property
    def debt(self) -> tuple[int, int]:
        return min(self.debt_on_disk, self.debt_in_memory)

    def depart(self, stamp: int) -> None:
        """Move all that is in memory to disk."""
        if self.archive.size:
            self.archive.write(self._departed, self._probed, self.log)
        else:
            self._write_tuples(self.tables)
        self.debt_on_disk, self.debt_in_memory = self.debt, NO_DEBT
        self.tables, self.log, self.weight = self._shape.tables(), [], 0
        self._departed = stamp
        self._note_partners()

    def bypass(self, records: list[Record], stamp: int) -> None:
        """Changes that have met nothing go straight to disk, and owe all their results."""
        if self.log:
            self.depart(stamp)
        self.archive.write(stamp, 0, records)
        self.debt_on_disk, self._departed = min(self.debt_on_disk, records[0][:2]), stamp
        self._note_partners()

    def probe_memory(self, stamp: int, allowance: int) -> Found:
        """The second phase: what the changes in memory owe."""
        first, _ = self.debt_in_memory
        keys = {record[3] for record in self.log if record[0] >= first}
        blocks = ((a, b, [each for each in c if each[3] in keys]) for a, b, c in self._blocks())
        yield from self._replay(blocks, first - 1, allowance)
        self._probed, self.debt_in_memory = stamp, NO_DEBT

    def clean_up(self, stamp: int, allowance: int) -> Found:
        """The third phase: all that is owed."""
        yield from self._replay(self._blocks(), self._cleaned, allowance)
        self._cleaned = stamp
        self.debt_in_memory = self.debt_on_disk = NO_DEBT

    def is_stale(self, is_probed: Sequence[bool]) -> bool:
        """Whether most of its archive is of tuples that have expired, or that nothing can probe."""
        totals = zip(self.archive.insertions, self.archive.deletions, is_probed, strict=True)
        return 3 * sum(plus - minus for plus, minus, kept in totals if kept) < self.archive.size

    def compact(self, is_probed: Sequence[bool], allowance: int) -> None:
        """Keep only the live tuples. Nothing may be owed, or in memory."""
        old, self.archive = self.archive, self._new_archive()
        try:
            for port in (port for port, kept in enumerate(is_probed) if kept):
                blocks = ((a, b, [each for each in c if each[2] == port]) for a, b, c in old)
                own = [weight * (at == port) for at, weight in enumerate(old.weights)]
                for piece in pieces(blocks, own, self._shape, allowance):
                    self._write_tuples(self._live(piece))
        finally:
            old.close()
        self._note_partners()

    def come_back(self) -> None:
        """Undo all departures. Nothing may be owed, deleted, or in memory."""
        self.tables, self.weight = self._live(self.archive), sum(self.archive.weights)
        self.archive.close()
        self.archive = self._new_archive()
        self._note_partners()

    def save(self) -> Pieces:
        return chain(super().save(), *(store.save() for store in self.tables.stores))

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        for store in self.tables.stores:
            store.restore(pieces)

    def _new_archive(self) -> Archive:
        return Archive(len(self._shape.deletes))

    def _blocks(self) -> Iterable[Block]:
        return chain(self.archive, [(self._departed, self._probed, self.log)])

    def _replay(self, blocks: Iterable[Block], paid: int, allowance: int) -> Found:
        """Goes through the changes as they arrived, and gives what those after `paid` owe."""
        totals, found = list(self.archive.weights), list[Stamped]()
        for _, _, port, _, _, sign, weight in self.log:
            totals[port] += weight * (sign > 0)
        for piece in pieces(blocks, totals, self._shape, allowance):
            tables, work = self._shape.tables(), 0
            add, other_keys, meetings = tables.add, tables.other_keys, tables.meetings
            for departed, probed, records in piece:
                first = max(paid, probed) if departed else END
                for stamp, time, port, key, row, sign, _ in records:
                    if sign > 0:
                        add[port](key, stamp, row)
                    else:
                        tables.stores[port].remove(key, row)
                    if stamp <= first or key not in other_keys[port]:
                        continue
                    for stamps, joined in meetings(port, key, row):
                        if stamp < departed or min(stamps) < departed:
                            found.append((stamp, stamps, time, joined, sign))
                        if not (work := (work + 1) % _FOUND_AT_ONCE):
                            yield found
                            found = []
            yield found
            found = []

    def _live(self, blocks: Iterable[Block]) -> Tables:
        tables = self._shape.tables()
        for _, _, records in blocks:
            for stamp, _, port, key, row, sign, _ in records:
                if sign > 0:
                    tables.add[port](key, stamp, row)
                else:
                    tables.stores[port].remove(key, row)
        return tables

    def _write_tuples(self, tables: Tables) -> None:
        """Archives tuples that owe nothing, as if no departure had come before them."""
        for port, store in enumerate(tables.stores):
            entries = list(store)
            own = zip(entries, weights([row for _, _, row in entries]), strict=True)
            stamp_of = tables.stamp_of
            records = [(stamp_of(at), 0, port, key, row, 1, size) for (key, at, row), size in own]
            self.archive.write(0, 0, records)

    def _note_partners(self) -> None:
        counts = self.archive.insertions
        self.must_wait = [sum(counts) > own for own in counts]
