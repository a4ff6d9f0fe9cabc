"""The hash tables of a join, one for each input, and the order in which they are probed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from math import frexp, inf
from typing import Any

from spex.flow.columns import Row
from spex.flow.store import Entry, Store
from spex.tuples import NamedTuple

Meetings = Iterable[tuple[tuple[int, ...], Row]]
_MEMORY = 0.95  # the weight of the past in a selectivity


class Shape(NamedTuple):
    deletes: tuple[bool, ...]  # for each input
    has_spans: bool

    def tables(self) -> Tables:
        return (SpanTables if self.has_spans else Tables)(self.deletes)


class Tables:
    """A hash table for each input, in which the place of a row is its arrival stamp."""

    def __init__(self, deletes: Sequence[bool]) -> None:
        self.stores = [Store(deletes=each) for each in deletes]
        # For each input: what takes a key, a stamp and a row; and the keys of one other input.
        self.add: list[Callable[[Any, int, Row], None]] = [store.add for store in self.stores]
        self.other_keys = [self.stores[port - 1].by_key for port in range(len(deletes))]

    def stamp_of(self, place: Any) -> Any:
        return place

    def meetings(self, port: int, key: Any, row: Row) -> Meetings:
        """The results of a row, each with the stamps of its partners, in the order of those."""
        if len(self.stores) == 2:
            found = self.stores[1 - port].by_key.get(key, ())
            if len(found) == 1:  # as for most keys, where a generator would double the cost
                ((at, other),) = found
                return (((at,), other + row if port else row + other),)
            return _paired(found, port, row) if found else ()
        choices = [store.by_key.get(key, ()) for store in self.stores]
        choices[port] = [(inf, row)]
        parts = (zip(*choice, strict=True) for choice in product(*choices))
        return ((stamps, sum(rows, ())) for stamps, rows in parts)


class SpanTables(Tables):
    """Tables of two inputs whose rows end with a low and a high double, and meet on overlap.

    A place is a power of two above the span's width, the low value, and the stamp. So among spans
    of like width, those that can overlap a given one lie side by side.
    """

    def __init__(self, deletes: Sequence[bool]) -> None:
        super().__init__(deletes)
        self.add = [partial(_add_span, store) for store in self.stores]

    def stamp_of(self, place: Any) -> Any:
        return place[-1]

    def meetings(self, port: int, key: Any, row: Row) -> Meetings:
        store, (low, high), found = self.stores[1 - port], row[-2:], list[Entry]()
        for reach in _reaches(store, key):
            near = store.between(key, (reach, low - reach), (reach, high, inf))
            found += ((place[-1], other) for place, other in near if other[-1] >= low)
        return _paired(sorted(found), port, row)


def _reaches(store: Store, key: Any) -> Iterator[float]:
    if entries := store.by_key.get(key):
        reach, last = entries[0][0][0], entries[-1][0][0]
        yield reach
        while reach < last:
            (reach, _, _), _ = next(store.between(key, (reach, inf, inf), (last, inf, inf)))
            yield reach


def _add_span(store: Store, key: Any, stamp: int, row: Row) -> None:
    width = row[-1] - row[-2]
    reach = width and (2.0 ** frexp(width)[1] if width < 1e300 else inf)
    store.add(key, (reach, row[-2], stamp), row)


def _paired(found: Sequence[Entry], port: int, row: Row) -> Meetings:
    return (((at,), other + row if port else row + other) for at, other in found)


class ProbeOrder:
    """A tuple first probes the input that is least likely to have its key: one miss settles it."""

    def __init__(self, ports: int) -> None:
        self.of = [[other for other in range(ports) if other != port] for port in range(ports)]
        self._selectivities = [[0.5] * ports for _ in range(ports)]

    def measure(self, port: int, key: Any, tables: Tables) -> None:
        """Probes all inputs, so that the order in use does not bias the measure."""
        shares = self._selectivities[port]
        for other in self.of[port]:
            is_there = key in tables.stores[other].by_key
            shares[other] = _MEMORY * shares[other] + (1 - _MEMORY) * is_there
        self.of[port] = sorted(self.of[port], key=shares.__getitem__)
