"""Several cores on many files. Each task reads a few whole files, and they are given in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, Any

from spex.driver import reading
from spex.driver.events import Events
from spex.driver.job import Job
from spex.source.census import Note, SourceEnd
from spex.source.files import InputFile
from spex.source.formats import compression_of, looks_like_archive
from spex.system import usable_cores

if TYPE_CHECKING:
    from spex.driver.sink import Warn
    from spex.source.listing import Input

Task = list[InputFile | Note]

# Work is counted in bytes of XML that take as long.
TASK_WORK = 2 << 20
_LEAST_TASKS = 4
_WORK_OF_OPENING = 64 << 10
_WORK_OF_PACKED_BYTE = 8
_MOST_LISTED_AHEAD = (32, 20_000)  # at first, so that the first results come soon, and later
_SMALLEST_PIPELINED_TASK = 64 << 20


def read_inputs(job: Job[Any], inputs: Iterable[Input], warn: Warn) -> Events:
    """Runs of files go to several cores, where that can pay."""
    job = job.with_settings(reading=job.settings.reading._replace(known_dtds={}))
    sink, run, (most, most_later) = job.sink, Task(), _MOST_LISTED_AHEAD
    has_obstacle = sink.obstacle_to_moving or sink.obstacle_to_merging or not job.engine.can_resume
    if has_obstacle or job.settings.threads == 1:
        yield from reading.read_here(job, inputs)
        return
    for each in inputs:
        if isinstance(each, Note) or (isinstance(each, InputFile) and _is_for_one_core(each)):
            run.append(each)
            if len(run) == most or (isinstance(each, SourceEnd) and each.may_stall):
                yield from _read_run(job, run)
                run, most = [], most_later
        else:
            yield from _read_run(job, run)
            run = []
            yield from reading.read_here(job, [each])
    yield from _read_run(job, run)


def _is_for_one_core(file: InputFile) -> bool:
    """A large plain file is split, and a large bzip2 file is decoded on all cores."""
    if file.size is None or file.is_url:
        return False
    if file.size < TASK_WORK:
        return True
    return compression_of(file.name) != "bzip2" and (
        file.size < reading.SMALLEST_SPLIT_BYTES or _is_packed(file)
    )


def _is_packed(file: InputFile) -> bool:
    name = file.name
    return not name.endswith(".xml") and bool(compression_of(name) or looks_like_archive(name))


def _work(each: InputFile | Note) -> int:
    if isinstance(each, Note):
        return 0
    return _WORK_OF_OPENING + (each.size or 0) * (_WORK_OF_PACKED_BYTE if _is_packed(each) else 1)


def _read_run(job: Job[Any], run: Task) -> Events:
    files = [each for each in run if isinstance(each, InputFile)]
    threads = (job.settings.threads or usable_cores()) if files[1:] else 1
    works = list(map(_work, run)) if threads > 1 else [0]
    total = sum(works)
    if total < _LEAST_TASKS * TASK_WORK or 3 * max(works) > 2 * total:
        return reading.read_here(job, run)
    # A long task whose results pile up runs alone for the most part, so it keeps its pipeline.
    own_threads = 2 if max(works) > _SMALLEST_PIPELINED_TASK else 1
    job = job.with_settings(threads=own_threads)
    tasks = list(_tasks(run, works))
    if total > 4 * _WORK_OF_OPENING * len(files):
        return _in_threads(job, tasks, threads)
    # Opening a file holds the GIL, so threads gain nothing on small ones.
    if job.settings.may_fork:
        from spex.driver.forking import in_processes

        return in_processes(job, tasks, threads)
    return reading.read_here(job, run)


def _tasks(run: Task, works: list[int]) -> Iterator[Task]:
    task, total = Task(), 0
    for each, work in zip(run, works, strict=True):
        if total >= TASK_WORK and work:
            yield task
            task, total = [], 0
        task.append(each)
        total += work
    yield task


def _in_threads(job: Job[Any], tasks: list[Task], threads: int) -> Events:
    from spex.driver.ahead import Crew

    later = iter(tasks)
    with closing(Crew(threads, job.sink)) as crew:
        for _ in tasks:
            for task in islice(later, crew.room()):
                crew.start(reading.read_here(job, task))
            with closing(crew.running[0].events()) as events:
                yield from events
            crew.running.popleft()
