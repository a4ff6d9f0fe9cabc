"""Input that waits for a verdict: its end in memory, and the rest in a temporary file."""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import IO, TypeAlias, TypeVar

from spex.errors import SourceError
from spex.source.chunks import Chunk

T = TypeVar("T")
Waiting: TypeAlias = Generator[None, None, T]  # It yields whenever it needs more input.

MEMORY_BYTES = 8 << 20
NEARBY_BYTES = 32 << 10  # how far around a broken record clues are looked for
_FIRST_WINDOW, _LARGEST_WINDOW, _LONGEST_MATCH = 1 << 10, 1 << 20, 1 << 9


class Held:
    """Offsets count from the start of the document."""

    def __init__(self) -> None:
        self.end = 0
        self.is_complete = False
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self._file_start = self._memory_start = 0

    def add(self, piece: Chunk) -> None:
        self._memory += piece
        self.end += len(piece)
        if len(self._memory) > MEMORY_BYTES:
            self._spill(len(self._memory) // 2)

    def read(self, start: int, end: int) -> bytes:
        start, split, spilled = max(start, 0), self._memory_start, b""
        if start < split:
            assert self._file is not None
            self._file.seek(start - self._file_start)
            spilled = self._file.read(min(end, split) - start)
        return spilled + memoryview(self._memory)[max(start - split, 0) : max(end - split, 0)]

    def forget_before(self, offset: int) -> None:
        """What is nearby stays."""
        if (count := offset - NEARBY_BYTES - self._memory_start) > 0:
            del self._memory[:count]
            self._memory_start += count
            self.close()

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    __del__ = close

    def wait_for(self, start: int, end: int) -> Waiting[bytes]:
        """It is shorter only at the end of the input."""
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

    def _spill(self, count: int) -> None:
        import tempfile

        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                self._file_start = self._memory_start
            self._file.seek(0, 2)
            self._file.write(self._memory[:count])
            self._file.flush()
        except OSError as error:
            raise SourceError(f"cannot write an open record to a temporary file: {error}") from None
        del self._memory[:count]
        self._memory_start += count
