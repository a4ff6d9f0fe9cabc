"""Temporary files of blocks."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, Generic, TypeVar

from spex import system
from spex.errors import SourceError

BLOCK_BYTES = 128 << 10  # about what a reader of a spool holds at a time
_HEADER = 8
_T = TypeVar("_T")


def block_slices(weights: Iterable[int]) -> Iterator[slice]:
    """Cuts items that have these weights into blocks of about `BLOCK_BYTES`."""
    ends, start = [0, *accumulate(weights)], 0
    while start < len(ends) - 1:
        end = bisect_left(ends, ends[start] + BLOCK_BYTES, start)
        yield slice(start, end)
        start = end


def _pickled(block: object) -> bytes:
    import pickle

    try:
        return pickle.dumps(block, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise SourceError(f"a value cannot spill to disk: {error}; raise max_memory") from None


def _unpickled(data: bytearray) -> Any:
    import pickle

    return pickle.loads(data)


class Spool(Generic[_T]):
    """A file of blocks with no name, so nobody else can open it, and it goes with the process."""

    def __init__(
        self, pack: Callable[[_T], bytes] = _pickled, unpack: Callable[[Any], _T] = _unpickled
    ) -> None:
        import tempfile  # slow to import, like pickle, and most runs never spill

        self.size, self._pack, self._unpack = 0, pack, unpack
        with _explaining("create"):
            system.allow_many_files()  # Each join may have a file for each of its partitions.
            self._file = tempfile.TemporaryFile(buffering=0, prefix="spex-")  # noqa: SIM115

    def append(self, block: _T) -> None:
        data = self._pack(block)
        with _explaining("write"):
            self._file.seek(self.size)
            system.write_all(self._file.fileno(), len(data).to_bytes(_HEADER) + data)
        self.size += _HEADER + len(data)

    def __iter__(self) -> Iterator[_T]:
        return (block for block, _ in self.blocks_from(0))

    def blocks_from(self, offset: int) -> Iterator[tuple[_T, int]]:
        """The blocks from an offset on, each with the offset of the next."""
        return ((self._unpack(data), end) for data, end in self.packed_from(offset))

    def packed_from(self, offset: int) -> Iterator[tuple[bytearray, int]]:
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
