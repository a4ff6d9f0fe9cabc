"""From what the user names to files, which any thread or worker can open, and to streams."""

from __future__ import annotations

import io
import os
import re
import stat
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from itertools import chain
from typing import IO, TypeAlias

from spex import system
from spex.errors import SourceError
from spex.source import chunks
from spex.source.census import Census, Note, Skipped, SourceEnd
from spex.source.choice import Choice
from spex.source.chunks import Chunk
from spex.source.document import Document, Origin, unreadable
from spex.source.files import InputFile
from spex.source.formats import INDEX_SUFFIX, PARTIAL_SUFFIX, looks_like_archive
from spex.source.opener import Contents, Opener
from spex.source.urls import FILE_SCHEMES, archive_and_member, without_secrets

Path: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Path | Chunk | IO[bytes] | Iterable[Chunk] | Iterable[Path] | Document
Documents: TypeAlias = Generator[Document, None, None]
Input: TypeAlias = InputFile | Document | Note | Contents  # the last of a stream, yet unopened
Inputs: TypeAlias = Generator[Input, None, None]


class StandardInput(os.PathLike[str]):
    """What `-` stands for on the command line. In Python, that is a file's name."""

    def __fspath__(self) -> str:
        return "-"


STANDARD_INPUT = StandardInput()
_DEVICES = ("/dev", "/dev/fd")  # A file that is given as /dev/stdin does not lie there.


class Lister:
    """Turns sources into inputs, and opens nothing but folders."""

    def __init__(
        self, choice: Choice, *, follow: bool, threads: int | None, warn: Callable[[str], None]
    ) -> None:
        self._choice, self._follow, self._warn = choice, follow, warn
        self.opener = Opener(choice, threads)

    def inputs(self, source: Source) -> Inputs:
        """A source of the wrong type is refused at once. Nothing is opened until it is needed."""
        if isinstance(source, Document):
            return (document for document in (source,))
        if source is STANDARD_INPUT:
            origin = Origin("(standard input)")
            return _with_end(origin.name, [self.opener.file(origin, 0)])
        if isinstance(source, (str, os.PathLike)):
            path = os.fsdecode(source)
            is_url = isinstance(source, str) and "://" in path and re.match(r"[\w+.:-]+://", path)
            if is_url:
                return _with_end(without_secrets(path), self._url(path))
            return _with_end(path, self._path(path))
        if isinstance(source, (bytes, bytearray, memoryview)):
            return self._items((source,))
        if isinstance(source, io.TextIOBase):
            raise TypeError(
                "spex reads bytes and finds the encoding itself, but this file is in text mode; "
                "open it with mode 'rb', or pass its .buffer"
            )
        if hasattr(source, "__aiter__"):
            raise TypeError(
                "this source is asynchronous; use `async for match in query.aselect(...)`"
            )
        if hasattr(source, "read"):
            origin = _origin_of(source)
            return _with_end(origin.name, [self.opener.stream(origin, chunks.read_file(source))])
        if isinstance(source, Iterable):
            return self._items(source)
        raise TypeError(
            "a source is a path, bytes, a binary file, or an iterable of bytes or of paths, "
            f"not {type(source).__name__}"
        )

    def documents(self, source: Source) -> Documents:
        return self._opened(self.inputs(source))

    def _opened(self, inputs: Inputs) -> Documents:
        census = Census(self._warn, self._choice.is_plain)
        with closing(inputs), closing(self.opener.contents(inputs)) as contents:
            for each in contents:
                if isinstance(each, Document):
                    census.has_document = True
                    yield each
                elif failure := census.note(each):
                    yield failure

    def _items(self, source: Iterable[object]) -> Inputs:
        """The first item tells chunks of one input from several inputs."""
        items = iter(source)
        try:
            first = next(items)
        except StopIteration:
            yield _refusal(None, "the source has no paths and no chunks; did a glob match nothing?")
            return
        except (OSError, EOFError) as error:
            yield unreadable(Origin(None), chunks.as_source_error(error))
            return
        if not isinstance(first, (str, os.PathLike, Document)):
            stream = chunks.read_iterable(chain([first], items))
            yield from _with_end(None, [self.opener.stream(Origin(None), stream)])
            return
        try:
            for item in chain([first], items):
                if not isinstance(item, (str, os.PathLike, Document)):
                    raise TypeError(f"a list of paths cannot also hold {type(item).__name__}")
                yield from self.inputs(item)
                if not isinstance(source, (list, tuple)):
                    yield SourceEnd(None, may_be_empty=True, may_stall=True)
        finally:
            if isinstance(first, Document) and isinstance(items, Generator):
                items.close()  # It holds the file of the document in hand.

    def _path(self, path: str, scheme: str = "") -> Inputs:
        """`scheme` goes in front of each name."""
        if os.path.lexists(path):
            yield from self._existing(path, scheme)
        elif path.lstrip("\ufeff \t\r\n").startswith("<"):
            advice = "this looks like XML, not like a path; pass XML as bytes or through a pipe"
            yield _refusal(repr(path[:30]) + "..." * (len(path) > 30), advice)
        elif not (found := _expanded(path)):
            if _has_wildcards(path):
                yield _refusal(scheme + path, "no file matches this pattern")
            else:
                yield from self._existing(path, scheme)
        elif self._follow and len(found) > 1:
            yield _refusal(scheme + path, "--follow takes one file, not several")
        else:
            for each, member in found:
                yield from self._existing(each, scheme, member, is_matched=_has_wildcards(path))

    def _existing(
        self, path: str, scheme: str, member: str = "", *, is_matched: bool = False
    ) -> Inputs:
        try:
            status, location = os.stat(path), os.path.abspath(path)
        except (OSError, ValueError) as error:
            yield unreadable(Origin(scheme + path), chunks.as_source_error(error))
            return
        folder = os.path.dirname(location)
        origin = Origin(scheme + path, None if folder in _DEVICES else folder, member=member)
        if stat.S_ISDIR(status.st_mode):
            if self._follow:
                yield _refusal(origin.name, "--follow takes one file, not a directory")
            else:
                yield from self._directory(path, scheme, "")
        elif not stat.S_ISREG(status.st_mode):
            yield self.opener.file(origin, path)
        elif self._is_output(status):
            if not is_matched:
                yield _refusal(origin.name, "this input is also the output")
        elif self._follow:
            from spex.source.follow import follow_file

            yield self.opener.stream(origin, follow_file(path, self._warn))
        else:
            yield InputFile(origin, location, False, status.st_size, str(status.st_mtime_ns))

    def _directory(self, path: str, scheme: str, below: str) -> Inputs:
        try:
            with os.scandir(path) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield unreadable(Origin(scheme + path), chunks.as_source_error(error))
            return
        folder = os.path.abspath(path)
        inside = os.path.join(folder, "")
        for entry in entries:
            if self._choice.leaves_out(entry.name):
                continue
            origin = Origin(scheme + entry.path, folder, named=False, below=below + entry.name)
            is_folder = entry.is_dir(follow_symlinks=False)
            if (verdict := self._choice.verdict(origin, is_folder=is_folder)) is False:
                continue
            if is_folder:
                yield from self._directory(entry.path, scheme, f"{origin.below}/")
            elif status := _regular_file(entry):
                if not self._is_output(status):
                    location = inside + entry.name
                    yield InputFile(
                        origin, location, False, status.st_size, str(status.st_mtime_ns)
                    )
            elif verdict:  # A link to a directory may form a loop, and a pipe may never end.
                yield Skipped(origin.name)

    def _is_output(self, status: os.stat_result) -> bool:
        return (status.st_dev, status.st_ino) in self._choice.outputs

    def _leads_to_output(self, url: str) -> bool:
        """A cache in front of a local folder lists its files as URLs."""
        url = url.rpartition("::")[2]
        try:
            return url.startswith(FILE_SCHEMES) and self._is_output(os.stat(local_path(url)))
        except OSError:
            return False

    def _url(self, url: str) -> Inputs:
        if url.startswith(FILE_SCHEMES):
            yield from self._path(local_path(url), url[: url.index("//") + 2])
            return
        from spex.source import remote

        try:
            if self._follow:
                raise SourceError("--follow takes a local file, not a URL")
            found = remote.expand_url(url) or [(url, None)] * bool(archive_and_member(url))
        except SourceError as error:
            yield unreadable(Origin(without_secrets(url)), error)
            return
        # As in a shell, a pattern takes hidden files only if it spells out their dot.
        asks_for_hidden = re.search(r"/\.[^/]*[*?[]|[*?[].*/\.", url)
        choice = self._choice._replace(hidden=True) if asks_for_hidden else self._choice
        for each, below in found:
            origin = Origin(without_secrets(each), named=below is None, below=below or "")
            if below is None or not (
                any(map(choice.leaves_out, below.split("/")))
                or below.endswith(INDEX_SUFFIX)
                or self._leads_to_output(each)
                or choice.verdict(origin) is False
            ):
                yield InputFile(origin, each, is_url=True)


