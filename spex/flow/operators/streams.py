"""From a relation to a stream: ISTREAM, DSTREAM, RSTREAM, or its net changes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Literal, TypeAlias

from spex.flow.aligned import Aligned, interleaved
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.times import BEGINNING, END, SECOND, multiple_after

Mode: TypeAlias = Literal["ISTREAM", "DSTREAM", "RSTREAM", "CHANGES"]


class Instants(Operator):
    """An empty tuple at each time at which its input has any, or only at the first."""

    most_tuples = END
    saved = ("_is_done",)

    def __init__(self, first_only: bool) -> None:
        self._first_only = first_only
        self._is_done = False

    def label(self) -> str:
        return "instants (the first)" if self._first_only else "instants"

    def process(self, port: int, batch: Batch) -> Results:
        if batch and not self._is_done:
            if self._first_only:
                self._is_done, self.horizon = True, BEGINNING
            yield Batch(batch.times[:1] if self._first_only else list(dict.fromkeys(batch.times)))

    def frontier(self) -> int:
        return END if self._is_done else self.frontiers[0]

    def right_from(self, start: int) -> int:
        return start


class ToStream(Aligned):
    """Input 0 is the relation. The others tell of instants, at which it need not have changed.

    Such an input with a slide starts the instants of that slide. What the relation has before the
    first instant, such as a table or a count of 0, is inserted at that instant.
    """

    saved = ("_rows", "_instant", "_slid", "_next_slid")

    def __init__(self, mode: Mode, slides: tuple[int | None, ...], grows: bool) -> None:
        self._mode, self._slides, self._grows = mode, (None, *slides), grows
        self._rows: dict[Row, int] = {}  # the relation for RSTREAM, and otherwise its net changes
        self._instant = END  # the one in hand
        self._slid: dict[int, int] = {}  # the next instant of each slide
        self._next_slid = END

    def label(self) -> str:
        return self._mode.lower()

    def advance(self, parts: Sequence[Batch]) -> Results:
        return in_batches(self._changes(parts))

    def settle(self) -> Results:
        return in_batches(self._evaluate_before(min(self.frontiers)))

    def last_wanted(self) -> int:
        return self.horizon

    def right_from(self, start: int) -> int:
        if self._mode == "RSTREAM":
            return END if self._grows else start
        return start + 1

    def finish(self) -> Results:
        if self.horizon == BEGINNING and len(self._slides) == 1:  # tables alone have no instants
            self.horizon = round(self.context.clock.now() * SECOND)
            yield from in_batches(self._evaluate(self.horizon))

    def frontier(self) -> int:
        frontier = min(self.frontiers)
        return frontier if frontier == END else min(frontier, self.horizon + 1)

    def cuts_at_horizon(self) -> bool:
        return len(self.frontiers) == len(self._slides)  # it follows no other stream's time

    def _changes(self, parts: Sequence[Batch]) -> Iterator[Change]:
        rows, follows_changes = self._rows, self._mode != "RSTREAM"
        for time, port, row, sign in interleaved(parts):
            if time > self._instant or time > self._next_slid:
                yield from self._evaluate_before(time)
            if port == 0:
                if count := rows.get(row, 0) + sign:
                    rows[row] = count
                else:
                    del rows[row]
                if follows_changes and time > BEGINNING:
                    self._instant = time
            elif slide := self._slides[port]:
                self._slid.setdefault(slide, multiple_after(time, slide))
                self._next_slid = min(self._slid.values())
            else:
                self._instant = time

    def _evaluate_before(self, limit: int) -> Iterator[Change]:
        limit = min(limit, self.horizon + 1)
        while (time := min(self._instant, self._next_slid)) < limit:
            yield from self._evaluate(time)
            if time == self._instant:
                self._instant = END
            if time == self._next_slid:
                self._slide_on(time, time if self._rows else limit - 1)

    def _slide_on(self, time: int, after: int) -> None:
        for slide, due in self._slid.items():
            if due == time:
                self._slid[slide] = multiple_after(after, slide) if self._mode == "RSTREAM" else END
        self._next_slid = min(self._slid.values())

    def _evaluate(self, time: int) -> Iterator[Change]:
        mode, rows = self._mode, self._rows
        if mode in ("DSTREAM", "CHANGES"):
            for row, count in rows.items():
                if count < 0:
                    yield from repeat((time, row, -1 if mode == "CHANGES" else 1), -count)
        if mode != "DSTREAM":
            for row, count in rows.items():
                yield from repeat((time, row, 1), count)
        if mode != "RSTREAM":
            rows.clear()

    def synopses(self) -> Sequence[Synopsis]:
        name = "the relation" if self._mode == "RSTREAM" else "the changes of one instant"
        return (Synopsis(name, len(self._rows)),)

    def caveat(self) -> str | None:
        if self._grows and self._mode == "RSTREAM":
            return "it keeps a relation that has no window"
        return None
