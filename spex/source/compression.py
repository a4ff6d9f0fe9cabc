"""Decompression that is fed chunks, and never expands more than one chunk at a time."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, cast

from spex.errors import CorruptError
from spex.source.chunks import CHUNK_BYTES, STALL, Chunk, Stream

PADDING = b"\0\r\n "  # what tapes, xz and careless scripts leave after a member
_SLICE_BYTES = 64 << 10  # the end of a member copies the rest of its slice
_CHECKSUM_BYTES = 8
_LONGEST_GZIP_HEADER = 1 << 20
_UNCHECKED_CHUNKS = 16  # a bzip2 block expands to about 900 KB, unless it is mostly runs of a byte


class _Member(Protocol):
    """The interface of the standard library's decompressors."""

    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: Chunk, max_length: int, /) -> bytes: ...


class Decompressor:
    """Expands any number of members of one format, one after the other."""

    def __init__(self, format: str) -> None:
        self._format = format
        self._new_member, self._failure = _LIBRARIES[format]()
        self._member: _Member | None = None
        self._delivered = 0

    def feed(self, chunk: Chunk) -> Iterator[bytes]:
        # A call that fails drops its output, so what may be the final checksum goes in alone.
        body, last = memoryview(chunk)[:-_CHECKSUM_BYTES], chunk[-_CHECKSUM_BYTES:]
        for start in range(0, len(body), _SLICE_BYTES):
            yield from self._expand(body[start : start + _SLICE_BYTES])
        yield from self._expand(last)

    def close(self) -> None:
        if self._member is not None:
            raise self._error("is truncated: it ends")

    def _expand(self, data: Chunk) -> Iterator[bytes]:
        while True:
            if self._member is None:
                data = bytes(data).lstrip(PADDING)
                if not data:
                    return
                self._member = self._new_member()
            try:
                piece = self._member.decompress(data, CHUNK_BYTES)
            except self._failure as error:
                raise self._error(f"is corrupt ({error})") from error
            data = b""
            if piece:
                self._delivered += len(piece)
                yield piece
            if self._member.eof:
                data, self._member = self._member.unused_data, None
            elif not piece:
                return

    def _error(self, fault: str) -> CorruptError:
        return CorruptError(
            f"the {self._format} data {fault} after {self._delivered:,} decompressed bytes"
        )


def decompress(format: str, chunks: Iterable[Chunk]) -> Stream:
    decompressor = Decompressor(format)
    for chunk in chunks:
        if chunk:
            yield from decompressor.feed(chunk)
        else:
            yield STALL
    decompressor.close()


class _ZlibMember:
    """zlib, alone of them all, hands back the input that it had no room for."""

    def __init__(self) -> None:
        import zlib

        self._zlib = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
        self.eof = False
        self.unused_data = b""

    def decompress(self, data: Chunk, max_length: int, /) -> bytes:
        piece = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        return piece


class _IsalMember:
    """ISA-L forgets a header that it gets in pieces, so that waits until it is whole."""

    def __init__(self, isal: _Member) -> None:
        self._isal = isal
        self._header: bytes | None = b""

    @property
    def eof(self) -> bool:
        return self._isal.eof

    @property
    def unused_data(self) -> bytes:
        return self._isal.unused_data

    def decompress(self, data: Chunk, max_length: int, /) -> bytes:
        if self._header is not None:
            data = self._header = self._header + data
            if len(data) < _LONGEST_GZIP_HEADER and _is_partial_gzip_header(data):
                return b""
            self._header = None
        return self._isal.decompress(data, max_length)


def _is_partial_gzip_header(data: bytes) -> bool:
    """RFC 1952, section 2.3."""
    if len(data) < 10 or not data.startswith(b"\x1f\x8b"):
        return b"\x1f\x8b".startswith(data[:2])
    has_checksum, has_extra, has_name, has_comment = (data[3] >> bit & 1 for bit in range(1, 5))
    end = 12 + int.from_bytes(data[10:12], "little") if has_extra else 10
    for _ in range(has_name + has_comment):
        if not (end := data.find(b"\0", end) + 1):
            return True
    return len(data) < end + 2 * has_checksum


class _Bzip2Member:
    """libbz2 checks a block only after it has expanded it, so its output waits until then."""

    def __init__(self) -> None:
        import bz2

        self._bz2 = bz2.BZ2Decompressor()
        self._pieces: deque[bytes] = deque()
        self._checked = True

    @property
    def eof(self) -> bool:
        return self._bz2.eof and not self._pieces

    @property
    def unused_data(self) -> bytes:
        return self._bz2.unused_data

    def decompress(self, data: Chunk, max_length: int, /) -> bytes:
        while data or not (self._checked or len(self._pieces) > _UNCHECKED_CHUNKS):
            piece, data = self._bz2.decompress(data, max_length), b""
            # With room to spare, it can only have stopped between two blocks.
            self._checked = len(piece) < max_length or self._bz2.eof
            if piece:
                self._pieces.append(piece)
        return self._pieces.popleft() if self._pieces else b""


_Library = tuple[Callable[[], _Member], type[Exception]]


def _gzip() -> _Library:
    try:
        from isal.igzip_lib import DECOMP_GZIP, IgzipDecompressor, IsalError
    except ImportError:  # ISA-L is installed only on x86-64 and ARM64.
        import zlib

        return _ZlibMember, zlib.error
    return lambda: _IsalMember(IgzipDecompressor(flag=DECOMP_GZIP)), cast(
        type[Exception], IsalError
    )


def _bzip2() -> _Library:
    return _Bzip2Member, OSError


def _xz() -> _Library:
    import lzma

    return lzma.LZMADecompressor, lzma.LZMAError


def zstd_library() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _zstd() -> _Library:
    zstd = zstd_library()
    # Large dumps are made with `zstd --long=31`, which the default window refuses.
    window = zstd.DecompressionParameter.window_log_max
    return lambda: zstd.ZstdDecompressor(options={window: window.bounds()[1]}), zstd.ZstdError


_LIBRARIES = {"gzip": _gzip, "bzip2": _bzip2, "xz": _xz, "zstd": _zstd}
