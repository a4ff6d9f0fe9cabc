"""Rows as both engines keep them: bytes, with every value still text.

A row is its table's number, its record's offset and perhaps its line, and a cell for each column.
A cell is a size and that many bytes of UTF-8. Each item of a list ends with NUL, which XML cannot
hold. The bytes live within one run, so they have no version.

A nested value is a run of pieces with NUL between them. A struct is an empty piece and then its
fields. A list is an empty piece, its items and LIST_END, but as a whole cell only its items. Any
value can be one mark instead.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from struct import Struct

from spex.tuples import NamedTuple

_HEAD, _LINE, _SIZE = Struct("=IQ"), Struct("=Q"), Struct("=I")
_MISSING = 0xFFFFFFFF
# The marks start with characters that XML cannot hold.
NIL = "\uffff"  # null, as for an element with xsi:nil
SEVERAL = "\ufffe"  # Several nodes match where one may.
FAILED = "\ufffe!"  # The reason follows why an expression has no value.
LIST_END = "\ufffe]"
ITEM_NUMBER = "\ufffe#"  # stands for the number of the innermost item
NO_KEY = "\ufffe?"  # only in a fault: an entry of a map has none
_SHED, _WITH_LINE = 1 << 31, 1 << 30  # added to the table's number


class PackedRow(NamedTuple):
    table: int
    offset: int
    cells: Sequence[str | None] | None  # None for a record that was shed
    line: int | None


def pack_row(row: PackedRow) -> bytes:
    flags = _SHED * (row.cells is None) + _WITH_LINE * bool(row.line)
    pieces = [_HEAD.pack(row.table + flags, row.offset), _LINE.pack(row.line) if row.line else b""]
    for cell in row.cells or ():
        data = (cell or "").encode()
        pieces += _SIZE.pack(_MISSING if cell is None else len(data)), data
    return b"".join(pieces)


def packed_rows(packed: bytes, widths: Sequence[int]) -> Iterator[PackedRow]:
    at = 0
    while at < len(packed):
        flagged, offset = _HEAD.unpack_from(packed, at)
        at += _HEAD.size
        table, line = flagged % _WITH_LINE, None
        if flagged & _WITH_LINE:
            (line,) = _LINE.unpack_from(packed, at)
            at += _LINE.size
        if flagged & _SHED:
            yield PackedRow(table, offset, None, line)
            continue
        cells: list[str | None] = []
        for _ in range(widths[table]):
            (size,) = _SIZE.unpack_from(packed, at)
            at += _SIZE.size
            cells.append(None if size == _MISSING else packed[at : (at := at + size)].decode())
        yield PackedRow(table, offset, cells, line)


def pack_items(items: Iterable[str]) -> str:
    return "".join(f"{item}\0" for item in items)


def pack_struct(*fields: str) -> str:
    return "".join(f"\0{field}" for field in fields)


def pack_list(items: Iterable[str]) -> str:
    return f"\0{pack_items(items)}{LIST_END}"
