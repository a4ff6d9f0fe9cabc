"""The disk part of a partition."""

from __future__ import annotations

from collections.abc import Iterator
from operator import itemgetter
from typing import Any, TypeAlias

from spex.flow.columns import Row
from spex.flow.spilling.spool import Spool, block_slices
from spex.flow.state import Pieces, Stateful, restore_run, save_run

# A change that has come in: its arrival stamp, time, input, key, row, sign and weight.
Record: TypeAlias = tuple[int, int, int, Any, Row, int, int]
Block: TypeAlias = tuple[int, int, list[Record]]  # see `partition` for the two stamps


class Archive(Stateful):
    """Blocks in the order of their departure, with totals for each input."""

    def __init__(self, ports: int) -> None:
        self.insertions, self.deletions, self.weights = [0] * ports, [0] * ports, [0] * ports
        self.size = 0
        self._file: Spool[Block] | None = None

    def write(self, departed: int, probed: int, records: list[Record]) -> None:
        for part in block_slices(map(itemgetter(6), records)):
            self._file = self._file or Spool()
            self._file.append((departed, probed, records[part]))
        self.size += len(records)
        for _, _, port, _, _, sign, weight in records:
            if sign > 0:
                self.insertions[port] += 1
                self.weights[port] += weight
            else:
                self.deletions[port] += 1

    def __iter__(self) -> Iterator[Block]:
        return iter(self._file or ())

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def save(self) -> Pieces:
        return save_run(self._file.pieces() if self._file else ())

    def restore(self, pieces: Pieces) -> None:
        for block in restore_run(pieces):
            self.write(*block)
