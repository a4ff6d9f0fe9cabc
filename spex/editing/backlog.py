"""The marks of one table that wait for those of another. A long backlog moves to disk."""

from __future__ import annotations

import marshal
from collections import deque
from collections.abc import Iterable

from spex.source.spool import Spool

Mark = tuple[int, int, tuple[str, ...]]  # an offset, the number of a `Choice`, and its cells
_BLOCK_MARKS = 1000
_SPOOL_BYTES = 1 << 20


class Backlog:
    """The marks are in `front`, then in blocks of the spool, and then in the tail."""

    def __init__(self) -> None:
        self.front: deque[Mark] = deque()
        self.last_offset = 0
        self.spool = Spool(_SPOOL_BYTES)
        self._blocks: deque[tuple[int, int, int]] = deque()  # the first offset, a start and an end
        self._tail: list[Mark] = []

    @property
    def next_offset(self) -> int | None:
        """The offset of the first mark behind the front."""
        return self._blocks[0][0] if self._blocks else self._tail[0][0] if self._tail else None

    def add(self, marks: Iterable[Mark]) -> None:
        if self.next_offset is None and len(self.front) < _BLOCK_MARKS:
            self.front += marks
            self.last_offset = self.front[-1][0]
            return
        self._tail += marks
        self.last_offset = self._tail[-1][0]
        if len(self._tail) >= _BLOCK_MARKS:
            start = self.spool.end
            self.spool.append(marshal.dumps(self._tail))
            self._blocks.append((self._tail[0][0], start, self.spool.end))
            self._tail = []

    def refill(self) -> None:
        if self._blocks:
            _, start, end = self._blocks.popleft()
            self.front += marshal.loads(self.spool.read(start, end))
            self.spool.release(end)
        else:
            self.front += self._tail
            self._tail = []
