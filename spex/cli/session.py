"""What the subcommands that read documents share: outputs, progress, errors and statistics."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any, Self

from spex import system
from spex.cli import console
from spex.cli.parser import Arguments, UsageError
from spex.cli.reading import refuse_to_overwrite, source_of
from spex.driver.job import Job, load_engine
from spex.driver.loop import Driver, Listener, Workers
from spex.output.files import STANDARD_OUTPUT
from spex.output.outputs import Outputs, place_of

if TYPE_CHECKING:
    from spex.driver.events import Pause
    from spex.driver.settings import Settings
    from spex.driver.sink import Item, Outcome, Sink
    from spex.engine import Plan
    from spex.errors import SpexError


class Session(Listener):
    """A run, from the opening of its outputs to their end. A bad document does not stop it."""

    survives_failures = True

    def __init__(
        self,
        arguments: Arguments,
        settings: Settings,
        *,
        paths: Iterable[str] | None = None,
        files: Sequence[str] | None = None,
        other_inputs: Sequence[str] = (),
        holds_results: bool = False,
        may_grow: bool = True,
    ) -> None:
        """By default, the output `paths` and the input `files` are those of the arguments."""
        super().__init__(self._warn)
        self.arguments, self.settings = arguments, settings
        self._files = (arguments.files or ["-"]) if files is None else files
        if paths is None:
            paths = [STANDARD_OUTPUT if arguments.output is None else arguments.output]
        self.paths = list(paths)
        if "-" in self._files and "-" in other_inputs:
            raise UsageError("the queries and the input cannot both come from standard input")
        for path in self.paths:
            refuse_to_overwrite(path, arguments, self._files, other_inputs)
        rejects = self._accept_rejects(other_inputs)
        reads_pipe = any(map(_is_stream, self._files))
        self.may_never_end = settings.follow or reads_pipe
        self.outputs = Outputs(
            [*self.paths, *rejects],
            grows=may_grow and self.may_never_end,
            reads_pipe=reads_pipe,
            holds_results=holds_results,
        )
        self.workers: Workers | None = None
        self.last_failure: str | None = None
        self.progress = None
        if system.is_terminal(console.STDERR) and os.environ.get("TERM") != "dumb":
            from spex.cli.progress import Progress

            self.progress = Progress()
            if system.is_terminal(console.STDOUT):
                self.outputs.before_printing = self.progress.hide
        self._started = time.perf_counter()
        self._driver: Driver[Any] | None = None
        self._name: str | None = None
        self._line_end: dict[str, bytes] = {}  # of each output that stands inside a line

    @property
    def sources(self) -> list[Any]:
        wants_nothing = self.settings.delivery.max_count == 0
        return [] if wants_nothing else [source_of(file) for file in self._files]

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if getattr(self.arguments, "scheduler", None) is not None:
                from spex.cli.scheduler import on_cluster

                cluster = on_cluster(self.arguments, self._files, self.settings, self.warn)
                self.workers = stack.enter_context(cluster)
            stack.enter_context(self.outputs)
            may_fork = self.arguments.owns_process and system.CAN_FORK and not self.workers
            choice = self.settings.choice._replace(outputs=self.outputs.identities())
            self.settings = self.settings._replace(choice=choice, may_fork=may_fork)
            stack.callback(self._hide_progress)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        try:
            self._stack.__exit__(*exception)
        finally:
            console.last_words += self.outputs.notes

    def job(self, plan: Plan, sink: Sink[Item]) -> Job[Item]:
        engine = load_engine(plan, self.arguments.engine, console.report)
        return Job(plan, engine, sink, self.settings)

    def watch(self, driver: Driver[Item]) -> Driver[Item]:
        """The driver whose progress and statistics are the session's."""
        self._driver = driver
        return driver

    def driver(self, plan: Plan, sink: Sink[Item]) -> Driver[Item]:
        return self.watch(Driver(self.job(plan, sink), self, self.workers))

    def print(self, plan: Plan, sink: Sink[bytes]) -> Driver[bytes]:
        """Runs a job whose items are the output."""
        driver = self.driver(plan, sink)
        with closing(driver.run(*self.sources)) as items:
            for data in items:
                self.write(data)
        return driver

    def write(self, data: bytes, path: str | None = None, line_end: bytes | None = None) -> None:
        if data:
            path, line_end = path or self.paths[0], line_end or self.settings.delivery.terminator
            self._line_end[path] = b"" if data.endswith(line_end) else line_end
            self.outputs.write(path, data)

    def open(self, name: str | None) -> None:
        self._name = name

    def pause(self, pause: Pause) -> None:
        self.outputs.begin()
        self.outputs.pause(may_stall=pause.fraction is None)
        if self.progress:
            self.progress.update(self._name, pause.size, pause.fraction)

    def fail(self, error: SpexError) -> None:
        for path, line_end in self._line_end.items():  # A large result was cut short.
            self.outputs.write(path, line_end)
        self._line_end.clear()
        self.outputs.flush()
        self.report_failure(error)

    def report_failure(self, error: SpexError) -> None:
        self._hide_progress()
        console.report(str(error))
        self.outputs.has_failed, self.last_failure = True, str(error)

    def wants_more(self, outcome: Outcome) -> bool:
        is_quiet = getattr(self.arguments, "quiet", False)
        return not (is_quiet and self._driver and self._driver.results)

    def finish(
        self,
        results: int | None = None,
        figures: Mapping[str, object] = {},
        *,
        is_search: bool = True,
    ) -> int:
        """After the `with` block: the statistics, and the exit status, 1 for an empty search."""
        driver = self._driver
        results = driver.results if results is None and driver else results
        if count := self.outputs.guarded_cells:
            console.report(
                f"{count:,} {'cell' if count == 1 else 'cells'} that a spreadsheet would run as a"
                " formula got a leading apostrophe; --raw-cells switches this off"
            )
        console.say_last_words()
        if self.arguments.stats:
            self._report_statistics({"results": results, **figures})
        if self.outputs.has_failed:
            return console.ERROR
        return console.FOUND if results or not is_search else console.NOTHING_FOUND

    def _accept_rejects(self, other_inputs: Sequence[str]) -> list[str]:
        """The path of --rejects, if there is one."""
        if (path := getattr(self.arguments, "rejects", None)) is None:
            return []
        if place_of(path) in map(place_of, self.paths):
            raise UsageError(f"--rejects {path} is where the results go; name another file")
        refuse_to_overwrite(path, self.arguments, self._files, other_inputs, "--rejects")
        self.settings = self.settings.updated(
            {"rejects": lambda each: self.outputs.write(path, f"{each.to_json()}\n".encode())}
        )
        return [path]

    def _report_statistics(self, own: dict[str, object]) -> None:
        import json

        figures: dict[str, object] = {}
        if driver := self._driver:
            transducers = len(driver.job.plan.network.transducers)
            figures = {"engine": driver.job.engine.name, "results": 0, "transducers": transducers}
            figures |= driver.statistics
        figures |= own | {"seconds": round(time.perf_counter() - self._started, 6)}
        console.write_diagnostic(json.dumps(figures) + "\n")

    def _warn(self, message: str) -> None:
        self._hide_progress()
        console.report(f"warning: {message}")

    def _hide_progress(self) -> None:
        if self.progress:
            self.progress.hide()


def _is_stream(file: str) -> bool:
    """A pipe or a device, which may never end."""
    try:
        mode = os.stat(0 if file == "-" else file).st_mode
    except (OSError, ValueError):
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
