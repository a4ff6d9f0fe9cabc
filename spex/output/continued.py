"""A file of lines that a later run adds to. That run may give results again that the file has."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from spex import system
from spex.errors import CorruptError
from spex.output.files import GrowingFile, OutputError, WholeFile, explained
from spex.source.chunks import Chunk, read_descriptor
from spex.source.formats import compression_of

_TIME = re.compile(
    rb"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)[\d.]*Z(?:\"(?:, \"_op\": \".\")?}|[,\t].)?\n"
)
_LONGEST_END = 48  # of a record, from its `_time` on


class ContinuedFile(GrowingFile):
    """A record is left out as often as the file has it. One that a crash has cut short goes.

    Attributes:
        since: Gives the earliest `_time` that can come again, to the second, or None if none can.
    """

    def __init__(self, path: str, has_cells: bool = False) -> None:
        """`has_cells`: it is CSV or TSV, with a header and with line ends between quotes."""
        super().__init__(path)
        self.since: Callable[[], str | None] = lambda: ""
        self._has_cells = has_cells
        self._header: bytes | None = None
        self._known = Counter[int]()  # by their hashes

    def begin(self) -> None:
        if not self._has_begun:
            with explained(self.path):
                self._read()
            super().begin()

    def write(self, data: bytes) -> None:
        self.begin()
        if self._header or self._known:
            data = b"".join(each for each in self._records([data]) if self._lacks(each))
        if data:
            super().write(data)

    def _lacks(self, record: bytes) -> bool:
        if self._header:
            if record != self._header:
                raise OutputError(
                    f"cannot continue {self.path}: it has other columns; move it away"
                )
            self._header = None
            return False
        if count := self._known.pop(key := hash(record), 0):
            if count > 1:
                self._known[key] = count - 1
            return False
        return True

    def _read(self) -> None:
        since, length = self.since(), 0
        earliest = (since or "").encode()
        try:
            for record in self._records(self._content()):
                if self._has_cells and not length:
                    self._header = record
                elif since is not None:
                    found = _TIME.search(record, max(len(record) - _LONGEST_END, 0))
                    if not found or found[1] >= earliest:
                        self._known[hash(record)] += 1
                length += len(record)
        except CorruptError as error:
            if "is truncated" not in str(error):
                raise OutputError(f"cannot continue {self.path}: {error}") from None
            self._compress_again()
        self._kept = os.path.getsize(self.path) if compression_of(self.path) else length

    def _compress_again(self) -> None:
        """A crash has left its last member open, and nothing could be read after that."""
        whole = WholeFile(self.path)
        try:
            try:
                for record in self._records(self._content()):
                    whole.write(record)
            except CorruptError:
                whole.complete()
            os.close(self.descriptor)
            try:
                whole.commit()
            finally:
                self.descriptor = system.open_descriptor(self.path, os.O_WRONLY)
        finally:
            whole.close()

    def _content(self) -> Iterator[Chunk]:
        from spex.source.compression import decompress

        with system.open_to_read(self.path) as file:
            chunks, format = read_descriptor(file), compression_of(self.path)
            yield from decompress(format, chunks) if format else chunks

    def _records(self, chunks: Iterable[Chunk]) -> Iterator[bytes]:
        """Whole ones, with their line ends."""
        rest, record, is_quoted = b"", list[bytes](), False
        for chunk in chunks:
            *lines, rest = (rest + chunk).split(b"\n")
            for line in lines:
                record += line, b"\n"
                is_quoted ^= self._has_cells and line.count(b'"') % 2 == 1
                if not is_quoted:
                    yield b"".join(record)
                    record.clear()
