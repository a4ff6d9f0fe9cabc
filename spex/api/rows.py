"""`spex.rows`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, cast
from weakref import WeakSet

from spex.api.functions import split_options
from spex.api.query import workers_on
from spex.driver.job import Job
from spex.driver.keywords import Options
from spex.driver.loop import Workers, warn_in_python
from spex.extras import require
from spex.output import arrow
from spex.source.listing import Source
from spex.tables.columns import Column, nested, nesting_prefix
from spex.tables.fields import ALL_FIELDS
from spex.tables.hints import NameHints
from spex.tables.plan import Table, TablePlan, compile_tables
from spex.tables.reading import Batches, Records, TableReader, Tables, TableScan, table_job

if TYPE_CHECKING:
    from concurrent.futures import Executor

_ARROW_BATCH_BYTES = 2 << 20


def rows(
    record: str,
    source: Source,
    columns: Mapping[str, str] | Sequence[str] | None = None,
    *,
    on_error: Literal["error", "null", "skip"] = "error",
    trim: bool = False,
    with_filename: bool = False,
    line_number: bool = False,
    executor: Executor | None = None,
    split_bytes: int | str | None = None,
    **options: Unpack[Options],
) -> Rows:
    """One row for each node that `record` selects, lazily: as dicts, or as an Arrow stream.

    >>> list(rows("//b", b'<a><b k="007"/></a>', {"k": "@k", "n:int": "@k", "c": "c"}))
    [{'k': '007', 'n': 7, 'c': None}]

    Args:
        columns: An XPath, relative to the record, for each `NAME` or `NAME:TYPE`. The types are
            string, int, float, decimal(P,S), bool, date, timestamp, xml and list, also as in
            date(%d.%m.%Y), timestamp(ms) and list(int). The types rows, struct and map have
            fields, named `NAME.FIELD`, which start at each matched node. A list of names stands
            for the children of those names. By default, the attributes and leaves of the first
            1,000 records.
        on_error: What a value that does not convert leads to, or several nodes for one value: a
            ConversionError, None in its place, or no row.
        trim: Strip the space around each text.
        with_filename: Add a first column `_file`, with the name of the record's document.
        line_number: Add a column `_line`, with the line on which the record starts.
        executor: Its workers read the files, in splits of about `split_bytes`.

    The other keywords are those of `compile`.
    """
    job = rows_job(record, columns, on_error, trim, with_filename, line_number, options)
    return Rows(job, source, workers_on(executor, job, split_bytes))


def rows_job(
    record: str,
    columns: Mapping[str, str] | Sequence[str] | None,
    on_error: str,
    trim: bool,
    with_filename: bool,
    line_number: bool,
    options: Options,
) -> Job[Records]:
    table = _declared_table(record, columns)
    language, engine, settings = split_options(options)
    plan = compile_tables([table], **language)
    for warning in plan.warnings:
        warn_in_python(warning)
    settings = settings.delivering(trim=bool(trim), line_numbers=bool(line_number))
    settings = settings._replace(with_filename=bool(with_filename))
    return table_job(plan, engine, settings, on_error, warn_in_python)


def _declared_table(record: str, columns: Mapping[str, str] | Sequence[str] | None) -> Table:
    if not isinstance(record, str):
        raise TypeError(f"the record's XPath comes first and is a str, not {type(record).__name__}")
    if columns is None:
        declared: tuple[Column, ...] = ALL_FIELDS
    elif isinstance(columns, Mapping) and all(
        isinstance(text, str) for text in chain.from_iterable(columns.items())
    ):
        declared = nested([Column.declared(heading, xpath) for heading, xpath in columns.items()])
    elif isinstance(columns, list | tuple) and all(isinstance(each, str) for each in columns):
        named = [Column.declared(heading, "") for heading in columns]
        paths = (each.name.removeprefix(nesting_prefix(each.name, named)) for each in named)
        declared = nested([c._replace(xpath=path) for c, path in zip(named, paths, strict=True)])
    else:
        raise TypeError('columns maps names to XPaths, as in {"title": "title", "n:int": "@n"}')
    return Table(record, declared)


class Rows:
    """The rows of a source. Each loop, and each library that takes them, reads it from its start.

    A source that can be read only once, such as a pipe, raises ValueError the second time.
    """

    def __init__(self, job: Job[Records], source: Source, workers: Workers | None) -> None:
        self._job, self._source, self._workers = job, source, workers
        self._plan = cast(TablePlan, job.plan)
        self._unread: TableScan | None = self._new_scan()
        self._columns: tuple[Column, ...] | None = None
        self._running: WeakSet[Batches] = WeakSet()
        self._cursor: Iterator[dict[str, Any]] | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The type of each column, by name. Without named columns, it reads the first records."""
        return {column.name: str(column.type) for column in self._known_columns()}

    @property
    def unconverted(self) -> int:
        """How many values became None, or records were skipped, in the latest reading."""
        return self._reader.unconverted[0]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        cursor, self._cursor = self._cursor, None  # A loop goes on where `next` has stopped.
        return cursor or chain.from_iterable(batch.dicts() for batch in self._batches())

    def __next__(self) -> dict[str, Any]:
        self._cursor = iter(self)
        return next(self._cursor)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Arrow's PyCapsule interface. Nothing is used up until the first batch is asked for."""
        columns, batches = self._known_columns(), self._batches(_ARROW_BATCH_BYTES)
        return self._job.engine.arrow_stream(columns, batches)

    def to_pandas(self) -> Any:
        """A DataFrame. Ints and bools have pandas' nullable types, so none becomes a float."""
        pyarrow = require("pyarrow", "arrow", "to_pandas")
        pandas = require("pandas", "pandas", "to_pandas")
        with closing(self._batches(_ARROW_BATCH_BYTES)) as batches:
            table = arrow.batch_reader(self._known_columns(), batches).read_all()
        nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
        for type in table.schema.types:
            items = type.value_type if pyarrow.types.is_list(type) else None
            if type.num_fields and (items is None or items.num_fields or items == pyarrow.int64()):
                nullable[type] = pandas.ArrowDtype(type)
        return table.to_pandas(types_mapper=nullable.get)

    def close(self) -> None:
        """Ends any reading that is under way, and releases the input."""
        self._cursor = None
        for batches in list(self._running):
            batches.close()
        if self._unread:
            self._unread.close()
            self._unread = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<spex.Rows of {self._plan.tables[0].record}>"

    def _new_scan(self) -> TableScan:
        job = self._job  # Each reading has a sink of its own, which gathers as it needs.
        job = Job(
            job.plan, job.engine, Tables(self._plan), job.settings._replace(collects_names=True)
        )
        self._reader = TableReader(job, None, self._workers)
        self._hints = NameHints(self._reader.driver)
        return self._reader.read(self._source)

    def _next_scan(self) -> TableScan:
        if self._unread is None:
            if not _can_be_read_again(self._source):
                raise ValueError("these rows were read before, and their source cannot be again")
            self._unread = self._new_scan()
        return self._unread

    def _known_columns(self) -> tuple[Column, ...]:
        if self._columns is None:
            scan = self._next_scan()
            try:
                self._columns = scan.columns
            except BaseException:
                self._unread = None
                raise
        return self._columns

    def _batches(self, gather: int = 0) -> Batches:
        def batches() -> Batches:
            columns = self._known_columns()
            scan, self._unread = self._next_scan(), None
            self._reader.sink.gather, hints = gather, self._hints
            with closing(scan):
                if scan.columns != columns:
                    raise ValueError("the source has other fields now; call spex.rows again")
                yield from scan.batches()
            hints.finish(only_typos=True)

        self._running.add(running := batches())
        return running


def _can_be_read_again(source: Source) -> bool:
    if isinstance(source, str | os.PathLike):
        return os.path.isfile(source) or os.path.isdir(source) or not os.path.exists(source)
    if isinstance(source, list | tuple):
        return all(map(_can_be_read_again, source))
    return isinstance(source, bytes | bytearray | memoryview)
