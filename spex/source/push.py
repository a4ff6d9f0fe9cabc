"""Decompression for callers that hand chunks in, where nothing can be pulled."""

from __future__ import annotations

from collections.abc import Iterator

from spex.errors import SourceError
from spex.source import formats
from spex.source.chunks import Chunk
from spex.source.compression import Decompressor


class Unpacker:
    """Removes whatever layers of compression the first bytes show."""

    def __init__(self, layers: int = 0) -> None:
        self._layers = layers
        self._head: bytes | None = b""  # None once the format is known
        self._compression: tuple[Decompressor, Unpacker] | None = None

    def feed(self, chunk: Chunk, *, final: bool = False) -> Iterator[Chunk]:
        if self._head is not None:
            if self._head:
                chunk = self._head + chunk
            self._head = bytes(chunk[: formats.HEAD_BYTES])
            format = formats.recognise(self._head, complete=final)
            if format is None:
                return
            self._begin(format)
        if self._compression is None:
            yield chunk
            return
        decompressor, inner = self._compression
        for piece in decompressor.feed(chunk):
            yield from inner.feed(piece)
        if final:
            decompressor.close()
            yield from inner.feed(b"", final=True)

    def _begin(self, format: str) -> None:
        self._head = None
        if format in formats.ARCHIVES:
            raise SourceError(
                f"a {format} archive holds several documents and cannot be fed in chunks; "
                "pass it to select()"
            )
        if format != formats.PLAIN:
            formats.check_layers(self._layers + 1)
            self._compression = Decompressor(format), Unpacker(self._layers + 1)
