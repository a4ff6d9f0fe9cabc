"""DISTINCT and EXCEPT, by counting how often each row is there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spex.flow.aligned import Aligned, interleaved
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.operator import Results, Synopsis


class Difference(Aligned):
    """The rows of input 0 that input 1 lacks. With no input 1, that is DISTINCT."""

    def __init__(self, keeps_duplicates: bool, grows: bool) -> None:
        self._keeps_duplicates, self._grows = keeps_duplicates, grows
        self._counts: dict[Row, list[int]] = {}

    def label(self) -> str:
        if len(self.frontiers) == 1:
            return "distinct"
        return "except all" if self._keeps_duplicates else "except"

    def advance(self, parts: Sequence[Batch]) -> Results:
        return in_batches(self._changes(parts))

    def _changes(self, parts: Sequence[Batch]) -> Iterator[Change]:
        for time, port, row, sign in interleaved(parts):
            counts = self._counts.setdefault(row, [0, 0])
            before = self._copies(*counts)
            counts[port] += sign
            if change := self._copies(*counts) - before:
                yield time, row, change
            if not any(counts):
                del self._counts[row]

    def _copies(self, left: int, right: int) -> int:
        return max(left - right, 0) if self._keeps_duplicates else left > 0 and not right

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("a count for each row", len(self._counts)),)

    def caveat(self) -> str | None:
        return "it keeps each distinct row of a stream that has no window" if self._grows else None
