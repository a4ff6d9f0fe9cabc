"""What kind of thing a source is."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from spex.driver.settings import Settings
from spex.source.chunks import Stream
from spex.source.document import Document, Origin
from spex.source.formats import PLAIN_SUFFIXES
from spex.source.listing import STANDARD_INPUT as STANDARD_INPUT_SOURCE
from spex.source.listing import Documents

STANDARD_INPUT = "-"


def for_lister(source: Any) -> Any:
    return STANDARD_INPUT_SOURCE if _is_standard_input(source) else source


def is_url(source: object) -> bool:
    return isinstance(source, str) and "://" in source[:12]


def is_opened(source: object) -> bool:
    """Whether the source is one input, although it may be iterable."""
    return isinstance(source, (str, bytes, bytearray, memoryview)) or hasattr(source, "read")


def is_record(item: object) -> bool:
    return isinstance(item, (Mapping, tuple, list))


def is_plain(source: object) -> bool:
    """Whether the file's name says CSV or JSON Lines. So a script serves XML and its exports."""
    if not isinstance(source, (str, os.PathLike)):
        return False
    suffixes = os.path.basename(source).lower().split(".")[1:][-2:]
    return any(f".{each}" in PLAIN_SUFFIXES for each in suffixes) and suffixes[-1] != "xml"


def is_stored(source: Any) -> bool:
    """Whether the source can be read again, as a pipe or an iterator cannot."""
    if isinstance(source, (bytes, bytearray, memoryview, list, tuple)):
        return True
    try:
        file = source.fileno() if hasattr(source, "fileno") else source
        mode = os.stat(0 if _is_standard_input(source) else file).st_mode
    except (OSError, TypeError, ValueError):
        return isinstance(source, (str, os.PathLike, io.BytesIO, io.StringIO))
    return stat.S_ISREG(mode) or stat.S_ISDIR(mode)


def is_followed(source: object, settings: Settings) -> bool:
    return settings.follow and isinstance(source, str) and os.path.isfile(source)


@contextmanager
def looked_ahead(source: Any, settings: Settings) -> Iterator[Documents]:
    """The documents that a stored source has now. It can still be read afterwards."""
    file = io.FileIO(0, closefd=False) if _is_standard_input(source) else source
    position = file.tell() if hasattr(file, "seek") else None
    lister = settings._replace(follow=False, threads=1).lister(lambda message: None)
    try:
        with closing(lister.documents(for_lister(source))) as documents:
            yield documents
    finally:
        if position is not None:
            file.seek(position)


def rotations(path: str, settings: Settings, warn: Callable[[str], None]) -> Documents:
    """A followed file, as a new document each time that it is truncated or replaced."""
    from spex.source.follow import until_rotated

    opener, has_ended = settings.lister(warn).opener, True

    def stream() -> Stream:
        nonlocal has_ended
        yield from until_rotated(path, warn)
        has_ended = True

    origin = Origin(path, os.path.dirname(os.path.abspath(path)))
    while has_ended:  # After an error, the same file would only give it again.
        has_ended = False
        with closing(opener.stream(origin, stream())) as contents:
            yield from (each for each in contents if isinstance(each, Document))


def _is_standard_input(source: object) -> bool:
    return isinstance(source, str) and source == STANDARD_INPUT
