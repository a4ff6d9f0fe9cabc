"""CSV and JSON Lines. The first line says which it is."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from spex.driver.settings import suggestion
from spex.errors import SourceError
from spex.flow.batch import EMPTY, Batch
from spex.flow.reading.layout import Layout, ReadOptions
from spex.flow.reading.lines import read_lines
from spex.flow.reading.skipping import Skipping
from spex.flow.reading.values import ValueReader
from spex.source.document import Document

_DELIMITERS = ",;\t|"
_LONGEST_FIELD = 16 << 20
_MARK = "\ud800"  # no decoded text has it

_Batches = Iterator[tuple[int, Batch]]


def read_plain(
    document: Document,
    layouts: Sequence[Layout],
    options: ReadOptions,
    skippings: Sequence[Skipping],
) -> _Batches:
    """The batches of each layout, with its number. They are empty while the input stalls."""
    name = document.name or "the input"
    readers = [
        ValueReader(name, layout, options, skipping)
        for layout, skipping in zip(layouts, skippings, strict=True)
    ]
    chunks = read_lines(document, options.settings.encoding)
    try:
        skipped = 0
        for lines in chunks:
            start = next((at for at, line in enumerate(lines) if line.strip()), len(lines))
            skipped += start
            if start == len(lines):
                yield 0, EMPTY
                continue
            first, rest = lines[start].lstrip(), chain([lines[start:]], chunks)
            if first.startswith("<"):
                raise SourceError(
                    "this is XML; say where its records are, as in FROM '/feed/trade'"
                )
            if first.startswith("["):
                raise SourceError("this is a JSON array; JSON Lines has one object on each line")
            if first.startswith("{"):
                yield from _read_json(rest, skipped, readers)
            else:
                yield from _Csv(first, skipped, readers, layouts).read(rest)
    except SourceError as error:
        raise SourceError(f"{name}: {error}") from None
    finally:
        for reader in readers:
            reader.finish()


def _read_json(chunks: Iterator[list[str]], count: int, readers: list[ValueReader]) -> _Batches:
    for lines in chunks:
        objects, numbers, failure = [], [], None
        for count, line in enumerate(lines, count + 1):  # noqa: B020
            if line.isspace():
                continue
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                failure = f"line {count} is not JSON: {getattr(error, 'msg', error)}"
                break
            if not isinstance(value, dict):
                failure = f"line {count} is not a JSON object"
                break
            objects.append(value)
            numbers.append(count)
        for number, reader in enumerate(readers):
            yield from ((number, batch) for batch in reader.read_objects(objects, numbers))
        yield 0, EMPTY
        if failure:
            raise SourceError(failure)


class _Csv:
    """The header names the columns. An empty cell is null."""

    def __init__(
        self, first: str, skipped: int, readers: list[ValueReader], layouts: Sequence[Layout]
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
        self._count, self._readers, self._layouts = skipped, readers, layouts
        self._is_padded = any(f"{each} " in first for each in _DELIMITERS)  # else spaces are text
        self._is_announced = first[:4] == "sep=" and len(first.rstrip("\r\n")) == 5  # by Excel
        self._delimiter = first[4] if self._is_announced else self._best_delimiter(first)
        self._header: list[str] = []
        self._indexes: list[list[int]] = []

    def read(self, chunks: Iterator[list[str]]) -> _Batches:
        unfinished: list[str] = []
        for lines in chunks:
            if lines:
                lines, start = unfinished + lines, self._count
                yield from self._read_lines(lines)
                unfinished = lines[self._count - start :]
            yield 0, EMPTY
        if unfinished:
            raise SourceError(f"line {self._count + 1} has a quote that is never closed")

    def _read_lines(self, lines: list[str]) -> _Batches:
        records, numbers, failure, start = [], [], None, self._count
        parser = self._parser([*lines, _MARK], self._delimiter)
        try:
            for record in parser:
                if parser.line_num > len(lines):  # the mark, or a quoted field that has taken it in
                    break
                number, self._count = self._count + 1, start + parser.line_num
                if self._is_announced:
                    self._is_announced = False
                elif not self._header:
                    self._take_header(record)
                elif self._has_values(record, number, lines[number - start - 1]):
                    records.append(record)
                    numbers.append(number)
        except csv.Error as error:
            failure = SourceError(f"line {self._count + 1}: {error}")
        except SourceError as error:
            failure = error
        for number, indexes in enumerate(self._indexes if records else ()):
            fields = [[record[index] or None for record in records] for index in indexes]
            yield from ((number, batch) for batch in self._readers[number].read(fields, numbers))
        if failure:
            raise failure

    def _has_values(self, record: list[str], number: int, line: str) -> bool:
        if (not any(record) and '"' not in line) or line.isspace():  # an empty row of a spreadsheet
            return False
        width = len(self._header)
        if len(record) < width or any(record[width:]):
            raise SourceError(f"line {number} has {len(record)} fields, but the header has {width}")
        return True

    def _take_header(self, header: list[str]) -> None:
        while len(header) > 1 and not header[-1].strip():
            header.pop()
        self._header = header
        for reader, layout in zip(self._readers, self._layouts, strict=True):
            fields = reader.fields_among(header)
            for field, (name, *_) in zip(fields, layout.columns, strict=True):
                if field is None:
                    hint = suggestion(name, header) or f"; it has {', '.join(header)[:200]}"
                    raise SourceError(
                        f"the header, in line {self._count}, has no column {name}{hint}"
                    )
                if header.count(field) > 1:
                    raise SourceError(f"the header has more than one column {field}")
            self._indexes.append([header.index(field or "") for field in fields])

    def _best_delimiter(self, header: str) -> str:
        def fit(delimiter: str) -> tuple[int, int]:
            names = next(self._parser([header], delimiter))
            return sum(map(bool, self._readers[0].fields_among(names))), len(names)

        return max(_DELIMITERS, key=fit)

    def _parser(self, lines: list[str], delimiter: str) -> Any:
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=self._is_padded)
