"""The folder of a checkpoint. Its file has a line with the version, the pieces, and a checksum.

A new file is written beside the old one and renamed, so there is always exactly one whole state.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO

from spex import system
from spex.errors import SourceError
from spex.flow.codec import pack, read_pieces
from spex.flow.state import Pieces
from spex.source.checksum import crc32

VERSION = 1
STATE, DRAFT, LOCK = FILES = "checkpoint", "checkpoint.new", "checkpoint.lock"
_FIRST_LINE = re.compile(rb"spex checkpoint (\d{1,9})\n")
_CHECKSUM_BYTES = 4
_CHUNK_BYTES = 1 << 20


class CheckpointFolder:
    """The folder of a checkpoint. Only its owner can read it, and only one run can open it."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._state, self._draft, lock = (os.path.join(folder, name) for name in FILES)
        with self._explained("open"):
            os.makedirs(folder, mode=0o700, exist_ok=True)
            self._lock = system.open_descriptor(lock, os.O_RDWR | os.O_CREAT, 0o600)
            if not system.try_lock(self._lock):
                self.close()
                raise SourceError(f"{folder}: another run is using this checkpoint")

    @contextmanager
    def read(self) -> Iterator[Pieces | None]:
        """The pieces of the last commit, or None if there has been none."""
        if not os.path.exists(self._state):
            yield None
            return
        with self._explained("read"), open(self._state, "rb") as file:
            self._check(file)
            yield read_pieces(file)

    def write(self, pieces: Pieces) -> None:
        checksum = 0
        with self._explained("write"):
            try:
                with suppress(FileNotFoundError):
                    os.unlink(self._draft)
                opener = partial(system.open_descriptor, mode=0o600)
                with open(self._draft, "xb", opener=opener) as file:
                    file.write(b"spex checkpoint %d\n" % VERSION)
                    for data in map(pack, pieces):
                        checksum = crc32(data, checksum)
                        file.write(data)
                    file.write(checksum.to_bytes(_CHECKSUM_BYTES))
                    file.flush()
                    system.sync(file.fileno())
                system.replace(self._draft, self._state)
            finally:
                with suppress(OSError):
                    os.unlink(self._draft)
            system.sync_folder(self._folder)

    def close(self) -> None:
        os.close(self._lock)

    def _check(self, file: IO[bytes]) -> None:
        """Checks the version and the checksum, and leaves the file at its first piece."""
        if not (found := _FIRST_LINE.fullmatch(file.readline(32))):
            raise SourceError(f"{self._state}: this file is no checkpoint of spex")
        if (version := int(found[1])) != VERSION:
            raise SourceError(
                f"{self._state}: this checkpoint has format {version}, "
                f"but spex reads format {VERSION}"
            )
        start, checksum = file.tell(), 0
        left = os.fstat(file.fileno()).st_size - start - _CHECKSUM_BYTES
        while left > 0 and (data := file.read(min(left, _CHUNK_BYTES))):
            left, checksum = left - len(data), crc32(data, checksum)
        if file.read() != checksum.to_bytes(_CHECKSUM_BYTES):
            raise SourceError(f"{self._state}: this checkpoint is damaged; remove it to start anew")
        file.seek(start)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SourceError(
                f"{self._folder}: cannot {action} the checkpoint: {error.strerror}"
            ) from None
