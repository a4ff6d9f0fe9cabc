"""The creeks of one outlet, and their merging (Schmidt, Habich and Lehner).

Each level of the stream has a creek. A piece in a creek carries a number: 2n for the n-th tag of
the input, and 2n + 1 for the text after it. Operators leave gaps in the numbers, so a creek alone
cannot tell whether its first piece is next. An open or close message can: it says that nothing up
to its own tag is missing, and all creeks are then merged by number.
"""

from __future__ import annotations

import heapq
from operator import itemgetter

_PIECE_BYTES = 100  # roughly, besides the text


class Confluence:
    def __init__(self, count: int) -> None:
        """With a `count` of 0, every tag is a message, so that nothing has to wait."""
        self._creeks: list[list[tuple[int, str]]] = [[] for _ in range(count)]
        self._last_tag = 0
        self.merged: list[str] = []
        self.held_bytes = self.total_delay = 0

    def put(self, level: int, number: int, xml: str) -> None:
        """Levels beyond the last creek share that one."""
        if self._creeks:
            self._creeks[min(level, len(self._creeks) - 1)].append((number, xml))
            self.held_bytes += _PIECE_BYTES + len(xml)
        else:
            self.merged.append(xml)

    def merge(self, number: int) -> None:
        """A message has come: no piece with a number below `number` is missing."""
        for its_number, xml in heapq.merge(*self._creeks, key=itemgetter(0)):
            self.merged.append(xml)
            if its_number % 2 == 0 and its_number != self._last_tag:
                self._last_tag = its_number
                self.total_delay += (number - its_number) // 2
        for creek in self._creeks:
            creek.clear()
        self.held_bytes = 0
