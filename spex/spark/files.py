"""The files that Spark's tasks will read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from spex.driver.loop import warn_in_python
from spex.driver.settings import Settings
from spex.errors import SourceError
from spex.source import remote
from spex.source.census import Note
from spex.source.document import Document
from spex.source.files import InputFile
from spex.source.urls import is_web_address, without_secrets


def listed_files(paths: Iterable[str], settings: Settings) -> Iterator[InputFile]:
    for path in paths:
        has_files = False
        for each in settings.lister(warn_in_python).inputs(path):
            if isinstance(each, InputFile):
                has_files = True
                yield each.measured() if each.is_url else each
            elif isinstance(each, Document):
                raise SourceError(f"{each.name}: {each.failure}")
            elif not isinstance(each, Note):
                raise SourceError(f"{path}: Spark's workers can read only regular files")
        if not has_files:
            raise SourceError(f"{without_secrets(path)}: no XML document is in it")


def files_so_far(path: str, settings: Settings) -> list[str]:
    """The locations in a folder or of a glob, which may have none yet."""
    is_url = "://" in path
    if not (is_url or os.path.exists(path) or any(wildcard in path for wildcard in "*?[")):
        raise SourceError(f"{path}: there is no such folder")
    found = []
    for each in settings.lister(lambda message: None).inputs(path):
        if isinstance(each, InputFile):
            # A stream's offsets hold bare locations, so a glob cannot choose members here.
            found += [each.location] * bool(settings.choice.verdict(each.origin))
        elif isinstance(each, Document) and (is_url or os.path.isdir(each.name or "")):
            raise SourceError(f"{each.name}: {each.failure}")  # Its files must not seem gone.
    # An object store has no empty folders, so one is listed as if it were a file.
    if is_url and found == [path] and not is_web_address(path):
        with remote.opened_system(path) as (system, name):
            found *= system.isfile(name)
    # Hadoop's tools give such names to what is no data, or is still being written.
    given = set(path.split("/"))
    return [
        name
        for name in found
        if not any(part.startswith((".", "_")) for part in set(name.split("/")) - given)
    ]
