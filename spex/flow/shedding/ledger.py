"""Every drop is counted by its place, and announced."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from spex.flow.shedding.places import DropPoint


@dataclass(eq=False)
class Account:
    place: str
    kind: str
    share: float = 0.0  # that it drops now
    dropped: int = 0
    skipped: int = 0  # those of the dropped whose columns were never built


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
            asdict(each) for each in list(self._accounts.values()) if each.dropped or each.share
        ]
