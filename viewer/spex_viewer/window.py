"""Which tokens of a run are traced."""

from __future__ import annotations

from typing import NamedTuple

from spex.options import TRACED_TOKENS


class Window(NamedTuple):
    """It begins at `first`, or lies around a *goal*: a result, or the peak of held memory."""

    first: int = 1
    tokens: int = TRACED_TOKENS
    result: int | None = None
    is_at_peak: bool = False

    @property
    def has_goal(self) -> bool:
        return self.is_at_peak or self.result is not None

    @property
    def lead(self) -> int:
        """How many of its tokens come before a goal."""
        return self.tokens // 4 if self.has_goal else 0

    def around(self, goal: int) -> range:
        first = max(goal - self.lead, 1)
        return range(first, first + self.tokens)
