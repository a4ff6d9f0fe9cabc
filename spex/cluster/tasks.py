"""The tasks of an executor: how they are kept in flight, and what they bring back."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar
from uuid import uuid4

from spex.cluster.files import InputFile
from spex.cluster.job import Job, Reading, Split, Task
from spex.cluster.summaries import Cut, Stretch, chain_summaries, stretches
from spex.driver.passes import taker_of
from spex.engine import FIGURES, Total
from spex.errors import SpexError
from spex.plan.values import Scalar

Argument = TypeVar("Argument")
Result = TypeVar("Result")


@dataclass
class Outcome:
    """Of one split in one document."""

    split: Split
    name: str | None  # None if the split had no document, and there are only warnings
    warnings: list[str] = field(default_factory=list)
    batches: list[Any] = field(default_factory=list)  # of matches, lines, rows or fields
    total: Total = field(default_factory=Total)  # of a sum
    value: Scalar | None = None
    statistics: dict[str, int] = field(default_factory=lambda: dict.fromkeys(FIGURES, 0))
    results: int = 0
    names: list[str] = field(default_factory=list)
    error: SpexError | None = None


def run_task(job: Job, task: Task) -> list[Outcome]:
    outcomes = []
    for split in task:
        warnings: list[str] = []
        try:
            for reading in job.read(split, warnings.append):
                outcomes.append(outcome := _outcome(job, split, reading))
                outcome.warnings, warnings[:] = warnings[:], []
        except SpexError as error:
            outcomes.append(Outcome(split, split.file.name, error=error))
        if warnings:
            outcomes.append(Outcome(split, None, warnings))
    return outcomes


def _outcome(job: Job, split: Split, reading: Reading) -> Outcome:
    outcome, results = Outcome(split, reading.name), reading.results
    take = getattr(results, taker_of(job.plan, job.settings_for(split, reading.name)))
    try:
        for _ in reading.steps:
            while batch := take():
                outcome.batches.append(batch)
    except SpexError as error:
        outcome.error = error
    outcome.value, outcome.names = results.value(), results.names()
    outcome.statistics = (reading.part or results).statistics()
    outcome.results = outcome.statistics.get("results", results.results())
    if job.total == "sum" and reading.part:
        outcome.total = reading.part.engine_pass.take_total()
    return outcome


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
) -> Generator[tuple[Argument, Result], None, None]:
    """Each argument with its result. `executor.map` would submit them all at once."""
    running: deque[tuple[Argument, Future[Result]]] = deque()

    def oldest() -> tuple[Argument, Result]:
        result = running[0][1].result()
        return running.popleft()[0], result

    try:
        for argument in arguments:
            running.append((argument, executor.submit(_Call(function, argument))))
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
