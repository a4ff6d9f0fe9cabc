"""`rows`, `records` and `cell`: one row for each record, in document order."""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any, cast

from spex.engine import Converted, Fields, FirstNumber, Unconverted
from spex.errors import ConversionError
from spex.network.base import Node, NodeStream, Transducer
from spex.network.batches import convert_packed, has_fault
from spex.network.fields import count_fields
from spex.network.folds import Entry
from spex.network.futures import Annotation, is_open, resolve
from spex.network.kinds import KINDS
from spex.network.output import Output
from spex.network.sets import in_document_order
from spex.network.text import is_nil
from spex.output.packing import NIL, SEVERAL, PackedRow, pack_items, pack_row
from spex.output.places import with_places
from spex.plan import transducers as specs
from spex.plan.transducers import tables

_ROW_BYTES, _CELL_BYTES = 200, 100  # roughly, besides the text
_MOST_WATCHED, _FEW_ROWS = 16, 64


@dataclass(slots=True, eq=False)
class Row:
    offset: int
    line: int | None
    condition: Annotation
    is_shed: bool
    values: list[Annotation] = field(default_factory=list)
    counts: list[Annotation] = field(default_factory=list)
    has_open_cells: bool = False  # A later token may change them.
    held_bytes: int = 0
    is_waiting: bool = True


class Records(Transducer):
    """Makes the rows of one table."""

    spec: tables.Records

    def __init__(self, stream: NodeStream, spec: tables.Records) -> None:
        super().__init__(stream, spec)
        self.modes = [column.mode for column in spec.columns]
        self.waiting: OrderedDict[Row, None] = OrderedDict()
        self.open: dict[int, Row] = {}  # by depth
        self.warned: set[int] = set()
        # A row does not wait for a count. It is watched instead, if there is room.
        self.watched: list[list[Annotation]] = [[] for _ in spec.counts]
        self.shed_share = 0.0
        columns = cast(Any, stream.compiled).tables[spec.table].columns
        self._needs_lines = stream.delivery.line_numbers or any(c.type.can_fail for c in columns)
        self._chance, self._sweep_at = 1, _FEW_ROWS

    def start(self, node: Node) -> None:
        if (condition := self.read(self.spec.selection, node)) is False:
            return
        line = self.stream.line_of(node) if self._needs_lines else None
        is_shed = self.shed_share > 0 and self._draw() < self.shed_share
        row = Row(node.offset, line, condition, is_shed)
        self.waiting[row] = None
        self.hold(row, _ROW_BYTES + _CELL_BYTES * len(self.modes))
        if row.is_shed:
            return
        row.has_open_cells = True  # If a column below fails, the row is never written.
        for column in self.spec.columns:
            is_cell = column.mode in ("cell", "attribute")
            row.values.append(None if is_cell else self.read(column.value, node))
        row.counts = [self.read(count.value, node) for count in self.spec.counts]
        row.has_open_cells = "cell" in self.modes
        self.open[node.depth] = row
        self.stream.notify_at_end(self, node.depth)

    def _draw(self) -> float:
        """The minimal standard generator, so that both engines shed the same records."""
        self._chance = self._chance * 48271 % 2147483647
        return self._chance / 2147483647

    def end(self, depth: int) -> None:
        self.open.pop(depth).has_open_cells = False
        if len(self.waiting) > self._sweep_at:  # Rows may have failed behind one that waits.
            for row in [row for row in self.waiting if resolve(row.condition) is False]:
                self._remove(row)
            self._sweep_at = max(_FEW_ROWS, 2 * len(self.waiting))

    def hold(self, row: Row, size: int) -> None:
        row.held_bytes += size
        self.runtime.held_bytes += size

    def _remove(self, row: Row) -> None:
        del self.waiting[row]
        row.is_waiting = False
        self.runtime.held_bytes -= row.held_bytes

    def write_ready(self, output: Rows) -> None:
        while self.waiting:
            row = next(iter(self.waiting))
            if resolve(row.condition) is not False:
                row.values = [_known(*each) for each in zip(self.modes, row.values, strict=False)]
                row.counts = list(map(resolve, row.counts))
                if self._must_wait(row):
                    break
                if not output.has_enough():  # A pass may read on, to confirm assumptions.
                    self._write(row, output)
            self._remove(row)
        for index in range(len(self.watched)):
            self._check_watched(index, output)

    def _must_wait(self, row: Row) -> bool:
        if row.has_open_cells or any(map(is_open, (row.condition, *row.values))):
            return True
        return any(
            is_open(count) and len(watched) >= _MOST_WATCHED and count not in map(resolve, watched)
            for count, watched in zip(row.counts, self.watched, strict=False)
        )

    def _write(self, row: Row, output: Rows) -> None:
        cells = list(map(_cell, self.modes, row.values))
        for index, count in enumerate(row.counts):
            if not is_open(count):
                if count > 1:
                    cells[self.spec.counts[index].column] = SEVERAL
            elif index not in self.warned and count not in map(resolve, self.watched[index]):
                self.watched[index].append(count)
        output.add(PackedRow(self.spec.table, row.offset, None if row.is_shed else cells, row.line))

    def _check_watched(self, index: int, output: Rows) -> None:
        counts = list(map(resolve, self.watched[index]))
        self.watched[index] = list(filter(is_open, counts))
        if any(not is_open(each) and each > 1 for each in counts) and not output.has_enough():
            self.warned.add(index)
            self.watched[index] = []
            if self.stream.delivery.on_error == "error":
                raise ConversionError(self.spec.counts[index].error)
            self.stream.warn(self.spec.counts[index].warning)


