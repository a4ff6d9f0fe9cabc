"""The hash tables of a join, one for each input, and the order in which they are probed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, product, repeat
from typing import Any

from spex.flow.columns import Row

_MEMORY = 0.95  # the weight of the past in a selectivity


class _Bag(dict[Row, int]):
    """A list in which any row is quick to remove."""

    __slots__ = ()

    def append(self, row: Row) -> None:
        self[row] = self.get(row, 0) + 1

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(map(repeat, self.keys(), self.values()))


class Tables:
    def __init__(self, deletes: Sequence[bool]) -> None:
        self.by_port: list[dict[Any, Any]] = [{} for _ in deletes]  # from a key to its rows
        self._buckets = [_Bag if each else list for each in deletes]

    def add(self, port: int, key: Any, row: Row) -> None:
        table = self.by_port[port]
        if (rows := table.get(key)) is None:
            rows = table[key] = self._buckets[port]()
        rows.append(row)

    def remove(self, port: int, key: Any, row: Row) -> bool:
        """False if it is not here."""
        table = self.by_port[port]
        if (rows := table.get(key)) is None or (count := rows.pop(row, 0)) == 0:
            return False
        if count > 1:
            rows[row] = count - 1
        elif not rows:
            del table[key]
        return True

    def take_over(self, other: Tables) -> None:
        for port, (ours, theirs) in enumerate(zip(self.by_port, other.by_port, strict=True)):
            for key in [key for key in theirs if key in ours]:
                for row in theirs.pop(key):
                    self.add(port, key, row)
            ours.update(theirs)
            theirs.clear()

    def __iter__(self) -> Iterator[tuple[int, Any, Row]]:
        for port, table in enumerate(self.by_port):
            for key, rows in table.items():
                for row in rows:
                    yield port, key, row


def combinations(buckets: Sequence[Collection[Row]]) -> Iterable[Row]:
    """A row of each, side by side."""
    return (sum(rows, ()) for rows in product(*buckets))


class ProbeOrder:
    """A tuple first probes the input that is least likely to have its key: one miss settles it."""

    def __init__(self, ports: int) -> None:
        self.of = [[other for other in range(ports) if other != port] for port in range(ports)]
        self._selectivities = [[0.5] * ports for _ in range(ports)]

    def measure(self, port: int, key: Any, tables: Tables) -> None:
        """Probes all inputs, so that the order in use does not bias the measure."""
        shares = self._selectivities[port]
        for other in self.of[port]:
            shares[other] = _MEMORY * shares[other] + (1 - _MEMORY) * (key in tables.by_port[other])
        self.of[port] = sorted(self.of[port], key=shares.__getitem__)
