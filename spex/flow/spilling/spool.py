"""Temporary files of blocks."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from spex import system
from spex.errors import SourceError

BLOCK_BYTES = 128 << 10  # about what a reader of a spool holds at a time
_HEADER = 8
_T = TypeVar("_T")


def in_blocks(items: Iterable[_T], weight_at: int, most: int = BLOCK_BYTES) -> Iterator[list[_T]]:
    """Cuts items into blocks of about `most` bytes. Each has its weight at `weight_at`."""
    block, weight = [], 0
    for item in items:
        block.append(item)
        weight += item[weight_at]  # type: ignore[index]
        if weight >= most:
            yield block
            block, weight = [], 0
    if block:
        yield block


class Spool(Generic[_T]):
    """A file of blocks with no name, so nobody else can open it, and it goes with the process."""

    def __init__(self) -> None:
        self.size = 0
        with _explaining("create"):
            self._file = tempfile.TemporaryFile(buffering=0, prefix="spex-")  # noqa: SIM115

    def append(self, block: _T) -> None:
        try:
            data = pickle.dumps(block, pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise SourceError(f"a value cannot spill to disk: {error}; raise max_memory") from None
        with _explaining("write"):
            self._file.seek(self.size)
            system.write_all(self._file.fileno(), len(data).to_bytes(_HEADER) + data)
        self.size += _HEADER + len(data)

    def __iter__(self) -> Iterator[_T]:
        return (block for block, _ in self.blocks_from(0))

    def blocks_from(self, offset: int) -> Iterator[tuple[_T, int]]:
        """The blocks from an offset on, each with the offset of the next."""
        while offset < self.size:
            with _explaining("read"):
                length = int.from_bytes(self._read(_HEADER, offset))
                block = pickle.loads(self._read(length, offset + _HEADER))
            offset += _HEADER + length
            yield block, offset

    def _read(self, size: int, offset: int) -> bytearray:
        data = bytearray(size)
        del data[system.read_at(self._file.fileno(), data, offset) :]
        return data

    def close(self) -> None:
        self._file.close()


@contextmanager
def _explaining(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = f" in {tempfile.tempdir}" if tempfile.tempdir else ""
        raise SourceError(
            f"cannot {action} a temporary file{folder} for what exceeds --max-memory: "
            f"{error.strerror} (TMPDIR names another folder)"
        ) from None