def _known(mode: object, value: Annotation) -> Annotation:
    """A column's value so far. The first of some nodes comes as their entry."""
    value = resolve(value)
    return resolve(value.slots[0]) if mode == "text" and isinstance(value, Entry) else value


def _cell(mode: object, value: Annotation) -> str | None:
    if mode == "list":
        return pack_items(entry.slots[0] for entry in in_document_order(value))
    return value if isinstance(value, str) else None


class Cell(Transducer):
    """A column that is a plain path. A node's record is the one a fixed number of levels above."""

    spec: tables.Cell

    def __init__(self, stream: NodeStream, spec: tables.Cell) -> None:
        super().__init__(stream, spec)
        self.column = spec.column
        self.reading: list[tuple[Row, list[str]]] = []

    @property
    def records(self) -> Records:
        return cast(Records, self.stream.transducers[self.spec.records])

    def start(self, node: Node) -> None:
        row = self.records.open.get(node.depth - self.spec.levels)
        if row is None or resolve(row.condition) is False:
            return
        if row.values[self.column] is not None and not self.spec.is_list:
            row.values[self.column] = SEVERAL
            return
        if is_nil(node):
            self._fill(row, NIL)
            return
        self.reading.append((row, [node.value or ""]))
        self.stream.want_text(self, True)
        self.stream.notify_at_end(self, node.depth)

    def text(self, piece: str) -> None:
        for row, pieces in self.reading:
            if row.is_waiting:
                pieces.append(piece)
                self.records.hold(row, len(piece))

    def end(self, depth: int) -> None:
        row, pieces = self.reading.pop()
        self.stream.want_text(self, bool(self.reading))
        self._fill(row, "".join(pieces))

    def _fill(self, row: Row, text: str) -> None:
        if self.spec.is_list:
            row.values[self.column] = (row.values[self.column] or "") + pack_items([text])
        else:
            row.values[self.column] = text


class Rows(Output):
    def __init__(self, stream: NodeStream, spec: specs.Transducer) -> None:
        super().__init__(stream, spec)
        self.delivery = stream.delivery
        self.columns = [table.columns for table in cast(Any, stream.compiled).tables]
        for columns in self.columns:
            with_places(columns, self.delivery)  # A clash of names shows at once.
        self.packed = bytearray()
        self.limit = self.delivery.max_count
        self.given = self.converted = 0

    @property
    def tables(self) -> list[Records]:
        parts = (self.stream.transducers[index] for index in self.spec.inputs)
        return [part for part in parts if isinstance(part, Records)]

    def shed(self, table: int, share: float) -> None:
        self.tables[table].shed_share = share

    def advance(self) -> None:
        for table in self.tables:
            table.write_ready(self)

    def add(self, row: PackedRow) -> None:
        self.packed += pack_row(row)
        if row.cells is not None:
            # A row that will be skipped must not use up the limit.
            may_be_skipped = self.limit is not None and self.delivery.on_error == "skip"
            self.given += not (
                may_be_skipped and has_fault(row.cells, self.columns[row.table], self.delivery.trim)
            )

    def has_enough(self) -> bool:
        return self.limit is not None and self.given >= self.limit

    def is_decided(self) -> bool:
        return not any(table.waiting for table in self.tables)

    def results(self) -> int:
        return self.given

    def take_rows(self, at_least_bytes: int) -> list[Converted] | Unconverted:
        if not (packed := self._take(at_least_bytes)):
            return []
        tables = convert_packed(packed, self.columns, self.delivery)
        if isinstance(tables, FirstNumber):
            self.converted = self.given
            return Unconverted(packed, self.delivery)
        self.given = self.converted = self.converted + sum(len(each.batch) for each in tables)
        if self.delivery.on_error == "error" and any(each.fault for each in tables):
            self.limit = 0
        return tables

    def take_fields(self, at_least_bytes: int) -> Fields | None:
        packed = self._take(at_least_bytes)
        return count_fields(packed) if packed else None

    def _take(self, at_least_bytes: int) -> bytes:
        if len(self.packed) < at_least_bytes:
            return b""
        packed, self.packed = self.packed, bytearray()
        return bytes(packed)


KINDS.update(records=Records, cell=Cell, rows=Rows)
