"""`spex query`, which is also what runs when no subcommand is named."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from spex.cli import console
from spex.cli.compiling import compile_arguments
from spex.cli.parser import Arguments, UsageError
from spex.cli.progress import Progress
from spex.driver.passes import feeder_for, load_engine
from spex.driver.settings import RunOptions, Settings
from spex.engine import FIGURES, Results, add_statistics, is_confirmed
from spex.errors import PlacedError, SourceError
from spex.options import Delivery, Reading
from spex.output.lines import format_matches, format_scalar
from spex.plan.values import to_string
from spex.source.document import Document
from spex.source.opener import Opener


def run(arguments: Arguments) -> int:
    for one, other in (("text", "json"), ("strict", "recover")):
        if getattr(arguments, one) and getattr(arguments, other):
            raise UsageError(f"--{one} and --{other} exclude each other")
    if arguments.follow and len(arguments.files) > 1:
        raise UsageError("--follow takes one file, not several")
    search = _Search(arguments)
    with _interruptible():
        search.run()
    if arguments.stats:
        search.report_statistics()
    if search.failed:
        return console.ERROR
    return console.FOUND if search.results else console.NOTHING_FOUND


class _Search:
    """One query over all the documents of a command line."""

    def __init__(self, arguments: Arguments) -> None:
        self._started = time.perf_counter()
        self._arguments = arguments
        self._compiled = compile_arguments(arguments)
        self._selects_nodes = self._compiled.result_type == "node-set"
        if arguments.count and not self._selects_nodes:
            kind = self._compiled.result_type
            raise UsageError(f"--count counts nodes, but this query gives a {kind}")
        self._engine_name, self._engine = load_engine(
            self._compiled, arguments.engine, console.report
        )
        self._limit: int | None = 1 if arguments.quiet else arguments.max_count
        self._color = console.wants_color(arguments.color) and not arguments.json
        self._lines = Delivery(
            "json" if arguments.json else "text" if arguments.text else "plain",
            b"\0" if arguments.null else b"\n",
        )
        self._settings = self._choose_settings()
        self._progress = Progress()
        self._at_terminal = os.isatty(console.STDOUT)
        self._inside_line = False
        self._totals = dict.fromkeys(FIGURES, 0)
        self.results = 0
        self.failed = False

    def _choose_settings(self) -> Settings:
        arguments = self._arguments
        delivery = self._lines._replace(max_count=self._limit)
        options = {key: getattr(arguments, key) for key in RunOptions.__annotations__}
        if arguments.count or arguments.quiet:
            delivery = delivery._replace(format="count")
            options["unordered"] = True  # a count does not depend on the order
        elif self._color or self._engine_name == "python":
            delivery = delivery._replace(format="matches")
        return Settings(Reading(strict=arguments.strict), delivery).updated(options)

    def run(self) -> None:
        if self._arguments.max_count == 0:
            return
        settings = self._settings
        try:
            for file in self._arguments.files or ["-"]:
                opener = Opener(
                    follow=settings.follow, threads=settings.threads, warn=self._progress.warn
                )
                documents = opener.standard_input() if file == "-" else opener.documents(file)
                with closing(documents):
                    for document in documents:
                        self._search(document)
                        if self._arguments.quiet and self.results:
                            return
        finally:
            self._progress.hide()

    def _search(self, document: Document) -> None:
        name = console.as_utf8(document.name or "", errors="replace")
        label = name if self._arguments.with_filename else None
        lines = self._lines._replace(label=label)
        settings = self._settings._replace(delivery=self._settings.delivery._replace(label=label))
        feeder = feeder_for(self._compiled, self._engine, settings, self._progress.warn, document)
        reading = feeder.read(document)
        steps = self._steps(reading, feeder.engine_pass, document)
        try:
            if self._selects_nodes:
                self._print_nodes(steps, feeder.engine_pass, lines)
            else:
                self._print_scalar(steps, feeder.engine_pass, lines)
        except (PlacedError, SourceError) as error:
            if self._inside_line:  # a large result was cut short
                self._write(lines.terminator)
            self._progress.hide()
            console.report(str(error))
            self.failed = True
        finally:
            reading.close()  # stops any threads
        self.results += feeder.engine_pass.results() if self._selects_nodes else 0
        self._totals = add_statistics(self._totals, feeder.engine_pass.statistics())

    def _steps(
        self, reading: Iterator[None], engine_pass: Results, document: Document
    ) -> Iterator[None]:
        for _ in reading:
            yield
            self._progress.update(document, engine_pass, self._totals["bytes"])
            if not self._arguments.quiet:
                console.check_reader()

    def _print_nodes(self, steps: Iterator[None], engine_pass: Results, lines: Delivery) -> None:
        format = self._settings.delivery.format
        for _ in steps:
            if format == "matches":
                while matches := engine_pass.take_matches():
                    self._write(format_matches(matches, lines, color=self._color))
            elif format != "count":
                while batch := engine_pass.take_lines():
                    self._write(batch)
            has_enough = self._limit is not None and engine_pass.results() >= self._limit
            if has_enough and is_confirmed(engine_pass):
                break
        if format == "count" and not self._arguments.quiet:
            count = str(engine_pass.results())
            self._write(format_scalar("number", count, lines, color=self._color))

    def _print_scalar(self, steps: Iterator[None], engine_pass: Results, lines: Delivery) -> None:
        for _ in steps:
            if (value := engine_pass.value()) is None:
                continue
            if self._arguments.quiet:
                self.results += value is not False
            else:
                self.results += 1
                kind = self._compiled.result_type
                self._write(format_scalar(kind, to_string(value), lines, color=self._color))
            break
        if self._limit is None or not is_confirmed(engine_pass):
            for _ in steps:  # the rest of the input is still checked
                if self._limit is not None and is_confirmed(engine_pass):
                    break

    def _write(self, data: bytes) -> None:
        self._inside_line = not data.endswith(self._lines.terminator)
        if self._at_terminal:
            self._progress.hide()
        console.write(data)

    def report_statistics(self) -> None:
        import json

        statistics = {
            "engine": self._engine_name,
            "results": self.results,
            "transducers": len(self._compiled.network.transducers),
            **self._totals,
            "seconds": round(time.perf_counter() - self._started, 6),
        }
        console.write_diagnostic(json.dumps(statistics) + "\n")


@contextmanager
def _interruptible() -> Iterator[None]:
    """Python would handle Ctrl-C only once the native engine is through with its chunk."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
