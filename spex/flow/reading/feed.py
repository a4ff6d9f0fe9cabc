"""A thread that reads one source, once, for all the streams that name it."""

from __future__ import annotations

import threading
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from typing import Any

from spex.driver.events import Events
from spex.driver.near_names import missing_names
from spex.driver.settings import Settings
from spex.errors import SourceError
from spex.flow.batch import BATCH_BYTES, BATCH_ROWS, Batch
from spex.flow.columns import Column
from spex.flow.inlet import Inlet, Origin
from spex.flow.intake import TICK_SECONDS
from spex.flow.reading.layout import Layout, ReadOptions
from spex.flow.reading.recognition import (
    RECORDS,
    Fate,
    checksum_of,
    fates_of_documents,
    fates_of_records,
)
from spex.flow.reading.skipping import Skipping
from spex.flow.reading.sources import (
    for_lister,
    is_followed,
    is_opened,
    is_plain,
    is_record,
    is_stored,
    is_url,
    looked_ahead,
    rotations,
)
from spex.flow.reading.trail import Entry, Trail
from spex.flow.reading.watch import Unwanted, Watch
from spex.source.chunks import STALL_SECONDS
from spex.source.document import Document
from spex.source.listing import Documents
from spex.tables.plan import compile_tables
from spex.tables.reading import TableReader, table_job
from spex.tuples import NamedTuple

_Batches = Generator[tuple[int, Batch], None, None]  # each with the number of its inlet


