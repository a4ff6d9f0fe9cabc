"""The count of the tuples that a stream sets aside, and what to say about them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import ge
from typing import Any

from spex.flow.state import Stateful


class Lateness(Stateful):
    saved = ("tuples", "late", "leaps", "without_time", "_is_falling", "_last")

    def __init__(self) -> None:
        self.tuples = self.late = self.leaps = self.without_time = 0
        self.repeats = 0  # which a history has already
        self.are_before_history = False  # whether all the late ones were
        self._is_falling = True  # each late one lies before the last
        self._last: Any = None

    @property
    def set_aside(self) -> int:
        return self.late + self.leaps + self.without_time

    def add_late(self, values: Sequence[Any], are_before_history: bool) -> None:
        """Counts late tuples, given their values in the column of the order."""
        earlier = [values[0] if self._last is None else self._last, *values]
        self._is_falling = self._is_falling and all(map(ge, earlier, values))
        self._last = values[-1]
        self.are_before_history = are_before_history and (self.are_before_history or not self.late)
        self.late += len(values)

    def warnings(self) -> Iterator[str]:
        for count, what in (
            (self.repeats, "had been read by an earlier run, and did not count again"),
            (self.leaps, "leapt far ahead of the next, and did not count"),
            (self.late, "came late"),
            (self.without_time, "had no time"),
        ):
            if count:
                yield f"{tuples(count)} {what}"

    def verdict(self, column: str) -> str | None:
        """Why the results say little, if most tuples were late."""
        if 2 * self.late <= self.tuples:
            return None
        if self.are_before_history:
            cause = "they are older than the end of the history; start a new history for them"
        elif self._is_falling:
            cause = f"the input has the newest first; sort it by {column}, oldest first"
        else:
            cause = f"the input is not in the order of {column}; sort it, or raise the SLACK"
        return f"{self.late:,} of {tuples(self.tuples)} came late and did not count: {cause}"


def tuples(count: int) -> str:
    return f"{count:,} tuple{'s' * (count != 1)}"
