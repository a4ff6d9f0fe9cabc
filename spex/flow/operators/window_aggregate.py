"""Totals over windows of time, or of any ordered attribute: Aurora's Aggregate, and CQL's SLIDE.

It keeps no tuples, only totals for each *pane*: a stretch that no window's edge cuts. A pane is
named by the first and the last window that hold it, and a window's totals merge its panes'.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import filterfalse
from math import isinf
from typing import Any, ClassVar, TypeAlias

from spex.flow.accumulators.calls import Call
from spex.flow.accumulators.grouping import Grouping, Groups
from spex.flow.batch import BATCH_ROWS, Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over
from spex.flow.operator import Holding, Results, Synopsis
from spex.flow.operators.timeline import LATE
from spex.flow.operators.windows import Sliding
from spex.flow.ordering import Floors, Ordering
from spex.flow.state import Pieces
from spex.flow.times import BEGINNING, END

_GATHERED_ROWS = 4 * BATCH_ROWS  # each group has a fixed cost for each addition
_Pane: TypeAlias = tuple[int, int]


class WindowAggregate(Holding):
    """Window n starts at n * advance. A result is its start, a key, and the calls.

    It closes when the order has passed its end, or when the time of the stream is `timeout` past
    its first tuple. A tuple that misses a window is late.
    """

    most_tuples = END
    outputs = 2
    saved: ClassVar[tuple[str, ...]] = (
        "_floors",
        "_windows",
        "_deadlines",
        "_gathered",
        "_pane",
        "_openings",
        "_totals",
    )
    _offset = 0  # by which all windows start after a multiple of `advance`

    def __init__(
        self,
        ordering: Ordering,
        size: Any,
        advance: Any,
        timeout: int | None,
        keys: tuple[Formula, ...],
        calls: tuple[Call, ...],
    ) -> None:
        self._ordering, self._size, self._advance, self._timeout = ordering, size, advance, timeout
        self._grouping = Grouping(keys, calls, deletes=False)
        self._floors = Floors(ordering)
        # Panes and windows are by the group of the order. A window is False once it has timed out.
        self._panes: dict[Any, dict[_Pane, Groups]] = {}
        self._windows: dict[Any, dict[int, bool]] = {}
        self._deadlines: list[tuple[int, int, int, Any]] = []  # time, window, opening, group
        self._gathered: list[Batch] = []  # by time, for the latest pane
        self._pane = (0, -1)
        self._openings = self._totals = 0

    def label(self) -> str:
        return f"{self._grouping.label()} in windows of {self._ordering}"

    def process(self, port: int, batch: Batch) -> Results:
        late: list[Change] = []
        is_by_time = self._ordering.attribute is None
        yield from in_batches((self._add_runs if is_by_time else self._add_each)(batch, late))
        if self.frontiers[0] < END:
            yield from in_batches(self._expire(self.frontiers[0]))
        yield LATE, Batch.of(late)

    def finish(self) -> Results:
        if self._ordering.attribute is None:  # each window has a deadline
            self.horizon = max([self.horizon, *(deadline for deadline, *_ in self._deadlines)])
        yield from in_batches(self._expire(self.horizon))
        for group in self._windows:
            yield from in_batches(self._close_below(group, END, self.horizon))

    def close(self) -> None:
        self._floors.report(self.label(), self.context.warn)

    def _add_runs(self, batch: Batch, late: list[Change]) -> Iterator[Change]:
        """In the order of time, the tuples of a pane lie side by side."""
        start = 0
        while start < len(batch):
            yield from self._expire(time := batch.times[start])
            first, last = pane = self._pane_of(time)
            if pane != self._pane:
                self._add_gathered()
                yield from self._close_below((), first, time)
                self._open((), pane, time)
                self._pane = pane
            edges = (self._start(last + 1), self._start(first) + self._size)
            edge = min((*edges, *(each[0] for each in self._deadlines[:1])))
            run = batch[start : bisect_left(batch.times, edge, start)]
            start += len(run)
            if self._timeout is not None and self._misses((), pane):
                self._floors.late += len(run)
                late += run
            if first <= last:
                self._gathered.append(run)
                if len(self._gathered) > 100 or sum(map(len, self._gathered)) >= _GATHERED_ROWS:
                    self._add_gathered()

    def _add_gathered(self) -> None:
        if self._gathered:
            groups = self._panes[()][self._pane]
            self._totals -= len(groups)
            self._grouping.add_batch(groups, Batch.joined(self._gathered), self._pane)
            self._totals += len(groups)
            self._gathered = []

    def _add_each(self, batch: Batch, late: list[Change]) -> Iterator[Change]:
        grouping, floors = self._grouping, self._floors
        keys, arguments = keys_over(grouping.keys, batch), grouping.arguments_by_row(batch)
        tuples = zip(self._ordering.places(batch), keys, arguments, batch, strict=True)
        for (group, value), key, values, arrival in tuples:
            yield from self._expire(time := arrival[0])
            passed, _ = self._pane_of(floors.of(group))
            if not floors.admit(group, value):
                late.append(arrival)
                continue
            for part in self._parts_of(pane := self._pane_of(value)):
                if (totals := (groups := self._open(group, part, time)).get(key)) is None:
                    totals = groups[key] = grouping.new((part, key))
                    self._totals += 1
                grouping.change(totals, values, 1)
            if self._timeout is not None and self._misses(group, pane):
                floors.late += 1
                late.append(arrival)
            if (first := self._pane_of(floors.of(group))[0]) > passed:
                yield from self._close_below(group, first, time)

    def _parts_of(self, pane: _Pane) -> list[_Pane]:
        """The panes that get a tuple of this pane: usually only itself.

        With a slack, tuples arrive to and fro among panes. Merging those would change their
        order, so where a call sees that order, each window is a pane of its own.
        """
        first, last = pane
        if self._ordering.slack and self._grouping.sees_order:
            return [(number, number) for number in range(first, last + 1)]
        return [pane] if first <= last else []

    def _start(self, number: int) -> Any:
        return number * self._advance + self._offset

    def _pane_of(self, value: Any) -> _Pane:
        """The first and last window that hold a value. If none does, the first is the greater."""
        if isinf(value):
            return -END, -END - 1
        place = value - self._offset if isinstance(value, int) else float(value)
        return int((place - self._size) // self._advance) + 1, int(place // self._advance)

    def _open(self, group: Any, pane: _Pane, time: int) -> Groups:
        panes, windows = self._panes.setdefault(group, {}), self._windows.setdefault(group, {})
        if pane not in panes and pane[0] <= pane[1]:
            panes[pane] = {}
            for number in filterfalse(windows.__contains__, range(pane[0], pane[1] + 1)):
                self._open_window(group, number, time)
        return panes.get(pane, {})

    def _open_window(self, group: Any, number: int, time: int) -> None:
        self._windows[group][number] = True
        self._openings += 1
        deadline = END if self._timeout is None else time + self._timeout
        if self._ordering.attribute is None:
            deadline = min(deadline, self._start(number) + self._size)
        if deadline < END:
            heappush(self._deadlines, (deadline, number, self._openings, group))

    def _misses(self, group: Any, pane: _Pane) -> bool:
        return not all(map(self._windows.get(group, {}).get, range(pane[0], pane[1] + 1)))

    def _expire(self, latest: int) -> Iterator[Change]:
        while self._deadlines and self._deadlines[0][0] <= latest:
            deadline, number, _, group = heappop(self._deadlines)
            yield from self._close(group, number, deadline)

    def _close_below(self, group: Any, limit: int, time: int) -> Iterator[Change]:
        windows, panes = self._windows.get(group, {}), self._panes.get(group, {})
        for number in sorted(filter(limit.__gt__, windows)):
            yield from self._close(group, number, time)
            del windows[number]
        for pane in [pane for pane in panes if pane[1] < limit]:
            self._totals -= len(panes.pop(pane))

    def _close(self, group: Any, number: int, time: int) -> Iterator[Change]:
        if self._windows[group].get(number):
            self._windows[group][number] = False
            self._add_gathered()
            panes = self._panes[group].items()
            parts = [groups for (first, last), groups in panes if first <= number <= last]
            yield from self._results(number, time, self._grouping.merged(parts))

    def _results(self, number: int, time: int, groups: Groups) -> Iterator[Change]:
        for key, totals in groups.items():
            yield time, (self._start(number), *self._grouping.row(key, totals)), 1

    def save(self) -> Pieces:
        yield from super().save()
        dump = self._grouping.dump
        yield {g: {p: dump(each[p]) for p in each} for g, each in self._panes.items()}

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        load = self._grouping.load
        self._panes = {g: {p: load(each[p]) for p in each} for g, each in next(pieces).items()}

    def right_from(self, start: int) -> int:
        if self._ordering.attribute or self._timeout is not None:
            return END
        return int(self._start(self._pane_of(start - 1)[1] + 1) + self._size)

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the totals of each group in each pane", self._totals),)

    def counters(self) -> dict[str, int]:
        return {"late": self._floors.late}

    def caveat(self) -> str | None:
        return self._ordering.caveat()

    def error(self) -> str | None:
        return self._grouping.error()


class SlideAggregate(Sliding, WindowAggregate):
    """A SLIDE aggregate as a relation: each window's results replace the last, with no start."""

    saved = (*WindowAggregate.saved, "_shown")

    def __init__(
        self, range: int, slide: int, keys: tuple[Formula, ...], calls: tuple[Call, ...]
    ) -> None:
        WindowAggregate.__init__(self, Ordering(), range, slide, None, keys, calls)
        self.range, self.slide, self._offset = range, slide, -range % slide
        self._shown: list[Row] | None = None

    def label(self) -> str:
        return f"{self._grouping.label()} over {super().label()}"

    def process(self, port: int, batch: Batch) -> Results:
        if self._shown is None:
            yield Batch.of(list(self._results(0, BEGINNING, {})))
        yield from super().process(port, batch)

    def finish(self) -> Results:
        return in_batches(self._expire(END))

    def _results(self, number: int, time: int, groups: Groups) -> Iterator[Change]:
        if groups and number + 1 not in self._windows[()]:  # to take these rows back
            self._open_window((), number + 1, time)
        if not groups and not self._grouping.keys:
            groups = {(): self._grouping.new()}
        yield from ((time, row, -1) for row in self._shown or ())
        self._shown = [self._grouping.row(key, totals) for key, totals in groups.items()]
        yield from ((time, row, 1) for row in self._shown)

    def counters(self) -> dict[str, int]:
        return {}
