"""The creeks of one outlet, and their merging (Schmidt, Habich and Lehner).

Each level of the stream has a lane. A piece in a lane carries a number: 2n for the n-th tag of the
input, and 2n + 1 for the text after it. Operators leave gaps in the numbers, so a lane alone cannot
tell whether its first piece is next. An open or close message can: it says that nothing up to its
own tag is missing, and all lanes are then merged by number.
"""

from __future__ import annotations

import heapq
from operator import itemgetter

_PIECE_BYTES = 100  # roughly, besides the text


class Lanes:
    def __init__(self, count: int) -> None:
        """With no lanes, every tag is a message, so that nothing has to wait."""
        self._lanes: list[list[tuple[int, str]]] = [[] for _ in range(count)]
        self._last_tag = 0
        self.merged: list[str] = []
        self.held_bytes = self.total_delay = 0

    def put(self, level: int, number: int, xml: str) -> None:
        """Levels beyond the last lane share that one."""
        if self._lanes:
            self._lanes[min(level, len(self._lanes) - 1)].append((number, xml))
            self.held_bytes += _PIECE_BYTES + len(xml)
        else:
            self.merged.append(xml)

    def merge(self, number: int) -> None:
        """A message has come: no piece with a number below `number` is missing."""
        for its_number, xml in heapq.merge(*self._lanes, key=itemgetter(0)):
            self.merged.append(xml)
            if its_number % 2 == 0 and its_number != self._last_tag:
                self._last_tag = its_number
                self.total_delay += (number - its_number) // 2
        for lane in self._lanes:
            lane.clear()
        self.held_bytes = 0
