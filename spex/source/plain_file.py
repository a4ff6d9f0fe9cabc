"""Reading a file by position, as threads and workers do."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from spex.errors import SourceError
from spex.source.chunks import CHUNK_BYTES, Chunk, as_source_error, split
from spex.source.cut import Excerpt
from spex.source.files import InputFile
from spex.system import read_at

FILE_END = 1 << 62
_LARGEST_REQUEST = 16 << 20


@contextmanager
def opened(file: InputFile) -> Iterator[PlainFile]:
    """Opens a file, which must not have changed since it was listed."""
    try:
        now = file.measured()
        local = None if file.is_url else open(file.location, "rb", buffering=0)  # noqa: SIM115
    except (OSError, SourceError) as error:
        raise _failure(file, str(as_source_error(error))) from None
    try:
        if now != file:
            raise _failure(file, "the file has changed since it was split")
        yield PlainFile(local.fileno()) if local else _RemoteFile(file)
    finally:
        if local:
            local.close()


def _failure(file: InputFile, reason: str) -> SourceError:
    error = SourceError(reason)
    error.source = file.name
    return error


class PlainFile:
    """Reads by position, so several threads may use it."""

    def __init__(self, descriptor: int, chunk_bytes: int | None = None) -> None:
        self._descriptor, self._chunk_bytes = descriptor, chunk_bytes or CHUNK_BYTES

    def chunks(self, start: int, end: int) -> Iterator[Chunk]:
        """The bytes up to `end` or to the end of the file, in one reused buffer."""
        buffer = memoryview(bytearray(min(self._chunk_bytes, max(end - start, 0))))
        try:
            while start < end and (
                count := read_at(self._descriptor, buffer[: end - start], start)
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
