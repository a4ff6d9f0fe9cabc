"""The disk part of a partition, and how to go through one that exceeds memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from operator import itemgetter
from typing import Any, TypeAlias

from spex.flow.columns import Row
from spex.flow.spilling.spool import Spool, block_slices
from spex.flow.state import Pieces, Stateful, restore_run, save_run

# A change that has come in: its arrival stamp, time, input, key, row, sign and weight.
Record: TypeAlias = tuple[int, int, int, Any, Row, int, int]
Block: TypeAlias = tuple[int, int, list[Record]]  # see `partition` for the two stamps

_MOST_PARTS = 16
_FEW_RECORDS = 4  # an archive of so few is not split, however little memory there is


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


def pieces(
    blocks: Iterable[Block], weights: Sequence[int], deletes: Sequence[bool], allowance: int
) -> Iterator[Iterable[Block]]:
    """Parts that each fit in memory, such that any records with one key meet in exactly one.

    They are split by key while that helps. For a skewed key, the heaviest input is split instead,
    and each part gets a copy of the others. A deletion stays with the row that it deletes.
    """

    def split(
        blocks: Iterable[Block], weights: Sequence[int], by_key: bool, salt: int
    ) -> Iterator[Iterable[Block]]:
        total, heaviest = sum(weights), weights.index(max(weights))
        if total <= allowance or (isinstance(blocks, Archive) and blocks.size <= _FEW_RECORDS):
            yield blocks
            return
        count = min(2 * total // max(allowance, 1) + 1, _MOST_PARTS)

        def place(record: Record) -> int | None:
            stamp, _, port, key, row, _, _ = record
            if by_key:
                return hash((salt, key)) % count
            if port != heaviest:
                return None
            return hash((salt, key, row) if deletes[port] else (salt, stamp)) % count

        with ExitStack() as stack:
            parts = [stack.enter_context(closing(Archive(len(weights)))) for _ in range(count)]
            _distribute(blocks, parts, place)
            for part in (part for part in parts if part.size):
                left = [min(each) for each in zip(part.weights, weights, strict=True)]
                if not by_key and left[heaviest] == weights[heaviest]:
                    left[heaviest] = 0  # copies of one row, which a table only counts
                if by_key or part.insertions[heaviest] or part.deletions[heaviest]:
                    yield from split(part, left, by_key and 4 * sum(left) < 3 * total, salt + 1)
                part.close()

    return split(blocks, weights, True, 0)


def _distribute(
    blocks: Iterable[Block], parts: Sequence[Archive], place: Callable[[Record], int | None]
) -> None:
    for departed, probed, records in blocks:
        shares: list[list[Record]] = [[] for _ in parts]
        for record in records:
            at = place(record)
            for share in shares if at is None else (shares[at],):
                share.append(record)
        for part, share in zip(parts, shares, strict=True):
            part.write(departed, probed, share)
