"""What a worker runs, and how tasks are kept in flight."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from contextlib import closing
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import uuid4

from spex.cluster.summaries import Stretch, chain_summaries, stretches
from spex.driver.events import Events, Opened, Pause
from spex.driver.job import Job
from spex.driver.part import Part, is_at_rest
from spex.driver.reading import read_here
from spex.errors import SpexError
from spex.source.census import Note
from spex.source.cut import Cut
from spex.source.files import InputFile
from spex.source.plain_file import FILE_END, opened

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class Split(NamedTuple):
    """The bytes of a file between two cuts. With neither, it may also be compressed."""

    file: InputFile
    start: Cut | None = None
    end: Cut | None = None
    expanded: int = 0  # what entities have expanded to before it, as far as that is known

    @property
    def is_whole(self) -> bool:
        return self.start is None and self.end is None


Task = tuple[Split | Note, ...]


class UnsoundCutError(SpexError):
    """A split has ended with something that the next would have to know."""


def read_task(job: Job[Any], task: Task) -> Events:
    """The events of a task, which are the same in each try. A split is given as a document."""
    for each in task:
        if isinstance(each, Note):
            yield each
        elif each.is_whole:
            yield from read_here(job, [each.file])
        else:
            part = Part(job.without_schema.of_parts, each.file.name, each.file.origin.folder)
            yield Opened(each.file.name)
            yield from part.whole(_read_split(part, each))


def run_task(job: Job[Any], task: Task) -> list[Any]:
    return list(read_task(job, task))


def _read_split(part: Part, split: Split) -> Events:
    file, start, end, expanded = split
    with opened(file) as plain:
        if start:
            part.enter(start, expanded)
        fraction = end.position / file.size if end and file.size else 1.0
        chunks = plain.chunks(start.position if start else 0, end.position if end else FILE_END)
        offset = start.place.offset if start else 0  # Those of an index may not add up.
        with closing(part.feed(chunks, lambda: fraction)) as events:
            for event in events:
                offset += event.size if isinstance(event, Pause) else 0
                yield event
    engine_pass = part.engine_pass
    if end is None:
        yield from part.close()
    elif not (
        is_at_rest(engine_pass)
        and engine_pass.place()[0] == offset
        and len(engine_pass.open_elements()) == len(end.ancestors)
    ):
        raise UnsoundCutError(
            f"{file.name}: results after byte {end.position} depend on what is before it,"
            " so the file cannot be cut there; make split_bytes larger than the file"
        )


def find_cuts(
    executor: Executor,
    most_in_flight: int,
    encoding: str | None,
    split_bytes: int,
    file: InputFile,
    codec: str,
) -> Generator[Cut, None, None]:
    work = stretches(file, codec, encoding, split_bytes)
    with closing(in_order(executor, Stretch.summarise, work, most_in_flight)) as summaries:
        yield from chain_summaries(summaries)


def in_order(
    executor: Executor,
    function: Callable[[Argument], Result],
    arguments: Iterable[Argument],
    most_in_flight: int,
    is_trivial: Callable[[Argument], bool] = lambda argument: False,
) -> Generator[tuple[Argument, Result], None, None]:
    """Each argument with its result. `executor.map` would submit them all at once."""
    running: deque[tuple[Argument, Future[Result]]] = deque()

    def oldest() -> tuple[Argument, Result]:
        result = running[0][1].result()
        return running.popleft()[0], result

    try:
        for argument in arguments:
            if is_trivial(argument):
                (future := Future[Result]()).set_result(function(argument))
            else:
                future = executor.submit(_Call(function, argument))
            running.append((argument, future))
            if len(running) == most_in_flight:
                yield oldest()
        while running:
            yield oldest()
    finally:
        for _, future in running:
            future.cancel()


class _Call(Generic[Argument, Result]):
    """Dask looks for tasks inside tuples, and runs equal calls only once. This prevents both."""

    def __init__(self, function: Callable[[Argument], Result], argument: Argument) -> None:
        self._function, self._argument, self._identity = function, argument, uuid4().hex
        self.__name__ = "spex"

    def __call__(self) -> Result:
        return self._function(self._argument)
