"""The operator: when each phase runs, and in what order its results leave."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from math import inf
from operator import attrgetter, itemgetter
from typing import TypeAlias

from spex.flow.aligned import Aligned
from spex.flow.batch import BATCH_BYTES, EMPTY, Batch
from spex.flow.formula import Formula, keys_over, listed
from spex.flow.joining.partition import NO_DEBT, Found, Partition
from spex.flow.joining.state import Arrival, JoinState, lasting_hashes
from spex.flow.joining.tables import Shape
from spex.flow.kernels import has_null, weights
from spex.flow.operator import Results, Synopsis
from spex.flow.plan import Plan
from spex.flow.spilling.sorter import Sorter, Stamped
from spex.flow.times import END

Keys: TypeAlias = tuple[tuple[Formula, ...], ...]  # for each input, the parts of its key

_STALL_SECONDS = 0.1
_LEAST_ROOM = 256 << 10  # in bytes; with less, the time goes into making files
_REST = 9  # in shorter gaps, reading the disk is followed by a rest so many times as long
_ARRIVAL, _STALL, _CLEAN_UP = PHASES = ("memory_to_memory", "disk_to_memory", "clean_up")


def join(inputs: Sequence[Plan], keys: Keys, spans: str = "") -> Plan:
    """The rows of all inputs side by side, where their keys are equal and have no null.

    With keys of no parts, that is the cross product. With a caption of `spans`, rows must also
    overlap as `SpanTables` says.
    """
    columns = tuple(column for plan in inputs for column in plan.columns)
    deletes = tuple(plan.deletes for plan in inputs)
    streaming = [plan for plan in inputs if plan.is_unbounded or plan.deletes]
    grows = len(streaming) > 1 and any(plan.is_unbounded for plan in streaming)
    return Plan(Join, (keys, deletes, grows, spans), tuple(inputs), columns, any(deletes))


class Join(Aligned):
    """Where order is needed, results leave by their stamps, which no spill can change.

    Of its allowance, half is for the hash tables and a quarter for reading the disk. An eighth each
    is for tuples that wait for the other inputs, and for results that wait for earlier ones.
    """

    memory_share = 6
    saved = ("_state", "_sorter", "_results")

    def __init__(self, keys: Keys, deletes: tuple[bool, ...], grows: bool, spans: str) -> None:
        self._keys, self._grows, self._spans = keys, grows, spans
        self._shape = Shape(deletes, bool(spans))
        self._state = JoinState(self._shape)
        self._sorter = Sorter()
        self._results = dict.fromkeys(PHASES, 0)
        self._last_input = self._rested = self._clean_up_seconds = 0.0
        self._clean_by = inf

    def label(self) -> str:
        equal = " = ".join(map(listed, self._keys)) if self._keys[0] else ""
        on = " and ".join(filter(None, (equal, self._spans)))
        return f"join {on} ({'XJoin' if len(self._keys) == 2 else 'MJoin'})" if on else "join"

    def last_wanted(self) -> int:
        return self.horizon if self.is_cut_at_horizon else END  # then windows need not run empty

    def advance(self, parts: Sequence[Batch]) -> Results:
        state = self._state
        state.is_probed = self._probed(parts)
        yield from self._deliver(_ARRIVAL, state.arrive(self._changes(parts), not self.is_live))
        # Of files, all partitions go at once. Those that stayed would leave the heap in shreds,
        # which slows all later work.
        if state.weight > self.allowance // 2:
            state.make_room(self.allowance // 2 if self.is_live else 0)
        if state.has_archives and min(self.frontiers) < END:
            yield from self._sweep()
        self._last_input = self.context.clock.now()

    def settle(self) -> Results:
        # A file can wait, and clean-ups at a fixed interval would make its join quadratic.
        rest = 0 if self.is_live else _REST * self._clean_up_seconds
        due = self.context.clock.now() + max(self.context.cleanup_interval, rest)
        self._clean_by = inf if self._state.debt == NO_DEBT else min(self._clean_by, due)
        return ()

    def right_from(self, start: int) -> int:
        return END if self._grows else start

    def is_overdue(self) -> bool:
        return self.context.clock.now() >= self._clean_by

    def idle(self) -> Results | None:
        if self.is_overdue():
            return self._clean_up_all()
        now = self.context.clock.now()
        if self._state.debt == NO_DEBT or now < min(
            self._rested, self._last_input + _STALL_SECONDS
        ):
            return None
        return self._use_stall(now) if self.is_live else None

    def finish(self) -> Results:
        yield from self._clean_up_all()
        self._state.close()

    def abandon(self) -> Results:
        return self._clean_up_all()

    def close(self) -> None:
        self._state.close()
        self._sorter.close()
        super().close()

    def frontier(self) -> int:
        return min(*self.frontiers, self._state.debt[1])

    def _probed(self, parts: Sequence[Batch]) -> list[bool]:
        """Whether each input can still be probed. One beside a table or an ended stream cannot."""
        last_times = {
            port: END if self.frontiers[port] < END or self._waiting[port] else part.times[-1]
            for port, part in enumerate(parts)
            if part or self.frontiers[port] < END or self._waiting[port]
        }
        return [
            any(
                at != port and (not part or last >= part.times[0])
                for at, last in last_times.items()
            )
            for port, part in enumerate(parts)
        ]

    def _room(self, divisor: int) -> int:
        return max(self.allowance // divisor, _LEAST_ROOM)

    def _changes(self, parts: Sequence[Batch]) -> list[Arrival]:
        changes: list[Arrival] = []
        for port, part in enumerate(parts):
            for formula in self._keys[port]:
                if has_null(values := formula.over(part)):
                    part = part.where([value is not None for value in values])
            keys, signs = keys_over(self._keys[port], part), part.signs or repeat(1)
            rows, hashes = part.rows, lasting_hashes(keys)
            changes += zip(part.times, repeat(port), keys, rows, signs, weights(rows), hashes)
        return sorted(changes, key=itemgetter(0))

    def _use_stall(self, started: float) -> Results:
        state = self._state
        partition = min(state.partitions, key=attrgetter("debt_in_memory"))
        if partition.debt_in_memory == NO_DEBT:
            yield from self._clean_up(min(state.partitions, key=attrgetter("debt_on_disk")))
        else:
            yield from self._deliver(_STALL, state.probe_memory(partition, self._room(4)))
        now = self.context.clock.now()
        self._rested = now + _REST * (now - started)
        if state.debt == NO_DEBT:
            self._clean_by = inf

    def _sweep(self) -> Results:
        """Expired tuples leave the disk only after a clean-up."""
        state = self._state
        for partition in state.partitions:
            if partition.archive.size and partition.is_stale(state.is_probed):
                yield from self._clean_up(partition)
                state.compact(partition, self._room(4))

    def _clean_up(self, partition: Partition) -> Results:
        return self._deliver(_CLEAN_UP, self._state.clean_up(partition, self._room(4)))

    def _clean_up_all(self) -> Results:
        started = self.context.clock.now()
        for partition in self._state.partitions:
            if partition.debt != NO_DEBT:
                yield from self._clean_up(partition)
        self._clean_by, self._clean_up_seconds = inf, self.context.clock.now() - started

    def _deliver(self, phase: str, found: Found) -> Results:
        must_sort = self.is_order_needed and self._state.has_archives
        for results in found:
            self._results[phase] += len(results)
            if must_sort:
                self._sorter.extend(results, self._room(8))
            yield from _in_batches(EMPTY if must_sort else _batch_of(results))
        if must_sort:
            yield from self._sorter.take_before(self._state.debt[0])

    def synopses(self) -> Sequence[Synopsis]:
        state = self._state
        tables = [Synopsis(f"a hash table of input {n}", s) for n, s in enumerate(state.sizes, 1)]
        waiting = Synopsis("results that wait for a clean-up", self._sorter.size)
        return [*tables, waiting] if state.spills else tables

    def counters(self) -> dict[str, int]:
        state = self._state
        on_disk = sum(partition.archive.size for partition in state.partitions)
        return {**self._results, "probes": state.probes, "spills": state.spills, "on_disk": on_disk}

    def caveat(self) -> str | None:
        if self._grows:
            return "it keeps all of a stream that has no window, on disk past --max-memory"
        return None


def _batch_of(results: Sequence[Stamped]) -> Batch:
    times, rows, signs = (list(map(itemgetter(at), results)) for at in (2, 3, 4))
    return Batch(times, rows, signs if -1 in signs else None)


def _in_batches(whole: Batch) -> Results:
    """At least one, so that the join can be paused."""
    size = len(whole) // (whole.weight() // (2 * BATCH_BYTES) + 1) + 1
    return (whole[start : start + size] for start in range(0, len(whole) or 1, size))
