"""The operator of MATCH_RECOGNIZE. A match has the time at which it is decided."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence

from spex.errors import ConversionError, LimitError
from spex.flow.batch import BATCH_ROWS, Batch, Change
from spex.flow.columns import Row
from spex.flow.formula import Formula, listed, rows_over
from spex.flow.operator import Holding, Results, Synopsis
from spex.flow.patterns.matcher import Matcher, Partition, Search
from spex.flow.state import Pieces
from spex.flow.times import format_duration


class Recognize(Holding):
    """Finds matches in each partition. `order` is only checked: rows come as in their stream."""

    saved = ("_latest", "_deadlines", "_size", "_matches")

    def __init__(
        self, search: Search, keys: tuple[Formula, ...], order: tuple[Formula, ...], written: str
    ) -> None:
        self._search, self._keys, self._order, self._written = search, keys, order, written
        self._matcher = Matcher(search)
        looks_back = self._matcher.reach or self._matcher.is_anchored
        self._remembers = bool(looks_back or order or search.numbers_matches)
        self._partitions: dict[Row, Partition] = {}
        self._latest: dict[Row, Row] = {}  # the values of `order` in each partition
        self._deadlines: deque[tuple[int, Row]] = deque()  # each with its partition
        self._size = self._matches = 0

    def label(self) -> str:
        within = f" within {format_duration(self._search.within)}" if self._search.within else ""
        return f"pattern {self._written}{within}" + f" by {listed(self._keys)}" * bool(self._keys)

    def process(self, port: int, batch: Batch) -> Results:
        return _up_to_an_error(self._changes(batch))

    def finish(self) -> Results:
        return _up_to_an_error(self._last_changes())

    def _changes(self, batch: Batch) -> Iterator[Change | None]:
        formulas = [argument.formula for argument in self._search.arguments]
        parts = (rows_over(each, batch) for each in (self._keys, self._order, formulas))
        within, deadlines, work = self._search.within, self._deadlines, 0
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
                self._add_deadline(time, within, key)
            yield from self._decided(time, key, partition)
            if (work := work + partition.size) > BATCH_ROWS:
                work = 0
                yield None
        yield from self._expire_before(min(self.frontiers[0], self.horizon + 1))

    def _last_changes(self) -> Iterator[Change]:
        for key, partition in list(self._partitions.items()):
            for attempt in partition.attempts:
                self._matcher.stop(attempt, partition.position)
            yield from self._decided(self.horizon, key, partition)

    def _add_deadline(self, time: int, within: int, key: Row) -> None:
        deadlines = self._deadlines
        deadlines.append((time + within, key))
        if len(deadlines) > 2 * self._size + BATCH_ROWS:  # most are of attempts that are over
            live = {(a.time + within, k) for k, p in self._partitions.items() for a in p.attempts}
            waiting = dict.fromkeys(filter(live.__contains__, deadlines))
            deadlines.clear()
            deadlines += waiting

    def _expire_before(self, limit: int) -> Iterator[Change]:
        while self._deadlines and self._deadlines[0][0] < limit:
            time, key = self._deadlines.popleft()
            if partition := self._partitions.get(key):
                for attempt in partition.attempts:
                    if attempt.time + (self._search.within or 0) > time:
                        break
                    self._matcher.stop(attempt)
                yield from self._decided(time, key, partition)

    def save(self) -> Pieces:
        yield from super().save()
        yield {key: self._matcher.dump(each) for key, each in self._partitions.items()}

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        self._partitions = {key: self._matcher.load(each) for key, each in next(pieces).items()}

    def _decided(self, time: int, key: Row, partition: Partition) -> Iterator[Change]:
        before, matches = partition.size, partition.matches
        for measures in self._matcher.decided(partition):
            yield time, key + measures, 1
        self._matches += partition.matches - matches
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


def _up_to_an_error(changes: Iterator[Change | None]) -> Iterator[Batch]:
    """The changes in batches, which None cuts short. Those before an error are given too."""
    found: list[Change] = []
    try:
        for change in changes:
            if change:
                found.append(change)
            if not change or len(found) == BATCH_ROWS:
                yield Batch.of(found)
                found = []
    except Exception:
        yield Batch.of(found)
        raise
    yield Batch.of(found)
