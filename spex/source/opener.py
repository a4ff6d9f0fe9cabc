"""From a file or a stream to the documents in it, through any compression and archives."""

from __future__ import annotations

import os
import stat
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, TypeAlias

from spex.errors import CorruptError, SourceError
from spex.source import chunks, formats
from spex.source.census import Note, Skipped
from spex.source.choice import Choice
from spex.source.chunks import Chunk, Stream
from spex.source.document import Document, DtdFolder, Origin, Tally, unreadable
from spex.source.encoding import detect
from spex.source.files import InputFile
from spex.system import open_to_read, usable_cores

if TYPE_CHECKING:
    from spex.source.archives import Members

Contents: TypeAlias = Generator[Document | Note, None, None]

_OTHER_MARKUP = (".html", ".htm", ".md", ".php", ".vue")  # may start with "<", yet is no XML
_FREE_INNER_MEMBERS = 10_000


class _TooManyMembers(Exception):
    """An error that ends all the archives around it. A SourceError would end only one member."""


class Opener:
    """An input that cannot be opened becomes a document that cannot be read."""

    def __init__(self, choice: Choice, threads: int | None) -> None:
        self.choice, self._threads = choice, threads

    def contents(self, inputs: Iterable[InputFile | Document | Note | Contents]) -> Contents:
        for each in inputs:
            if isinstance(each, (Document, Note)):
                yield each
            elif not isinstance(each, InputFile):
                yield from each
            elif each.is_url:
                yield from self._url(each)
            else:
                yield from self.file(each.origin, each.location)

    def file(self, origin: Origin, path_or_descriptor: str | int) -> Contents:
        try:
            file = open_to_read(path_or_descriptor)
        except (OSError, ValueError) as error:
            yield from self._failure(origin, chunks.as_source_error(error))
            return
        with file:
            if stat.S_ISREG((status := os.fstat(file.fileno())).st_mode):
                origin = origin._replace(file=file, size=status.st_size, threadable=True)
            else:
                origin = origin._replace(folder=None, threadable=True)
            yield from self.stream(origin, chunks.read_descriptor(file))

    def stream(self, origin: Origin, stream: Stream) -> Contents:
        stream = chunks.explain_failures(stream)
        with chunks.closing_unless_read(stream):
            try:
                formats.check_layers(origin.layers)
                format, head, whole = _peek(stream, 0 if origin.named else formats.HEAD_BYTES)
                if format != formats.PLAIN and origin.tally is None:
                    origin = origin._replace(tally=(tally := Tally(origin.size)))
                    whole = whole if origin.file else _counted(whole, tally)
                if format in formats.ARCHIVES:
                    yield from self._archive(origin, format, whole)
                elif format != formats.PLAIN:
                    inner = origin._replace(layers=origin.layers + 1, threadable=False)
                    yield from self.stream(inner, self._decompress(origin, format, whole))
                elif origin.member:
                    yield _missing(origin, f"{origin.name} is no archive")
                elif self.choice.verdict(origin):
                    yield from _document(origin, head, whole, self.choice)
            except _TooManyMembers as error:
                if origin.layers:
                    raise
                yield unreadable(origin, SourceError(str(error)))
            except SourceError as error:
                yield from self._failure(origin, error)
            except OSError as error:
                yield from self._failure(origin, chunks.as_source_error(error))

    def _failure(self, origin: Origin, error: SourceError) -> Contents:
        """A file that no glob chose is opened only because it may be an archive."""
        if self.choice.verdict(origin) or formats.looks_like_archive(origin.name or ""):
            yield unreadable(origin, error)

    def _url(self, file: InputFile) -> Contents:
        """A URL cannot be looked into first, so it names a member only if it names no file."""
        from spex.source.urls import archive_and_member, without_secrets

        with closing(self._download(file.origin, file.location)) as contents:
            for number, each in enumerate(contents):
                is_missing = isinstance(each, Document) and each.failure and each.name == file.name
                if is_missing and not number and (parts := archive_and_member(file.location)):
                    origin = Origin(without_secrets(parts[0]), member=parts[1])
                    yield from self._download(origin, parts[0])
                else:
                    yield each

    def _download(self, origin: Origin, url: str) -> Contents:
        from spex.source import remote

        try:
            stream, charset = remote.open_url(url)
        except SourceError as error:
            yield from self._failure(origin, error)
        else:
            yield from self.stream(origin._replace(charset=charset), stream)

    def _decompress(self, origin: Origin, format: str, stream: Stream) -> Stream:
        from spex.source.compression import decompress

        threads = (self._threads or usable_cores()) if origin.threadable else 1
        file = origin.file
        if threads == 1 or (file and origin.size < chunks.CHUNK_BYTES // 4):
            return decompress(format, stream)
        if format == "bzip2" and file and isinstance(file.name, str):
            from spex.source import parallel_bzip2

            if parallel_bzip2.pays_for(file):
                return parallel_bzip2.decompress_in_parallel(file, threads)
        return chunks.read_ahead(decompress(format, stream))

    def _archive(self, origin: Origin, format: str, stream: Stream) -> Contents:
        from spex.source import archives

        has_member = False
        links: list[tuple[Origin, str]] = []
        suffixes = {".xml"}  # of the documents, by which a link is taken for one
        members = _members(origin, format, stream)
        with closing(members), closing(archives.DtdShelf()) as shelf:
            for name, content, size, link in members:
                _count_member(origin)
                if name.lower().endswith(formats.DTD_SUFFIXES) and link is None:
                    shelf.keep(name, content)
                elif member := _member(origin, name):
                    has_member = True
                    if (verdict := self.choice.verdict(member)) is False:
                        continue
                    if link is not None:
                        links += [(member, link)] * bool(
                            verdict or formats.looks_like_archive(name)
                        )
                    elif not (size or member.named):  # OpenDocument files have an empty .xml.
                        yield from [Skipped(member.name)] * bool(verdict)
                    else:
                        folder = shelf.folder_of(name) or origin.folder
                        folder = folder and DtdFolder(folder)
                        with closing(
                            self.stream(member._replace(folder=folder), content)
                        ) as inside:
                            for each in inside:
                                if isinstance(each, Document):
                                    suffixes.add(_suffix(name))
                                yield each
        for member, link in links:
            yield _unfollowed(member, link, suffixes)
        if origin.member and not has_member:
            yield _missing(origin, "the archive has no such member")


def _members(origin: Origin, format: str, stream: Stream) -> Members:
    from spex.source import archives

    file = None if origin.layers else origin.file
    if format == "7z":
        from spex.source.sevenzip import sevenzip_members

        return sevenzip_members(stream, file)
    return archives.tar_members(stream) if format == "tar" else archives.zip_members(stream, file)


def _counted(stream: Stream, tally: Tally) -> Stream:
    for chunk in stream:
        tally.bytes += len(chunk)
        yield chunk


def _count_member(archive: Origin) -> None:
    """A few kilobytes of nested zips can hold millions of documents."""
    if archive.is_in_archive and (tally := archive.tally):
        tally.inner_members += 1
        if tally.inner_members > max(_FREE_INNER_MEMBERS, tally.bytes):
            raise _TooManyMembers(
                f"its inner archives pass the limit of {_FREE_INNER_MEMBERS:,} members, or one for"
                " each byte of the input; unpack it first"
            )


def _suffix(name: str) -> str:
    return os.path.splitext(formats.without_compression(name).lower())[1]


def _unfollowed(link: Origin, target: str, suffixes: set[str]) -> Document | Note:
    """An error if the link seems to stand for documents."""
    names = (link.name or "", target)
    has_documents = (
        _suffix(each) in suffixes or formats.looks_like_archive(each) for each in names
    )
    if not (link.named or any(has_documents)):
        return Skipped(link.name)
    reason = f"this is a link to {target}, which cannot be followed in one pass"
    return unreadable(link, SourceError(f"{reason}; unpack the archive, or leave it out with -g"))


def _member(archive: Origin, name: str) -> Origin | None:
    """The origin of an archive's member, or None if that is not wanted."""
    wanted = archive.member
    is_on_the_way = f"{wanted}/".startswith(f"{name}/")  # the member itself, or an inner archive
    if not is_on_the_way:
        is_from_macos = any(part == "__MACOSX" or part[:2] == "._" for part in name.split("/"))
        if is_from_macos or (wanted and not name.startswith(f"{wanted}/")):
            return None
    return Origin(
        name=f"{archive.name}/{name}" if archive.name else name,
        file=archive.file,
        size=archive.size,
        layers=archive.layers + 1,
        tally=archive.tally,
        is_in_archive=True,
        named=is_on_the_way,
        below=f"{archive.below}/{name}" if archive.below else name,
        member=wanted[len(name) + 1 :] if is_on_the_way else "",
    )


def _missing(origin: Origin, reason: str) -> Document:
    return unreadable(Origin(f"{origin.name}/{origin.member}"), SourceError(reason))


def _document(origin: Origin, head: bytes, stream: Stream, choice: Choice) -> Contents:
    name = origin.name or ""
    if not (
        origin.named
        or (choice.takes_as_plain(name) if choice.is_plain else _looks_like_xml(name, head))
    ):
        yield Skipped(origin.name)
        return
    document = Document(origin, stream)
    try:
        yield document
    finally:
        document.expire()


def _peek(stream: Stream, at_least: int) -> tuple[str, bytes, Stream]:
    """The format of a stream, its first bytes, and the whole stream again."""
    first: Chunk = b""
    try:
        for chunk in stream:
            first = bytes(first) + chunk if first else chunk
            head = bytes(first[: formats.HEAD_BYTES])
            if len(head) >= at_least and (format := formats.recognise(head, complete=False)):
                return format, head, _prepend(first, stream)
            first = head  # a copy, since the next read may overwrite the chunk
    except CorruptError as error:
        if not bytes(first).startswith(b"<"):
            raise
        stream = _failing(error)  # The XML before the damage is still read.
    head = bytes(first)
    return formats.recognise(head, complete=True) or formats.PLAIN, head, _prepend(head, stream)


def _failing(error: SourceError) -> Stream:
    yield from ()
    raise error


def _prepend(first: Chunk, rest: Iterator[Chunk]) -> Stream:
    yield first
    for chunk in rest:  # noqa: UP028 (`yield from` would close `rest`, which has an owner)
        yield chunk


def _looks_like_xml(name: str, head: bytes) -> bool:
    """A name that promises XML is believed, so that a broken file is reported."""
    if name.endswith(".xml") or (suffix := _suffix(name)) == ".xml":
        return True
    text = head.decode(detect(head)[0] or "ascii", "replace").lstrip("\ufeff \t\r\n")
    return text.startswith("<?xml" if suffix in _OTHER_MARKUP else "<")
