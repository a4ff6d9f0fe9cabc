"""Aurora's orders: an attribute that rises within each group, but for some slack."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heappush, heappushpop
from math import inf
from typing import Any

from spex.flow.batch import Batch
from spex.flow.formula import Formula, keys_over, listed
from spex.flow.lateness import tuples
from spex.flow.state import Stateful
from spex.tuples import NamedTuple


class Ordering(NamedTuple):
    attribute: Formula | None = None  # None for the time of the stream
    slack: int = 0
    groups: tuple[Formula, ...] = ()

    def places(self, batch: Batch) -> Iterator[tuple[Any, Any]]:
        """The group and the value of each tuple."""
        values = self.attribute.over(batch) if self.attribute else batch.times
        return zip(keys_over(self.groups, batch), values, strict=True)

    def __str__(self) -> str:
        if self.attribute is None:
            return "time"
        within = f" within {listed(self.groups)}" if self.groups else ""
        return f"{self.attribute.text} slack {self.slack}{within}"

    def caveat(self) -> str | None:
        return f"it follows each value of {listed(self.groups)} ever seen" if self.groups else None


class Floors(Stateful):
    """For each group, the least value that is not late. It holds values, and no tuples."""

    saved = ("late", "_floors", "_highest")

    def __init__(self, ordering: Ordering) -> None:
        self.late = 0
        self._ordering = ordering
        self._floors: dict[Any, Any] = {}
        self._highest: dict[Any, list[Any]] = {}

    def of(self, group: Any) -> Any:
        return self._floors.get(group, -inf)

    def admit(self, group: Any, value: Any) -> bool:
        """Notes a value. False if it is null, or more than `slack` greater ones came before it."""
        if value is None or value < self.of(group):
            self.late += 1
            return False
        highest = self._highest.setdefault(group, [])
        if len(highest) < self._ordering.slack:
            heappush(highest, value)
        else:
            self._floors[group] = heappushpop(highest, value)
        return True

    def report(self, operator: str, warn: Callable[[str], None]) -> None:
        if self.late:
            warn(f"{operator}: {tuples(self.late)} came late")
