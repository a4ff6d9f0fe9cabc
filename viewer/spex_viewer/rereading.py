"""One document, read as often as needed and from any place."""

from __future__ import annotations

from collections.abc import Iterator

from spex.errors import SpexError
from spex.source.chunks import CHUNK_BYTES, STALL, Chunk
from spex.source.document import Document, Origin
from spex.source.plain_file import PlainFile
from spex.source.spool import MOST_IN_MEMORY, Spool


class Rereadable:
    """A large plain file is read in place. Of any other document, what has been read is kept.

    Attributes:
        size: In bytes, if that is known.
    """

    def __init__(self, document: Document, *, may_grow: bool = False) -> None:
        self.origin = Origin(document.name, document.folder, charset=document.charset)
        plain = None if may_grow else document.plain_file
        self.size = document.file_size if plain else None
        self.file: PlainFile
        if plain and document.file_size > MOST_IN_MEMORY:
            self.file = PlainFile(plain.fileno())
        else:
            self.file = _Kept(document.take_chunks())

    def document(self, chunks: Iterator[Chunk]) -> Document:
        return Document(self.origin, chunks)


class _Kept(PlainFile):
    def __init__(self, unread: Iterator[Chunk]) -> None:
        self._unread, self._spool = unread, Spool(MOST_IN_MEMORY)
        self._failure: SpexError | None = None

    def chunks(self, start: int, end: int) -> Iterator[Chunk]:
        while start < end:
            if start < self._spool.end:
                chunk = self._spool.read(start, min(end, start + CHUNK_BYTES))
                start += len(chunk)
                yield chunk
            elif (more := self._keep_more()) is None:
                return
            elif not more:
                yield STALL

    def _keep_more(self) -> Chunk | None:
        if self._failure:
            raise self._failure
        try:
            if chunk := next(self._unread, None):
                self._spool.append(chunk)
        except SpexError as failure:
            self._failure = failure
            raise
        return chunk
