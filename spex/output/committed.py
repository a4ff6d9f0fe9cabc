"""Outputs that a checkpoint can take back to its last commit.

Their bytes must not depend on when the commits came. So a compressed file has members of one size,
and a folder of Parquet has parts of one size. What fills no whole one is the *rest*: the checkpoint
holds it, and readers find it in a last member or part, which is replaced as it grows.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from spex import system
from spex.output.compression import Compressor
from spex.output.files import GrowingFile, OutputError, explained
from spex.source.checksum import crc32
from spex.source.chunks import CHUNK_BYTES
from spex.source.formats import compression_of

if TYPE_CHECKING:
    from spex.output.column_types import ColumnType

MEMBER_BYTES = 512 << 10
PART_ROWS = 1 << 16
_PART = re.compile(r"part-(\d{8})\.parquet")
_DRAFT = ".part.new"  # Readers of a folder pass over a name with a dot.


class CommittedFile(GrowingFile):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._format, self._compressor = compression_of(path), None
        self._checksum = 0  # of the `_kept` bytes
        self._rest = bytearray()
        self._shows_rest = False
        with explained(path):
            system.sync_folder(os.path.dirname(os.path.realpath(path)))

    def write(self, data: bytes) -> None:
        self.begin()
        self.has_content = True
        if not self._format:
            self._keep(data)
            return
        self._rest += data
        self._shows_rest = False
        while len(self._rest) >= MEMBER_BYTES:
            self._cut_back()
            self._keep(self._member(self._rest[:MEMBER_BYTES]))
            del self._rest[:MEMBER_BYTES]

    def flush(self) -> None:
        if self._format and self.is_in_use and not self._shows_rest:
            self._cut_back()
            if self._rest or not self._kept:  # Even an empty file needs a member.
                self._put(self._member(self._rest))
            self._shows_rest = True

    def commit_point(self) -> dict[str, Any]:
        self.flush()
        with explained(self.path):
            system.sync(self.descriptor)
        return {"length": self._kept, "checksum": self._checksum, "rest": bytes(self._rest)}

    def resume(self, point: dict[str, Any]) -> None:
        left, checksum = point["length"], 0
        with explained(self.path), system.open_to_read(self.path) as file:
            while data := file.read(min(left, CHUNK_BYTES)):
                left, checksum = left - len(data), crc32(data, checksum)
        if left or checksum != point["checksum"]:
            raise _changed(self.path)
        self._kept, self._checksum, self._rest = point["length"], checksum, bytearray(point["rest"])
        self.has_header = bool(self._kept or self._rest)

    def _keep(self, data: bytes) -> None:
        self._put(data)
        self._kept, self._checksum = self._kept + len(data), crc32(data, self._checksum)

    def _member(self, data: bytearray) -> bytes:
        compressor = Compressor(self._format or "")
        return compressor.compress(bytes(data)) + compressor.flush()


class ParquetParts:
    """A folder whose every part is a finished file. It touches no other file there."""

    def __init__(self, path: str, names: Sequence[str], types: Sequence[ColumnType | None]) -> None:
        if os.path.exists(path) and not os.path.isdir(path):
            raise OutputError(
                f"with a checkpoint, {path} is a folder of parts; move that file away"
            )
        self._path, self._names, self._types = path, names, types
        self._parts = 0  # whole ones
        self._rest: list[list[Any]] = [[] for _ in names]
        self._has_begun = self._shows_rest = False
        self._encoded([[] for _ in names])  # so that a missing library is known at once

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        self._shows_rest = False
        for rest, column in zip(self._rest, columns, strict=True):
            rest += column
        while len(self._rest[0]) >= PART_ROWS:
            self._write_part([column[:PART_ROWS] for column in self._rest])
            self._parts, self._rest = self._parts + 1, [each[PART_ROWS:] for each in self._rest]

    def commit_point(self) -> dict[str, Any]:
        if self._rest[0]:
            self.close()
        return {"parts": self._parts, "rest": self._rest}

    def resume(self, point: dict[str, Any]) -> None:
        self._parts, self._rest = point["parts"], point["rest"]
        if not all(os.path.isfile(self._place(number)) for number in range(self._parts)):
            raise _changed(self._path)

    def close(self) -> None:
        self._begin()
        if not self._shows_rest and (self._rest[0] or not self._parts):
            self._write_part(self._rest)
        self._shows_rest = True

    def _begin(self) -> None:
        if not self._has_begun:
            with explained(self._path):
                os.makedirs(self._path, exist_ok=True)
                system.sync_folder(os.path.dirname(os.path.realpath(self._path)))
                for name in os.listdir(self._path):
                    found = _PART.fullmatch(name)
                    if name == _DRAFT or (found and int(found[1]) >= self._parts):
                        os.unlink(os.path.join(self._path, name))
            self._has_begun = True

    def _write_part(self, columns: list[list[Any]]) -> None:
        self._begin()
        draft, content = os.path.join(self._path, _DRAFT), self._encoded(columns)
        with explained(self._path):
            with open(draft, "wb") as file:
                file.write(content)
                file.flush()
                system.sync(file.fileno())
            system.replace(draft, self._place(self._parts))
            system.sync_folder(self._path)

    def _encoded(self, columns: list[list[Any]]) -> bytes:
        from spex.output.parquet import ParquetWriter

        pieces: list[bytes] = []
        writer = ParquetWriter(self._names, self._types, pieces.append)
        writer.write(columns)
        writer.close()
        return b"".join(pieces)

    def _place(self, number: int) -> str:
        return os.path.join(self._path, f"part-{number:08}.parquet")


def _changed(path: str) -> OutputError:
    return OutputError(
        f"{path} lacks results that the checkpoint has committed; "
        "put it back, or remove the checkpoint to start anew"
    )
