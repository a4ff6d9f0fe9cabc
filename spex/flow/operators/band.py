"""Aurora's Join and Resample: both relate tuples whose ordered attributes lie within a band."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

from spex.flow.accumulators.calls import Call
from spex.flow.accumulators.grouping import Grouping
from spex.flow.aligned import Aligned, interleaved
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over
from spex.flow.operator import Holding, Results, Synopsis
from spex.flow.ordering import Floors, Ordering
from spex.flow.times import END

_VALUE = itemgetter(0)
_Entry = tuple[Any, Any, Row]  # a key, which is None if it equals no other, and a value


class Side(NamedTuple):
    ordering: Ordering
    keys: tuple[Formula, ...]


class _Store:
    """The tuples of one side in one group, by key and in the order of their values."""

    def __init__(self) -> None:
        self.by_key: dict[Any, list[tuple[Any, Row]]] = {}
        self._values: list[tuple[Any, int, Any]] = []  # a heap
        self._numbers = count()

    @property
    def least(self) -> Any:
        return self._values[0][0] if self._values else inf

    def add(self, key: Any, value: Any, row: Row) -> None:
        insort(self.by_key.setdefault(key, []), (value, row), key=_VALUE)
        heappush(self._values, (value, next(self._numbers), key))

    def near(self, key: Any, value: Any, band: float) -> list[Row]:
        rows = self.by_key.get(key, [])
        start = bisect_left(rows, value - band, key=_VALUE)
        return [row for _, row in rows[start : bisect_right(rows, value + band, key=_VALUE)]]

    def pop(self) -> _Entry:
        key = heappop(self._values)[2]
        value, row = self.by_key[key].pop(0)
        if not self.by_key[key]:
            del self.by_key[key]
        return key, value, row


class _Banded(Aligned):
    """Only tuples with equal keys, in equal groups of the two orders, meet. Late ones of input 0
    leave by output 1, and those of input 1 by output 2."""

    outputs = 3

    def __init__(self, left: Side, right: Side, band: float) -> None:
        self._sides, self._band = (left, right), band
        self._floors = [Floors(side.ordering) for side in self._sides]
        self._stores: dict[Any, tuple[_Store, _Store]] = defaultdict(lambda: (_Store(), _Store()))
        self._size = 0

    def arrive(self, time: int, port: int, group: Any, entry: _Entry) -> Iterator[Change]:
        raise NotImplementedError

    def advance(self, parts: Sequence[Batch]) -> Results:
        late: list[list[Change]] = [[], []]
        yield from in_batches(self._changes(parts, late))
        yield from enumerate(map(Batch.of, late), 1)

    def _changes(self, parts: Sequence[Batch], late: list[list[Change]]) -> Iterator[Change]:
        places = [
            zip(side.ordering.places(part), keys_over(side.keys, part), strict=True)
            for side, part in zip(self._sides, parts, strict=True)
        ]
        is_compound = len(self._sides[0].keys) > 1
        for time, port, row, _ in interleaved(parts):
            (group, value), key = next(places[port])
            if self._floors[port].admit(group, value):
                key = None if is_compound and None in key else key
                yield from self.arrive(time, port, group, (key, value, row))
            else:
                late[port].append((time, row, 1))

    def _floor(self, port: int, group: Any, time: int) -> Any:
        return self._floors[port].of(group) if self._sides[port].ordering.attribute else time

    def _keep(self, port: int, group: Any, entry: _Entry) -> None:
        self._stores[group][port].add(*entry)
        self._size += 1

    def _take_below(self, port: int, group: Any, floor: Any) -> Iterator[_Entry]:
        """The tuples that are out of reach for all values from `floor` on."""
        store = self._stores[group][port]
        while store.least < floor - self._band:
            self._size -= 1
            yield store.pop()

    def _forget(self, port: int, group: Any, floor: Any) -> None:
        for _ in self._take_below(port, group, floor):
            pass

    def close(self) -> None:
        for floors in self._floors:
            floors.report(self.label(), self.context.warn)

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the tuples within the band", self._size),)

    def counters(self) -> dict[str, int]:
        return {"late": sum(floors.late for floors in self._floors)}

    def caveat(self) -> str | None:
        return self._sides[0].ordering.caveat()


class BandJoin(_Banded):
    def label(self) -> str:
        return f"join within a band of {self._sides[0].ordering}"

    def arrive(self, time: int, port: int, group: Any, entry: _Entry) -> Iterator[Change]:
        key, value, row = entry
        if key is not None:
            for other in self._stores[group][1 - port].near(key, value, self._band):
                yield time, other + row if port else row + other, 1
            self._keep(port, group, entry)
        for side in (0, 1):
            self._forget(side, group, self._floor(1 - side, group, time))


class Resample(_Banded, Holding):
    """Each tuple of input 0 with aggregates of those of input 1 around it, once they are in."""

    def __init__(self, left: Side, right: Side, band: float, calls: tuple[Call, ...]) -> None:
        super().__init__(left, right, band)
        self._grouping = Grouping((), calls, deletes=False)

    def label(self) -> str:
        return f"resample {self._grouping.label().partition(' ')[2]} at {self._sides[0].ordering}"

    def advance(self, parts: Sequence[Batch]) -> Results:
        yield from super().advance(parts)
        if (frontier := min(self.frontiers)) < END and not self._sides[1].ordering.attribute:
            yield from in_batches(self._answer((), frontier, frontier))

    def arrive(self, time: int, port: int, group: Any, entry: _Entry) -> Iterator[Change]:
        if entry[0] is not None or port == 0:
            self._keep(port, group, entry)
        yield from self._answer(group, self._floor(1, group, time), time)
        self._forget(1, group, min(self._floor(0, group, time), self._stores[group][0].least))

    def finish(self) -> Results:
        if not self._sides[1].ordering.attribute:
            yield from in_batches(self._answer((), self.horizon, self.horizon))
        for group in self._stores:
            yield from in_batches(self._answer(group, inf, self.horizon))

    def _answer(self, group: Any, floor: Any, time: int) -> Iterator[Change]:
        for key, value, row in self._take_below(0, group, floor):
            near = self._stores[group][1].near(key, value, self._band)
            totals = self._grouping.new()
            for arguments in self._grouping.arguments_by_row(Batch(range(len(near)), near)):
                totals.change(arguments, 1)
            # In the time of the stream, the answer is due at the first instant beyond the band.
            is_timed = not self._sides[1].ordering.attribute
            due = min(int(value + self._band) + 1, time) if is_timed else time
            yield due, row + self._grouping.row((), totals), 1

    def error(self) -> str | None:
        return self._grouping.error()
