"""Running a job on any `concurrent.futures.Executor`.

Each split assumes that nothing before it matters. Its events count once the split before has
confirmed that. If one cannot, it is run again to the end of the file.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from itertools import groupby
from typing import Any, cast

from spex.cluster.planning import Planner, checked_split_bytes
from spex.cluster.tasks import Split, Task, UnsoundCutError, find_cuts, in_order, run_task
from spex.driver.events import Events
from spex.driver.job import Job
from spex.driver.reading import read_here
from spex.driver.settings import Settings
from spex.driver.sink import Warn
from spex.errors import SourceError
from spex.output import signals
from spex.source.census import Note
from spex.source.document import Document
from spex.source.files import InputFile
from spex.source.listing import Input
from spex.system import usable_cores


class OnExecutor:
    """The `Workers` of a driver."""

    def __init__(self, executor: Executor, settings: Settings, split_bytes: int | str | None):
        if not isinstance(executor, Executor):
            advice = "; pass client.get_executor()" * hasattr(executor, "get_executor")
            raise TypeError(
                f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}"
                + advice
            )
        if settings.follow:
            raise ValueError("follow and executor exclude each other")
        self._executor = executor
        self._split_bytes = checked_split_bytes(split_bytes)
        self._most_in_flight = 2 * (settings.threads or _worker_count(executor))

    def read(self, job: Job[Any], inputs: Iterable[Input], warn: Warn) -> Events:
        if obstacle := job.sink.obstacle_to_moving:
            warn(f"the executor is not used, because {obstacle}")
            yield from read_here(job, inputs)
            return
        remote = job.with_settings(threads=1)
        has_warned = False
        for can_travel, group in groupby(map(_measured, inputs), _can_travel):
            if can_travel:
                yield from self._verified(remote, cast("Iterator[InputFile | Note]", group), warn)
                continue
            for each in group:
                if not (has_warned or (isinstance(each, Document) and each.failure)):
                    warn("the executor is not used, because workers can open only paths and URLs")
                    has_warned = True
                yield from read_here(job, [each])

    def _verified(self, job: Job[Any], files: Iterable[InputFile | Note], warn: Warn) -> Events:
        size, limit = self._split_bytes, self._most_in_flight
        cuts = partial(find_cuts, self._executor, limit, job.settings.encoding, size)
        planner = Planner(job, size, cuts, warn, must_be_certain=False)
        run = partial(in_order, self._executor, partial(run_task, job))
        expanded = 0
        with (
            closing(planner.tasks(files)) as tasks,
            closing(run(tasks, limit, _has_no_split)) as results,
        ):
            for task, events in results:
                signals.check()
                split = task[0]
                if not isinstance(split, Split) or split.is_whole:
                    yield from events
                    continue
                if split.file is planner.uncut:
                    continue
                # Its events end with a PartEnded and a Closed.
                split = split._replace(expanded=expanded if split.start else 0)
                if split.expanded > events[-2].expansion[1]:
                    [(_, events)] = run([(split,)], 1)
                if isinstance(events[-1].failure, UnsoundCutError):
                    byte = split.start.position if split.start else 0
                    reason = f"from byte {byte} on, results depend on earlier records"
                    planner.explain(split.file, reason)
                    [(_, events)] = run([(split := split._replace(end=None),)], 1)
                expanded = split.expanded + events[-2].expansion[0]
                if is_last := split.end is None or events[-1].failure:
                    planner.uncut = split.file
                yield from events[bool(split.start) : None if is_last else -1]


def _measured(each: Input) -> Input:
    """A URL that cannot be measured stays whole, and its task reports why."""
    try:
        return each.measured() if isinstance(each, InputFile) and each.is_url else each
    except SourceError:
        return each


def _has_no_split(task: Task) -> bool:
    return all(isinstance(each, Note) for each in task)


def _can_travel(each: Input) -> bool:
    return isinstance(each, (InputFile, Note))


def _worker_count(executor: Any) -> int:
    """The standard interface does not tell."""
    if client := getattr(executor, "_client", None):  # Dask
        return sum(client.nthreads().values()) or usable_cores()
    return getattr(executor, "_max_workers", None) or usable_cores()
