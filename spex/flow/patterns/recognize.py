"""The operator of MATCH_RECOGNIZE. A match has the time at which it is decided."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from spex.errors import ConversionError, LimitError
from spex.flow.batch import BATCH_ROWS, Batch, Change
from spex.flow.columns import Row
from spex.flow.formula import Formula, listed
from spex.flow.operator import Holding, Results, Synopsis
from spex.flow.patterns.matcher import Attempt, Matcher, Partition, Search
from spex.flow.times import format_duration


class Recognize(Holding):
    """`order` is only checked: rows come in the order of their stream."""

    def __init__(
        self, search: Search, keys: tuple[Formula, ...], order: tuple[Formula, ...], written: str
    ) -> None:
        self._search, self._keys, self._order, self._written = search, keys, order, written
        self._matcher = Matcher(search)
        self._remembers = bool(self._matcher.reach or order or search.numbers_matches)
        self._partitions: dict[Row, Partition] = {}
        self._latest: dict[Row, Row] = {}  # the values of `order` in each partition
        self._deadlines: deque[tuple[int, Row, Attempt]] = deque()
        self._size = self._matches = 0

    def label(self) -> str:
        within = f" within {format_duration(self._search.within)}" if self._search.within else ""
        return f"pattern {self._written}{within}" + f" by {listed(self._keys)}" * bool(self._keys)

    def process(self, port: int, batch: Batch) -> Results:
        return _up_to_an_error(self._changes(batch))

    def finish(self) -> Results:
        return _up_to_an_error(self._last_changes())

    def _changes(self, batch: Batch) -> Iterator[Change]:
        formulas = [argument.formula for argument in self._search.arguments]
        parts = (_rows(each, batch) for each in (self._keys, self._order, formulas))
        within, deadlines = self._search.within, self._deadlines
        for time, key, place, values in zip(batch.times, *parts, strict=True):
            if deadlines and deadlines[0][0] < time:
                yield from self._expire_before(time)
            if place and None not in place:
                self._check_order(key, place)
            if (partition := self._partitions.get(key)) is None:
                partition = self._partitions[key] = Partition()
            self._matcher.take(partition, time, values)
            attempts = partition.attempts
            if within and attempts and attempts[-1].start == partition.position - 1:
                deadlines.append((time + within, key, attempts[-1]))
            yield from self._decided(time, key, partition)
        yield from self._expire_before(min(self.frontiers[0], self.horizon + 1))

    def _last_changes(self) -> Iterator[Change]:
        for key, partition in list(self._partitions.items()):
            for attempt in partition.attempts:
                attempt.threads = []
            yield from self._decided(self.horizon, key, partition)

    def _expire_before(self, limit: int) -> Iterator[Change]:
        deadlines = self._deadlines
        while deadlines and deadlines[0][0] < limit:
            time, key, attempt = deadlines.popleft()
            if attempt.threads and key in self._partitions:
                attempt.threads = []
                yield from self._decided(time, key, self._partitions[key])
        if len(deadlines) > 2 * self._size + BATCH_ROWS:  # most are of attempts that are over
            live = {each for partition in self._partitions.values() for each in partition.attempts}
            waiting = [each for each in deadlines if each[2] in live]
            deadlines.clear()
            deadlines += waiting

    def _decided(self, time: int, key: Row, partition: Partition) -> Iterator[Change]:
        before = partition.size
        for measures in self._matcher.decided(partition):
            self._matches += 1
            yield time, key + measures, 1
        self._size += partition.size - before
        if partition.size > (limit := self.context.max_partial_matches):
            raise LimitError(
                f"the pattern {self._written} has more than {limit:,} partial matches"
                f"{self._place(key)}; add WITHIN, or raise --max-partial-matches "
                "(max_partial_matches=)"
            )
        if not partition.attempts and not self._remembers:
            del self._partitions[key]

    def _check_order(self, key: Row, place: Row) -> None:
        if place < self._latest.get(key, place):
            raise ConversionError(
                f"the pattern {self._written} is ordered by {listed(self._order)}, but row "
                f"{self._partitions[key].position + 1:,}{self._place(key)} is out of that order; "
                f"to sort the stream, declare it with ORDER BY {self._order[0].text} and a SLACK"
            )
        self._latest[key] = place

    def _place(self, key: Row) -> str:
        return f" in the partition {', '.join(map(repr, key))}" if key else ""

    def synopses(self) -> Sequence[Synopsis]:
        return Synopsis("partial matches", self._size), Synopsis(
            "partitions", len(self._partitions)
        )

    def counters(self) -> dict[str, int]:
        return {"matches": self._matches}

    def caveat(self) -> str | None:
        if self._keys and (self._remembers or not self._search.within):
            return f"it can keep state for each value of {listed(self._keys)} ever seen"
        return None


def _rows(formulas: Sequence[Formula], batch: Batch) -> Sequence[tuple[Any, ...]]:
    return Batch(batch.times, columns=[formula.over(batch) for formula in formulas]).rows


def _up_to_an_error(changes: Iterator[Change]) -> Iterator[Batch]:
    """In batches. The matches before an error are given too."""
    found: list[Change] = []
    try:
        for change in changes:
            found.append(change)
            if len(found) == BATCH_ROWS:
                yield Batch.of(found)
                found = []
    except Exception:
        yield Batch.of(found)
        raise
    yield Batch.of(found)
