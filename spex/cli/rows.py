"""`spex rows`."""

from __future__ import annotations

import os
import re
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from spex.cli import console
from spex.cli.compiling import language_keywords, report_missing_names
from spex.cli.output_files import refuse_to_overwrite
from spex.cli.parser import Arguments, UsageError
from spex.cli.progress import Progress
from spex.cli.scan import documents_for, report_statistics, settings_of
from spex.engine import Results
from spex.errors import SpexError
from spex.options import TABLE_FORMATS, Delivery
from spex.source.document import Document
from spex.tables.fields import ALL_FIELDS, column_names
from spex.tables.files import whole_file
from spex.tables.plan import TYPES, Column, Table, compile_tables
from spex.tables.reading import TableReader
from spex.tables.scan import TableScan
from spex.tables.writers import Write, Writer, format_of, open_writer

_PARQUET_BATCH_BYTES = 1 << 20


def run(arguments: Arguments) -> int:
    started = time.perf_counter()
    export = _Export(arguments)
    export.run()
    if arguments.stats:
        report_statistics(export.statistics(), started)
    if export.has_failed:
        return console.ERROR
    return console.FOUND if export.rows else console.NOTHING_FOUND


class _Export:
    """One table from all the documents of a command line."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        self._path: str | None = None if arguments.output == "-" else arguments.output
        self._format = _chosen_format(arguments.format, self._path)
        self._settings = settings_of(arguments, Delivery(on_error=arguments.on_error))
        _check_files(arguments, self._path)
        self._table = Table(arguments.xpath, tuple(map(_column, arguments.column)) or ALL_FIELDS)
        self._progress = Progress()
        self._reader = TableReader(
            compile_tables([self._table], **language_keywords(arguments)),
            engine=arguments.engine,
            settings=self._settings,
            on_error=arguments.on_error,
            warn=self._progress.warn,
        )
        for warning in self._reader.plan.warnings:
            self._progress.warn(warning)
        self._reader.on_step = self._after_chunk
        self._reader.names = set() if console.is_watched() else None
        self._at_terminal = os.isatty(console.STDOUT)
        self._writer: Writer | None = None
        self.rows = 0
        self.has_failed = False

    def run(self) -> None:
        plan, warn = self._reader.plan, self._progress.warn
        documents = documents_for(plan, self._arguments, self._settings, warn)
        scan = TableScan(
            self._reader, documents, None if self._is_all_or_nothing() else self._report
        )
        scan.gather = _PARQUET_BATCH_BYTES if self._format == "parquet" else 0
        with ExitStack() as stack:
            stack.callback(self._progress.hide)
            write: Write = self._print
            if self._path is not None:
                stack.enter_context(_unwinding_when_terminated())
                write = stack.enter_context(whole_file(self._path))
            self._write_table(stack.enter_context(closing(scan)), write)
        if self._writer and (count := self._writer.guarded):
            console.report(
                f"{count:,} {'cell' if count == 1 else 'cells'} that a spreadsheet would run as a"
                " formula got a leading apostrophe; --raw-cells switches this off"
            )
        if self._reader.names:
            xpaths = [self._table.record, *(column.xpath for column in self._table.columns)]
            report_missing_names(xpaths, self._reader.names, self._arguments)

    def _is_all_or_nothing(self) -> bool:
        return self._path is not None or self._format == "parquet"

    def _write_table(self, scan: TableScan, write: Write) -> None:
        writer = self._writer = open_writer(
            self._format,
            [column.name for column in scan.columns],
            [column.type for column in scan.columns],
            write,
            raw_cells=self._arguments.raw_cells,
            width=console.width() if self._path is None else None,
        )
        try:
            with closing(scan.batches()) as batches:
                for batch in batches:
                    self.rows += len(batch)
                    writer.write_batch(batch)
        finally:
            writer.flush()
        if self.rows or not self.has_failed:
            writer.close()

    def _after_chunk(self, document: Document, results: Results) -> None:
        self._progress.update(document, results, self._reader.statistics["bytes"])
        if self._path is None:
            console.check_reader()
            if self._writer and (self._settings.follow or document.fraction_read() is None):
                self._writer.flush()  # The next chunk may be long in coming.

    def _print(self, data: bytes) -> None:
        if self._at_terminal:
            self._progress.hide()
        console.write(data)

    def _report(self, error: SpexError) -> None:
        if self._writer:
            self._writer.flush()
        self._progress.hide()
        console.report(str(error))
        self.has_failed = True

    def statistics(self) -> dict[str, object]:
        return {
            "engine": self._reader.engine_name,
            "results": self.rows,
            "transducers": len(self._reader.plan.network.transducers),
            **self._reader.statistics,
            "unconverted": self._reader.unconverted[0],
            "guarded_cells": self._writer.guarded if self._writer else 0,
        }


def _column(word: str) -> Column:
    word = console.as_utf8(word)
    if re.fullmatch(r"@?\w[\w.:-]*(/@?\w[\w.:-]*)*", word):  # A plain path names itself.
        path, _, type = word.rpartition(":")
        if not path or type not in TYPES:
            path, type = word, "string"
        return Column(column_names([path])[0], path, type)
    heading, _, xpath = word.partition("=")
    is_cut = any(heading.count(left) != heading.count(right) for left, right in ("[]", "()"))
    if not heading.strip() or not xpath or is_cut:
        raise UsageError(f"--column: write it as NAME=XPATH or NAME:TYPE=XPATH, not {word!r}")
    return Column.declared(heading.strip(), xpath)


def _chosen_format(named: str | None, path: str | None) -> str:
    if path is None:
        if not os.isatty(console.STDOUT):
            return named or "csv"
        if named == "parquet":
            raise UsageError("Parquet is not for a terminal; write it with -o FILE.parquet")
        return named or "table"
    if path.lower().endswith((".gz", ".bz2", ".xz", ".zst", ".zip")):
        raise UsageError(f"spex would not compress {path}; use a pipe, or write Parquet")
    format = named or format_of(path)
    if format is None and (extension := os.path.splitext(path)[1]):
        raise UsageError(
            f"the extension {extension} of {path} names no format;"
            f" choose among {', '.join(TABLE_FORMATS)} with --format"
        )
    return format or "csv"


def _check_files(arguments: Arguments, path: str | None) -> None:
    record = arguments.xpath
    if os.path.splitext(record)[1] and os.path.isfile(record):
        raise UsageError(
            f"{record} is a file, but the record comes first: spex rows XPATH {record}"
            f" (spex paths {record} suggests one)"
        )
    if path is None:
        return
    if not path:
        raise UsageError("--output needs the name of a file")
    if not os.path.exists(path) or os.path.isfile(path):
        if arguments.follow:
            raise UsageError("with --follow, the file of --output is never whole; use > instead")
        refuse_to_overwrite(path, arguments.files or ["-"])


@contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """So that the unfinished file is removed."""

    def unwind(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
