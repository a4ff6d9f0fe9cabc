"""From packed rows to typed batches. These are the readable twins of spex/native/tables/."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from spex.engine import Column, Converted, Fault, FirstNumber
from spex.output.column_types import INT, ColumnType
from spex.output.packing import (
    FAILED,
    ITEM_NUMBER,
    LIST_END,
    NIL,
    NO_KEY,
    SEVERAL,
    PackedRow,
    packed_rows,
)
from spex.output.places import with_places
from spex.output.rows import format_rows
from spex.output.times import UndecidedError
from spex.output.values import EPOCH, MICROSECOND, converter
from spex.plan.values import SPACE

if TYPE_CHECKING:
    from spex.options import Delivery

_VALUE_BYTES = 50  # roughly, besides the text


class PythonBatch:
    def __init__(self, table: int, columns: Sequence[Column]) -> None:
        self.table, self.nbytes = table, 0
        self._names = [column.name for column in columns]
        self._types = [column.type for column in columns]
        self._rows: list[list[Any]] = []
        self._offsets: list[int] = []

    def append(self, row: PackedRow, values: list[Any]) -> None:
        self.nbytes += sum(_VALUE_BYTES + len(cell or "") for cell in row.cells or ())
        self._offsets.append(row.offset)
        self._rows.append(values)

    def __len__(self) -> int:
        return len(self._rows)

    def tuples(self, raw_time: bool = False) -> list[tuple[Any, ...]]:
        types = [INT if raw_time and type.kind == "timestamp" else type for type in self._types]
        return [tuple(map(_as_object, types, row)) for row in self._rows]

    def columns(self, raw_time: bool = False) -> list[list[Any]]:
        rows = self.tuples(raw_time)
        return [[row[index] for row in rows] for index in range(len(self._names))]

    def compact_columns(self) -> list[list[Any]]:
        return self.columns(raw_time=True)

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self._names, row, strict=True)) for row in self.tuples()]

    def offsets(self) -> list[int]:
        return list(self._offsets)

    def text(self, format: str, guard: bool) -> tuple[bytes, int]:
        return format_rows(self.tuples(), self._names, self._types, format, guard)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        from spex.output.arrow import record_batch

        batch = record_batch(self._names, self._types, self.tuples())
        capsules: tuple[object, object] = batch.__arrow_c_array__()
        return capsules


def _as_object(type: ColumnType, value: Any) -> Any:
    if value is None or not (type.children or type.kind in ("date", "timestamp")):
        return value
    if type.kind == "struct":
        return dict(zip(value, map(_as_object, type.children, value.values()), strict=True))
    if type.kind == "map":
        return {key: _as_object(type.children[0].children[1], own) for key, own in value.items()}
    if type.children:
        return [_as_object(type.children[0], item) for item in value]
    return EPOCH.date() + timedelta(value) if type.kind == "date" else EPOCH + value * MICROSECOND


class _FirstNumberError(Exception):
    """Leaves a conversion that has met a `FirstNumber`, which is its argument."""


def convert_packed(
    packed: bytes, tables: Sequence[Sequence[Column]], delivery: Delivery
) -> list[Converted] | FirstNumber:
    try:
        return convert_rows(packed_rows(packed, list(map(len, tables))), tables, delivery)
    except _FirstNumberError as error:
        return FirstNumber(*error.args[0])


def convert_rows(
    rows: Iterable[PackedRow], tables: Sequence[Sequence[Column]], delivery: Delivery
) -> list[Converted]:
    """One entry for each table. If `on_error` is "error", it stops at the first fault."""
    on_error = delivery.on_error
    batches = [
        PythonBatch(table, with_places(columns, delivery)) for table, columns in enumerate(tables)
    ]
    file = [] if delivery.label is None else [delivery.label.encode(errors="replace").decode()]
    records, shed, faulty = ([0] * len(batches) for _ in range(3))
    first_faults: list[Fault | None] = [None] * len(batches)
    for row in rows:
        table = row.table
        records[table] += 1
        if row.cells is None:
            shed[table] += 1
            continue
        reader = _CellReader(delivery.trim)
        values, bad = reader.row(row.cells, tables[table]), reader.bad
        if reader.undecided:
            raise _FirstNumberError(FirstNumber(table, *reader.undecided[0]))
        if bad:
            faulty[table] += len(bad) if on_error == "null" else 1
            column, text, way = bad[0]
            fault = Fault(records[table], row.offset, column, text, row.line, way)
            first_faults[table] = first_faults[table] or fault
        if bad and on_error == "error":
            break
        if not bad or on_error == "null":
            batches[table].append(row, [*file, *[row.line] * delivery.line_numbers, *values])
    return list(map(Converted, batches, records, shed, faulty, first_faults))


def has_fault(cells: Sequence[str | None], columns: Sequence[Column], trim: bool) -> bool:
    reader = _CellReader(trim)
    reader.row(cells, columns)
    return bool(reader.bad)


Way = tuple[int, ...]


class _CellReader:
    """Converts one row, with None for each fault."""

    def __init__(self, trim: bool) -> None:
        self._trim, self._column = trim, 0
        self._pieces: deque[str] = deque()
        # The column, the text, and the way to the field.
        self.bad: list[tuple[int, str, Way]] = []
        self.undecided: list[tuple[int, str, Way]] = []

    def row(self, cells: Sequence[str | None], columns: Sequence[Column]) -> list[Any]:
        values = []
        for self._column, (column, cell) in enumerate(zip(columns, cells, strict=True)):
            type = column.type
            if not type.children:
                values.append(self._scalar(type, NIL if cell is None else cell, ()))
                continue
            whole = f"\0{cell or ''}{LIST_END}" if type.is_list else cell or NIL
            self._pieces = deque(whole.split("\0"))
            values.append(self._value(type, (), 1))
        return values

    def _value(self, type: ColumnType, way: Way, number: int) -> Any:
        """`number` is that of the innermost item."""
        piece = self._pieces.popleft()
        if piece or not type.children:
            return self._scalar(type, str(number) if piece == ITEM_NUMBER else piece, way)
        if type.kind == "struct":
            fields = enumerate(zip(type.names, type.children, strict=True))
            return {name: self._value(own, (*way, at), number) for at, (name, own) in fields}
        items: Any = {} if type.kind == "map" else []
        number = 0
        while self._pieces[0] != LIST_END:
            number, faults_before = number + 1, len(self.bad)
            item = self._value(type.children[0], way, number)
            if type.kind != "map":
                items.append(item)
            elif (key := item["key"]) is not None and key not in items:
                items[key] = item["value"]
            elif len(self.bad) == faults_before:
                self.bad.append((self._column, NO_KEY if key is None else key, way))
        self._pieces.popleft()
        return items

    def _scalar(self, type: ColumnType, piece: str, way: Way) -> Any:
        if is_fault := piece == SEVERAL or piece.startswith(FAILED):
            self.bad.append((self._column, piece, way))
        if is_fault or piece == NIL:
            return None
        if not type.can_fail:
            return piece.strip(SPACE) if self._trim else piece
        try:
            return converter(type)(text) if (text := piece.strip(SPACE)) else None
        except ValueError:
            self.bad.append((self._column, piece, way))
        except UndecidedError:
            self.undecided.append((self._column, text, way))
        return None
