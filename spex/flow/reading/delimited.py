"""CSV and TSV. The header is the first line that has the declared columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from spex.driver.settings import suggestion
from spex.errors import SourceError
from spex.flow.reading.cells import DELIMITERS, BadRecord, Dialect
from spex.flow.reading.layout import Layout
from spex.flow.reading.values import Batches, ValueReader
from spex.output.rows import is_formula
from spex.tuples import NamedTuple

_MOST_LINES_ABOVE = 100
_MOST_HEADER_LINES = 20
_ANNOUNCEMENT = re.compile(r"sep=(.)[\r\n]*")  # by Excel
_GUARDED = re.compile(r"'\s*[-+=@\t\r]")


class _Header(NamedTuple):
    fit: tuple[int, int]  # how many of the declared columns it has, and how many in all
    names: list[str]
    delimiter: str
    start: int
    end: int


class Delimited:
    """An empty cell is null. `notes` keep the header for a rotated file, which may have none."""

    def __init__(
        self,
        name: str,
        readers: Sequence[ValueReader],
        layouts: Sequence[Layout],
        warn: Callable[[str], None],
        notes: dict[str, Any],
    ) -> None:
        self._name, self._readers, self._layouts = name, readers, layouts
        self._warn, self._notes = warn, notes
        self._wanted = sum(len(layout.columns) for layout in layouts)
        self._count = self._width = 0  # of the lines that are done, and of the header
        self._indexes: list[list[int]] = []
        self._has_warned = False

    def read(self, chunks: Iterator[list[str]], count: int, known: int) -> Iterator[Batches | int]:
        """Reads the chunks, which follow `count` lines. An earlier run has read `known` lines."""
        self._count, dialect, lines = count, None, list[str]()
        for chunk in chain(chunks, [None]):
            is_last = chunk is None
            if chunk or (is_last and lines):
                lines += chunk or ()
                dialect = dialect or self._take_header(lines, is_last)
                if dialect:
                    passed = min(max(known - self._count, 0), len(lines))
                    self._count = start = self._count + passed
                    del lines[:passed]
                    yield self._read_lines(dialect, lines, is_last)
                    del lines[: self._count - start]
            yield max(self._count if dialect else 0, known)

    def _read_lines(self, dialect: Dialect, lines: list[str], is_last: bool) -> Batches:
        records, numbers, failure, start = [], [], None, self._count
        try:
            for record, end in dialect.records(lines, is_last):
                number, self._count = self._count + 1, start + end
                if self._has_values(record, number, lines[number - start - 1]):
                    records.append(record)
                    numbers.append(number)
        except BadRecord as error:
            failure = SourceError(f"line {self._count + 1} has {error}")
        except SourceError as error:
            failure = error
        may_be_guarded = not self._has_warned and _GUARDED.search("".join(lines))
        for number, indexes in enumerate(self._indexes if records else ()):
            fields = [[record[index] or None for record in records] for index in indexes]
            if may_be_guarded:
                self._warn_of_guard(fields, numbers)
            yield from ((number, batch) for batch in self._readers[number].read(fields, numbers))
        if failure:
            raise failure

    def _has_values(self, record: list[str], number: int, line: str) -> bool:
        if (not any(record) and '"' not in line) or line.isspace():  # an empty row of a spreadsheet
            return False
        width = self._width
        if len(record) < width or any(record[width:]):
            raise SourceError(f"line {number} has {len(record)} fields, but the header has {width}")
        return True

    def _warn_of_guard(self, fields: list[list[str | None]], numbers: list[int]) -> None:
        for number, cells in zip(numbers, zip(*fields, strict=True), strict=True):
            for cell in cells:
                if cell and cell[0] == "'" and is_formula(cell[1:]) and not self._has_warned:
                    self._has_warned = True
                    self._warn(
                        f"{self._name}: line {number}: the apostrophe of {cell[:40]} is read as "
                        "data; if spex put it there, write the file again with --raw-cells"
                    )

    def _take_header(self, lines: list[str], is_last: bool) -> Dialect | None:
        """Takes the header, and all above it, out of the lines. None if it may yet come."""
        header = self._best_header(lines)
        if header.fit[0] == self._wanted:
            self._notes["header"] = [header.names, header.delimiter, lines[header.start]]
            self._count += header.end
            del lines[: header.end]
        elif header.fit[0] or "header" not in self._notes:
            if is_last or len(lines) > _MOST_LINES_ABOVE:
                raise self._no_header(header, lines)
            return None
        names, delimiter, line = self._notes["header"]
        self._width = len(names)
        for reader in self._readers:
            fields = [field or "" for field in reader.fields_among(names)]
            if twice := next((field for field in fields if names.count(field) > 1), None):
                raise SourceError(f"the header has more than one column {twice}")
            self._indexes.append(list(map(names.index, fields)))
        return Dialect(delimiter, line)

    def _best_header(self, lines: list[str]) -> _Header:
        announced = _ANNOUNCEMENT.fullmatch(lines[0])
        best = _Header((0, 0), [], ",", 0, 1)
        for start in range(bool(announced), min(len(lines), _MOST_LINES_ABOVE + 1)):
            for delimiter in announced[1] if announced else DELIMITERS:
                header = self._header_at(lines, start, delimiter)
                is_rival = start == best.start or not best.names
                if header.fit[0] > best.fit[0] or (is_rival and header.fit > best.fit):
                    best = header
            if best.fit[0] == self._wanted:
                break
        return best

    def _header_at(self, lines: list[str], start: int, delimiter: str) -> _Header:
        names, count, dialect = list[str](), 1, Dialect(delimiter, lines[start])
        with suppress(BadRecord, StopIteration):
            names, count = next(dialect.records(lines[start : start + _MOST_HEADER_LINES]))
        while len(names) > 1 and not names[-1].strip():
            names.pop()
        found = sum(bool(each) for reader in self._readers for each in reader.fields_among(names))
        return _Header((found, len(names)), names, delimiter, start, start + count)

    def _no_header(self, best: _Header, lines: list[str]) -> SourceError:
        if lines[0].lstrip().startswith("["):
            return SourceError("this is a JSON array; JSON Lines has one object on each line")
        if not best.fit[0] and any(line.startswith('{"') for line in lines):
            return SourceError(
                f"line {self._count + 1} is not JSON; JSON Lines has one object on each line"
            )
        name = next(
            column.name
            for reader, layout in zip(self._readers, self._layouts, strict=True)
            for field, column in zip(reader.fields_among(best.names), layout.columns, strict=True)
            if not field
        )
        hint = suggestion(name, best.names) or f"; it has {', '.join(best.names)[:200]}"
        return SourceError(
            f"the header, in line {self._count + best.end}, has no column {name}{hint}"
        )
