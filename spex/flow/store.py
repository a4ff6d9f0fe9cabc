"""The rows that a join of any kind keeps."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import islice
from typing import Any, TypeAlias

from spex.flow.batch import BATCH_ROWS
from spex.flow.columns import Row
from spex.flow.state import Pieces, Stateful, restore_run, save_run

Entry: TypeAlias = tuple[Any, Row]  # a place and a row
_LONG_LIST = 20_000  # entries. To insert among more takes a SortedList, as a list moves them all.
_PLAIN = (tuple, list)


class Store(Stateful):
    """Rows by key, and for each key in the order of their *places*, which must differ.

    A place is a number of arrival, or a tuple that starts with a time or another ordered value.
    Rows leave by `remove` if it `deletes`, and by `take_below` if it `expires`.
    """

    def __init__(self, *, deletes: bool = False, expires: bool = False) -> None:
        # Most keys have one row. A tuple of that is smaller than a list, and spares the GC.
        self.by_key: dict[Any, Any] = {}
        self._places: dict[Row, list[Any]] | None = {} if deletes else None
        self._heap: list[tuple[Any, Any]] | None = [] if expires else None  # places with keys

    def __iter__(self) -> Iterator[tuple[Any, Any, Row]]:
        return ((key, *entry) for key, entries in self.by_key.items() for entry in entries)

    @property
    def least(self) -> Any:
        """The first place of all, or None."""
        return self._heap[0][0] if self._heap else None

    def add(self, key: Any, place: Any, row: Row) -> None:
        if (entries := self.by_key.get(key)) is None:
            self.by_key[key] = ((place, row),)
        elif type(entries) is tuple:
            self.by_key[key] = sorted([*entries, (place, row)])
        elif type(entries) is not list:
            entries.add((place, row))
        elif entries[-1][0] < place:
            entries.append((place, row))
        elif len(entries) < _LONG_LIST:
            insort(entries, (place, row))
        else:
            from sortedcontainers import SortedList

            self.by_key[key] = SortedList([*entries, (place, row)])
        if self._places is not None:
            self._places.setdefault(row, []).append(place)
        if self._heap is not None:
            heappush(self._heap, (place, key))

    def remove(self, key: Any, row: Row) -> None:
        """Removes the last of equal rows. If any of them is in memory, that one is."""
        if self._places and (places := self._places.get(row)):
            entries, place = self.by_key[key], (places.pop(),)
            is_plain = isinstance(entries, _PLAIN)
            self._take(key, bisect_left(entries, place) if is_plain else entries.bisect_left(place))
            if not places:
                del self._places[row]

    def between(self, key: Any, low: Any, high: Any) -> Iterator[Entry]:
        """The entries of a key from the place `low` on, and before `high`."""
        entries = self.by_key.get(key, ())
        if isinstance(entries, _PLAIN):
            indexes = range(bisect_left(entries, (low,)), bisect_left(entries, (high,)))
            return map(entries.__getitem__, indexes)
        found: Iterator[Entry] = entries.irange((low,), (high,))
        return found

    def take_below(self, limit: Any) -> list[tuple[Any, Any, Row]]:
        taken = []
        while self._heap and self._heap[0][0] < limit:
            _, key = heappop(self._heap)
            taken.append((key, *self._take(key, 0)))
        return taken

    def _take(self, key: Any, index: int) -> Entry:
        entries = self.by_key[key]
        entry: Entry = entries.pop(index) if len(entries) > 1 else self.by_key.pop(key)[0]
        return entry

    def save(self) -> Pieces:
        rest = iter(self)
        return save_run(iter(lambda: list(islice(rest, BATCH_ROWS)), []))

    def restore(self, pieces: Pieces) -> None:
        for block in restore_run(pieces):
            for each in block:
                self.add(*each)
