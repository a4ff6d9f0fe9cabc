"""`spex.rows`."""

from __future__ import annotations

import os
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, cast
from weakref import WeakSet

from spex.api.functions import split_options
from spex.api.query import chunks_of, workers_on
from spex.driver.job import Job
from spex.driver.keywords import Options
from spex.driver.loop import Listener, Workers, warn_in_python
from spex.extras import require
from spex.output import arrow
from spex.source.listing import Source
from spex.tables.columns import Column, nested, nesting_prefix
from spex.tables.fields import Layout
from spex.tables.growing import GrowingTable, Growth
from spex.tables.plan import Table, compile_tables
from spex.tables.reading import Batches, Records, TableReader, Tables, table_job, with_place_columns
from spex.tables.scan import TableScan, replay_of
from spex.tables.survey import SURVEYED, needs_survey, table_of

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from spex.engine import Batch
    from spex.source.chunks import Chunk
    from spex.source.replay import Replay

_ARROW_BATCH_BYTES = 2 << 20
_PREVIEW_ROWS = 10


def rows(
    record: str,
    source: Source | AsyncIterable[Chunk],
    columns: Mapping[str, str] | Sequence[str] | None = None,
    *,
    nested: bool = False,
    infer_types: bool = False,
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
            date(%d.%m.%Y), timestamp(ms) and list(int). A column of the type rows, struct or map
            has fields, named `NAME.FIELD`, which start at each of its nodes. A list of names stands
            for the children of those names. By default, the attributes and leaves of all records.
        nested: Without columns, keep the structure of the records, with the names of `records`.
        infer_types: Without columns, type each one whose values all convert without loss.
        on_error: What a value that does not convert leads to, or several nodes for one value: a
            ConversionError, None in its place, or no row.
        trim: Strip the space around each text.
        with_filename: Add a first column `_file`, with the name of the record's document.
        line_number: Add a column `_line`, with the line on which the record starts.
        executor: Its workers read the files, in splits of about `split_bytes`.

    The other keywords are those of `compile`.
    """
    job = rows_job(record, columns, on_error, trim, with_filename, line_number, options)
    layout = layout_for(job, nested, infer_types)
    return Rows(job, source, workers_on(executor, job, split_bytes), layout)


def layout_for(job: Job[Records], nested: bool, infer_types: bool) -> Layout:
    if (nested or infer_types) and not needs_survey(job):
        raise ValueError(f"columns and {'nested' if nested else 'infer_types'} exclude each other")
    if infer_types and job.settings.follow:
        raise ValueError("follow and infer_types exclude each other")
    return Layout("nested" if nested else "flat", bool(infer_types))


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
        declared: tuple[Column, ...] = SURVEYED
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

    def __init__(self, job: Job[Records], source: Any, workers: Workers | None, layout: Layout):
        self._job = Job(job.plan, job.engine, job.sink, job.settings._replace(collects_names=True))
        self._source, self._workers, self._layout = source, workers, layout
        self._is_async = hasattr(source, "__aiter__")
        self._replay: Replay | None = None if self._is_async else self._new_replay()
        self._unread: TableScan | None = None
        self._was_read = False
        self._reader: TableReader | None = None
        self._columns: tuple[Column, ...] | None = None
        self._running: WeakSet[Batches] = WeakSet()
        self._cursor: Iterator[dict[str, Any]] | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The type of each column, by name. Without named columns, it reads the source."""
        return {column.name: str(column.type) for column in self._known_columns()}

    @property
    def unconverted(self) -> int:
        """How many values became None, or records were skipped, in the latest reading."""
        return self._reader.unconverted[0] if self._reader else 0

    def __iter__(self) -> Iterator[dict[str, Any]]:
        cursor, self._cursor = self._cursor, None  # A loop goes on where `next` has stopped.
        return cursor or chain.from_iterable(each.dicts() for each in self._batches(may_grow=True))

    async def __aiter__(self) -> AsyncIterator[dict[str, Any]]:
        """The rows of an async iterable of bytes, or of a stream reader of asyncio or aiohttp."""
        if not self._is_async:
            raise TypeError("this source is not asynchronous; use a plain loop")
        if self._layout.infers_types:
            raise ValueError("infer_types needs a second reading, which an async source lacks")
        self._refuse_second_reading()
        self._was_read, job, table = True, self._job, None
        if needs_survey(job):
            table = GrowingTable(job, self._layout, Growth(holds=False, is_fixed=False))
        self._reader = reader = TableReader(table.job if table else job)
        run = reader.start()

        def dicts(batches: Iterable[Batch]) -> Iterator[dict[str, Any]]:
            for batch in chain.from_iterable(map(table.add, batches)) if table else batches:
                yield from batch.dicts()

        async for chunk in chunks_of(self._source):
            for row in dicts(run.feed(chunk)):
                yield row
        for row in dicts(run.close()):
            yield row
        reader.finish()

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
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<spex.Rows of {table_of(self._job).record}>"

    def _repr_html_(self) -> str | None:
        """The first rows, for Jupyter. What it reads of a pipe is kept for the next reading."""
        from spex.output.html import table_html

        can_repeat = _can_be_read_again(self._source)
        replay = self._new_replay() if can_repeat else self._replay
        if replay is None or self._job.settings.follow:
            return None
        job, quiet = self._own_job(), Listener(lambda message: None)
        scan = TableScan(job, replay, quiet, None, self._layout, preview_rows=_PREVIEW_ROWS)
        with closing(scan):
            names = [column.name for column in scan.columns]
            found = [row for batch in scan.batches() for row in batch.tuples()]
        count = f"{len(found)} row{'s' * (len(found) != 1)}"
        return table_html(
            names, found, f"the first {count}" if found[_PREVIEW_ROWS - 1 :] else count
        )

    def _own_job(self) -> Job[Records]:
        """Each reading has a sink of its own, which gathers as it needs."""
        return Job(self._job.plan, self._job.engine, Tables(), self._job.settings)

    def _new_replay(self) -> Replay:
        return replay_of(self._job, [self._source], Listener(), keeps_urls=not self._workers)

    def _refuse_second_reading(self) -> None:
        if self._was_read and not _can_be_read_again(self._source):
            raise ValueError("these rows were read before, and their source cannot be again")

    def _next_scan(self, may_grow: bool = False) -> TableScan:
        if self._is_async:
            raise TypeError("this source is asynchronous; use `async for row in spex.rows(...)`")
        if self._unread is None:
            self._refuse_second_reading()
            self._replay = self._replay or self._new_replay()
            growth, layout = None, self._layout
            may_grow &= _may_never_end(self._source) and not layout.infers_types
            if may_grow or self._job.settings.follow:
                growth = Growth(holds=True, is_fixed=not may_grow)
            self._unread = TableScan(
                self._own_job(), self._replay, Listener(), self._workers, layout, growth=growth
            )
        return self._unread

    def _known_columns(self) -> tuple[Column, ...]:
        if not needs_survey(self._job):
            return with_place_columns(table_of(self._job).columns, self._job)
        if self._columns is None:
            scan = self._next_scan()
            try:
                self._columns = scan.columns
            except BaseException:
                self._release()
                raise
        return self._columns

    def _release(self) -> None:
        for each in self._unread, self._replay:
            if each:
                each.close()
        self._unread, self._replay, self._was_read = None, None, True

    def _batches(self, gather: int = 0, *, may_grow: bool = False) -> Batches:
        def batches() -> Batches:
            scan, replay = self._next_scan(may_grow), cast("Replay", self._replay)
            self._unread, self._replay, self._was_read = None, None, True
            with closing(replay), closing(scan):
                columns, scan.gather, self._reader = scan.columns, gather, scan.reader
                if self._columns not in (None, columns):
                    raise ValueError("the source has other fields now; call spex.rows again")
                self._columns = columns if needs_survey(self._job) else None
                yield from scan.batches()
                scan.hint(only_typos=True)

        self._running.add(running := batches())
        return running


def _may_never_end(source: Source) -> bool:
    """Whether the source is a stream, such as a pipe, a socket or a generator."""
    return not (_can_be_read_again(source) or getattr(source, "seekable", bool)())


def _can_be_read_again(source: Source) -> bool:
    if isinstance(source, str | os.PathLike):
        return os.path.isfile(source) or os.path.isdir(source) or not os.path.exists(source)
    if isinstance(source, list | tuple):
        return all(map(_can_be_read_again, source))
    return isinstance(source, bytes | bytearray | memoryview)
