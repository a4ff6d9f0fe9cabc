"""Rows as both engines keep them: bytes, with every value still text.

A row is its table's number, its record's offset, and a cell for each column. A cell is a size and
that many bytes of UTF-8. Each item of a list ends with NUL, which XML cannot hold. The bytes live
within one run, so they have no version.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from struct import Struct
from typing import NamedTuple

_HEAD, _SIZE = Struct("=IQ"), Struct("=I")
_MISSING = 0xFFFFFFFF
_SHED = 1 << 31  # added to the table's number


class PackedRow(NamedTuple):
    table: int
    offset: int
    cells: Sequence[str | None] | None  # None for a record that was shed


def pack_row(row: PackedRow) -> bytes:
    pieces = [_HEAD.pack(row.table + _SHED * (row.cells is None), row.offset)]
    for cell in row.cells or ():
        data = (cell or "").encode()
        pieces += _SIZE.pack(_MISSING if cell is None else len(data)), data
    return b"".join(pieces)


def packed_rows(packed: bytes, widths: Sequence[int]) -> Iterator[PackedRow]:
    at = 0
    while at < len(packed):
        table, offset = _HEAD.unpack_from(packed, at)
        at += _HEAD.size
        if table >= _SHED:
            yield PackedRow(table - _SHED, offset, None)
            continue
        cells: list[str | None] = []
        for _ in range(widths[table]):
            (size,) = _SIZE.unpack_from(packed, at)
            at += _SIZE.size
            cells.append(None if size == _MISSING else packed[at : (at := at + size)].decode())
        yield PackedRow(table, offset, cells)


def pack_items(items: Iterable[str]) -> str:
    return "".join(f"{item}\0" for item in items)


def unpack_items(cell: str | None) -> list[str]:
    return (cell or "").split("\0")[:-1]
