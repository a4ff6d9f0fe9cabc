"""Reading a growing file, as `tail -F` does."""

from __future__ import annotations

import io
import os
import time
from collections.abc import Callable

from spex import system
from spex.source.chunks import CHUNK_BYTES, STALL, STALL_SECONDS, Stream


def follow_file(path: str, warn: Callable[[str], None]) -> Stream:
    """The file from its start, then whatever is appended, then the file that replaces it."""
    while True:
        yield from until_rotated(path, warn)


def until_rotated(path: str, warn: Callable[[str], None]) -> Stream:
    """The bytes of a growing file, until it is truncated or replaced."""
    buffer = memoryview(bytearray(CHUNK_BYTES))

    def rest(file: io.FileIO) -> Stream:
        while count := file.readinto(buffer):
            yield buffer[:count]

    with system.open_to_read(path) as file:
        while not _was_replaced(file, path):
            if os.fstat(file.fileno()).st_size < file.tell():
                warn(f"{path} was truncated; reading it from its start")
                return
            yield from rest(file)
            yield STALL
            time.sleep(STALL_SECONDS)
        yield from rest(file)  # written between the last read and the rotation
    warn(f"{path} was replaced; following the new file")


def _was_replaced(file: io.FileIO, path: str) -> bool:
    try:
        named = os.stat(path)
    except FileNotFoundError:
        return False
    # Until the new file has content, the writer may still be using the old one.
    return named.st_size > 0 and not os.path.samestat(named, os.fstat(file.fileno()))
