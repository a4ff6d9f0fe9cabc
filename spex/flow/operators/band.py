"""Aurora's Join and Resample: both relate tuples whose ordered attributes lie within a band."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from math import inf
from typing import Any

from spex.flow.accumulators.calls import Call
from spex.flow.accumulators.grouping import Grouping
from spex.flow.aligned import Aligned, interleaved
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over
from spex.flow.operator import Holding, Results, Synopsis
from spex.flow.ordering import Floors, Ordering
from spex.flow.state import Pieces
from spex.flow.store import Store
from spex.flow.times import END
from spex.tuples import NamedTuple

_Entry = tuple[Any, Any, Row]  # a key, which is None if it equals no other, and a value


class Side(NamedTuple):
    ordering: Ordering
    keys: tuple[Formula, ...]


class _Banded(Aligned):
    """Only tuples with equal keys, in equal groups of the two orders, meet. Late ones of input 0
    leave by output 1, and those of input 1 by output 2."""

    outputs = 3
    saved = ("_size", "_kept")

    def __init__(self, left: Side, right: Side, band: float) -> None:
        self._sides, self._band = (left, right), band
        self._floors = [Floors(side.ordering) for side in self._sides]
        self._stores: dict[Any, list[Store]] = {}  # by group; a place is a value and a number
        self._size = self._kept = 0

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
                self._add_group(group)
                key = None if is_compound and None in key else key
                yield from self.arrive(time, port, group, (key, value, row))
            else:
                late[port].append((time, row, 1))

    def _floor(self, port: int, group: Any, time: int) -> Any:
        return self._floors[port].of(group) if self._sides[port].ordering.attribute else time

    def _add_group(self, group: Any) -> list[Store]:
        if group not in self._stores:
            self._stores[group] = [Store(expires=True) for _ in self._sides]
        return self._stores[group]

    def _keep(self, port: int, group: Any, entry: _Entry) -> None:
        self._size, self._kept = self._size + 1, self._kept + 1
        self._stores[group][port].add(entry[0], (entry[1], self._kept), entry[2])

    def _near(self, port: int, group: Any, key: Any, value: Any) -> list[Row]:
        bounds = (value - self._band,), (value + self._band, inf)
        return [row for _, row in self._stores[group][port].between(key, *bounds)]

    def _take_below(self, port: int, group: Any, floor: Any) -> list[tuple[Any, Any, Row]]:
        """The tuples that are out of reach for all values from `floor` on."""
        taken = self._add_group(group)[port].take_below((floor - self._band,))
        self._size -= len(taken)
        return taken

    def save(self) -> Pieces:
        yield from super().save()
        yield list(self._stores)
        for part in chain(self._floors, *self._stores.values()):
            yield from part.save()

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        for part in chain(self._floors, *map(self._add_group, next(pieces))):
            part.restore(pieces)

    def close(self) -> None:
        super().close()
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
            for other in self._near(1 - port, group, key, value):
                yield time, other + row if port else row + other, 1
            self._keep(port, group, entry)
        for side in (0, 1):
            self._take_below(side, group, self._floor(1 - side, group, time))


class Resample(_Banded, Holding):
    """Each tuple of input 0 with aggregates of those of input 1 around it, once they are in."""

    def __init__(self, left: Side, right: Side, band: float, calls: tuple[Call, ...]) -> None:
        super().__init__(left, right, band)
        self._grouping = Grouping((), calls, deletes=False)

    def label(self) -> str:
        return f"resample {self._grouping.label().partition(' ')[2]} at {self._sides[0].ordering}"

    def settle(self) -> Results:
        if (frontier := min(self.frontiers)) < END and not self._sides[1].ordering.attribute:
            yield from in_batches(self._answer((), frontier, frontier))

    def arrive(self, time: int, port: int, group: Any, entry: _Entry) -> Iterator[Change]:
        if entry[0] is not None or port == 0:
            self._keep(port, group, entry)
        yield from self._answer(group, self._floor(1, group, time), time)
        unanswered, *_ = self._stores[group][0].least or (inf,)
        self._take_below(1, group, min(self._floor(0, group, time), unanswered))

    def finish(self) -> Results:
        if not self._sides[1].ordering.attribute:
            yield from in_batches(self._answer((), self.horizon, self.horizon))
        for group in self._stores:
            yield from in_batches(self._answer(group, inf, self.horizon))

    def _answer(self, group: Any, floor: Any, time: int) -> Iterator[Change]:
        for key, (value, number), row in self._take_below(0, group, floor):
            near, groups = self._near(1, group, key, value), {(): self._grouping.new(number)}
            self._grouping.add_batch(groups, Batch(range(len(near)), near))
            # In the time of the stream, the answer is due at the first instant beyond the band.
            is_timed = not self._sides[1].ordering.attribute
            due = min(int(value + self._band) + 1, time) if is_timed else time
            yield due, row + self._grouping.row((), groups[()]), 1

    def error(self) -> str | None:
        return self._grouping.error()
