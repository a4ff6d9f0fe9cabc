"""What gives a declared stream its time: order, slack, heartbeat and history."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from spex.errors import ConversionError
from spex.flow.batch import BATCH_ROWS, EMPTY, Batch
from spex.flow.columns import Columns
from spex.flow.kernels import has_null
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.slack import Slack
from spex.flow.times import BEGINNING, END, format_duration, is_printable

if TYPE_CHECKING:
    from spex.flow.history import History

LATE = 1  # the output


class Timing(NamedTuple):
    column: int | None = None  # None for the time of arrival
    unit: int = 1  # of that column, in microseconds
    slack: int = 0
    heartbeat: int | None = None
    keep: int | None = None
    history_path: str | None = None


class EventTime:
    """The latest time of any stream: all that one that has never had a tuple can go by."""

    latest = BEGINNING


class Timeline(Operator):
    """A tuple that is late, or has no time, leaves by output 1 at the time that the stream has."""

    permanent = True
    outputs = 2

    def __init__(self, name: str, columns: Columns, timing: Timing, shared: EventTime) -> None:
        self._name, self._columns, self._timing, self._shared = name, columns, timing, shared
        self._slack = Slack(timing.slack)
        self._history: History | None = None
        self._untimed = EMPTY  # those before the first tuple that has a time
        self._silent_since: int | None = None
        self._late = self._without_time = 0

    @property
    def timing(self) -> Timing:
        return self._timing

    def label(self) -> str:
        timing = self._timing
        by = "arrival" if timing.column is None else self._columns[timing.column].name
        heartbeat = f" heartbeat {format_duration(timing.heartbeat)}" if timing.heartbeat else ""
        keep = f" keep {format_duration(timing.keep)}" if timing.keep else ""
        return f"order by {by} slack {timing.slack}{heartbeat}{keep}"

    def open(self) -> None:
        if self._timing.keep:
            from spex.flow.history import History

            self._history = History(self._timing.history_path, self._columns, self._timing.keep)
            self._slack.floor, self._slack.held = self._history.latest, self._history.held()

    def process(self, port: int, batch: Batch) -> Results:
        if batch:
            self._silent_since = batch.times[-1]
            for run, has_times in self._with_times(batch):
                yield from self._order(run) if has_times else self._set_aside(run)
        elif self._timing.heartbeat and self.frontiers[0] < END:
            yield from self._beat(self._timing.heartbeat)
        if self._timing.column is None and self.frontiers[0] < END:
            self._slack.floor = max(self._slack.floor, self.frontiers[0] - 1)

    def finish(self) -> Results:
        yield from self.abandon()
        if self._untimed:
            raise self._no_times()
        self.horizon = self._slack.floor

    def abandon(self) -> Results:
        yield from self._release(self._slack.flush())

    def frontier(self) -> int:
        if self.frontiers[0] == END or self._timing.column is None:
            return self.frontiers[0]
        return self._slack.floor

    def last_instant(self, horizon: int) -> int:
        return END  # `finish` knows

    def backlog(self) -> Iterable[Batch] | None:
        return self._history.replay() if self._history else None

    def close(self) -> None:
        if self._history:
            self._history.close()
        if late := self._late - self._without_time:
            self.context.warn(f"{self._name}: {_tuples(late)} came late")
        if self._without_time:
            self.context.warn(f"{self._name}: {_tuples(self._without_time)} had no time")

    def synopses(self) -> Sequence[Synopsis]:
        slack = [Synopsis("the slack", len(self._slack.held))] * bool(self._timing.slack)
        size = self._history.size if self._history else 0
        return slack + [Synopsis("the history, on disk", size)] * bool(self._timing.keep)

    def counters(self) -> dict[str, int]:
        return {"late": self._late}

    def _with_times(self, batch: Batch) -> Iterable[tuple[Batch, bool]]:
        """Runs of tuples that have a time, and of those that have none."""
        column, unit = self._timing.column, self._timing.unit
        if column is None:
            floor = self._slack.floor  # a history may come from a clock that was ahead
            ahead = batch.times[0] < floor
            return [(batch.at([max(t, floor) for t in batch.times]) if ahead else batch, True)]
        times = batch.column(column)
        if unit != 1:
            times = [
                None if t is None or not is_printable(t * unit) else round(t * unit) for t in times
            ]
        batch = batch.at(times)
        if not has_null(times):
            return [(batch, True)]
        runs, start = [], 0
        for index in (index for index, time in enumerate(times) if time is None):
            runs += [(batch[start:index], True), (batch[index : index + 1], False)]
            start = index + 1
        return [*runs, (batch[start:], True)]

    def _order(self, batch: Batch) -> Results:
        released, late = self._slack.push(batch)
        yield from self._release(released)
        if late:
            if self._late == self._without_time and LATE not in self.read_outputs:
                self.context.warn(
                    f"{self._name}: a tuple came late, and its queries will not see it; "
                    "a larger SLACK waits longer, and LATE INTO keeps such tuples"
                )
            self._late += len(late)
            yield LATE, late

    def _release(self, batch: Batch) -> Results:
        if batch:
            self._shared.latest = max(self._shared.latest, batch.times[-1])
            untimed, self._untimed = self._untimed, EMPTY
            yield LATE, untimed.at([batch.times[0]] * len(untimed))
        if self._history:
            self._history.append(batch, self._slack.held)
        yield batch

    def _set_aside(self, batch: Batch) -> Results:
        self._late += len(batch)
        self._without_time += len(batch)
        if self._slack.floor > BEGINNING:
            yield LATE, batch.at([self._slack.floor] * len(batch))
        else:
            self._untimed = Batch.joined([self._untimed, batch])
            if len(self._untimed) > BATCH_ROWS and not self._slack.held:
                raise self._no_times()

    def _beat(self, heartbeat: int) -> Results:
        """For each heartbeat of silence, time moves on by as much."""
        now = self.frontiers[0]
        if self._silent_since is None:
            self._silent_since = now
        if elapsed := (now - self._silent_since) // heartbeat * heartbeat:
            self._silent_since += elapsed
            yield from self._release(self._slack.flush())
            if self._slack.floor > BEGINNING:
                self._slack.floor += elapsed
            elif not self._untimed:
                self._slack.floor = self._shared.latest

    def _no_times(self) -> ConversionError:
        name = self._columns[self._timing.column or 0].name
        return ConversionError(
            f"{self._name} is ordered by {name}, but none of its first "
            f"{_tuples(len(self._untimed))} has a time there; are its PATH and its unit right?"
        )


def _tuples(count: int) -> str:
    return f"{count:,} tuple{'s' * (count != 1)}"
