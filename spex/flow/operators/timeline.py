"""What gives a declared stream its time: order, slack, heartbeat and history."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from spex.errors import ConversionError
from spex.flow.batch import BATCH_ROWS, EMPTY, Batch
from spex.flow.columns import Columns
from spex.flow.kernels import has_null
from spex.flow.lateness import Lateness, tuples
from spex.flow.leaps import MOST_WINDOWS, YEAR, Leaps
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.repeats import Repeats
from spex.flow.slack import Slack
from spex.flow.state import Pieces, restore_run, save_run
from spex.flow.times import BEGINNING, END, format_duration, scaled
from spex.output.values import timestamp_text
from spex.tuples import NamedTuple

if TYPE_CHECKING:
    from spex.flow.history import History

LATE = 1  # the output

_Given = Iterator[tuple[int, Batch]]


class Timing(NamedTuple):
    column: int | None = None  # None for the time of arrival
    unit: int = 1  # of that column, in microseconds
    slack: int = 0
    heartbeat: int | None = None
    keep: int | None = None
    history_path: str | None = None
    takes_late: bool = False  # whether the script has made a stream of them
    can_take_late: bool = True  # A route has no LATE INTO, so no message may advise it.


class EventTime:
    """The latest time of any stream: all that one that has never had a tuple can go by."""

    latest = BEGINNING


class Timeline(Operator):
    """A tuple that is late, leaps or has no time leaves by output 1, at the time of the stream.

    The end of the input is not stored in the history, so a later run finds the slack as it was.

    Attributes:
        progress: What to store of the source's documents, once so many tuples have come.
    """

    permanent = True
    most_tuples = END
    outputs = 2
    saved = ("_slack", "_leaps", "_untimed", "_lateness", "_last_ones")

    def __init__(self, name: str, columns: Columns, timing: Timing, shared: EventTime) -> None:
        self._name, self._columns, self._timing, self._shared = name, columns, timing, shared
        self._slack, self._leaps, self._lateness = Slack(timing.slack), Leaps(), Lateness()
        self.history: History | None = None
        self.progress: Callable[[int], dict[str, Any]] = lambda total: {}
        self._repeats: Repeats | None = None
        self.start_of_history = self._end_of_history = BEGINNING  # when the run began
        self._untimed = EMPTY  # those before the first tuple that has a time
        self._last_ones = EMPTY  # those that the end of the input has released
        self._silent_since: int | None = None
        self._taken = 0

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
        self._leaps.limit = min(YEAR, MOST_WINDOWS * self.shortest_slide)
        if self._timing.keep:
            from spex.flow.history import History

            history = History(self._timing.history_path, self._columns, self._timing.keep)
            self.history, self._end_of_history = history, history.latest
            self.start_of_history = history.oldest()
            self._slack.floor, self._slack.held = history.latest, history.held()
            self._leaps.highest = max([history.latest, *self._slack.held.times])
            self._leaps.waiting = history.leap()
            self._lateness.tuples = len(self._leaps.waiting)  # It is judged in this run.
            if self._timing.column is not None:
                self._repeats = Repeats(history, self._timing.slack)

    def expect_no_repeats(self) -> None:
        """The source passes over what the history has."""
        self._repeats = None

    def process(self, port: int, batch: Batch) -> Results:
        results: list[tuple[int, Batch]] = []
        if batch:
            self._silent_since = batch.times[-1]
            self._taken += len(batch)
            self._lateness.tuples += len(batch)
            for run, has_times in self._with_times(batch):
                results += self._admit(run) if has_times else self._without_time(run)
        elif self._timing.heartbeat and self.frontiers[0] < END:
            results += self._beat(self._timing.heartbeat)
        if self.history and (batch or any(each for _, each in results)):
            waiting = self._slack.held, self._leaps.waiting
            self.history.append(_released(results), *waiting, self.progress(self._taken))
        if self._timing.column is None and self.frontiers[0] < END:
            self._slack.floor = max(self._slack.floor, self.frontiers[0] - 1)
        return results

    def finish(self) -> Results:
        yield from self._ending(self._flush())
        if self._untimed:
            raise self._no_times()
        self.horizon = self._slack.floor

    def abandon(self) -> Results:
        """Releases the slack. A waiting leap is set aside, since nothing has confirmed it."""
        results = self._ending(self._release(self._slack.flush()))
        return results + list(self._stray(self._leaps.release()))

    def verdict(self) -> str | None:
        """Why its results say little, if it has dropped most of its tuples."""
        if self._timing.takes_late or LATE in self.read_outputs:
            return None
        verdict = self._lateness.verdict(self._column_name)
        return verdict and f"{self._name}: {verdict}{self._advice_on_late}"

    def save(self) -> Pieces:
        """A pause between two runs is no silence of the input, so no heartbeat follows from it."""
        yield from super().save()
        yield self._shared.latest
        yield from save_run(self.history.replay() if self.history else ())

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        self._shared.latest = next(pieces)
        for batch in restore_run(pieces):
            assert self.history
            self.history.append(batch, EMPTY, EMPTY, {})

    def frontier(self) -> int:
        if self.frontiers[0] == END or self._timing.column is None:
            return self.frontiers[0]
        return self._slack.floor

    def last_instant(self, horizon: int) -> int:
        return END  # The real horizon is known only in `finish`.

    def backlog(self) -> Iterable[Batch] | None:
        if not (self.history and self._timing.keep):
            return None
        last_ones = self._last_ones
        if not last_ones:
            return self.history.replay()
        latest = last_ones.times[-1]
        kept = last_ones.where([time > latest - self._timing.keep for time in last_ones.times])
        return chain(self.history.replay(latest), [kept])

    def close(self) -> None:
        if self.history:
            self.history.close()
        for warning in self._lateness.warnings():
            self.context.warn(f"{self._name}: {warning}")

    def synopses(self) -> Sequence[Synopsis]:
        slack = [Synopsis("the slack", len(self._slack.held))] * bool(self._timing.slack)
        size = self.history.size if self.history else 0
        return slack + [Synopsis("the history, on disk", size)] * bool(self._timing.keep)

    def counters(self) -> dict[str, int]:
        return {"late": self._lateness.set_aside}

    @property
    def _column_name(self) -> str:
        return self._columns[self._timing.column or 0].name

    @property
    def _advice_on_late(self) -> str:
        return "; LATE INTO keeps such tuples" * self._timing.can_take_late

    def _with_times(self, batch: Batch) -> Iterable[tuple[Batch, bool]]:
        """Runs of tuples that have a time, and of those that have none."""
        column, unit = self._timing.column, self._timing.unit
        if column is None:
            floor = self._slack.floor  # a history may come from a clock that was ahead
            ahead = batch.times[0] < floor
            return [(batch.at([max(t, floor) for t in batch.times]) if ahead else batch, True)]
        times = batch.column(column)
        if unit != 1:
            times = scaled(times, unit)
        batch = batch.at(times)
        if not has_null(times):
            return [(batch, True)]
        runs, start = [], 0
        for index in (index for index, time in enumerate(times) if time is None):
            runs += [(batch[start:index], True), (batch[index : index + 1], False)]
            start = index + 1
        return [*runs, (batch[start:], True)]

    def _admit(self, batch: Batch) -> _Given:
        if self._timing.column is None:
            yield from self._order(batch)
            return
        if self._repeats and not self._repeats.is_over:
            batch = self._without_repeats(batch, self._repeats)
        for run, counts in self._leaps.judge(batch):
            yield from self._order(run) if counts else self._stray(run)

    def _without_repeats(self, batch: Batch, repeats: Repeats) -> Batch:
        lateness, was_known, fresh = self._lateness, repeats.is_repeat, repeats.fresh(batch)
        count = len(batch) - len(fresh)
        if repeats.is_repeat and not was_known:  # Those that seemed late are older repeats.
            count, lateness.late = count + lateness.late, 0
        lateness.repeats += count
        lateness.tuples -= count
        return fresh

    def _order(self, batch: Batch) -> _Given:
        released, late = self._slack.push(batch)
        yield from self._release(released)
        if late:
            values = late.column(self._timing.column or 0)
            if not self._lateness.late and LATE not in self.read_outputs:
                own, met = map(
                    timestamp_text, (*scaled(values[:1], self._timing.unit), late.times[0])
                )
                self.context.warn(
                    f"{self._name}: a tuple of {own} came late, at {met}, and its queries will not "
                    f"see it; a larger SLACK waits longer{self._advice_on_late}"
                )
            self._lateness.add_late(values, late.times[-1] == self._end_of_history)
            yield LATE, late

    def _release(self, batch: Batch) -> _Given:
        if batch:
            self._shared.latest = max(self._shared.latest, batch.times[-1])
            untimed, self._untimed = self._untimed, EMPTY
            yield LATE, untimed.at([batch.times[0]] * len(untimed))
            yield 0, batch

    def _flush(self) -> _Given:
        """Releases the leap and the slack, since no next tuple comes, for now or for good."""
        yield from self._order(self._leaps.release())
        yield from self._release(self._slack.flush())

    def _ending(self, given: _Given) -> list[tuple[int, Batch]]:
        results = list(given)
        self._last_ones = Batch.joined([self._last_ones, _released(results)])
        return results

    def _stray(self, leap: Batch) -> _Given:
        if leap and not self._lateness.leaps and LATE not in self.read_outputs:
            self.context.warn(
                f"{self._name}: a tuple leapt to {timestamp_text(leap.times[0])}, but the next did "
                f"not follow, so its queries will not see it{self._advice_on_late}"
            )
        self._lateness.leaps += len(leap)
        return self._set_aside(leap)

    def _without_time(self, batch: Batch) -> _Given:
        self._lateness.without_time += len(batch)
        return self._set_aside(batch)

    def _set_aside(self, batch: Batch) -> _Given:
        if self._slack.floor > BEGINNING:
            yield LATE, batch.at([self._slack.floor] * len(batch))
        else:
            self._untimed = Batch.joined([self._untimed, batch])
            if len(self._untimed) > BATCH_ROWS and not self._slack.held:
                raise self._no_times()

    def _beat(self, heartbeat: int) -> _Given:
        """For each heartbeat of silence, time moves on by as much."""
        now = self.frontiers[0]
        if self._silent_since is None:
            self._silent_since = now
        if elapsed := (now - self._silent_since) // heartbeat * heartbeat:
            self._silent_since += elapsed
            yield from self._flush()
            if self._slack.floor > BEGINNING:
                self._slack.floor += elapsed
            elif not self._untimed:
                self._slack.floor = self._shared.latest
            self._leaps.highest = max(self._leaps.highest, self._slack.floor)

    def _no_times(self) -> ConversionError:
        return ConversionError(
            f"{self._name} is ordered by {self._column_name}, but none of its first "
            f"{tuples(len(self._untimed))} has a time there; are its PATH and its unit right?"
        )


def _released(results: Iterable[tuple[int, Batch]]) -> Batch:
    return Batch.joined(batch for output, batch in results if output != LATE)
