"""The members of zip and tar archives, each as a name and a stream."""

from __future__ import annotations

import copy
import os
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import IO, Any, cast

from spex.errors import CorruptError, SourceError
from spex.source.chunks import CHUNK_BYTES, STALL, Chunk, Stream, as_source_error
from spex.source.compression import decompress
from spex.source.formats import DTD_SUFFIXES

Members = Generator[tuple[str, Stream], None, None]

_MAX_DTD_BYTES = 64 << 20
# zipfile expands bzip2 without bound, and lacks zstd and xz.
_OWN_METHODS = {zipfile.ZIP_BZIP2: "bzip2", 93: "zstd", 95: "xz"}
_ENCRYPTED = 0x1


def zip_members(stream: Stream, file: IO[bytes] | None) -> Members:
    """A zip's index is at its end, so a stream that is no seekable `file` is copied to one."""
    with ExitStack() as stack:
        if file is None:
            file = stack.enter_context(tempfile.TemporaryFile())
            for chunk in stream:
                file.write(chunk)
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise CorruptError(f"the zip archive is truncated or corrupt ({error})") from error
        members = [member for member in archive.infolist() if not member.is_dir()]
        members.sort(key=lambda member: not member.filename.lower().endswith(DTD_SUFFIXES))
        for member in members:
            yield member.filename, _read_zip_member(archive, member)


def _read_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Stream:
    if member.flag_bits & _ENCRYPTED:
        raise SourceError("the zip member is encrypted; pipe it in from `unzip -p`")
    if format := _OWN_METHODS.get(member.compress_type):
        raw = copy.copy(member)
        raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
        del raw.CRC  # which is that of the decompressed data
        checksum = 0
        for piece in decompress(format, _read_zip_member(archive, raw)):
            checksum = zlib.crc32(piece, checksum)
            yield piece
        if checksum != member.CRC:
            raise CorruptError("the zip member is corrupt (its checksum is wrong)")
        return
    # For LZMA the size limits what goes in, not what comes out.
    size = 4096 if member.compress_type == zipfile.ZIP_LZMA else CHUNK_BYTES
    try:
        with cast(zipfile.ZipExtFile, archive.open(member)) as file:
            while chunk := file.read1(size):
                yield chunk
    except NotImplementedError as error:
        raise SourceError(
            f"zip compression method {member.compress_type} is not supported; "
            "pipe the member in from `unzip -p`"
        ) from error
    except Exception as error:  # each method's library has exceptions of its own
        raise CorruptError(f"the zip member is corrupt ({error})") from error


def tar_members(stream: Stream) -> Members:
    """tarfile reads the headers. Contents bypass it, since it would wait for full blocks."""
    tape = _Tape(stream)
    try:
        with tarfile.open(fileobj=cast(Any, tape), mode="r:") as archive:
            while not tape.failed_in_member and (member := archive.next()):
                cast(Any, archive).members.clear()  # or it remembers every one
                if member.issparse():
                    raise SourceError(f"the tar member {member.name} is sparse; unpack it first")
                if member.isfile():
                    yield member.name.removeprefix("./"), tape.member(member.size)
    except tarfile.TarError as error:
        raise CorruptError(f"the tar archive is truncated or corrupt ({error})") from error
    if tape.failed_in_member:
        return
    # tarfile takes any bad header for the end, which is really a block of zeros.
    if tape.last_read != bytes(tarfile.BLOCKSIZE):
        raise CorruptError(f"the tar archive is truncated or corrupt at byte {tape.tell():,}")
    for _ in stream:  # the checksum of the compression around it comes last
        pass


class _Tape:
    """A stream as a file that seeks only forward."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._rest = memoryview(b"")
        self._position = 0
        self.last_read = b""
        self.failed_in_member = False

    def member(self, size: int) -> Stream:
        end = self._position + size
        try:
            yield from self._take(size)
            if self._position < end:
                raise CorruptError("the tar archive is truncated inside this member")
        except SourceError:
            self.failed_in_member = True
            raise

    def read(self, size: int) -> bytes:
        self.last_read = b"".join(bytes(chunk) for chunk in self._take(size))
        return self.last_read

    def seek(self, position: int) -> None:
        for _ in self._take(position - self._position):
            pass

    def tell(self) -> int:
        return self._position

    def _take(self, size: int) -> Iterator[Chunk]:
        while size > 0:
            if not self._rest:
                chunk = next(self._stream, None)
                if chunk is None:
                    return
                if not chunk:
                    yield STALL
                    continue
                self._rest = memoryview(chunk)
            piece, self._rest = self._rest[:size], self._rest[size:]
            size -= len(piece)
            self._position += len(piece)
            yield piece


class DtdShelf:
    """A temporary folder with the DTDs of an archive, laid out as they are there."""

    def __init__(self) -> None:
        self._root: tempfile.TemporaryDirectory[str] | None = None
        self._room = _MAX_DTD_BYTES

    def keep(self, name: str, stream: Stream) -> None:
        if not _stays_inside(name):
            return
        try:
            self._root = self._root or tempfile.TemporaryDirectory(prefix="spex-")
            path = os.path.join(self._root.name, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                for chunk in stream:
                    self._room -= file.write(chunk)
                    if self._room < 0:
                        raise SourceError("the archive's DTDs pass the limit of 64 MiB; unpack it")
        except OSError as error:
            raise as_source_error(error) from error

    def folder_of(self, name: str) -> str | None:
        """Where a member finds its DTD, if one was kept in its folder or below."""
        if self._root is None or not _stays_inside(name):
            return None
        folder = os.path.join(self._root.name, os.path.dirname(name))
        return folder if os.path.isdir(folder) else None

    def close(self) -> None:
        if self._root:
            self._root.cleanup()


def _stays_inside(name: str) -> bool:
    parts = name.replace("\\", "/").split("/")
    return parts[0] != "" and ".." not in parts and ":" not in name and "\0" not in name
