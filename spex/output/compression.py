"""Compressing an output as its name says."""

from __future__ import annotations

from typing import Any


class Compressor:
    """Writes one member after the other. What it has given is a valid file after each `flush`."""

    def __init__(self, format: str) -> None:
        self._format = format
        self._member: Any = _new_member(format)  # Even an empty file needs one.

    def compress(self, data: bytes) -> bytes:
        self._member = self._member or _new_member(self._format)
        return bytes(self._member.compress(data))

    def flush(self) -> bytes:
        member, self._member = self._member, None
        return bytes(member.flush()) if member else b""


def _new_member(format: str) -> Any:
    if format == "gzip":
        import zlib

        return zlib.compressobj(wbits=16 + zlib.MAX_WBITS)
    if format == "bzip2":
        import bz2

        return bz2.BZ2Compressor()
    if format == "xz":
        import lzma

        return lzma.LZMACompressor(preset=3)  # The default needs 94 MB.
    from spex.source.compression import zstd_library

    return zstd_library().ZstdCompressor()
