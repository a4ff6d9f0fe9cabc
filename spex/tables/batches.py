"""Typed batches of rows. The classes here are the readable twins of spex/native/tables/."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple, Protocol

from spex.output.packing import packed_rows, unpack_items
from spex.plan.values import SPACE
from spex.tables.plan import Column
from spex.tables.text import format_rows
from spex.tables.values import CONVERTERS, EPOCH, MICROSECOND


class Batch(Protocol):
    """Rows of one table. With `raw_time`, a timestamp is a number of microseconds since 1970."""

    @property
    def table(self) -> int: ...

    def __len__(self) -> int: ...

    def tuples(self, raw_time: bool = False) -> list[tuple[Any, ...]]: ...

    def columns(self, raw_time: bool = False) -> list[list[Any]]: ...

    def dicts(self) -> list[dict[str, Any]]: ...

    def offsets(self) -> list[int]:
        """Of the records, in bytes."""

    def text(self, format: str, guard: bool) -> tuple[bytes, int]:
        """Lines of "csv", "tsv" or "jsonl", and how many cells were guarded against formulas."""

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...


class Fault(NamedTuple):
    """A value that does not convert."""

    record: int  # counts from 1 among those that were unpacked together
    offset: int
    column: int
    text: str


# A table's batch; how many records came, were shed and had a fault; and the first fault.
Unpacked = tuple[Batch, int, int, int, tuple[int, int, int, str] | None]


class Unpacker(Protocol):
    def unpack(self, packed: bytes, /) -> list[Unpacked]:
        """One entry for each table. If `on_error` is "error", it stops at the first fault."""


class PythonBatch:
    def __init__(self, table: int, columns: Sequence[Column]) -> None:
        self.table = table
        self._names = [column.name for column in columns]
        self._types = [column.type for column in columns]
        self._rows: list[list[Any]] = []
        self._offsets: list[int] = []

    def append(self, offset: int, values: list[Any]) -> None:
        self._offsets.append(offset)
        self._rows.append(values)

    def __len__(self) -> int:
        return len(self._rows)

    def tuples(self, raw_time: bool = False) -> list[tuple[Any, ...]]:
        types = ["int" if raw_time and type == "timestamp" else type for type in self._types]
        return [tuple(map(_as_object, types, row)) for row in self._rows]

    def columns(self, raw_time: bool = False) -> list[list[Any]]:
        rows = self.tuples(raw_time)
        return [[row[index] for row in rows] for index in range(len(self._names))]

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self._names, row, strict=True)) for row in self.tuples()]

    def offsets(self) -> list[int]:
        return list(self._offsets)

    def text(self, format: str, guard: bool) -> tuple[bytes, int]:
        return format_rows(self.tuples(), self._names, format, guard)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        from spex.tables.arrow import record_batch

        batch = record_batch(self._names, self._types, self.tuples())
        capsules: tuple[object, object] = batch.__arrow_c_array__()
        return capsules


def _as_object(type: str, value: Any) -> Any:
    if value is None or type not in ("date", "timestamp"):
        return value
    return EPOCH.date() + timedelta(value) if type == "date" else EPOCH + value * MICROSECOND


class PythonUnpacker:
    def __init__(self, tables: Sequence[Sequence[Column]], on_error: str) -> None:
        self._tables, self._on_error = tables, on_error

    def unpack(self, packed: bytes, /) -> list[Unpacked]:
        batches = [PythonBatch(*each) for each in enumerate(self._tables)]
        records, shed, faulty = ([0] * len(batches) for _ in range(3))
        first_faults: list[Fault | None] = [None] * len(batches)
        for table, offset, cells in packed_rows(packed, list(map(len, self._tables))):
            records[table] += 1
            if cells is None:
                shed[table] += 1
                continue
            values, faults = [], []
            for index, (column, cell) in enumerate(zip(self._tables[table], cells, strict=True)):
                try:
                    values.append(_converted(column.type, cell))
                except ValueError:
                    values.append(None)
                    faults.append(Fault(records[table], offset, index, cell or ""))
            if faults:
                faulty[table] += len(faults) if self._on_error == "null" else 1
                first_faults[table] = first_faults[table] or faults[0]
            if faults and self._on_error == "error":
                break
            if not faults or self._on_error == "null":
                batches[table].append(offset, values)
        return list(zip(batches, records, shed, faulty, first_faults, strict=True))


def _converted(type: str, cell: str | None) -> Any:
    if type == "list":
        return unpack_items(cell)
    if type not in CONVERTERS:
        return cell
    text = (cell or "").strip(SPACE)
    return CONVERTERS[type](text) if text else None
