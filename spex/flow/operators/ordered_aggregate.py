"""Aurora's Aggregate: windows over the values of an ordered attribute."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import Any

from spex.flow.accumulators.calls import Call
from spex.flow.accumulators.grouping import Group, Grouping
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.formula import Formula, keys_over
from spex.flow.operator import Holding, Results, Synopsis
from spex.flow.operators.timeline import LATE
from spex.flow.ordering import Floors, Ordering
from spex.flow.times import END


class OrderedAggregate(Holding):
    """Window n holds [n * advance, n * advance + size). A result is its start, a key, the calls.

    It closes when the order has passed its end, or when the time of the stream is `timeout` past
    its first tuple. A tuple that misses a window is late.
    """

    outputs = 2

    def __init__(
        self,
        ordering: Ordering,
        size: float,
        advance: float,
        timeout: int | None,
        keys: tuple[Formula, ...],
        calls: tuple[Call, ...],
    ) -> None:
        self._ordering, self._size, self._advance, self._timeout = ordering, size, advance, timeout
        self._grouping = Grouping(keys, calls, deletes=False)
        self._floors = Floors(ordering)
        # For each group of the order, by number. A window that has timed out stays, as None.
        self._windows: dict[Any, dict[int, dict[Any, Group] | None]] = defaultdict(dict)
        self._deadlines: list[tuple[int, int, Any, int]] = []
        self._numbers = count()
        self._open = 0

    def label(self) -> str:
        return f"{self._grouping.label()} in windows of {self._ordering}"

    def process(self, port: int, batch: Batch) -> Results:
        late: list[Change] = []
        yield from in_batches(self._changes(batch, late))
        yield LATE, Batch.of(late)

    def finish(self) -> Results:
        if self._ordering.attribute is None:  # each window has a deadline
            self.horizon = max([self.horizon, *(deadline for deadline, *_ in self._deadlines)])
        yield from in_batches(self._expire(self.horizon))
        for group, windows in self._windows.items():
            for number in sorted(windows):
                yield from in_batches(self._close(group, number, self.horizon))

    def close(self) -> None:
        self._floors.report(self.label(), self.context.warn)

    def _changes(self, batch: Batch, late: list[Change]) -> Iterator[Change]:
        grouping = self._grouping
        for (group, value), key, arguments, arrival in zip(
            self._ordering.places(batch),
            keys_over(grouping.keys, batch),
            grouping.arguments_by_row(batch),
            batch,
            strict=True,
        ):
            time = arrival[0]
            if self._deadlines and self._deadlines[0][0] <= time:
                yield from self._expire(time)
            if not self._floors.admit(group, value):
                late.append(arrival)
                continue
            windows = [self._window(group, number, time) for number in self._holding(value)]
            for window in windows:
                if window is not None:
                    window[key].change(arguments, 1)
            if None in windows:
                self._floors.late += 1
                late.append(arrival)
            first, known = self._holding(self._floors.of(group)).start, self._windows[group]
            if known and min(known) < first:
                for number in sorted(number for number in known if number < first):
                    yield from self._close(group, number, time)
                    del known[number]
        if self.frontiers[0] < END:
            yield from self._expire(self.frontiers[0])

    def _holding(self, value: Any) -> range:
        """The numbers of the windows that hold a value."""
        if abs(value) == float("inf"):
            return range(-END, -END)
        return range(
            int((value - self._size) // self._advance) + 1, int(value // self._advance) + 1
        )

    def _window(self, group: Any, number: int, time: int) -> dict[Any, Group] | None:
        windows = self._windows[group]
        if number not in windows:
            windows[number] = defaultdict(self._grouping.new)
            self._open += 1
            deadline = END if self._timeout is None else time + self._timeout
            if self._ordering.attribute is None:
                deadline = min(deadline, int(number * self._advance + self._size))
            if deadline < END:
                heappush(self._deadlines, (deadline, next(self._numbers), group, number))
        return windows[number]

    def _expire(self, latest: int) -> Iterator[Change]:
        while self._deadlines and self._deadlines[0][0] <= latest:
            deadline, _, group, number = heappop(self._deadlines)
            yield from self._close(group, number, deadline)

    def _close(self, group: Any, number: int, time: int) -> Iterator[Change]:
        if (window := self._windows[group].get(number)) is not None:
            self._windows[group][number] = None
            self._open -= 1
            for key, totals in window.items():
                yield time, (number * self._advance, *self._grouping.row(key, totals)), 1

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the totals of each open window", self._open),)

    def counters(self) -> dict[str, int]:
        return {"late": self._floors.late}

    def caveat(self) -> str | None:
        return self._ordering.caveat()

    def error(self) -> str | None:
        return self._grouping.error()
