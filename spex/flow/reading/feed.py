"""A thread that reads one source, once, for all the streams that name it."""

from __future__ import annotations

import io
import os
import stat
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import chain, islice
from operator import ne
from typing import Any, NamedTuple

from spex.driver.near_names import missing_names
from spex.errors import SourceError
from spex.flow.batch import BATCH_ROWS, Batch
from spex.flow.columns import Type
from spex.flow.inlet import Inlet, Origin
from spex.flow.reading.layout import Layout, ReadOptions
from spex.flow.reading.skipping import Skipping
from spex.source.chunks import STALL_SECONDS
from spex.source.document import Document
from spex.source.opener import Opener
from spex.tables.plan import compile_tables
from spex.tables.reading import TableReader

STANDARD_INPUT = "-"
_ADVICE_ON_LISTS = "; for all of them make it a list"  # a stream has no such type
_Batches = Generator[tuple[int, Batch], None, None]  # each with the number of its inlet


class _Unwanted(Exception):
    """All inlets have been closed."""


class Tally(NamedTuple):
    """Of one inlet, up to and with the batch that is being delivered."""

    read: int = 0
    skipped: int = 0
    seconds: float = 0.0  # of processor time


class Feed(Origin):
    """The source is anything that `Opener` takes, `-`, or an iterable of dicts or tuples."""

    def __init__(self, source: Any, options: ReadOptions) -> None:
        self.source = source
        self.inlets: list[Inlet] = []
        self.xml: TableReader | None = None  # once it reads XML; a table for each inlet
        self.tallies: list[Tally] = []
        self._skippings: list[Skipping] = []
        self._layouts: list[Layout] = []
        self.options = options
        self._thread: threading.Thread | None = None

    @property
    def has_started(self) -> bool:
        return self._thread is not None

    @property
    def is_live(self) -> bool:
        """Whether it goes on while it is not read, as a file or a list does not."""
        source = self.source
        if isinstance(source, (bytes, bytearray, memoryview, list, tuple)):
            return False
        if self.options.settings.follow or (isinstance(source, str) and "://" in source[:12]):
            return True
        try:
            file = source.fileno() if hasattr(source, "fileno") else source
            mode = os.stat(0 if source == STANDARD_INPUT else file).st_mode
        except (OSError, TypeError, ValueError):
            return not isinstance(source, (str, os.PathLike, io.BytesIO, io.StringIO))
        return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))

    @property
    def can_skip(self) -> bool:
        return not isinstance(self.source, Iterable) or _is_opened(self.source)

    def skip(self, number: int, share: float) -> None:
        """Leave out that share of an inlet's records, before their columns are built."""
        self._skippings[number].share = share
        if self.xml:
            self.xml.shed(number, share)

    def skipped(self, number: int) -> int:
        return self.xml.shed_records[number] if self.xml else self._skippings[number].count

    def add(self, inlet: Inlet, layout: Layout) -> None:
        inlet.origin = self
        self.inlets.append(inlet)
        self._layouts.append(layout)
        self.tallies.append(Tally())
        self._skippings.append(Skipping())

    def start(self) -> None:
        if not self._thread:
            self._thread = threading.Thread(target=self._run, name="spex-feed", daemon=True)
            self._thread.start()

    def wait(self) -> None:
        """Only a read that cannot be polled outlasts this."""
        if self._thread and all(inlet.is_closed for inlet in self.inlets):
            self._thread.join(5 * STALL_SECONDS)

    def deliver(self, inlet: Inlet, batch: Batch) -> None:
        inlet.offer(batch)

    def prepare(self, document: Document) -> Document:
        return document

    def _run(self) -> None:
        failure, used = None, None  # the first batch also pays for compiling
        try:
            with suppress(_Unwanted), closing(self._read()) as batches:
                for number, batch in batches:
                    read, _, seconds = self.tallies[number]
                    before, used = used, time.thread_time()
                    seconds += used - (used if before is None else before)
                    self.tallies[number] = Tally(read + len(batch), self.skipped(number), seconds)
                    self.deliver(self.inlets[number], batch)
                    self._check_wanted()
        except BaseException as error:
            failure = error
        for inlet in self.inlets:
            inlet.close(failure)

    def _check_wanted(self, *_: object) -> None:
        if all(inlet.is_closed for inlet in self.inlets):
            raise _Unwanted

    def _read(self) -> _Batches:
        source, settings = self.source, self.options.settings
        if isinstance(source, Iterable) and not _is_opened(source):
            items = iter(source)
            if (first := next(items, None)) is None:
                return
            size = BATCH_ROWS if isinstance(source, (list, tuple)) else 1  # others may stall
            source = chain([first], items)
            if isinstance(first, (Mapping, tuple, list)):
                yield from self._values(source, size)
                return
        is_xml = [layout.record is not None for layout in self._layouts]
        if any(is_xml) and not all(is_xml):
            names = " and ".join(inlet.name for inlet in self.inlets)
            raise SourceError(f"{names} have one source, but only some of them read XML")
        opener = Opener(follow=settings.follow, threads=settings.threads, warn=self.options.warn)
        is_standard = isinstance(source, str) and source == STANDARD_INPUT
        with closing(opener.standard_input() if is_standard else opener.documents(source)) as found:
            read = self._xml if all(is_xml) and not _is_plain(source) else self._plain
            yield from read(map(self.prepare, found))

    def _xml(self, documents: Iterator[Document]) -> _Batches:
        options = self.options
        plan = compile_tables([layout.table for layout in self._layouts], **options.language)
        for warning in plan.warnings:
            options.warn(warning)
        # Opening can block past the end of the run, and then no native object may be left here.
        documents = chain(list(islice(documents, 1)), documents)
        self.xml = reader = TableReader(
            plan,
            engine=options.engine,
            settings=options.settings,
            on_error=options.on_error,
            warn=lambda message: options.warn(message.partition(_ADVICE_ON_LISTS)[0]),
        )
        reader.on_step = self._check_wanted
        reader.names = set()
        has_records = False
        try:
            for document in documents:
                with closing(reader.read(document, split=False)) as batches:
                    for batch in batches:
                        has_records, columns = True, batch.columns(raw_time=True)
                        _replace_nan(columns, self._layouts[batch.table])
                        yield batch.table, Batch(range(len(batch)), columns=columns)
        finally:
            # An inlet keeps an error, and with it a native pass, through which no cycle is freed.
            reader.on_step = lambda document, results: None
            reader.finish()
        is_routed = any(inlet.detail for inlet in self.inlets)  # A route may well pick nothing.
        if not (has_records or is_routed or any(reader.unconverted + reader.shed_records)):
            options.warn(f"{self.inlets[0].name}: no record matches {self._layouts[0].record}")
        if not is_routed:
            paths = (path for each in self._layouts for path in (each.record or ".", *each.paths))
            for typo in missing_names(paths, reader.names, options.language, only_typos=True):
                options.warn(f"{self.inlets[0].name}: {typo}")

    def _plain(self, documents: Iterator[Document]) -> _Batches:
        from spex.flow.reading.plain import read_plain

        for document in documents:
            yield from read_plain(document, self._layouts, self.options, self._skippings)

    def _values(self, items: Iterator[Any], size: int) -> _Batches:
        from spex.flow.reading.values import ValueReader

        readers = [
            ValueReader(inlet.name, layout, self.options)
            for inlet, layout in zip(self.inlets, self._layouts, strict=True)
        ]
        while some := list(islice(items, size)):
            for number, reader in enumerate(readers):
                yield from ((number, batch) for batch in reader.read_objects(some))
        for reader in readers:
            reader.finish()


def _replace_nan(columns: list[list[Any]], layout: Layout) -> None:
    """SQL has null for that."""
    for index, column in enumerate(layout.columns):
        if column.type is Type.DOUBLE and any(map(ne, values := columns[index], values)):
            columns[index] = [value if value == value else None for value in values]


def _is_opened(source: object) -> bool:
    return isinstance(source, (str, bytes, bytearray, memoryview)) or hasattr(source, "read")


def _is_plain(source: object) -> bool:
    """Whether its name says so. Then one script serves for XML and for an export of it."""
    if not isinstance(source, (str, os.PathLike)):
        return False
    return not {"csv", "tsv", "jsonl", "ndjson"}.isdisjoint(
        os.path.basename(source).lower().split(".")[1:][-2:]
    ) and not os.fspath(source).lower().endswith(".xml")
