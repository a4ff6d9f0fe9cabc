"""The sinks of a set of queries, besides plain lines."""

from __future__ import annotations

from collections.abc import Iterator
from operator import add, sub
from typing import TYPE_CHECKING, ClassVar

from spex.driver.sink import Outcome, Sink

if TYPE_CHECKING:
    from spex.engine import Pass

Verdicts = list[tuple[int, int, list[int]]]  # see `Lanes.take_documents`


class Counts(Sink[Outcome]):
    """The outcome of each good document. Its summary has the number of results of each query."""

    delivers: ClassVar = {"format": "count", "line_numbers": False}

    def __init__(self, of_preamble: list[int] | None = None) -> None:
        self._of_preamble = of_preamble

    def entered(self, engine_pass: Pass) -> Counts:
        return Counts(engine_pass.lanes().counts())

    def take(self, engine_pass: Pass, may_wait: bool) -> tuple[()]:
        engine_pass.lanes().forget_records()
        return ()

    def summary(self, engine_pass: Pass) -> list[int]:
        counts = engine_pass.lanes().counts()
        return list(map(sub, counts, self._of_preamble)) if self._of_preamble else counts

    def merge(self, earlier: list[int] | None, later: list[int]) -> list[int]:
        return list(map(add, earlier, later)) if earlier else later

    def conclude(self, outcome: Outcome) -> Iterator[Outcome]:
        if not outcome.failure:
            yield outcome


class Filter(Sink[Verdicts | Outcome]):
    """The queries that each top-level element satisfies, and the outcome of each good input."""

    delivers: ClassVar = {"format": "count"}

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[Verdicts]:
        if verdicts := engine_pass.lanes().take_documents():
            yield verdicts

    def weight(self, item: Verdicts | Outcome) -> int:
        return sum(200 + 40 * len(each[2]) for each in item) if isinstance(item, list) else 0

    def conclude(self, outcome: Outcome) -> Iterator[Outcome]:
        if not outcome.failure:
            yield outcome
