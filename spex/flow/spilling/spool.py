"""Temporary files of blocks."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Generic, TypeVar

from spex import system
from spex.errors import SourceError
from spex.flow.codec import PICKLED, Packed, Tagged, build_any, pack_some, split_any, unpacked

BLOCK_BYTES = 128 << 10  # about what a reader of a spool holds at a time
_HEADER = 8
_T = TypeVar("_T")


def block_slices(weights: Iterable[int], size: int = BLOCK_BYTES) -> Iterator[slice]:
    """Cuts items that have these weights into blocks of about that size."""
    ends, start = [0, *accumulate(weights)], 0
    while start < len(ends) - 1:
        end = bisect_left(ends, ends[start] + size, start)
        yield slice(start, end)
        start = end


class Spool(Generic[_T]):
    """A file of blocks with no name, so nobody else can open it, and it goes with the process."""

    def __init__(self) -> None:
        import tempfile  # slow to import, and most runs never spill

        self.size = 0
        self._has_pickles = False
        with _explaining("create"):
            system.allow_many_files()  # Each join may have a file for each of its partitions.
            self._file = tempfile.TemporaryFile(buffering=0, prefix="spex-")  # noqa: SIM115

    def append(self, block: _T) -> None:
        (data,) = pack_some([block], self._split)
        with _explaining("write"):
            self._file.seek(self.size)
            system.write_all(self._file.fileno(), len(data).to_bytes(_HEADER) + data)
        self.size += _HEADER + len(data)

    def __iter__(self) -> Iterator[_T]:
        return (block for block, _ in self.blocks_from(0))

    def blocks_from(self, offset: int) -> Iterator[tuple[_T, int]]:
        """The blocks from an offset on, each with the offset of the next."""
        return ((unpacked(data, build_any), end) for data, end in self._packed_from(offset))

    def block_at(self, offset: int) -> _T:
        return next(self.blocks_from(offset))[0]

    def pieces(self) -> Iterator[_T | Packed]:
        """The blocks for a checkpoint, which need only copy their bytes."""
        if self._has_pickles:
            return iter(self)
        return (Packed(data) for data, _ in self._packed_from(0))

    def _split(self, value: object) -> Tagged:
        tag, parts = split_any(value)
        self._has_pickles |= tag == PICKLED
        return tag, parts

    def _packed_from(self, offset: int) -> Iterator[tuple[bytearray, int]]:
        while offset < self.size:
            with _explaining("read"):
                data = self._read(int.from_bytes(self._read(_HEADER, offset)), offset + _HEADER)
            offset += _HEADER + len(data)
            yield data, offset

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
        import tempfile

        folder = f" in {tempfile.tempdir}" if tempfile.tempdir else ""
        raise SourceError(
            f"cannot {action} a temporary file{folder} for what exceeds --max-memory: "
            f"{error.strerror} (TMPDIR names another folder)"
        ) from None
