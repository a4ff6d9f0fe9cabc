"""From a stream to a relation: each tuple enters the window, and later leaves it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from spex.flow.aligned import merged
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over, listed
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.spilling.backlog import Backlog, in_turns
from spex.flow.times import END, format_duration, multiple_after

NOW = 1  # the range of [NOW]: no time is shorter


class _TimeWindow(Operator):
    """Each tuple has a time at which it enters, and one at which it leaves."""

    memory_share = 1
    saved = ("_entering", "_leaving")

    def __init__(self) -> None:
        self._entering, self._leaving = Backlog(), Backlog()

    def _pass(self, entering: Batch, ends: Sequence[int]) -> Results:
        self._entering.append(entering, self.allowance)
        self._leaving.append(Batch(ends, entering.rows, [-1] * len(ends)), self.allowance)
        for due in in_turns([self._leaving, self._entering], [self.frontiers[0]] * 2):
            yield merged(due)

    def close(self) -> None:
        self._entering.close()
        self._leaving.close()

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the tuples in the window", len(self._leaving)),)


class RangeWindow(_TimeWindow):
    """A window that at time T holds (T - range, T]."""

    def __init__(self, range: int) -> None:
        super().__init__()
        self.range = range

    def label(self) -> str:
        return "window NOW" if self.range == NOW else f"window RANGE {format_duration(self.range)}"

    def process(self, port: int, batch: Batch) -> Results:
        return self._pass(batch, list(map(self.range.__add__, batch.times)))

    def right_from(self, start: int) -> int:
        return start - 1 + self.range


class Sliding(Operator):
    """Evaluated at each multiple T of `slide`, on [T - range, T): so as soon as T is reached."""

    range: int
    slide: int

    def label(self) -> str:
        return f"window RANGE {format_duration(self.range)} SLIDE {format_duration(self.slide)}"

    def frontier(self) -> int:
        return min(self.frontiers[0] + 1, END)

    def last_instant(self, horizon: int) -> int:
        return max(horizon, multiple_after(horizon + self.range, self.slide) - self.slide)

    def right_from(self, start: int) -> int:
        return multiple_after(start - 1 + self.range, self.slide)


class SlideWindow(Sliding, _TimeWindow):
    def __init__(self, range: int, slide: int) -> None:
        super().__init__()
        self.range, self.slide = range, slide

    def process(self, port: int, batch: Batch) -> Results:
        length, slide = self.range, self.slide
        if length < slide:
            batch = batch.where([time % slide >= slide - length for time in batch.times])
        starts = [multiple_after(time, slide) for time in batch.times]
        ends = [multiple_after(time + length, slide) for time in batch.times]
        return self._pass(batch.at(starts), ends)


class RowsWindow(Operator):
    """The last `size` tuples of each partition."""

    saved = ("_rows", "_count")

    def __init__(self, size: int, *partition: Formula) -> None:
        self._size, self._partition = size, partition
        self._rows: dict[Any, deque[Row]] = {}
        self._count = 0

    def label(self) -> str:
        partition = f"PARTITION BY {listed(self._partition)} " if self._partition else ""
        return f"window {partition}ROWS {self._size}"

    def process(self, port: int, batch: Batch) -> Results:
        return in_batches(self._changes(batch))

    def _changes(self, batch: Batch) -> Iterator[Change]:
        for key, arrival in zip(keys_over(self._partition, batch), batch, strict=True):
            if (rows := self._rows.get(key)) is None:
                rows = self._rows[key] = deque()
            if len(rows) == self._size:
                yield arrival[0], rows.popleft(), -1
            else:
                self._count += 1
            rows.append(arrival[1])
            yield arrival

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the tuples in the window", self._count),)

    def caveat(self) -> str | None:
        if self._partition:
            return f"it keeps tuples for each value of {listed(self._partition)} ever seen"
        return None
