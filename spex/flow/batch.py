"""Tuples move in batches."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import compress, islice, repeat
from operator import iadd, itemgetter
from typing import Any, TypeAlias

from spex.flow.columns import Row
from spex.flow.kernels import weights

Change: TypeAlias = tuple[int, Row, int]  # a time, a row, and +1 or -1
BATCH_ROWS = 4096  # about where an operator that can give many more should cut
BATCH_BYTES = 2 << 20  # where such an operator should cut wide rows
_SAMPLED_ROWS = 16


class Batch:
    """Rows in time order. Each enters a stream or a relation, or with the sign -1 leaves it.

    Readers give whole columns, of numbers as arrays, and rows are made only when an operator asks
    for them. So ordering, picking columns and aggregating cost no Python code per tuple. Several
    queues may hold one batch: never change it, nor a list that it gives out.
    """

    __slots__ = ("_columns", "_rows", "_weight", "signs", "times")

    def __init__(
        self,
        times: Sequence[int],
        rows: Sequence[Row] | None = None,
        signs: Sequence[int] | None = None,
        *,
        columns: Sequence[Sequence[Any]] | None = None,
    ) -> None:
        self.times = times
        self.signs = signs  # None if all are +1
        self._rows = rows
        self._columns = columns
        self._weight: int | None = None

    @staticmethod
    def of(changes: Sequence[Change]) -> Batch:
        if not changes:
            return EMPTY
        times, rows, signs = zip(*changes, strict=True)
        return Batch(times, rows, signs if -1 in signs else None)

    @staticmethod
    def joined(batches: Iterable[Batch]) -> Batch:
        parts = [batch for batch in batches if batch]
        if len(parts) < 2:
            return parts[0] if parts else EMPTY
        times = _concatenate(part.times for part in parts)
        signs = None
        if any(part.signs for part in parts):
            signs = _concatenate(part.signs or [1] * len(part) for part in parts)
        if all(part._columns for part in parts):
            columns = zip(*(part._columns or () for part in parts), strict=True)
            return Batch(times, None, signs, columns=list(map(_concatenate, columns)))
        return Batch(times, _concatenate(part.rows for part in parts), signs)

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Change]:
        return zip(self.times, self.rows, self.signs or repeat(1), strict=False)

    def __getitem__(self, part: slice) -> Batch:
        if part.indices(len(self)) == (0, len(self), 1):
            return self
        return self._rearranged(itemgetter(part))

    @property
    def rows(self) -> Sequence[Row]:
        if self._rows is None:
            columns = self._columns
            self._rows = list(zip(*columns, strict=True)) if columns else [()] * len(self)
        return self._rows

    def weight(self) -> int:
        """About the bytes of its rows, from a sample."""
        if self._weight is None:
            sample = self[:: len(self) // _SAMPLED_ROWS | 1]
            self._weight = sum(weights(sample.rows)) * len(self) // max(len(sample), 1)
        return self._weight

    def column(self, index: int) -> Sequence[Any]:
        if self._columns:
            return self._columns[index]
        return list(map(itemgetter(index), self.rows))

    def where(self, mask: Sequence[object]) -> Batch:
        return self._rearranged(lambda values: list(compress(values, mask)))

    def take(self, indexes: Sequence[int]) -> Batch:
        if len(indexes) > 1:
            return self._rearranged(itemgetter(*indexes))
        return self[indexes[0] : indexes[0] + 1] if indexes else EMPTY

    def at(self, times: Sequence[int]) -> Batch:
        """The same rows at other times."""
        return Batch(times, self._rows, self.signs, columns=self._columns)

    def _rearranged(self, pick: Any) -> Batch:
        times, signs = pick(self.times), self.signs and pick(self.signs)
        if self._columns:
            return Batch(times, None, signs, columns=list(map(pick, self._columns)))
        return Batch(times, pick(self.rows), signs)


EMPTY = Batch((), ())


def in_batches(changes: Iterable[Change]) -> Iterator[Batch]:
    """Cuts lazily, so that an operator with a flood of results waits for room in its queues."""
    rest = iter(changes)
    while some := list(islice(rest, BATCH_ROWS)):
        yield Batch.of(some)


def _concatenate(columns: Iterable[Sequence[Any]]) -> Sequence[Any]:
    parts = list(columns)
    if isinstance(last := parts[-1], array):
        with suppress(TypeError, OverflowError):  # such as for a null
            whole = array(last.typecode)
            for part in parts:
                whole.extend(part)
            return whole
    return reduce(iadd, parts, [])
