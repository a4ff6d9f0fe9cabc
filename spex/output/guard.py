"""Finding out, before anything is written, whether an output would destroy an input."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing

from spex.output.files import STANDARD_OUTPUT, is_replaced, old_path, partial_path
from spex.source.choice import Choice
from spex.source.document import Document
from spex.source.files import InputFile
from spex.source.formats import DTD_SUFFIXES
from spex.source.listing import Lister, local_path


def endangered_input(
    path: str,
    sources: Iterable[str],
    others: Iterable[str],
    grammars: Iterable[str],
    choice: Choice,
) -> str | None:
    """The name of an input that writing to `path` would damage. Each may be "-".

    Args:
        sources: Where the documents are: files, folders, globs and URLs.
        others: Further files that the run reads, such as a script.
        grammars: A DTD or a schema that the user has named, which may have parts.
    """
    sources, grammars = [_local(each) for each in sources], list(grammars)
    named = [*sources, *others, *grammars]
    if not is_replaced(path):  # The shell has opened it, and emptied it unless it appends.
        status = _regular_file(1 if path == STANDARD_OUTPUT else path)
        return _same_as(status, named) if status and status.st_size else None
    for victim in (path, partial_path(path), old_path(path)):
        if status := _regular_file(victim):
            found = _same_as(status, named)
            if found or (
                status.st_size and (found := _listed(victim, status, sources, grammars, choice))
            ):
                return found
    return None


def _listed(
    victim: str, status: os.stat_result, sources: list[str], grammars: list[str], choice: Choice
) -> str | None:
    """Which parts a DTD or a schema has shows only as it is read, so any that may be one counts."""
    place = os.path.realpath(victim)
    if grammars and place.lower().endswith((".xsd", *DTD_SUFFIXES)):
        return victim
    lister = Lister(choice, follow=False, threads=1, warn=lambda message: None)
    for file in _files(lister, sources):
        if place.lower().endswith(DTD_SUFFIXES):
            folder = os.path.realpath(os.path.dirname(file.location))
            if place.startswith(os.path.join(folder, "")):
                return victim
        if _same_as(status, [file.location]):
            with closing(lister.opener.contents([file])) as contents:
                if any(isinstance(each, Document) for each in contents):
                    return file.name
    return None


def _files(lister: Lister, sources: list[str]) -> Iterator[InputFile]:
    for source in sources:
        if source != "-" and "://" not in source:
            yield from (each for each in lister.inputs(source) if isinstance(each, InputFile))


def _local(source: str) -> str:
    """The path behind a URL of a local file, also at the end of one of fsspec's chains."""
    return local_path(source.rpartition("::")[2]) if "://" in source else source


def _same_as(status: os.stat_result, names: Iterable[str]) -> str | None:
    for name in names:
        if (other := _regular_file(0 if name == "-" else name)) and os.path.samestat(status, other):
            return "(standard input)" if name == "-" else name
    return None


def _regular_file(file: str | int) -> os.stat_result | None:
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None
