"""The members of zip and tar archives, each as a name and a stream."""

from __future__ import annotations

import copy
import os
import posixpath
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from typing import IO, Any, NamedTuple, cast

from spex.errors import CorruptError, SourceError
from spex.source.chunks import CHUNK_BYTES, STALL, Chunk, Stream, as_source_error
from spex.source.compression import PADDING, decompress
from spex.source.formats import DTD_SUFFIXES, is_tar_header


class Member(NamedTuple):
    name: str
    content: Stream
    size: int
    link: str | None = None  # the target of a link that cannot be followed, which has no content


Members = Generator[Member, None, None]

LONGEST_LINK = 4096
_MOST_LINKS = 8  # in a chain
_MAX_DTD_BYTES = 64 << 20
# zipfile expands bzip2 without bound, and lacks zstd and xz.
_OWN_METHODS = {zipfile.ZIP_BZIP2: "bzip2", 93: "zstd", 95: "xz"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_ZIP_END, _LONGEST_ZIP_END = b"PK\x05\x06", 22 + 0xFFFF


def nothing() -> Stream:
    yield from ()


def seekable(stream: Stream, file: IO[bytes] | None, stack: ExitStack) -> IO[bytes]:
    """A file for an archive whose index is at its end: `file`, or else a copy of the stream."""
    if file is None:
        file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        for chunk in stream:
            file.write(chunk)
        file.flush()
    return file


def zip_members(stream: Stream, file: IO[bytes] | None) -> Members:
    with ExitStack() as stack:
        file = seekable(stream, file, stack)
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise CorruptError(f"the zip archive is truncated or corrupt ({error})") from error
        if start := min((each.header_offset for each in archive.infolist()), default=0):
            file.seek(max(start - _LONGEST_ZIP_END, 0))
            if _ZIP_END in file.read(min(start, _LONGEST_ZIP_END)):  # zipfile sees only the last
                raise SourceError(f"zips are joined at byte {start:,}; give each as a file")
        members = [(_zip_name(each), each) for each in archive.infolist() if not each.is_dir()]
        members.sort(key=lambda member: not member[0].lower().endswith(DTD_SUFFIXES))
        by_name = dict(members)
        for name, member in members:
            yield _followed(archive, by_name, name, member)


def _zip_name(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without the flag. A name of DOS is hardly ever valid UTF-8."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _followed(
    archive: zipfile.ZipFile,
    by_name: dict[str, zipfile.ZipInfo],
    name: str,
    member: zipfile.ZipInfo,
) -> Member:
    """A symbolic link has the content of its target."""
    path = name
    for _ in range(_MOST_LINKS):
        if not stat.S_ISLNK(member.external_attr >> 16) or member.file_size > LONGEST_LINK:
            return Member(name, _read_zip_member(archive, member), member.file_size)
        target = b"".join(_read_zip_member(archive, member)).decode(errors="replace")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        if path not in by_name:
            break
        member = by_name[path]
    return Member(name, nothing(), 0, target)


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
    """The members of any number of tars in a row."""
    tape = _Tape(stream)
    while True:
        start = tape.tell()
        yield from _members_of_one(tape)
        if tape.failed_in_member:
            return
        # tarfile takes any bad header for the end, which is really a block of zeros.
        if tape.last_read != bytes(tarfile.BLOCKSIZE):
            raise CorruptError(f"the tar archive is truncated or corrupt at byte {tape.tell():,}")
        # Some writers leave rubbish in their last record. The checksum of a compression comes last.
        record_end = tape.tell() + tarfile.RECORDSIZE - (tape.tell() - start) % tarfile.RECORDSIZE
        while (block := tape.read(tarfile.BLOCKSIZE)) and not is_tar_header(block):
            if tape.tell() > record_end and block.strip(PADDING):
                raise CorruptError(f"what follows the tar archive at byte {record_end:,} is no tar")
        if not block:
            return
        tape.unread(block)


def _members_of_one(tape: _Tape) -> Members:
    """tarfile reads the headers. Contents bypass it, since it would wait for full blocks."""
    try:
        with tarfile.open(fileobj=cast(Any, tape), mode="r:") as archive:
            while not tape.failed_in_member and (member := archive.next()):
                cast(Any, archive).members.clear()  # or it remembers every one
                name = member.name.removeprefix("./")
                if member.issparse():
                    raise SourceError(f"the tar member {name} is sparse; unpack it first")
                if member.isfile():
                    yield Member(name, tape.member(member.size), member.size)
                elif member.islnk() or member.issym():
                    yield Member(name, nothing(), 0, member.linkname)
    except tarfile.TarError as error:
        raise CorruptError(f"the tar archive is truncated or corrupt ({error})") from error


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

    def unread(self, data: bytes) -> None:
        self._rest = memoryview(data + self._rest)
        self._position -= len(data)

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
