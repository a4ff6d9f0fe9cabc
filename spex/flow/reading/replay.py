"""Playing files by their timestamps. A tuple arrives when it is due, however late it is read."""

from __future__ import annotations

import threading
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate
from math import inf, isfinite
from typing import Any

from spex.flow.batch import Batch
from spex.flow.catalog import Input
from spex.flow.clock import Clock
from spex.flow.columns import TIMES
from spex.flow.inlet import Inlet
from spex.flow.reading.feed import Feed
from spex.flow.reading.layout import ReadOptions
from spex.flow.times import SECOND
from spex.source.chunks import Chunk
from spex.source.document import Document

_SHORTEST_SLEEP, _LONGEST_SLEEP = 0.004, 0.1
_LONG_WAIT = 10  # seconds, after which a replay seems to hang
_PATIENCE = 1.0  # seconds that the start waits for the first tuple of every source
# A reader decides what to skip as it reads, so it must not read far into the future.
_SLICE_SECONDS = 0.02
_SMALLEST_SLICE, _LARGEST_SLICE = 128, 16 << 10


class Replay:
    """One time line for all sources. It starts at the earliest of their first tuples."""

    def __init__(self, speed: float, clock: Clock) -> None:
        if not (speed > 0 and isfinite(speed)):
            raise ValueError(f"the speed of a replay must be more than 0, not {speed}")
        self.speed, self.clock = speed, clock
        self._firsts: dict[Feed, float | None] = {}
        self._start: tuple[float, float] | None = None  # by the tuples, and by the clock
        self._changed = threading.Condition()

    def expect(self, feed: Feed) -> None:
        with self._changed:
            self._firsts[feed] = None

    def begin(self, feed: Feed, first: float) -> tuple[float, float]:
        with self._changed:
            self._firsts[feed] = first
            self._changed.notify_all()
            self._changed.wait_for(lambda: None not in self._firsts.values(), _PATIENCE)
            if self._start is None:
                earliest = min(each for each in self._firsts.values() if each is not None)
                self._start = earliest, self.clock.now()
            return self._start


class ReplayedFeed(Feed):
    def __init__(self, source: Any, options: ReadOptions, replay: Replay) -> None:
        super().__init__(source, options)
        self._replay = replay
        self._time_columns: dict[Inlet, tuple[int, float]] = {}  # each with its unit in seconds
        self._start: tuple[float, float] | None = None
        self._reached = inf  # when the tuple in hand is due
        self._latest = -inf  # of all that were read
        self._has_warned = False

    @property
    def is_live(self) -> bool:
        return bool(self._time_columns)

    def pace(self, stream: Input) -> None:
        """Times a stream by the column of its order, or else by its first timestamp."""
        columns = stream.layout.columns
        index = stream.timing.column if stream.timing else None
        if index is None:
            index = next((n for n, each in enumerate(columns) if each.type in TIMES), None)
        if index is None:
            raise ValueError(
                f"a replay of {stream.inlet.name} needs an order, or a timestamp column"
            )
        unit = 1 / SECOND if columns[index].type in TIMES else 1
        self._time_columns[stream.inlet] = index, unit
        self._replay.expect(self)

    def lag(self, now: float) -> float:
        """How far the reading is behind."""
        return 0.0 if all(each.is_closed for each in self.inlets) else max(now - self._reached, 0.0)

    def deliver(self, inlet: Inlet, batch: Batch) -> None:
        dues = self._dues(inlet, batch)
        if not dues:
            return super().deliver(inlet, batch)
        clock, start = self._replay.clock, 0
        self._latest = max(self._latest, dues[-1])
        while start < len(batch) and not inlet.is_closed:
            self._reached, now = dues[start], clock.now()
            if (stop := bisect_right(dues, now, start)) > start:
                inlet.offer(batch[start:stop], arrival=dues[start])
                self._reached, start = dues[stop - 1], stop
            else:
                self._sleep(inlet, dues[start] - now)

    def _dues(self, inlet: Inlet, batch: Batch) -> list[float]:
        """When each tuple is due. One that is out of order or has no time follows at once."""
        if inlet not in self._time_columns:
            return []
        index, unit = self._time_columns[inlet]
        times = [t * unit if t is not None and isfinite(t) else None for t in batch.column(index)]
        if (first := next((time for time in times if time is not None), None)) is None:
            return []
        self._start = origin, started = self._start or self._replay.begin(self, first)
        speed = self._replay.speed
        dues = (started + ((first if time is None else time) - origin) / speed for time in times)
        floor = started if self._reached == inf else self._reached
        return list(accumulate(dues, max, initial=floor))[1:]

    def _sleep(self, inlet: Inlet, seconds: float) -> None:
        if seconds > _LONG_WAIT and not self._has_warned:
            self._has_warned = True
            self.options.warn(
                f"{inlet.name}: at a speed of {self._replay.speed:g}, "
                f"the next tuple is due in {seconds:,.0f} seconds"
            )
        pause = min(max(seconds, _SHORTEST_SLEEP), _LONGEST_SLEEP)
        self._replay.clock.wait(threading.Event(), pause)

    def paced(self, source: Any) -> Any:
        return self._sliced(source) if self._time_columns else source

    def _sliced(self, source: Any) -> Iterator[Document]:
        with closing(self.settings.lister(self.options.warn).documents(source)) as documents:
            for document in documents:
                document.recut(self._slices)
                yield document

    def _slices(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        size = _SMALLEST_SLICE
        for chunk in chunks:
            rest = memoryview(chunk)
            if not rest:
                yield chunk
            while rest:
                before, piece, rest = self._latest, rest[:size], rest[size:]
                yield piece
                covered = self._latest - before if before > -inf else 0
                factor = min(_SLICE_SECONDS / covered, 1.25) if covered else 1.25
                size = min(max(int(size * factor), _SMALLEST_SLICE), _LARGEST_SLICE)
