"""Files as values that can be sent to a worker, and read there by position."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from spex.errors import SourceError
from spex.source.chunks import CHUNK_BYTES, Chunk, as_source_error, split
from spex.source.cut import Excerpt
from spex.source.document import Origin

FILE_END = 1 << 62
_LARGEST_REQUEST = 16 << 20
# Each file system has its own words for the version of a file.
_VERSION_KEYS = ("mtime", "ETag", "etag", "generation", "LastModified", "last_modified", "created")


class InputFile(NamedTuple):
    """A regular file, or a URL."""

    origin: Origin
    location: str  # an absolute path or a URL
    is_url: bool = False
    size: int | None = None  # of a URL, only once it is `measured`
    version: str = ""

    @classmethod
    def at(cls, name: str, *, is_url: bool, named: bool = True) -> InputFile:
        if is_url:
            return cls(Origin(name, named=named), name, is_url=True).measured()
        location = os.path.abspath(name)
        return cls(Origin(name, os.path.dirname(location), named=named), location).measured()

    @property
    def name(self) -> str:
        """As the user knows it."""
        return self.origin.name or self.location

    def measured(self) -> InputFile:
        """With its size and version now. The web gives none, since it need not serve ranges."""
        if not self.is_url:
            status = os.stat(self.location)
            return self._replace(size=status.st_size, version=str(status.st_mtime_ns))
        from spex.source import remote

        if remote.is_web_address(self.location):
            return self
        with remote.opened_system(self.location) as (system, path):
            info = system.info(path)
        version = next((str(info[key]) for key in _VERSION_KEYS if key in info), "")
        return self._replace(size=info["size"], version=version)

    @contextmanager
    def opened(self) -> Iterator[PlainFile]:
        """For reading by position, if it is still the file that was listed."""
        try:
            now = self.measured()
            file = None if self.is_url else open(self.location, "rb", buffering=0)  # noqa: SIM115
        except (OSError, SourceError) as error:
            raise self._failure(str(as_source_error(error))) from None
        try:
            if now != self:
                raise self._failure("the file has changed since it was split")
            yield PlainFile(file.fileno()) if file else _RemoteFile(self)
        finally:
            if file:
                file.close()

    def _failure(self, reason: str) -> SourceError:
        error = SourceError(reason)
        error.source = self.name
        return error


class PlainFile:
    """Reads by position, so several threads may use it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def chunks(self, start: int, end: int) -> Iterator[Chunk]:
        """Up to `end` or to the end of the file, in one reused buffer."""
        buffer = memoryview(bytearray(min(CHUNK_BYTES, max(end - start, 0))))
        try:
            while start < end and (
                count := os.preadv(self._descriptor, [buffer[: end - start]], start)
            ):
                start += count
                yield buffer[:count]
        except OSError as error:
            raise as_source_error(error) from error

    def excerpt(self, start: int, end: int) -> Excerpt:
        return Excerpt(start, b"".join(map(bytes, self.chunks(start, end))))


class _RemoteFile(PlainFile):
    def __init__(self, file: InputFile) -> None:
        self._url, self._size = file.location, file.size or 0

    def chunks(self, start: int, end: int) -> Iterator[Chunk]:
        """Requests grow, since a reader may want only the first bytes."""
        from spex.source import remote

        end, request = min(end, self._size), CHUNK_BYTES
        while start < end:
            with remote.opened_system(self._url) as (system, path):
                data = system.cat_file(path, start=start, end=min(end, start + request))
            if not data:
                return
            yield from split(data)
            start, request = start + len(data), min(4 * request, _LARGEST_REQUEST)
