"""Reading a large file from the system's cache in place. A copy would take a third of the time."""

from __future__ import annotations

import os
from collections.abc import Iterator

from spex.errors import SourceError

MAPPING_BYTES = 2 << 20


def mapped_chunks(descriptor: int, start: int, end: int, chunk_bytes: int) -> Iterator[memoryview]:
    """It stops where the file ends or cannot be mapped, and the caller reads on from there."""
    try:
        from spex.source._mapping import Mapping
    except ImportError:  # This installation had no compiler, or this system has no mmap.
        return
    while start < (stop := min(end, os.fstat(descriptor).st_size)):
        offset = start - start % MAPPING_BYTES
        try:
            mapping = Mapping(descriptor, offset, min(MAPPING_BYTES, stop - offset))
        except OSError:
            return
        view = memoryview(mapping)
        while chunk := view[start - offset : start - offset + chunk_bytes]:
            start += len(chunk)
            if start > os.fstat(descriptor).st_size:
                return
            yield chunk
            if mapping.has_failed():
                raise SourceError("the file was cut short or became unreadable while it was read")
