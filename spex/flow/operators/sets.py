"""DISTINCT, EXCEPT and the other half of LEFT JOIN, by counting how often each row is there."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat

from spex.flow.aligned import Aligned, interleaved
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.operator import Results, Synopsis
from spex.flow.times import BEGINNING

# How often the result has a row, by how often input 0 and input 1 have it.
_RULES: dict[str, Callable[[int, int], int]] = {
    "distinct": lambda count, _: count > 0,
    "except": lambda left, right: left > 0 and not right,
    "except all": lambda left, right: max(left - right, 0),
    "unmatched": lambda matches, count: 0 if matches else count,
}


class Difference(Aligned):
    """Applies one of `_RULES`. If it `forgets`, no instant depends on earlier rows."""

    saved = ("_counts", "_instant")

    def __init__(self, rule: str, grows: bool, forgets: bool = False) -> None:
        self._rule, self.looks_back, self._forgets = rule, grows and not forgets, forgets
        self._counts: dict[Row, list[int]] = {}
        self._instant = BEGINNING

    def label(self) -> str:
        return self._rule

    def advance(self, parts: Sequence[Batch]) -> Results:
        return in_batches(self._changes(parts))

    def _changes(self, parts: Sequence[Batch]) -> Iterator[Change]:
        copies = _RULES[self._rule]
        for time, port, row, sign in interleaved(parts):
            if self._forgets and time > self._instant:
                self._counts, self._instant = {}, time
            counts = self._counts.setdefault(row, [0, 0])
            before = copies(*counts)
            counts[port] += sign
            if change := copies(*counts) - before:
                yield from repeat((time, row, 1 if change > 0 else -1), abs(change))
            if not any(counts):
                del self._counts[row]

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("a count for each row", len(self._counts)),)

    def caveat(self) -> str | None:
        reason = "it keeps each distinct row of a stream that has no window"
        return reason if self.looks_back else None
