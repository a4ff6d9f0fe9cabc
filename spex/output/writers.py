"""Writers of rows, one for each format. They take batches, or plain columns."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol
from unicodedata import combining, east_asian_width

from spex.options import TABLE_FORMATS
from spex.output.rows import format_rows, json_lines, separated_lines, value_text
from spex.source.formats import without_compression

if TYPE_CHECKING:
    from spex.engine import Batch
    from spex.output.column_types import ColumnType

_EXTENSIONS = {"csv": "csv", "tsv": "tsv", "tab": "tsv", "jsonl": "jsonl", "ndjson": "jsonl"}
_EXTENSIONS |= {"parquet": "parquet", "pq": "parquet"}
_MEASURED_ROWS = 200
_NARROWEST = 8

Write = Callable[[bytes], object]
Columns = Sequence[Sequence[Any]]


class Writer(Protocol):
    rows: int  # how many it was given
    guarded: int  # how many cells got an apostrophe, so that a spreadsheet does not run them

    def write(self, columns: Columns) -> None:
        """Timestamps come as text, or for Parquet as microseconds since 1970."""

    def write_batch(self, batch: Batch) -> None: ...

    def flush(self) -> None:
        """Writes what it held back, if the format allows."""

    def close(self) -> None: ...


def format_of(path: str) -> str | None:
    return _EXTENSIONS.get(os.path.splitext(without_compression(path))[1][1:].lower())


def open_writer(
    format: str,
    names: Sequence[str],
    types: Sequence[ColumnType | None],
    write: Write,
    *,
    raw_cells: bool = False,
    width: int | None = None,
    has_header: Callable[[], bool] = lambda: False,
) -> Writer:
    """`width` is that of the terminal, which the format "table" then keeps to."""
    if format == "parquet":
        from spex.output.parquet import ParquetWriter

        return ParquetWriter(names, types, write)
    if format == "table":
        return _AlignedWriter(names, types, write, width)
    if format not in TABLE_FORMATS:
        raise ValueError(f"format must be one of {', '.join(TABLE_FORMATS)}, not {format!r}")
    return _LineWriter(format, names, types, write, not raw_cells, has_header)


class _LineWriter:
    def __init__(
        self,
        format: str,
        names: Sequence[str],
        types: Sequence[ColumnType | None],
        write: Write,
        guard: bool,
        has_header: Callable[[], bool],
    ) -> None:
        self._format, self._names, self._types = format, names, types
        self._write, self._guard, self._has_header = write, guard, has_header
        self._needs_header = format != "jsonl" and bool(names)
        self.rows = self.guarded = 0

    def write(self, columns: Columns) -> None:
        self.rows += len(columns[0])
        if self._format == "jsonl":
            self._put(json_lines(columns, self._names, self._types), 0)
        else:
            self._put(*separated_lines(columns, self._types, self._format, self._guard))

    def write_batch(self, batch: Batch) -> None:
        self.rows += len(batch)
        self._put(*batch.text(self._format, self._guard))

    def _put(self, lines: bytes, guarded: int) -> None:
        if self._needs_header and not self._has_header():
            self._needs_header = False
            self._put(
                *format_rows([self._names], self._names, self._types, self._format, self._guard)
            )
        self.guarded += guarded
        if lines:
            self._write(lines)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        self._put(b"", 0)


class _AlignedWriter:
    """Aligns rows. The first ones set the widths, and cells are cut only to fit a terminal."""

    rows = guarded = 0

    def __init__(
        self,
        names: Sequence[str],
        types: Sequence[ColumnType | None],
        write: Write,
        width: int | None,
    ) -> None:
        self._types, self._write, self._width = types, write, width
        self._held = [list(map(visible, names))] if names else []
        self._widths: list[int] = []

    def write(self, columns: Columns) -> None:
        rows = list(zip(*columns, strict=True))
        self.rows += len(rows)
        self._held += ([visible(value_text(value)) for value in row] for row in rows)
        if self._widths or len(self._held) > _MEASURED_ROWS:
            self.close()

    def write_batch(self, batch: Batch) -> None:
        self.write(batch.columns())

    def flush(self) -> None:
        if len(self._held) > 1:
            self.close()

    def close(self) -> None:
        rows, self._held = self._held, []
        if rows and not self._widths:
            self._widths = self._fitted(rows)
            rows.insert(1, ["-" * width for width in self._widths])
        if rows:
            self._write("".join(map(self._line, rows)).encode())

    def _fitted(self, rows: list[list[str]]) -> list[int]:
        widths = [max(map(_cells, column)) for column in zip(*rows, strict=True)]
        if self._width is None:
            return widths
        room = self._width - 2 * (len(widths) - 1)
        fitting = (n for n in range(room, _NARROWEST, -1) if sum(min(n, w) for w in widths) <= room)
        widest = next(fitting, _NARROWEST)
        return [min(width, widest) for width in widths]

    def _line(self, row: list[str]) -> str:
        cells = []
        for text, width, type in zip(row, self._widths, self._types, strict=True):
            is_number = type is not None and type.kind in ("int", "float", "decimal")
            if self._width is not None and not is_number:
                text = shortened(text, max(width, 3 * _NARROWEST) if width < _NARROWEST else width)
            padding = " " * (width - _cells(text))
            cells.append(padding + text if is_number else text + padding)
        return "  ".join(cells).rstrip() + "\n"


def visible(text: str) -> str:
    """The text on one line, and with nothing that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(text.split()))


def shortened(text: str, width: int) -> str:
    if _cells(text) <= width:
        return text
    text = text[: width - 1]
    while _cells(text) >= width:
        text = text[:-1]
    return text + "…"


def _cells(text: str) -> int:
    """The width of a text on a terminal."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 1 + (east_asian_width(c) in "WF") for c in text)
