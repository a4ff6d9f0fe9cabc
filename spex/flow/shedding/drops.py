"""The operators that the shedder puts on edges, and takes out again."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable
from itertools import count
from random import Random
from typing import ClassVar

from spex.flow.batch import Batch
from spex.flow.operator import Operator, Results
from spex.flow.shedding.effects import Windows
from spex.flow.shedding.quality import Curve
from spex.flow.times import BEGINNING, multiple_after

_SEEDS = count()  # drops in a row must not draw alike

# A witness is told how many tuples were dropped, and the times of the first and the last.
Witness = Callable[[int, int, int], None]


class Drop(Operator):
    kind: ClassVar[str]
    saved = ()  # The shedder of a later run puts in its own.

    def __init__(self, witness: Witness) -> None:
        self.share = 0.0
        self._witness = witness
        self._draw = Random(next(_SEEDS)).random
        self._dropped = 0

    def label(self) -> str:
        return f"drop {self.kind}"

    def counters(self) -> dict[str, int]:
        return {"dropped": self._dropped}

    def _keeping(self, batch: Batch, mask: list[bool]) -> Batch:
        if all(mask):
            return batch
        first, last = mask.index(False), -1 - mask[::-1].index(False)
        self._record(mask.count(False), batch.times[first], batch.times[last])
        return batch.where(mask)

    def _record(self, dropped: int, first: int, last: int) -> None:
        self._dropped += dropped
        self._witness(dropped, first, last)


class RandomDrop(Drop):
    kind = "random"

    def process(self, port: int, batch: Batch) -> Results:
        draw, share = self._draw, self.share
        return (self._keeping(batch, [draw() >= share for _ in batch.times]) if share else batch,)


class SemanticDrop(Drop):
    """Drops what is worth less than that share of the recent tuples, and equals at random."""

    kind = "semantic"

    def __init__(self, witness: Witness, column: int, values: Curve, recent: deque[float]) -> None:
        super().__init__(witness)
        self._column, self._values, self._recent = column, values, recent

    def process(self, port: int, batch: Batch) -> Results:
        if not batch:
            return ()
        utilities = self._values.over(batch.column(self._column))
        self._recent.extend(utilities)
        if not self.share:
            return (batch,)
        ranked = sorted(utilities if len(utilities) > len(self._recent) else self._recent)
        cut = self.share * len(ranked)
        least = ranked[min(int(cut), len(ranked) - 1)]
        below = bisect_left(ranked, least)
        share_of_equals, draw = (cut - below) / (bisect_right(ranked, least) - below), self._draw
        mask = [u > least or (u == least and draw() >= share_of_equals) for u in utilities]
        return (self._keeping(batch, mask),)


class WindowDrop(Drop):
    """Decides on each window as it starts, and drops the tuples that no kept window holds."""

    kind = "window"

    def __init__(self, witness: Witness, windows: Windows) -> None:
        super().__init__(witness)
        self._windows = windows
        self._next_start = BEGINNING
        self._kept_until = BEGINNING
        self._credit = 0.0  # tuples that it may keep beyond those that it has
        self._run = 0  # more windows to keep: overlapping ones cost least in a row

    def process(self, port: int, batch: Batch) -> Results:
        kept, start = [], 0
        while start < len(batch):
            time = batch.times[start]
            if time >= self._next_start:
                self._decide(time)
            keeps = time < self._kept_until
            limit = min(self._next_start, self._kept_until) if keeps else self._next_start
            stop = bisect_left(batch.times, limit, start)
            self._credit += (stop - start) * (1 - self.share - keeps)
            if keeps:
                kept.append(batch[start:stop])
            else:
                self._record(stop - start, time, batch.times[stop - 1])
            start = stop
        return (Batch.joined(kept),)

    def _decide(self, time: int) -> None:
        length, slide, offset = self._windows
        is_open_already = self._next_start == BEGINNING
        self._next_start = multiple_after(time - offset, slide) + offset
        if not self.share:
            self._credit = 0
        if self._run or self._credit >= 0 or is_open_already:
            self._kept_until = self._next_start - slide + length
            if self.share and not is_open_already:
                self._run = self._run - 1 if self._run else (length - 1) // slide