def local_path(url: str) -> str:
    """The path in a URL of a local file. Anything else stays as it is."""
    if not url.startswith(FILE_SCHEMES):
        return url
    from urllib.parse import unquote

    path = os.path.expanduser(re.sub("^localhost/", "/", url.partition("://")[2]))
    if os.name == "nt":
        path = re.sub("^/(?=[A-Za-z]:)", "", path)
    decoded = unquote(path, errors="surrogateescape")
    # The names that spex prints are not quoted, and they must open too.
    is_literal = decoded != path and not _names_files(decoded) and _names_files(path)
    return path if is_literal else decoded


def _names_files(path: str) -> bool:
    return os.path.lexists(path) or bool(_expanded(path))


def _with_end(name: str | None, inputs: Iterable[Input]) -> Inputs:
    yield from inputs
    yield SourceEnd(name)


def _refusal(name: str | None, reason: str) -> Document:
    return unreadable(Origin(name), SourceError(reason))


def _origin_of(file: object) -> Origin:
    name = getattr(file, "name", None)
    if not isinstance(name, str):
        return Origin(None)
    return Origin(name, os.path.dirname(os.path.abspath(name)) if os.path.isfile(name) else None)


def _regular_file(entry: os.DirEntry[str]) -> os.stat_result | None:
    try:
        status = system.status_of(entry)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _has_wildcards(path: str) -> bool:
    return any(wildcard in path for wildcard in "*?[")


def _expanded(path: str) -> list[tuple[str, str]]:
    """For a path that names no file as it stands: the files that it means, each with a member."""
    parts = system.with_slashes(path).split("/")
    splits = [("/".join(parts[:n]), "/".join(parts[n:]).rstrip("/")) for n in range(1, len(parts))]
    for archive, member in splits:
        if os.path.isfile(archive):
            return [(archive, member)]
    if not _has_wildcards(path):
        return []
    if matched := _matching(path):
        # "**" matches the files below each directory as well.
        return [(each, "") for each in matched if "**" not in path or not os.path.isdir(each)]
    return [
        (each, member)
        for pattern, member in splits
        if looks_like_archive(pattern)
        for each in _matching(pattern)
        if os.path.isfile(each)
    ]


def _matching(pattern: str) -> list[str]:
    import glob

    paths = sorted(glob.glob(pattern, recursive=True))
    if pattern.endswith(PARTIAL_SUFFIX):
        return paths
    return [path for path in paths if not path.endswith(PARTIAL_SUFFIX)]