class Tally(NamedTuple):
    """The work done for one inlet, including the batch that is being delivered."""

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
        self.watch = Watch(options, self.inlets)
        self.trail = Trail(self.inlets)
        self._thread: threading.Thread | None = None

    @property
    def has_started(self) -> bool:
        return self._thread is not None

    @property
    def is_live(self) -> bool:
        if isinstance(self.source, (bytes, bytearray, memoryview, list, tuple)):
            return False
        return self.options.settings.follow or is_url(self.source) or not is_stored(self.source)

    @property
    def can_skip(self) -> bool:
        """Whether records may be shed. Not if a later run finds its place by counting tuples."""
        is_read = not isinstance(self.source, Iterable) or is_opened(self.source)
        return is_read and not self.trail.is_kept

    @property
    def is_catching_up(self) -> bool:
        return self.trail.is_catching_up

    @property
    def settings(self) -> Settings:
        """The settings for listing the source, which say what files to take from a folder."""
        settings = self.options.settings
        plain = is_plain(self.source) or any(each.record is None for each in self._layouts)
        return settings._replace(choice=settings.choice._replace(is_plain=plain))

    def fates(self, earlier: Sequence[Mapping[str, Entry]]) -> dict[str, list[Fate | None]]:
        """How each document of a stored source has changed, by each account of earlier runs."""
        source = self.source
        if isinstance(source, (list, tuple)) and (not source or is_record(source[0])):
            return fates_of_records(source, earlier)
        with looked_ahead(source, self.settings) as documents:
            return fates_of_documents(documents, earlier, self.trail.home)

    def skip(self, number: int, share: float) -> None:
        """Leave out that share of an inlet's records, before their columns are built."""
        self._skippings[number].share = share
        if self.xml:
            self.xml.sink.shares[number] = share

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
            self.watch = Watch(self.options, self.inlets)  # The options may have changed.
            self._thread = threading.Thread(target=self._run, name="spex-feed", daemon=True)
            self._thread.start()

    def wait(self) -> None:
        """Waits briefly for the reading thread. Only a read that cannot be polled outlasts that."""
        if self._thread and all(inlet.is_closed for inlet in self.inlets):
            self._thread.join(5 * STALL_SECONDS)

    def deliver(self, inlet: Inlet, batch: Batch) -> None:
        inlet.offer(batch)

    def paced(self, source: Any) -> Any:
        """The source as it is to be read."""
        return source

    def _run(self) -> None:
        failure, used = None, None  # the first batch also pays for compiling
        try:
            with suppress(Unwanted), closing(self._read()) as batches:
                for number, batch in batches:
                    batch = self.trail.fresh(number, batch)
                    read, _, seconds = self.tallies[number]
                    before, used = used, time.thread_time()
                    seconds += used - (used if before is None else before)
                    self.tallies[number] = Tally(read + len(batch), self.skipped(number), seconds)
                    self.deliver(self.inlets[number], batch)
                    self.watch.check_wanted()
                self.trail.finish()
        except BaseException as error:
            failure = error
        for inlet in self.inlets:
            inlet.close(failure)

    def _read(self) -> _Batches:
        source = self.source
        if isinstance(source, Iterable) and not is_opened(source):
            items = iter(source)
            if (first := next(items, None)) is None:
                return
            size = BATCH_ROWS if isinstance(source, (list, tuple)) else 1  # others may stall
            source = chain([first], items)
            if is_record(first):
                self.watch.is_open = True
                yield from self._values(source, size)
                return
        is_xml = [layout.record is not None for layout in self._layouts]
        if any(is_xml) and not all(is_xml):
            names = " and ".join(inlet.name for inlet in self.inlets)
            raise SourceError(f"{names} have one source, but only some of them read XML")
        yield from (self._plain if self.settings.choice.is_plain else self._xml)(for_lister(source))
        self.watch.finish()

    def _xml(self, source: Any) -> _Batches:
        options = self.options
        plan = compile_tables([layout.table for layout in self._layouts], **options.language)
        for warning in plan.warnings:
            options.warn(warning)
        settings = options.settings._replace(collects_names=True)
        if options.workers:
            source = self.paced(source)
        else:
            # Opening can block past the end of the run, and no native object may be left here then.
            source = _after_opening(self._documents(source, by_rotation=self.trail.is_kept))
        job = table_job(plan, options.engine, settings, options.on_error, options.warn)
        self.xml = reader = TableReader(job, self.watch, options.workers)
        driver, has_records = reader.driver, False
        if not self.is_live:  # A step of the graph costs as much as reading 500 records.
            reader.sink.gather, reader.sink.patience = BATCH_BYTES // 2, TICK_SECONDS
        if self.trail.is_kept:
            records = driver.deliver(self._with_cuts(source, reader))
        else:
            records = driver.run(source)
        try:
            with closing(reader.checked(records)) as batches:
                for batch in batches:
                    has_records, own = True, self._layouts[batch.table].columns
                    columns = list(map(Column.held, own, batch.compact_columns()))
                    yield batch.table, Batch(range(len(batch)), columns=columns)
        finally:
            reader.finish()
        if self.watch.has_failed or self.trail.earlier:
            return
        is_routed = any(inlet.detail for inlet in self.inlets)  # A route may well pick nothing.
        if not (has_records or is_routed or any(reader.unconverted + reader.shed_records)):
            options.warn(f"{self.inlets[0].name}: no record matches {self._layouts[0].record}")
        if not is_routed:
            paths = (path for each in self._layouts for path in (each.record or ".", *each.paths))
            for typo in missing_names(
                paths, reader.driver.names, options.language, only_typos=True
            ):
                options.warn(f"{self.inlets[0].name}: {typo}")

    def _with_cuts(self, documents: Documents, reader: TableReader) -> Events:
        from spex.flow.reading.cuts import read_marking

        is_rotated = is_followed(self.source, self.options.settings)
        with closing(documents):
            visits = self.trail.through(documents, self.watch, is_rotated)
            yield from read_marking(visits, self.trail.earlier.values(), reader)

    def _documents(self, source: Any, by_rotation: bool) -> Documents:
        settings, warn = self.settings, self.options.warn
        if by_rotation and is_followed(source, settings):
            source = rotations(source, settings, warn)
        return settings.lister(warn).documents(self.paced(source))

    def _plain(self, source: Any) -> _Batches:
        from spex.flow.reading.plain import read_plain

        options = self.options
        is_rotated = is_followed(source, options.settings)
        with closing(self._documents(source, by_rotation=True)) as documents:
            for document, visit in self.trail.through(documents, self.watch, is_rotated):
                self.watch.follow(document)
                try:
                    yield from read_plain(document, visit, self._layouts, options, self._skippings)
                except SourceError as error:
                    self.watch.fail(error)

    def _values(self, items: Iterator[Any], size: int) -> _Batches:
        from spex.flow.reading.values import ValueReader

        readers = [
            ValueReader(inlet.name, layout, self.options)
            for inlet, layout in zip(self.inlets, self._layouts, strict=True)
        ]
        visit, length, checksum = self.trail.visit(RECORDS), 0, 0
        while some := list(islice(items, size)):
            if self.trail.is_kept:
                length, checksum = length + len(some), checksum_of(some, checksum)
                visit.read = max(visit.read, (length, checksum))
            for number, reader in enumerate(readers):
                yield from ((number, batch) for batch in reader.read_objects(some))
        for reader in readers:
            reader.finish()


def _after_opening(documents: Documents) -> Documents:
    def all_from(first: Document) -> Documents:
        with closing(documents):
            yield first
            yield from documents

    return all_from(next(documents))
