"""GROUP BY. A result is the key of a group, then the value of each call."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from math import gcd
from typing import Any

from spex.flow.accumulators.calls import Call
from spex.flow.accumulators.grouping import Group, Grouping
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.buffer import Buffer
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.operators.windows import Sliding
from spex.flow.times import BEGINNING, END, multiple_after

_GATHERED_ROWS = 8192  # each group has a fixed cost for each addition


class Aggregate(Operator):
    """Of any relation. A group that has changed is replaced when the instant is complete."""

    def __init__(
        self, keys: tuple[Formula, ...], calls: tuple[Call, ...], deletes: bool, grows: bool
    ) -> None:
        self._grouping = Grouping(keys, calls, deletes)
        self._grows = grows
        self._groups: dict[Any, Group] = {}
        self._shown: dict[Any, Row] = {}
        self._changed: dict[Any, Group] = {}
        self._instant = BEGINNING

    def label(self) -> str:
        return self._grouping.label()

    def open(self) -> None:
        if not self._grouping.keys:  # then SQL has a row even for no input
            self._groups[()] = self._changed[()] = self._grouping.new()

    def process(self, port: int, batch: Batch) -> Results:
        return in_batches(self._changes(batch))

    def _changes(self, batch: Batch) -> Iterator[Change]:
        grouping, groups = self._grouping, self._groups
        keys, arguments = keys_over(grouping.keys, batch), grouping.arguments_by_row(batch)
        signs = batch.signs or [1] * len(batch)
        for time, key, values, sign in zip(batch.times, keys, arguments, signs, strict=True):
            if time != self._instant:
                yield from self._replace_changed()
                self._instant = time
            if (group := groups.get(key)) is None:
                group = groups[key] = grouping.new()
            group.change(values, sign)
            self._changed[key] = group
        if self.frontiers[0] > self._instant:
            yield from self._replace_changed()

    def _replace_changed(self) -> Iterator[Change]:
        for key, group in self._changed.items():
            old, new = self._shown.pop(key, None), None
            if group.size or not self._grouping.keys:
                new = self._shown[key] = self._grouping.row(key, group)
            else:
                del self._groups[key]
            if old != new:
                if old is not None:
                    yield self._instant, old, -1
                if new is not None:
                    yield self._instant, new, 1
        self._changed.clear()

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the totals of each group", len(self._groups)),)

    def caveat(self) -> str | None:
        return self._grouping.growth() if self._grows else None

    def error(self) -> str | None:
        return self._grouping.error()


class SlideAggregate(Sliding):
    """Of a stream's SLIDE window. It keeps no tuples, only totals for each pane of time.

    A pane is the longest stretch that no window's edge cuts. A window's totals merge its panes'.
    """

    def __init__(
        self, range: int, slide: int, keys: tuple[Formula, ...], calls: tuple[Call, ...]
    ) -> None:
        super().__init__(range, slide)
        self._grouping = Grouping(keys, calls, deletes=False)
        self._pane = gcd(range, slide)
        self._panes: deque[tuple[int, dict[Any, Group]]] = deque()  # each with its end
        self._gathered = Buffer()  # for the last pane
        self._shown: list[Row] | None = None
        self._due = END
        self._size = 0

    def label(self) -> str:
        return f"{self._grouping.label()} over {super().label()}"

    def process(self, port: int, batch: Batch) -> Results:
        return in_batches(self._changes(batch))

    def _changes(self, batch: Batch) -> Iterator[Change]:
        if self._shown is None:
            yield from self._show(BEGINNING)
        start = 0
        while start < len(batch):
            time = batch.times[start]
            yield from self._evaluate_until(time)
            self._due = multiple_after(time, self.slide)
            end = multiple_after(time, self._pane)
            stop = bisect_left(batch.times, end, start)
            if not self._panes or self._panes[-1][0] != end:
                self._add_gathered()
                self._panes.append((end, defaultdict(self._grouping.new)))
            self._gathered.append(batch[start:stop])
            if len(self._gathered) >= _GATHERED_ROWS:
                self._add_gathered()
            start = stop
        yield from self._evaluate_until(self.frontiers[0])

    def _add_gathered(self) -> None:
        if self._gathered:
            groups = self._panes[-1][1]
            self._size -= len(groups)
            self._grouping.add_batch(groups, self._gathered.take_until(END))
            self._size += len(groups)

    def _evaluate_until(self, latest: int) -> Iterator[Change]:
        while self._due <= latest and self._due < END:
            self._add_gathered()
            while self._panes and self._panes[0][0] <= self._due - self.range:
                self._size -= len(self._panes.popleft()[1])
            yield from self._show(self._due)
            self._due = self._due + self.slide if self._panes else END

    def _show(self, time: int) -> Iterator[Change]:
        grouping = self._grouping
        if len(self._panes) == 1:
            groups = self._panes[0][1]
        else:
            groups = defaultdict(grouping.new)
            for _, pane in self._panes:
                for key, group in pane.items():
                    groups[key].merge(group)
        if not groups and not grouping.keys:
            groups = {(): grouping.new()}
        yield from ((time, row, -1) for row in self._shown or ())
        self._shown = [grouping.row(key, group) for key, group in groups.items()]
        yield from ((time, row, 1) for row in self._shown)

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the totals of each group in each pane", self._size),)

    def error(self) -> str | None:
        return self._grouping.error()
