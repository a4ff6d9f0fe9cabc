"""From the fields of plain records to typed columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

from spex.errors import ConversionError
from spex.flow.batch import Batch
from spex.flow.columns import Row
from spex.flow.reading.conversion import converted, converter
from spex.flow.reading.layout import Layout, ReadOptions
from spex.flow.reading.skipping import Skipping

_SHOWN_CHARACTERS = 80


class ValueReader:
    """Converts the records of one stream, and does with a bad value what `on_error` says."""

    def __init__(
        self, source: str, layout: Layout, options: ReadOptions, skipping: Skipping | None = None
    ) -> None:
        self._skipping = skipping
        self._source, self._layout, self._options = source, layout, options
        self._converters = [converter(column.type) for column in layout.columns]
        self._records = self._faults = 0
        self._first_fault = ""
        self._never_seen = set(range(len(layout.columns)))
        self._fields: dict[tuple[str, ...], list[str | None]] = {}

    def fields_among(self, names: Sequence[str]) -> list[str | None]:
        """For each column, the name that it reads: its path or its own name, in any case."""
        known = {str(name).strip().casefold(): name for name in names}
        return [
            next(
                (each for each in wanted if each in names),
                next((known[each.casefold()] for each in wanted if each.casefold() in known), None),
            )
            for wanted in zip(self._layout.paths, self._names, strict=True)
        ]

    def read_objects(self, items: Sequence[Any], lines: Sequence[int] = ()) -> Iterator[Batch]:
        """Dicts by name, and tuples by position."""
        if set(map(type, items)) != {tuple} or set(map(len, items)) != {len(self._converters)}:
            items = list(map(self._picked, items))
        return self.read(list(zip(*items, strict=True)), lines)

    def read(self, fields: Sequence[Sequence[Any]], lines: Sequence[int] = ()) -> Iterator[Batch]:
        """`fields` has the values of each column. The tuples before an error come first."""
        if not fields:
            return
        if self._skipping and self._skipping.share:
            mask = self._skipping.mask(len(fields[0]))
            fields = [list(compress(values, mask)) for values in fields]
            lines = list(compress(lines, mask))
        pairs = zip(self._layout.columns, fields, strict=True)
        try:
            columns = [converted(values, column.type) for column, values in pairs]
        except (ValueError, OverflowError):
            yield from self._read_singly(fields, lines)
        else:
            self._records += len(columns[0])
            yield Batch(range(len(columns[0])), columns=columns)

    def finish(self) -> None:
        if self._faults:
            fate = "left null" if self._options.on_error == "null" else "skipped"
            self._options.warn(
                f"bad values {fate}: {self._faults:,}; the first: {self._first_fault}"
            )
        if self._fields and self._never_seen:
            names = ", ".join(self._layout.paths[index] for index in sorted(self._never_seen))
            self._options.warn(f"{self._source}: no record had a field named {names}")

    @property
    def _names(self) -> list[str]:
        return [column.name for column in self._layout.columns]

    def _picked(self, item: Any) -> Sequence[Any]:
        if isinstance(item, (dict, Mapping)):
            if (fields := self._fields.get(names := tuple(item))) is None:
                if len(self._fields) > 100:
                    self._fields.clear()
                fields = self._fields[names] = self.fields_among(names)
                self._never_seen -= {index for index, name in enumerate(fields) if name}
            return list(map(item.get, fields))
        if isinstance(item, (tuple, list)) and len(item) == len(self._converters):
            return item
        raise ConversionError(
            f"{self._source}: a record is a dict, or a tuple of ({', '.join(self._names)}), "
            f"not {_shown(item)}"
        )

    def _read_singly(
        self, fields: Sequence[Sequence[Any]], lines: Sequence[int]
    ) -> Iterator[Batch]:
        rows: list[Row] = []
        for index, values in enumerate(zip(*fields, strict=True)):
            self._records += 1
            row, faults = [], self._faults
            for convert, column, value in zip(
                self._converters, self._layout.columns, values, strict=True
            ):
                try:
                    row.append(convert(value))
                except (ValueError, OverflowError):
                    place = f"line {lines[index]}" if lines else f"record {self._records}"
                    reason = f"{place}, column {column.name}: {_shown(value)} is no {column.type}"
                    if self._options.on_error == "error":
                        yield Batch(range(len(rows)), rows)
                        raise ConversionError(f"{self._source}: {reason}") from None
                    self._first_fault = self._first_fault or f"{self._source}: {reason}"
                    self._faults += 1
                    row.append(None)
            if faults == self._faults or self._options.on_error == "null":
                rows.append(tuple(row))
        yield Batch(range(len(rows)), rows)


def _shown(value: object) -> str:
    text = repr(value)
    return text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS)
