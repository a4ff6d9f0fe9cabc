"""Files as values that can be sent to a worker."""

from __future__ import annotations

import os

from spex.source.document import Origin
from spex.source.urls import is_read_whole, without_secrets
from spex.tuples import NamedTuple

# Each file system has its own words for the version of a file.
_VERSION_KEYS = ("mtime", "ETag", "etag", "generation", "LastModified", "last_modified", "created")


class InputFile(NamedTuple):
    """A regular file, or a URL."""

    origin: Origin
    location: str  # an absolute path or a URL
    is_url: bool = False
    size: int | None = None  # of a URL, only once it is `measured`
    version: str = ""

    @classmethod
    def at(cls, name: str, *, is_url: bool, named: bool = True) -> InputFile:
        if is_url:
            return cls(Origin(without_secrets(name), named=named), name, is_url=True).measured()
        location = os.path.abspath(name)
        return cls(Origin(name, os.path.dirname(location), named=named), location).measured()

    @property
    def name(self) -> str:
        """The file's name as the user knows it."""
        return self.origin.name or self.location

    def measured(self) -> InputFile:
        """This file with its present size and version. A URL that is only read whole has none."""
        if not self.is_url:
            status = os.stat(self.location)
            return self._replace(size=status.st_size, version=str(status.st_mtime_ns))
        from spex.source import remote

        if is_read_whole(self.location):
            return self
        with remote.opened_system(self.location) as (system, path):
            info = system.info(path)
        version = next((str(info[key]) for key in _VERSION_KEYS if key in info), "")
        return self._replace(size=info["size"], version=version)
