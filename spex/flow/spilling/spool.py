"""Temporary files of blocks, and the estimates that decide what goes there."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, TypeVar

from spex import system
from spex.errors import SourceError
from spex.flow.columns import Row

BLOCK_BYTES = 128 << 10  # about what a reader of a spool holds at a time
_ROW_BYTES = 260  # the tuple, its time, and its places in lists and hash tables
_VALUE_BYTES = 50
_SAMPLE = 32
_HEADER = 8
_T = TypeVar("_T")


def weigh(row: Row) -> int:
    """About the bytes that it takes to keep a row. Equal rows weigh the same."""
    weight = _ROW_BYTES + _VALUE_BYTES * len(row)
    for value in row:
        if type(value) is str:
            weight += len(value) if value.isascii() else 4 * len(value)
        elif isinstance(value, (tuple, list, dict, bytes)):
            weight += len(repr(value))
    return weight


def weigh_all(rows: Sequence[Row]) -> int:
    """From a sample."""
    sample = rows[:: len(rows) // _SAMPLE | 1]
    return sum(map(weigh, sample)) * len(rows) // max(len(sample), 1)


def in_blocks(items: Iterable[_T], weight_of: Callable[[_T], int]) -> Iterator[list[_T]]:
    block, weight = [], 0
    for item in items:
        block.append(item)
        weight += weight_of(item)
        if weight >= BLOCK_BYTES:
            yield block
            block, weight = [], 0
    if block:
        yield block


class Spool(Generic[_T]):
    """The file has no name, so nobody else can open it, and it goes however the process ends."""

    def __init__(self) -> None:
        self._size = 0
        with _explaining("create"):
            self._file = tempfile.TemporaryFile(buffering=0, prefix="spex-")  # noqa: SIM115

    def append(self, block: _T) -> None:
        try:
            data = pickle.dumps(block, pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise SourceError(f"a value cannot spill to disk: {error}; raise max_memory") from None
        with _explaining("write"):
            self._file.seek(self._size)
            system.write_all(self._file.fileno(), len(data).to_bytes(_HEADER) + data)
        self._size += _HEADER + len(data)

    def __iter__(self) -> Iterator[_T]:
        offset = 0
        while offset < self._size:
            with _explaining("read"):
                length = int.from_bytes(self._read(_HEADER, offset))
                block = pickle.loads(self._read(length, offset + _HEADER))
            offset += _HEADER + length
            yield block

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
