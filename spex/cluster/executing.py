"""Running a plan on any `concurrent.futures.Executor`.

Each split assumes that nothing before it matters. Its outcome counts once the split before has
confirmed that. If one cannot, it is run again to the end of the file.
"""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from itertools import chain, groupby
from typing import Any, cast

from spex.cluster.files import InputFile, list_inputs
from spex.cluster.job import Job, UnsoundCutError
from spex.cluster.planning import Planner, checked_split_bytes
from spex.cluster.replay import ReadElsewhere
from spex.cluster.tasks import Outcome, find_cuts, in_order, run_task
from spex.driver.passes import Warn, warn_in_python
from spex.driver.settings import Settings
from spex.engine import Plan
from spex.errors import SourceError
from spex.source.document import Document, Origin, unreadable
from spex.source.opener import Documents, Source, usable_cores


class Workers:
    """Stands for an `Opener`. `feeder_for` replays what the workers found in its documents."""

    def __init__(
        self,
        executor: Executor,
        plan: Plan,
        engine: str,
        settings: Settings,
        split_bytes: int | str | None,
        *,
        warn: Warn = warn_in_python,
        has_labels: bool = False,
    ) -> None:
        if not isinstance(executor, Executor):
            advice = "; pass client.get_executor()" * hasattr(executor, "get_executor")
            raise TypeError(
                f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}"
                + advice
            )
        if settings.follow:
            raise ValueError("follow and executor exclude each other")
        self._executor, self._warn = executor, warn
        self._job = Job(plan, engine, settings, has_labels)
        self._split_bytes = checked_split_bytes(split_bytes)
        self._most_in_flight = 2 * (settings.threads or _worker_count(executor))

    def documents(self, *sources: Source) -> Documents:
        listings = [list_inputs(source, self._warn) for source in sources]
        if not all(isinstance(source, str | os.PathLike) for source in sources):
            self._warn("the executor is not used, because workers can open only paths and URLs")
        return self._documents(listings)

    def _documents(self, listings: list[Generator[InputFile | Document, None, None]]) -> Documents:
        inputs = chain.from_iterable(listings)
        try:
            for are_files, group in groupby(inputs, lambda each: isinstance(each, InputFile)):
                if are_files:
                    yield from self._read_by_workers(cast("Iterator[InputFile]", group))
                else:
                    yield from cast("Iterator[Document]", group)
        finally:
            for listing in listings:
                listing.close()

    def _read_by_workers(self, files: Iterable[InputFile]) -> Documents:
        found = False
        with closing(self._verified(files)) as outcomes:
            for outcome in outcomes:
                if outcome.name is None:
                    for message in outcome.warnings:
                        self._warn(message)
                elif outcome.split.start is None:  # Else its reader has stopped early.
                    found = True
                    yield ReadElsewhere(self._job, outcome, outcomes)
        if not found:
            yield unreadable(Origin(None), SourceError("none of the files is an XML document"))

    def _verified(self, files: Iterable[InputFile]) -> Generator[Outcome, None, None]:
        size, limit = self._split_bytes, self._most_in_flight
        cuts = partial(find_cuts, self._executor, limit, self._job.settings.encoding, size)
        planner = Planner(self._job, size, cuts, self._warn, must_be_certain=False)
        run = partial(in_order, self._executor, partial(run_task, self._job))
        with closing(planner.tasks(files)) as tasks, closing(run(tasks, limit)) as results:
            for task, outcomes in results:
                split = task[0]
                if split.file is planner.uncut:
                    continue
                if split.end and outcomes[0].error:
                    planner.uncut = split.file
                    if isinstance(outcomes[0].error, UnsoundCutError):
                        byte = split.start.position if split.start else 0
                        reason = f"from byte {byte} on, results depend on earlier records"
                        planner.explain(split.file, reason)
                        [(_, outcomes)] = run([(split._replace(end=None),)], 1)
                yield from outcomes


def _worker_count(executor: Any) -> int:
    """The standard interface does not tell."""
    if client := getattr(executor, "_client", None):  # Dask
        return sum(client.nthreads().values()) or usable_cores()
    return getattr(executor, "_max_workers", None) or usable_cores()
