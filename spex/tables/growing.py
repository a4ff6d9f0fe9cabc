"""Automatic columns from one reading, for input that may never end.

The reading gives each record as XML. Each batch of them is a small document, which is surveyed and
then read with the columns found so far.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from spex.driver.job import Job
from spex.driver.part import FAILURES
from spex.driver.settings import Settings
from spex.errors import ConversionError
from spex.options import OUR_OWN_XML
from spex.output.column_types import INT, XML, ColumnType
from spex.output.markup import escape_text
from spex.output.places import LINE
from spex.plan.nodes import ELEMENT
from spex.tables.columns import Column
from spex.tables.fields import Layout, automatic_columns, flat_names, places_in
from spex.tables.plan import Table, TablePlan, compile_tables
from spex.tables.reading import Batches, Records, Tables
from spex.tables.survey import SURVEYED, add_within_limits, survey_job, with_columns

if TYPE_CHECKING:
    from spex.engine import Batch, Converted, Fields

HELD_RECORDS = 1000
_MOST_HELD_BYTES = 64 << 20
_ELEMENTS = (Column("element", ".", XML),)
_ANY_NODES = (
    Column("element", "self::*", XML),
    Column("value", "self::node()[not(self::* or *)]"),
    Column("children", "self::node()[not(self::*)]/*", ColumnType("list", (XML,))),
)


class Growth(NamedTuple):
    holds: bool  # whether no row comes before the first HELD_RECORDS are surveyed
    is_fixed: bool  # whether the columns must then stay, as under a header


class _Copies(NamedTuple):
    """Some records of one document."""

    label: str | None
    records: list[str]

    def document(self) -> bytes:
        return f"<_>{''.join(self.records)}</_>".encode()


class GrowingTable:
    """
    Attributes:
        job: The one to run on the input.
        columns: Those of the latest batch.
    """

    def __init__(self, job: Job[Records], layout: Layout, growth: Growth) -> None:
        plan, settings = cast(TablePlan, job.plan), job.settings
        has_only_elements = plan._records[0].network.result_kinds == ELEMENT
        untrimmed = Job(plan, job.engine, job.sink, settings.delivering(trim=False))
        self.job = with_columns(untrimmed, _ELEMENTS if has_only_elements else _ANY_NODES)
        self.columns: tuple[Column, ...] = ()
        self._asked, self._layout, self._growth = job, layout, growth
        self._shows_lines = job.delivery.line_numbers
        table = Table("/*/*/*" if self._shows_lines else "/*/*", SURVEYED)
        reading = OUR_OWN_XML._replace(recover=settings.reading.recover)
        inner = Settings(reading).delivering(trim=job.delivery.trim)
        inner = inner.delivering(max_memory=job.delivery.max_memory)
        keywords = {key: value for key, value in plan.keywords.items() if key != "schema"}
        inner_plan = compile_tables([table], **keywords)
        self._survey = survey_job(Job(inner_plan, job.engine.name, Tables(), inner))
        self._rows: Job[Records] | None = None
        self._fields: Fields = {}
        self._names: dict[str, str] = {}  # so that no key changes its meaning between rows
        self._held: list[_Copies] | None = [] if growth.holds else None
        self._held_bytes = self._header_records = 0

    def batches(self, copies: Batches) -> Batches:
        with closing(copies):
            try:
                for batch in copies:
                    yield from self.add(batch)
            except FAILURES:
                yield from self.release()
                raise
        yield from self.release()

    def add(self, batch: Batch) -> Iterator[Batch]:
        """Takes a batch of `job`."""
        copies = self._copies(batch)
        if self._held is not None:
            room = HELD_RECORDS - self._header_records
            self._held.append(first := copies._replace(records=copies.records[:room]))
            copies = copies._replace(records=copies.records[room:])
            self._header_records += len(first.records)
            self._held_bytes += batch.nbytes
            if self._header_records < HELD_RECORDS and self._held_bytes < _MOST_HELD_BYTES:
                return
            yield from self.release()
        if copies.records:
            yield from self._fitted(copies)

    def release(self) -> Iterator[Batch]:
        """The rows that are held."""
        held, self._held = self._held or [], None
        for copies in held:
            self._fields = self._fields_with(copies.document())
        self._adopt(automatic_columns(self._fields, self._layout, self._asked))
        for copies in held:
            yield from self._read(copies.label, copies.document())

    def _fitted(self, copies: _Copies) -> Iterator[Batch]:
        fields = self._fields_with(document := copies.document())
        columns = self.columns
        if places_in(fields) != places_in(self._fields):
            columns = automatic_columns(fields, self._layout, self._asked, self._names)
        if self._growth.is_fixed and (misfit := self._misfit(fields, columns)):
            if not (half := len(copies.records) // 2):
                raise ConversionError(misfit)
            for records in copies.records[:half], copies.records[half:]:
                yield from self._fitted(copies._replace(records=records))
            return
        self._fields = fields
        self._adopt(columns)
        yield from self._read(copies.label, document)

    def _misfit(self, fields: Fields, columns: tuple[Column, ...]) -> str | None:
        if columns == self.columns:
            return None
        before, now = places_in(self._fields), places_in(fields)
        for path, (repeats, _) in now.items():
            if path.endswith("/.") and path not in before:
                return self._unlike(fields, f"the field {path[1:-2] or 'text()'}")
            if repeats and path in before and not before[path][0]:
                return self._unlike(fields, f"the field {path[1:]} more than once")
        if self._layout.form == "nested":  # Text can come to a path that was only empty or nil.
            return self._unlike(fields, "text in a new place")
        return None

    def _unlike(self, fields: Fields, news: str) -> str:
        return (
            f"record {fields[''][0]:,} has {news}, unlike the first {self._header_records:,},"
            " which chose the columns; read a file, write to one with -o, use --format jsonl,"
            " or name the columns with -f (columns= in Python)"
        )

    def _fields_with(self, document: bytes) -> Fields:
        fields = dict(self._fields)
        for more in self._survey.items_of_message(document, _ignore):
            add_within_limits(fields, more)
        return fields

    def _adopt(self, columns: tuple[Column, ...]) -> None:
        if columns != self.columns:
            self._names = flat_names(self._fields, self._asked, self._names)
            lines = [Column(LINE.name, "../@line", INT)] * self._shows_lines
            self.columns, self._rows = columns, with_columns(self._survey, (*lines, *columns))

    def _read(self, label: str | None, document: bytes) -> Iterator[Batch]:
        assert self._rows is not None
        settings = self._rows.settings.delivering(label=label)
        job = Job(self._rows.plan, self._rows.engine, self._rows.sink, settings)
        for tables in job.items_of_message(document, _ignore):
            yield cast("list[Converted]", tables)[0].batch

    def _copies(self, batch: Batch) -> _Copies:
        columns: list[list[Any]] = batch.columns()
        label = columns.pop(0)[0] if self.job.settings.with_filename else None
        lines = columns.pop(0) if self._shows_lines else None
        records = columns[0] if len(columns) == 1 else list(map(_as_element, *columns))
        if lines:
            records = [f'<_ line="{n}">{xml}</_>' for n, xml in zip(lines, records, strict=True)]
        return _Copies(label, records)


def _as_element(element: str | None, value: str | None, children: list[str]) -> str:
    return element or f"<_>{''.join(children) or escape_text(value or '')}</_>"


def _ignore(warning: str) -> None:
    """The reading of the input has given it."""
