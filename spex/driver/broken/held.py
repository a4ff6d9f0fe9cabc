"""Input that waits for a verdict, and ways to look ahead in it."""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import TypeAlias, TypeVar

from spex.source.spool import Spool

T = TypeVar("T")
Waiting: TypeAlias = Generator[None, None, T]  # It yields whenever it needs more input.

NEARBY_BYTES = 32 << 10  # how far around a broken record clues are looked for
_FIRST_WINDOW, _LARGEST_WINDOW, _LONGEST_MATCH = 1 << 10, 1 << 20, 1 << 9


class Held(Spool):
    is_complete = False

    def read(self, start: int, end: int) -> bytes:
        return super().read(max(start, 0), end)

    def release(self, end: int) -> None:
        """What is nearby stays."""
        super().release(end - NEARBY_BYTES)

    def wait_for(self, start: int, end: int) -> Waiting[bytes]:
        """The bytes of a stretch, once they have come. Only the input's end cuts it short."""
        while self.end < end and not self.is_complete:
            yield
        return self.read(start, end)

    def find(self, short: re.Pattern[bytes], start: int, limit: int = 1 << 62) -> Waiting[int]:
        """Where the pattern first matches, or else the input's end or a place past `limit`."""
        size = _FIRST_WINDOW
        while True:
            end = min(start + size, self.end)
            if found := short.search(self.read(start, end)):
                return start + found.start()
            if end > limit + _LONGEST_MATCH:
                return end
            if end == self.end:
                if self.is_complete:
                    return end
                yield
            start, size = max(start, end - _LONGEST_MATCH), min(2 * size, _LARGEST_WINDOW)
