"""The drops that are in the graph. Each is counted by its place, and announced."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

from spex.flow.box import Box
from spex.flow.graph import Graph
from spex.flow.shedding.arrivals import Arrivals
from spex.flow.shedding.drops import Drop
from spex.flow.shedding.load import Keeps
from spex.flow.shedding.places import DropPoint, SourcePlace


class Account:
    def __init__(self, place: str, kind: str) -> None:
        self.place, self.kind = place, kind
        self.share = 0.0  # that it drops now
        self.dropped = 0
        self.skipped = 0  # those of the dropped whose columns were never built


class Ledger:
    """The accounts of drops. They outlast the places, which change with the queries."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._accounts: dict[tuple[str, str], Account] = {}
        self._reported: dict[tuple[str, str], int] = {}
        self._announced: set[tuple[str, str]] = set()

    def account(self, place: DropPoint, name: str | None = None) -> Account:
        key = name or place.name, place.kind
        return self._accounts.setdefault(key, Account(*key))

    def announce(self, place: DropPoint) -> None:
        """Warns that a drop starts, once in each overload."""
        if (key := (place.name, place.kind)) not in self._announced:
            self._announced.add(key)
            self._warn(f"overload: starting a {place.kind} drop {place.name}")

    def report(self, occasion: str) -> None:
        """Warns of what was dropped since the last report."""
        self._announced.clear()
        counts = []
        for key, account in self._accounts.items():
            if count := account.dropped - self._reported.get(key, 0):
                counts.append(f"{count:,} by the {account.kind} drop {account.place}")
            self._reported[key] = account.dropped
        if counts:
            self._warn(f"{occasion}tuples dropped: {', '.join(counts)}")

    def figures(self) -> list[dict[str, Any]]:
        """The accounts that have dropped tuples, or do now. Any thread may call this."""
        return [
            dict(vars(each)) for each in list(self._accounts.values()) if each.dropped or each.share
        ]


class Placement:
    def __init__(self, graph: Graph, ledger: Ledger) -> None:
        self._graph, self._ledger = graph, ledger
        self.places: Sequence[DropPoint] = ()
        self.skipping: dict[SourcePlace, float] = {}  # the share that each reader is told to skip
        self._boxes: dict[DropPoint, list[Box]] = {}
        self._has_skipped: dict[Arrivals, SourcePlace] = {}

    def apply(self, keeps: Keeps, keeps_unread: Keeps) -> None:
        """Readers skip what the arrivals alone call for. Operators thin the queues."""
        passing: dict[Account, float] = defaultdict(lambda: 1.0)
        for place in self.places:
            keep = keeps.get(place, 1)
            passing[self._ledger.account(place)] *= keep
            if keep < 1:
                self._ledger.announce(place)
            if isinstance(place, SourcePlace):
                read = max(keep, keeps_unread.get(place, 1))
                self.skipping[place] = 1 - read
                place.arrivals.skip(1 - read)
                if read < 1:
                    place.succeed(self._has_skipped.get(place.arrivals, place))
                    self._has_skipped[place.arrivals] = place
                keep /= read
            if keep < 1 and place not in self._boxes:
                self._boxes[place] = [
                    self._graph.insert(queue, place.new_drop(partial(self._witness, place, name)))
                    for queue, name in zip(place.queues, place.edge_names, strict=True)
                ]
            for box in self._boxes.get(place, ()):
                cast(Drop, box.operator).share = 1 - keep
            for name in set(place.edge_names) - {place.name}:
                passing[self._ledger.account(place, name)] *= keep
        for account, keep in passing.items():
            account.share = 1 - keep

    def clear(self) -> None:
        self.apply({}, {})
        for boxes in self._boxes.values():
            for box in boxes:
                if box in self._graph.wiring.boxes:  # or it has gone with its query
                    self._graph.bypass(box)
        self._boxes, self.skipping = {}, {}

    def follow_skips(self) -> None:
        """Counts what readers skipped, even for a place that has gone, whose last chunk lags."""
        for arrivals, place in self._has_skipped.items():
            place.follow_skips()
            account, skipped = self._ledger.account(place), arrivals.skipped
            account.dropped += skipped - account.skipped
            account.skipped = skipped

    def _witness(self, place: DropPoint, name: str, count: int, first: int, last: int) -> None:
        self._ledger.account(place, name).dropped += count
        place.spoil(first, last)
