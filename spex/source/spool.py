"""A stretch of a stream, read by offset. Where it grows long, its older part moves to disk."""

from __future__ import annotations

from bisect import bisect_right
from typing import IO

from spex.errors import SourceError
from spex.source.chunks import CHUNK_BYTES, Chunk

MOST_IN_MEMORY = 8 << 20
_SMALL_CHUNK = 4096


class Spool:
    def __init__(self, max_memory: int) -> None:
        self._most = min(max_memory, MOST_IN_MEMORY)
        self._chunks, self._starts = [b""], [0]  # what is in memory
        self._file: IO[bytes] | None = None
        self._file_start = 0
        self.end = self.spilled_bytes = 0

    def append(self, chunk: Chunk) -> None:
        if self.end - self._starts[0] > self._most:
            self._spill()
        if len(self._chunks[-1]) < _SMALL_CHUNK and len(chunk) < _SMALL_CHUNK:
            self._chunks[-1] += chunk
        else:
            self._chunks.append(bytes(chunk))
            self._starts.append(self.end)
        self.end += len(chunk)

    def chunk_at(self, offset: int) -> tuple[bytes, int]:
        """Some bytes around an offset, and where they start. Those in memory are not copied."""
        if (index := bisect_right(self._starts, offset) - 1) >= 0:
            return self._chunks[index], self._starts[index]
        return self._read_file(offset, offset + CHUNK_BYTES), offset

    def read(self, start: int, end: int) -> bytes:
        """The bytes of a stretch that is not yet released."""
        end, pieces = min(end, self.end), []
        while start < end:
            if start < self._starts[0]:
                pieces.append(self._read_file(start, end))
            else:
                chunk, base = self.chunk_at(start)
                pieces.append(chunk[start - base : end - base])
            start += len(pieces[-1])
        return b"".join(pieces)

    def release(self, end: int) -> None:
        if (index := bisect_right(self._starts, end) - 1) >= 0:
            del self._chunks[:index], self._starts[:index]
            self.close()

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    __del__ = close

    def _read_file(self, start: int, end: int) -> bytes:
        assert self._file
        self._file.seek(start - self._file_start)
        return self._file.read(end - start)

    def _spill(self) -> None:
        import tempfile

        try:
            if not self._file:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                self._file_start = self._starts[0]
            self._file.seek(0, 2)
            self._file.writelines(self._chunks)
            self._file.flush()
        except OSError as error:
            raise SourceError(f"cannot write waiting input to a temporary file: {error}") from None
        self.spilled_bytes += self.end - self._starts[0]
        self._chunks, self._starts = [b""], [self.end]
