"""From what the user names to the documents in it."""

from __future__ import annotations

import io
import os
import re
import stat
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import IO, TypeAlias

from spex.errors import SourceError
from spex.source import chunks, formats
from spex.source.chunks import Chunk, Stream
from spex.source.document import Document, Origin, unreadable
from spex.source.encoding import detect

Source: TypeAlias = str | os.PathLike[str] | Chunk | IO[bytes] | Iterable[Chunk] | Document
Documents: TypeAlias = Generator[Document, None, None]

STANDARD_INPUT = "(standard input)"
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_OTHER_MARKUP = (".html", ".htm", ".md", ".php", ".vue")  # may start with "<", yet is no XML
_SKIPPED_NAMES_SHOWN = 3


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Opener:
    """Opens one source. An input that cannot be opened becomes a document that cannot be read."""

    def __init__(self, *, follow: bool, threads: int | None, warn: Callable[[str], None]) -> None:
        self._follow, self._threads, self._warn = follow, threads, warn
        self._skipped = 0
        self._skipped_names: list[str] = []

    def documents(self, source: Source) -> Documents:
        """A source of the wrong type is refused at once. Nothing is opened until it is needed."""
        if isinstance(source, Document):
            return (document for document in (source,))
        if isinstance(source, (str, os.PathLike)):
            path = os.fsdecode(source)
            is_url = isinstance(source, str) and "://" in path and re.match(r"[\w+.:-]+://", path)
            return self._reported(path, self._url(path) if is_url else self._path(path))
        origin, stream = _adapt(source)
        return self._reported(origin.name, self._unpack(origin, stream))

    def standard_input(self) -> Documents:
        return self._reported(STANDARD_INPUT, self._file(Origin(STANDARD_INPUT), 0))

    def _reported(self, name: str | None, documents: Documents) -> Documents:
        found = False
        with closing(documents):
            for document in documents:
                found = True
                try:
                    yield document
                finally:
                    document.expire()
        skipped = ""
        if self._skipped:
            more = ", ..." * (self._skipped > len(self._skipped_names))
            files = "1 file that is" if self._skipped == 1 else f"{self._skipped:,} files that are"
            skipped = f"skipped {files} not XML: {', '.join(self._skipped_names)}{more}"
        if not found:
            reason = "no XML document is in it" + (f"; {skipped}" if skipped else "")
            yield unreadable(Origin(name), SourceError(reason))
        elif skipped:
            self._warn(skipped)

    def _path(self, path: str) -> Documents:
        if os.path.lexists(path):
            yield from self._existing(path)
        elif path.lstrip("\ufeff \t\r\n").startswith("<"):
            advice = "this looks like XML, not like a path; pass XML as bytes or through a pipe"
            yield unreadable(
                Origin(repr(path[:30]) + "..." * (len(path) > 30)), SourceError(advice)
            )
        elif any(wildcard in path for wildcard in "*?["):
            yield from self._glob(path)
        else:
            yield from self._existing(path)

    def _glob(self, pattern: str) -> Documents:
        import glob

        paths = sorted(glob.glob(pattern, recursive=True))
        if "**" in pattern:  # it matches the files below each directory as well
            paths = [path for path in paths if not os.path.isdir(path)]
        if not paths:
            yield unreadable(Origin(pattern), SourceError("no file matches this pattern"))
        elif self._follow and len(paths) > 1:
            yield unreadable(Origin(pattern), SourceError("--follow takes one file, not several"))
        else:
            for path in paths:
                yield from self._existing(path)

    def _existing(self, path: str) -> Documents:
        origin = Origin(path, os.path.dirname(os.path.abspath(path)))
        if os.path.isdir(path):
            if self._follow:
                yield unreadable(origin, SourceError("--follow takes one file, not a directory"))
            else:
                yield from self._directory(path)
        elif self._follow and os.path.isfile(path):
            from spex.source.follow import follow_file

            yield from self._unpack(origin, follow_file(path, self._warn))
        else:
            yield from self._file(origin, path)

    def _directory(self, path: str) -> Documents:
        try:
            with os.scandir(path) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield unreadable(Origin(path), chunks.as_source_error(error))
            return
        folder = os.path.abspath(path)
        for entry in entries:
            if _is_hidden(entry.name) or entry.name.lower().endswith(formats.DTD_SUFFIXES):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self._directory(entry.path)
            elif os.path.isfile(entry.path):
                yield from self._file(Origin(entry.path, folder, named=False), entry.path)
            else:  # a link to a directory may form a loop, and a pipe may never end
                self._skip(entry.path)

    def _file(self, origin: Origin, path_or_descriptor: str | int) -> Documents:
        is_path = isinstance(path_or_descriptor, str)
        try:
            file = io.FileIO(path_or_descriptor, closefd=is_path)
        except (OSError, ValueError) as error:
            yield unreadable(origin, chunks.as_source_error(error))
            return
        with file:
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                origin = origin._replace(file=file)
            else:
                origin = origin._replace(folder=None)
            yield from self._unpack(origin._replace(threadable=True), chunks.read_descriptor(file))

    def _url(self, url: str) -> Documents:
        from spex.source import remote

        try:
            if self._follow:
                raise SourceError("--follow takes a local file, not a URL")
            urls = remote.expand_url(url)
        except SourceError as error:
            yield unreadable(Origin(url), error)
            return
        for each in urls:
            yield from self._unpack(Origin(each, named=each == url), remote.read_url(each))

    def _unpack(self, origin: Origin, stream: Stream) -> Documents:
        """The documents in a stream, through any layers of compression and archives."""
        stream = chunks.explain_failures(stream)
        with closing(stream):
            try:
                formats.check_layers(origin.layers)
                format, head, whole = _peek(stream, 0 if origin.named else formats.HEAD_BYTES)
                if format in formats.ARCHIVES:
                    yield from self._archive(origin, format, whole)
                elif format != formats.PLAIN:
                    inner = origin._replace(layers=origin.layers + 1, threadable=False)
                    yield from self._unpack(inner, self._decompress(origin, format, whole))
                elif origin.named or _looks_like_xml(origin.name or "", head):
                    yield Document(origin, whole)
                else:
                    self._skip(origin.name or "")
            except SourceError as error:
                yield unreadable(origin, error)
            except OSError as error:
                yield unreadable(origin, chunks.as_source_error(error))

    def _decompress(self, origin: Origin, format: str, stream: Stream) -> Stream:
        from spex.source.compression import decompress

        threads = (self._threads or usable_cores()) if origin.threadable else 1
        file = origin.file
        if threads == 1 or (file and os.fstat(file.fileno()).st_size < chunks.CHUNK_BYTES // 4):
            return decompress(format, stream)
        if format == "bzip2" and file and isinstance(file.name, str):
            from spex.source import parallel_bzip2

            if parallel_bzip2.pays_for(file):
                return parallel_bzip2.decompress_in_parallel(file, threads)
        return chunks.read_ahead(decompress(format, stream))

    def _archive(self, origin: Origin, format: str, stream: Stream) -> Documents:
        from spex.source import archives

        if format == "tar":
            members = archives.tar_members(stream)
        else:
            members = archives.zip_members(stream, None if origin.layers else origin.file)
        with closing(members), closing(archives.DtdShelf()) as shelf:
            for name, content in members:
                if any(_is_hidden(part) for part in name.split("/")):
                    continue
                if name.lower().endswith(formats.DTD_SUFFIXES):
                    shelf.keep(name, content)
                    continue
                member = Origin(
                    name=f"{origin.name}/{name}" if origin.name else name,
                    folder=shelf.folder_of(name) or origin.folder,
                    file=origin.file,
                    layers=origin.layers + 1,
                    named=False,
                )
                yield from self._unpack(member, content)

    def _skip(self, name: str) -> None:
        self._skipped += 1
        if self._skipped <= _SKIPPED_NAMES_SHOWN:
            self._skipped_names.append(name)


def _adapt(source: object) -> tuple[Origin, Stream]:
    """Data, a file object or an iterable as a stream."""
    if isinstance(source, (bytes, bytearray, memoryview)):
        return Origin(None), chunks.read_iterable((source,))
    if isinstance(source, io.TextIOBase):
        raise TypeError(
            "spex reads bytes and finds the encoding itself, but this file is in text mode; "
            "open it with mode 'rb', or pass its .buffer"
        )
    if hasattr(source, "__aiter__"):
        raise TypeError("this source is asynchronous; use `async for match in query.aselect(...)`")
    if hasattr(source, "read"):
        name = getattr(source, "name", None)
        if not isinstance(name, str):
            return Origin(None), chunks.read_file(source)
        folder = os.path.dirname(os.path.abspath(name)) if os.path.isfile(name) else None
        return Origin(name, folder), chunks.read_file(source)
    if isinstance(source, Iterable):
        return Origin(None), chunks.read_iterable(source)
    raise TypeError(
        "a source is a path, bytes, a binary file or an iterable of bytes, "
        f"not {type(source).__name__}"
    )


def _peek(stream: Stream, at_least: int) -> tuple[str, bytes, Stream]:
    """The format of a stream, its first bytes, and the whole stream again."""
    first: Chunk = b""
    for chunk in stream:
        first = bytes(first) + chunk if first else chunk
        head = bytes(first[: formats.HEAD_BYTES])
        if len(head) >= at_least and (format := formats.recognise(head, complete=False)):
            return format, head, _prepend(first, stream)
        first = head  # a copy, since the next read may overwrite the chunk
    head = bytes(first)
    return formats.recognise(head, complete=True) or formats.PLAIN, head, _prepend(head, stream)


def _prepend(first: Chunk, rest: Iterator[Chunk]) -> Stream:
    yield first
    for chunk in rest:  # noqa: UP028 (`yield from` would close `rest`, which has an owner)
        yield chunk


def _is_hidden(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def _looks_like_xml(name: str, head: bytes) -> bool:
    """A name that promises XML is believed, so that a broken file is reported."""
    stem, suffix = os.path.splitext(name.lower())
    if suffix in _COMPRESSED:
        suffix = os.path.splitext(stem)[1]
    if suffix == ".xml":
        return True
    text = head.decode(detect(head)[0] or "ascii", "replace").lstrip("\ufeff \t\r\n")
    return text.startswith("<?xml" if suffix in _OTHER_MARKUP else "<")
