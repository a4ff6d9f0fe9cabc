"""Files as values that can be sent to a worker and opened there."""

from __future__ import annotations

import os
import stat
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from spex.driver.passes import Warn
from spex.errors import SourceError
from spex.source import remote
from spex.source.boundaries import PlainFile
from spex.source.chunks import CHUNK_BYTES, Chunk, as_source_error, split
from spex.source.document import Document, Origin, unreadable
from spex.source.opener import Documents, Opener, Source

INDEX_SUFFIX = ".spex-index"
_LARGEST_REQUEST = 16 << 20
# Each file system has its own words for the version of a file.
_VERSION_KEYS = ("mtime", "ETag", "etag", "generation", "LastModified", "last_modified", "created")


class InputFile(NamedTuple):
    name: str  # as the user knows it
    location: str  # an absolute path or a URL
    is_url: bool
    named: bool  # by the user, as opposed to found in a folder
    size: int | None  # None on the web, where a server need not serve ranges
    version: str

    @classmethod
    def at(cls, name: str, *, is_url: bool, named: bool = True) -> InputFile:
        if not is_url:
            status = os.stat(name)
            version = str(status.st_mtime_ns)
            return cls(name, os.path.abspath(name), False, named, status.st_size, version)
        if remote.is_web_address(name):
            return cls(name, name, True, named, None, "")
        with remote.opened_system(name) as (system, path):
            info = system.info(path)
        version = next((str(info[key]) for key in _VERSION_KEYS if key in info), "")
        return cls(name, name, True, named, info["size"], version)

    @property
    def origin(self) -> Origin:
        folder = None if self.is_url else os.path.dirname(self.location)
        return Origin(self.name, folder, named=self.named)

    def documents(self, warn: Warn) -> Documents:
        """Those in the whole file, through any compression and archives."""
        return _WorkerOpener(follow=False, threads=1, warn=warn).inside(self)

    @contextmanager
    def opened(self) -> Iterator[PlainFile]:
        """For reading by position, if it is still the file that was listed."""
        try:
            now = self.at(self.location, is_url=self.is_url)
            file = None if self.is_url else open(self.location, "rb", buffering=0)  # noqa: SIM115
        except (OSError, SourceError) as error:
            raise SourceError(f"{self.name}: {as_source_error(error)}") from None
        try:
            if (now.size, now.version) != (self.size, self.version):
                raise SourceError(f"{self.name}: the file has changed since it was split")
            yield PlainFile(file.fileno()) if file else _RemoteFile(self)
        finally:
            if file:
                file.close()


def read_range(file: PlainFile, start: int, end: int) -> bytes:
    return b"".join(map(bytes, file.chunks(start, end)))


class _RemoteFile(PlainFile):
    def __init__(self, file: InputFile) -> None:
        self._url, self._size = file.location, file.size or 0

    def chunks(self, start: int, end: int) -> Iterator[Chunk]:
        """Requests grow, since a reader may want only the first bytes."""
        end, request = min(end, self._size), CHUNK_BYTES
        while start < end:
            with remote.opened_system(self._url) as (system, path):
                data = system.cat_file(path, start, min(end, start + request))
            if not data:
                return
            yield from split(data)
            start, request = start + len(data), min(4 * request, _LARGEST_REQUEST)


def list_inputs(source: Source, warn: Warn) -> Generator[InputFile | Document, None, None]:
    """Without opening the files. What no worker could open, such as a pipe, is a document."""
    documents = _Lister(follow=False, threads=None, warn=warn).documents(source)

    def inputs() -> Generator[InputFile | Document, None, None]:
        with closing(documents):
            for each in documents:
                yield each.file if isinstance(each, _Listed) else each

    return inputs()


def list_files_so_far(path: str) -> list[str]:
    """The locations in a folder or of a glob, which may have none yet."""
    if "://" in path:
        found = remote.expand_url(path)
        if found == [path]:  # An object store has no empty folders.
            with remote.opened_system(path) as (system, name):
                found *= system.isfile(name)
    elif os.path.exists(path) or any(wildcard in path for wildcard in "*?["):
        found = []
        for each in _Lister(follow=False, threads=None, warn=lambda message: None)._path(path):
            if isinstance(each, _Listed):
                found.append(each.file.location)
            elif os.path.isdir(each.name or ""):  # Its files must not seem to have gone.
                raise SourceError(f"{each.name}: this folder cannot be listed")
    else:
        raise SourceError(f"{path}: there is no such folder")
    # Hadoop's tools give such names to what is no data, or is still being written.
    given = set(path.split("/"))
    return [
        name
        for name in found
        if not any(part.startswith((".", "_")) for part in set(name.split("/")) - given)
    ]


class _Listed(Document):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file.origin, iter(()))
        self.file = file


class _Lister(Opener):
    def _file(self, origin: Origin, path_or_descriptor: Any) -> Documents:
        try:
            if stat.S_ISREG(os.stat(path_or_descriptor).st_mode):
                yield _Listed(InputFile.at(path_or_descriptor, is_url=False, named=origin.named))
                return
        except (OSError, ValueError):
            pass  # Opening it will say why.
        yield from super()._file(origin, path_or_descriptor)

    def _url(self, url: str) -> Documents:
        try:
            for each in remote.expand_url(url):
                if not each.endswith(INDEX_SUFFIX):
                    yield _Listed(InputFile.at(each, is_url=True, named=each == url))
        except SourceError as error:
            yield unreadable(Origin(url), error)


class _WorkerOpener(Opener):
    def inside(self, file: InputFile) -> Documents:
        if file.is_url:
            documents = self._unpack(file.origin, remote.read_url(file.location))
        else:
            documents = self._file(file.origin, file.location)
        return self._reported(file.name, documents) if file.named else documents

    def _skip(self, name: str) -> None:
        self._warn(f"skipped a file that is not XML: {name}")
