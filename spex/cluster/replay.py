"""The outcomes of a document's splits, combined so that they look like one local pass."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

from spex.cluster.job import Job
from spex.cluster.tasks import Outcome
from spex.driver.passes import Warn
from spex.engine import FIGURES, MOST_NAMES, Total, add_statistics
from spex.match import Match
from spex.plan.values import Scalar
from spex.source.chunks import Chunk
from spex.source.document import Document, Origin


class ReadElsewhere(Document):
    def __init__(self, job: Job, first: Outcome, following: Iterator[Outcome]) -> None:
        super().__init__(Origin(first.name), self._failure(first))
        self.replay = partial(_Replay, job, self._outcomes(first, following))
        self._fraction = 0.0

    def fraction_read(self) -> float:
        return self._fraction

    def _outcomes(self, outcome: Outcome, following: Iterator[Outcome]) -> Iterator[Outcome]:
        while True:
            file, _, end = outcome.split
            self._fraction = end.position / file.size if end and file.size else 1.0
            yield outcome
            if end is None:
                return
            outcome = next(following)

    @staticmethod
    def _failure(outcome: Outcome) -> Iterator[Chunk]:
        """It has no bytes here, but like any document it fails on being read."""
        yield from ()
        if outcome.error:
            raise outcome.error


class _Replay:
    """Stands for a `Feeder` and for its pass."""

    def __init__(self, job: Job, outcomes: Iterator[Outcome], warn: Warn) -> None:
        self.engine_pass = self
        self._job, self._outcomes, self._warn = job, outcomes, warn
        self._batches: deque[Any] = deque()
        self._statistics = dict.fromkeys(FIGURES, 0)
        self._names: set[str] = set()
        self._warned: set[str] = set()
        self._results, self._total = 0, Total()
        self._value: Scalar | None = None

    def read(self, document: Document) -> Generator[None, None, None]:
        for outcome in self._outcomes:
            self._add(outcome)
            yield
            if outcome.error:
                raise outcome.error

    def _add(self, outcome: Outcome) -> None:
        for message in outcome.warnings:
            if message not in self._warned:
                self._warned.add(message)
                self._warn(message)
        self._batches += outcome.batches
        outcome.batches = []
        self._statistics = add_statistics(self._statistics, outcome.statistics)
        if len(self._names) < MOST_NAMES:
            self._names.update(outcome.names)
        self._results += outcome.results
        self._total = self._total.merged(outcome.total)
        if outcome.split.is_whole:
            self._value = outcome.value
        elif self._job.total and not outcome.split.end and not outcome.error:
            is_sum = self._job.total == "sum"
            self._value = self._total.answer("sum") if is_sum else float(self._results)

    def take_matches(self) -> list[Match]:
        return self._batches.popleft() if self._batches else []

    def take_lines(self) -> bytes:
        return self._batches.popleft() if self._batches else b""

    def take_rows(self, at_least_bytes: int = 0) -> Any:
        return self._batches.popleft() if self._batches else None

    take_fields = take_rows

    def value(self) -> Scalar | None:
        return self._value

    def results(self) -> int:
        return self._results

    def statistics(self) -> dict[str, int]:
        return self._statistics

    def names(self) -> list[str]:
        return list(self._names)
