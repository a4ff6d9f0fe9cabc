"""From the fields of plain records to typed columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

from spex.errors import ConversionError
from spex.flow.batch import Batch
from spex.flow.columns import TIMES, Column, Row, Type
from spex.flow.reading.conversion import Conversion, spelled
from spex.flow.reading.layout import Layout, ReadOptions
from spex.flow.reading.skipping import Skipping
from spex.output.column_types import ColumnType
from spex.output.faults import why_not

_SHOWN_CHARACTERS = 80

Batches = Iterator[tuple[int, Batch]]  # each with the number of its inlet


class ValueReader:
    """Converts the records of one stream, and does with a bad value what `on_error` says."""

    def __init__(
        self, source: str, layout: Layout, options: ReadOptions, skipping: Skipping | None = None
    ) -> None:
        self._skipping = skipping
        self._source, self._layout, self._options = source, layout, options
        self._conversions = [self._conversion_of(field.type) for field in layout.fields]
        self._records = self._faults = 0
        self._first_fault = ""
        self._never_seen = set(range(len(layout.columns)))
        self._fields: dict[tuple[str, ...], list[str | None]] = {}

    @property
    def formats(self) -> list[str]:
        """The format of each column, as its first plain number has decided."""
        return [each.decided.format for each in self._conversions]

    @formats.setter
    def formats(self, formats: Sequence[str]) -> None:
        for conversion, format in zip(self._conversions, formats, strict=True):
            conversion.decided = conversion.decided.with_format(format)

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
        """Reads dicts by name, and tuples by position."""
        if set(map(type, items)) != {tuple} or set(map(len, items)) != {len(self._conversions)}:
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
        pairs = zip(self._conversions, fields, strict=True)
        try:
            columns = [conversion.of_all(values) for conversion, values in pairs]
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

    def _conversion_of(self, type_: ColumnType) -> Conversion:
        return Conversion(type_)

    def _picked(self, item: Any) -> Sequence[Any]:
        if isinstance(item, (dict, Mapping)):
            if (fields := self._fields.get(names := tuple(item))) is None:
                if len(self._fields) > 100:
                    self._fields.clear()
                fields = self._fields[names] = self.fields_among(names)
                self._never_seen -= {index for index, name in enumerate(fields) if name}
            return list(map(item.get, fields))
        if isinstance(item, (tuple, list)) and len(item) == len(self._conversions):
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
            for conversion, column, value in zip(
                self._conversions, self._layout.columns, values, strict=True
            ):
                try:
                    row.append(conversion.of_one(value))
                except (ValueError, OverflowError):
                    error = self._error(column, conversion, value, lines[index] if lines else None)
                    if self._options.on_error == "error":
                        yield Batch(range(len(rows)), rows)
                        raise error from None
                    self._first_fault = self._first_fault or str(error)
                    self._faults += 1
                    row.append(None)
            if faults == self._faults or self._options.on_error == "null":
                rows.append(tuple(row))
        yield Batch(range(len(rows)), rows)

    def _error(
        self, column: Column, conversion: Conversion, value: Any, line: int | None
    ) -> ConversionError:
        reason = self._reason(column, conversion, value)
        record = "" if line else f"record {self._records}, "
        error = ConversionError(f"{record}column {column.name}: {reason}", line)
        error.source = self._source
        return error

    def _reason(self, column: Column, conversion: Conversion, value: Any) -> str:
        if column.type in (*TIMES, Type.DECIMAL):
            types = conversion.declared, conversion.decided
            return why_not(spelled(value), *types, self._layout.fields[0].in_sql)
        return f"{_shown(value)} is no {column.type}"


def _shown(value: object) -> str:
    text = repr(value)
    return text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS)
