"""The members of a 7z archive, as streams.

py7zr extracts only by pushing blocks of up to 128 MB, so this pulls from its decoders instead.
"""

from __future__ import annotations

import zlib
from contextlib import ExitStack
from typing import IO, Any

from spex.errors import CorruptError, MissingExtraError, SourceError
from spex.extras import require
from spex.source.archives import LONGEST_LINK, Member, Members, nothing, seekable
from spex.source.chunks import CHUNK_BYTES, Stream

_INPUT_BYTES = 64 << 10


def sevenzip_members(stream: Stream, file: IO[bytes] | None) -> Members:
    try:
        py7zr = require("py7zr", "7z", "a 7z archive")
    except MissingExtraError as error:
        raise SourceError(f"{error}, or pipe it in from `7z x -so`") from None
    with ExitStack() as stack:
        file = seekable(stream, file, stack)
        file.seek(0)
        try:
            # With a name, py7zr would name a nameless member after the file, even a temporary one.
            archive = py7zr.SevenZipFile(open(file.fileno(), "rb", 0, closefd=False))  # noqa: SIM115
        except Exception as error:  # a damaged header leads to any
            raise _failure("archive", error) from error
        blocks, block = _blocks(archive, file), None
        for entry in archive.files:
            if entry.is_directory:
                continue
            size = 0 if entry.emptystream else entry.uncompressed
            if size:
                block = blocks.pop(id(entry.folder), block)  # This frees the last one's dictionary.
            content = block.member(size, entry.crc32) if block and size else nothing()
            if entry.is_symlink and size <= LONGEST_LINK:
                target = b"".join(content).decode(errors="replace")
                yield Member(entry.filename, nothing(), 0, target)
            else:
                yield Member(entry.filename, content, size)


def _blocks(archive: Any, file: IO[bytes]) -> dict[int, _Block]:
    if not (streams := archive.header.main_streams):
        return {}
    start, sizes = archive.afterheader + streams.packinfo.packpos, iter(streams.packinfo.packsizes)
    blocks = {}
    for folder in streams.unpackinfo.folders:
        size = sum(next(sizes, 0) for _ in folder.packed_indices or [0])
        blocks[id(folder)] = _Block(folder, file, start, size)
        start += size
    return blocks


class _Block:
    """Members that are compressed together. What nobody reads at its end is never expanded."""

    def __init__(self, folder: Any, file: IO[bytes], start: int, size: int) -> None:
        self._folder, self._file, self._position, self._size = folder, file, start, size
        self._listed = self._expanded = 0
        self._decoder: Any = None

    def member(self, size: int, checksum: int | None) -> Stream:
        """The content of the block's next member."""
        self._listed += size
        return self._read(self._listed - size, self._listed, checksum)

    def _read(self, start: int, end: int, checksum: int | None) -> Stream:
        for _ in self._expand_to(start):
            pass
        found = 0
        for piece in self._expand_to(end):
            found = zlib.crc32(piece, found)
            yield piece
        if checksum not in (None, found):
            raise CorruptError("the 7z member is corrupt (its checksum is wrong)")

    def _expand_to(self, end: int) -> Stream:
        while self._expanded < end:
            wanted, before = min(CHUNK_BYTES, end - self._expanded), self._position
            try:
                if self._decoder is None:
                    self._decoder = self._folder.get_decompressor(self._size)
                    self._decoder.block_size, self._folder.decompressor = _INPUT_BYTES, None
                self._file.seek(before)
                piece = self._decoder.decompress(self._file, wanted)
            except Exception as error:  # each method's library has exceptions of its own
                raise _failure("member", error) from error
            self._position = self._file.tell()
            if not piece and self._position == before:
                raise CorruptError("the 7z member is truncated")
            # Each call takes new input, which would pile up while there is output to come.
            self._decoder.block_size = 1 if len(piece) == wanted else _INPUT_BYTES
            self._expanded += len(piece)
            if piece:
                yield piece


def _failure(what: str, error: Exception) -> SourceError:
    from py7zr import PasswordRequired, UnsupportedCompressionMethodError

    if isinstance(error, PasswordRequired):
        return SourceError(f"the 7z {what} is encrypted; pipe it in from `7z x -so`")
    if isinstance(error, UnsupportedCompressionMethodError):
        return SourceError(f"the 7z {what} has an unsupported method; pipe it in from `7z x -so`")
    return CorruptError(f"the 7z {what} is truncated or corrupt ({error})")
