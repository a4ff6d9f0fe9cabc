"""What the subcommands that read documents share: settings, progress, errors and statistics."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager

from spex.cli import console
from spex.cli.output_files import (
    Write,
    is_standard_output,
    open_output,
    refuse_missing,
    refuse_to_overwrite,
)
from spex.cli.parser import Arguments, UsageError
from spex.cli.progress import Progress
from spex.driver.passes import Warn, feeder_for
from spex.driver.settings import RunOptions, Settings
from spex.engine import FIGURES, Engine, Plan, Results, add_statistics
from spex.errors import PlacedError, SourceError
from spex.options import Delivery, Reading
from spex.source.document import Document
from spex.source.opener import Opener


def refuse_together(arguments: Arguments, one: str, other: str) -> None:
    if getattr(arguments, one, None) and getattr(arguments, other, None):
        raise UsageError(f"--{one} and --{other} exclude each other")


def settings_of(arguments: Arguments, delivery: Delivery = Delivery()) -> Settings:  # noqa: B008
    """From whichever options of the groups INPUT, LIMITS and RUNNING the subcommand has."""
    refuse_together(arguments, "strict", "recover")
    if getattr(arguments, "follow", False) and len(arguments.files) > 1:
        raise UsageError("--follow takes one file, not several")
    keys = (key for key in RunOptions.__annotations__ if hasattr(arguments, key))
    options = {key: getattr(arguments, key) for key in keys}
    return Settings(Reading(strict=arguments.strict), delivery).updated(options)


def documents_of(
    files: Sequence[str], settings: Settings, warn: Warn
) -> Generator[Document, None, None]:
    for file in files or ["-"]:
        opener = Opener(follow=settings.follow, threads=settings.threads, warn=warn)
        documents = opener.standard_input() if file == "-" else opener.documents(file)
        with closing(documents):
            yield from documents


def documents_for(
    plan: Plan, arguments: Arguments, settings: Settings, warn: Warn
) -> Generator[Document, None, None]:
    """The same, but with --scheduler the workers of a cluster run the plan on them."""
    if getattr(arguments, "scheduler", None) is None:
        return documents_of(arguments.files, settings, warn)
    from spex.cli.scheduler import documents_on_cluster

    return documents_on_cluster(plan, arguments, settings, warn)


def report_statistics(figures: Mapping[str, object], started: float) -> None:
    import json

    seconds = round(time.perf_counter() - started, 6)
    console.write_diagnostic(json.dumps({**figures, "seconds": seconds}) + "\n")


class Scan:
    """One plan over all the documents of a command line. A bad document does not stop the rest."""

    plan: Plan
    engine: Engine
    engine_name: str
    settings: Settings
    _write: Write

    def __init__(self, arguments: Arguments) -> None:
        self.arguments = arguments
        self.results = 0
        self.progress = Progress()
        self.terminator = b"\n"
        self._started = time.perf_counter()
        self._totals = dict.fromkeys(FIGURES, 0)
        self._prints = is_standard_output(arguments.output)
        self.at_terminal = self._prints and os.isatty(console.STDOUT)
        self._inside_line = self.has_failed = False

    def print_results(self, steps: Iterator[None], engine_pass: Results, label: str | None) -> None:
        """Of one document. Results may be waiting after each step."""
        raise NotImplementedError

    def count_results(self, engine_pass: Results) -> int:
        return engine_pass.results()

    def has_enough(self) -> bool:
        return False

    def finish(self) -> None:
        """After the last document."""

    def run(self) -> int:
        """Returns the exit status."""
        if not self._prints:
            refuse_to_overwrite(self.arguments.output, files := self.arguments.files or ["-"])
            refuse_missing(files)
        documents = documents_for(self.plan, self.arguments, self.settings, self.progress.warn)
        with ExitStack() as stack:
            self._write = open_output(self.arguments.output, stack)
            try:
                with interruptible(), closing(documents):
                    while not self.has_enough() and (document := next(documents, None)):
                        self._scan(document)
            finally:
                self.progress.hide()
            self.finish()
        if self.arguments.stats:
            figures = {"engine": self.engine_name, "results": self.results}
            figures["transducers"] = len(self.plan.network.transducers)
            report_statistics(figures | self._totals, self._started)
        if self.has_failed:
            return console.ERROR
        return console.FOUND if self.results else console.NOTHING_FOUND

    def write(self, data: bytes) -> None:
        if data:
            self._inside_line = not data.endswith(self.terminator)
            if self.at_terminal:
                self.progress.hide()
            self._write(data)

    def _scan(self, document: Document) -> None:
        name = console.as_utf8(document.name or "", errors="replace")
        label = name if getattr(self.arguments, "with_filename", False) else None
        settings = self.settings._replace(delivery=self.settings.delivery._replace(label=label))
        feeder = feeder_for(self.plan, self.engine, settings, self.progress.warn, document)
        reading, engine_pass = feeder.read(document), feeder.engine_pass
        try:
            self.print_results(self._steps(reading, engine_pass, document), engine_pass, label)
        except (PlacedError, SourceError) as error:
            if self._inside_line:  # a large result was cut short
                self.write(self.terminator)
            self.progress.hide()
            console.report(str(error))
            self.has_failed = True
        finally:
            reading.close()  # stops any threads
        self.results += self.count_results(engine_pass)
        self._totals = add_statistics(self._totals, engine_pass.statistics())

    def _steps(
        self, reading: Iterator[None], engine_pass: Results, document: Document
    ) -> Iterator[None]:
        for _ in reading:
            yield
            self.progress.update(document, engine_pass, self._totals["bytes"])
            if self._prints and not getattr(self.arguments, "quiet", False):
                console.check_reader()


@contextmanager
def interruptible() -> Iterator[None]:
    """Python would handle Ctrl-C only once the native engine is through with its chunk."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
