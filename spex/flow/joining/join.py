"""The operator: when each phase runs, and in what order its results leave."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from math import inf
from operator import attrgetter, itemgetter
from typing import Any, TypeAlias

from spex.flow.batch import BATCH_ROWS, Batch
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over, listed
from spex.flow.joining.partition import NO_DEBT, Partition
from spex.flow.joining.state import JoinState
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.plan import Plan
from spex.flow.spilling.backlog import Backlog, in_turns
from spex.flow.spilling.sorter import Sorter, Stamped
from spex.flow.times import END

Keys: TypeAlias = tuple[tuple[Formula, ...], ...]  # for each input, the parts of its key

_STALL_SECONDS = 0.1
_LEAST_ROOM = 256 << 10  # with less, the time goes into making files
_REST = 9  # in shorter gaps, reading the disk is followed by a rest so many times as long
_ARRIVAL, _STALL, _CLEAN_UP = PHASES = ("memory_to_memory", "disk_to_memory", "clean_up")


def join(inputs: Sequence[Plan], keys: Keys) -> Plan:
    """The rows of all inputs side by side, where their keys are equal and have no null.

    With keys of no parts, that is the cross product.
    """
    columns = tuple(column for plan in inputs for column in plan.columns)
    deletes = tuple(plan.deletes for plan in inputs)
    streaming = [plan for plan in inputs if plan.is_unbounded or plan.deletes]
    grows = len(streaming) > 1 and any(plan.is_unbounded for plan in streaming)
    return Plan(Join, (keys, deletes, grows), tuple(inputs), columns, any(deletes))


class Join(Operator):
    """Changes are taken by time, then by input, however the scheduler interleaves the inputs.

    Of its allowance, half is for the hash tables and a quarter for reading the disk. An eighth each
    is for tuples that wait for the other inputs, and for results that wait for earlier ones.
    """

    memory_share = 6

    def __init__(self, keys: Keys, deletes: tuple[bool, ...], grows: bool) -> None:
        self._keys, self._grows = keys, grows
        self._state = JoinState(deletes)
        self._waiting = [Backlog() for _ in keys]
        self._sorter = Sorter()
        self._results = dict.fromkeys(PHASES, 0)
        self._last_input = self._rested = 0.0
        self._clean_by = inf

    def label(self) -> str:
        if not self._keys[0]:
            return "join"
        kind = "XJoin" if len(self._keys) == 2 else "MJoin"
        return f"join {' = '.join(map(listed, self._keys))} ({kind})"

    def process(self, port: int, batch: Batch) -> Results:
        state, waiting, clock = self._state, self._waiting, self.context.clock
        last = self.horizon if self.is_cut_at_horizon else END  # then windows need not run empty
        if batch and batch.times[0] <= last:
            waiting[port].append(batch, self.allowance // 8 // len(waiting))
        frontier = min(self.frontiers)
        slowest = self.frontiers.index(frontier)
        limits = [min(frontier - (at > slowest), last) for at in range(len(waiting))]
        for parts in in_turns(waiting, limits):
            state.is_probed = self._probed(parts)
            yield from self._deliver(_ARRIVAL, state.arrive(self._changes(parts)))
            state.make_room(self.allowance // 2)
            if state.has_archives and frontier < END:
                yield from self._sweep()
            self._last_input = clock.now()
        if state.debt is NO_DEBT:
            self._clean_by = inf
        else:
            self._clean_by = min(self._clean_by, clock.now() + self.context.cleanup_interval)

    def is_overdue(self) -> bool:
        return self.context.clock.now() >= self._clean_by

    def idle(self) -> Results | None:
        if self.is_overdue():
            return self._clean_up_all()
        now = self.context.clock.now()
        if self._state.debt is NO_DEBT or now < min(
            self._rested, self._last_input + _STALL_SECONDS
        ):
            return None
        return self._use_stall(now)

    def finish(self) -> Results:
        yield from self._clean_up_all()
        self.close()

    def abandon(self) -> Results:
        return self._clean_up_all()

    def close(self) -> None:
        self._state.close()
        self._sorter.close()
        for backlog in self._waiting:
            backlog.close()

    def frontier(self) -> int:
        return min(*self.frontiers, self._state.debt.time)

    def waiting(self, port: int) -> int:
        return len(self._waiting[port])

    def _probed(self, parts: Sequence[Batch]) -> list[bool]:
        """Beside a table, or a stream that has ended, nothing will ever probe an input."""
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

    def _changes(self, parts: Sequence[Batch]) -> list[tuple[int, int, Any, Row, int]]:
        changes: list[tuple[int, int, Any, Row, int]] = []
        for port, part in enumerate(parts):
            keys = keys_over(self._keys[port], part)
            changes += zip(part.times, repeat(port), keys, part.rows, part.signs or repeat(1))
        changes.sort(key=itemgetter(0))
        if len(self._keys[0]) > 1:
            return [change for change in changes if None not in change[2]]
        return [change for change in changes if change[2] is not None]

    def _use_stall(self, started: float) -> Results:
        state = self._state
        partition = min(state.partitions, key=attrgetter("debt_in_memory"))
        if partition.debt_in_memory is NO_DEBT:
            yield from self._clean_up(min(state.partitions, key=attrgetter("debt_on_disk")))
        else:
            yield from self._deliver(_STALL, state.probe_memory(partition, self._room(4)))
        now = self.context.clock.now()
        self._rested = now + _REST * (now - started)
        if state.debt is NO_DEBT:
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
        for partition in self._state.partitions:
            if partition.debt is not NO_DEBT:
                yield from self._clean_up(partition)
        self._clean_by = inf

    def _deliver(self, phase: str, results: Iterator[Stamped]) -> Results:
        if not (self.is_order_needed and self._state.has_archives):
            for batch in _in_batches(results):
                self._results[phase] += len(batch)
                yield batch
            return
        before = self._sorter.size
        self._sorter.extend(results, self._room(8))
        self._results[phase] += self._sorter.size - before
        yield from _in_batches(self._sorter.take_before(self._state.debt.stamp))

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


def _in_batches(results: Iterable[Stamped]) -> Iterator[Batch]:
    rest = iter(results)
    while some := list(islice(rest, BATCH_ROWS)):
        _, times, rows, signs = zip(*some, strict=True)
        yield Batch(times, rows, signs if -1 in signs else None)
