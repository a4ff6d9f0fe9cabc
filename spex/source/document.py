"""One document of a source, and where its bytes come from."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator

from spex.errors import SourceError
from spex.source.chunks import Chunk, refuse_fork
from spex.tuples import NamedTuple


class Tally:
    """What one packed input has given so far."""

    def __init__(self, size: int) -> None:
        self.bytes = size  # its own
        self.inner_members = 0  # of the archives inside its archive


class DtdFolder(str):
    """Where a member of an archive finds its DTD. It lacks the member's other files."""


class Origin(NamedTuple):
    """What is known about a stream before it is read."""

    name: str | None
    folder: str | None = None  # where its DTD may lie
    file: io.FileIO | None = None  # the regular file around it, through any layers
    size: int = 0  # of that file, when it was opened
    layers: int = 0  # of compression and archives
    named: bool = True  # by the user, as opposed to found in a directory or an archive
    threadable: bool = False  # whether another thread may read it
    below: str = ""  # its path from the folder or the archive that the user named
    member: str = ""  # the path of the one member or folder that the user named inside it
    charset: str | None = None  # as its server names it
    tally: Tally | None = None  # of the outermost layer
    is_in_archive: bool = False


class Document:
    """A file, an archive member or a stream. It can be read once, before the next is asked for.

    Attributes:
        name: Its path or URL, `archive/member` for a member, or None for nameless data.
    """

    failure: SourceError | None = None  # if it only stands for an input that cannot be opened

    def __init__(self, origin: Origin, chunks: Iterator[Chunk]) -> None:
        self.name = origin.name
        self.folder, self.charset = origin.folder, origin.charset
        self._file, self.file_size = origin.file, origin.size
        self._process = os.getpid()
        is_plain = origin.file and not origin.layers and isinstance(origin.file.name, str)
        self.plain_file = origin.file if is_plain else None  # if its bytes are just the document's
        self.is_threadable = origin.threadable
        self._chunks: Iterator[Chunk] | None = chunks

    def take_chunks(self) -> Iterator[Chunk]:
        """The decompressed bytes. Failure to open the document, too, is raised on reading them."""
        refuse_fork(self._process)
        chunks, self._chunks = self._chunks, None
        if chunks is None:
            raise ValueError(f"{self!r} can be read only once, and only until the next is opened")
        return chunks

    def recut(self, cut: Callable[[Iterator[Chunk]], Iterator[Chunk]]) -> None:
        """Pass its chunks through `cut`, each only when it is needed."""
        self._chunks, self.is_threadable, self.plain_file = cut(self.take_chunks()), False, None

    def expire(self) -> None:
        self._chunks = None

    def fraction_read(self) -> float | None:
        """How far reading has come in the file around it, if that has a size."""
        if self._file is None or self._file.closed:
            return None
        return min(self._file.tell() / self.file_size, 1.0) if self.file_size else None

    def __repr__(self) -> str:
        return f"<Document {self.name or 'without a name'}>"


def unreadable(origin: Origin, error: SourceError) -> Document:
    """A failure in a document's place, so that the documents after it can still be read."""

    def fail() -> Iterator[Chunk]:
        yield from ()
        raise error

    document = Document(origin, fail())
    document.failure = error
    return document
