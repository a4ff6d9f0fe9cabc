"""The cuts of a file, stored beside it so that no later job has to find them."""

from __future__ import annotations

import hashlib
import json
import os
import posixpath
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

from spex.cluster.summaries import read_excerpt
from spex.driver.sink import Warn
from spex.errors import SourceError
from spex.output.files import write_whole
from spex.source import remote
from spex.source.charsets import to_the_letter
from spex.source.cut import Cut, Excerpt, InputPlace
from spex.source.files import InputFile
from spex.source.formats import INDEX_SUFFIX
from spex.source.plain_file import FILE_END
from spex.source.urls import without_secrets
from spex.system import with_slashes

VERSION = 1
_FORMAT = "spex-index"
_SAMPLED_BYTES = 64 << 10


def index_location(file: InputFile, folder: str | None) -> str:
    """A hidden file. In a `folder` of its own, its name also tells equally named files apart."""
    home, name = posixpath.split(with_slashes(file.location))
    if folder is not None:
        home = folder if "://" in folder else os.path.abspath(folder)
        name += "." + hashlib.sha256(os.fsencode(file.location)).hexdigest()[:12]
    return posixpath.join(home, f".{name}{INDEX_SUFFIX}")


def write_index(file: InputFile, codec: str, cuts: Iterable[Cut], folder: str | None) -> str:
    """Returns its location."""
    content = {"format": _FORMAT, "version": VERSION, "cuts": list(map(_stored, cuts))}
    data = json.dumps({**content, "file": _identity(file, codec)}).encode()
    location = index_location(file, folder)
    if "://" in location:
        with remote.opened_system(location) as (system, path):
            system.pipe_file(path, data)
    else:
        os.makedirs(os.path.dirname(location), exist_ok=True)
        write_whole(location, data)
    return location


def read_index(file: InputFile, codec: str, folder: str | None, warn: Warn) -> list[Cut] | None:
    """The stored cuts of a file, or None if it has no index that can be used."""
    location = index_location(file, folder)
    try:
        if (data := _content(location)) is None:
            return None
        index = json.loads(data)
        if index["format"] != _FORMAT or index["version"] != VERSION:
            problem = f"has version {index['version']}, but this spex reads version {VERSION}"
        elif not _describes(index["file"], file, codec):
            problem = f"is stale: {file.name} has changed, or is read in another encoding"
        else:
            excerpt = cache(partial(read_excerpt, file))
            return [_cut(excerpt, *each) for each in index["cuts"]]
    except (OSError, SourceError) as error:
        problem = f"cannot be read ({error})"
    except (ValueError, LookupError, TypeError):
        problem = "is damaged"
    shown = without_secrets(location)
    warn(f"the index {shown} {problem}; scanning instead, until spex.spark.index renews it")
    return None


def _content(location: str) -> bytes | None:
    if "://" in location:
        with remote.opened_system(location) as (system, path):
            return bytes(system.cat_file(path)) if system.exists(path) else None
    if not os.path.exists(location):
        return None
    with open(location, "rb") as file:
        return file.read()


def _describes(identity: Any, file: InputFile, codec: str) -> bool:
    """Both readings of an ISO label have the same cuts. Only the offsets in errors may differ."""
    stored = str(identity["codec"])
    return to_the_letter(stored) == to_the_letter(codec) and identity == _identity(file, stored)


def _identity(file: InputFile, codec: str) -> dict[str, object]:
    """The digest of both ends catches a copy that was given the old time."""
    size = file.size or 0
    starts = (0, max(size - _SAMPLED_BYTES, 0))
    ends = [read_excerpt(file, at, at + _SAMPLED_BYTES).content for at in starts]
    digest = hashlib.sha256(b"".join(ends)).hexdigest()
    return {"size": size, "version": file.version, "ends": digest, "codec": codec}


def _stored(cut: Cut) -> tuple[object, ...]:
    """A cut as the index holds it, with each excerpt as its span in the file."""
    spans = ([each.span for each in excerpts] for excerpts in (cut.prolog, cut.ancestors))
    return cut.position, cut.place, *spans


def _cut(excerpt: Callable[[int, int], Excerpt], position: Any, place: Any, *spans: Any) -> Cut:
    offset, line, column = map(_count, place)
    prolog, ancestors = (tuple(excerpt(_count(a), _count(b)) for a, b in each) for each in spans)
    return Cut(_count(position), InputPlace(offset, line, column), prolog, ancestors)


def _count(value: object) -> int:
    if not isinstance(value, int) or not 0 <= value < FILE_END:
        raise ValueError(value)
    return value
