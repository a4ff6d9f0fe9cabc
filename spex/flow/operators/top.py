"""ORDER BY and LIMIT."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from typing import Any

from spex.flow.accumulators.exact import sorted_list
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.state import Pieces
from spex.flow.times import BEGINNING, END
from spex.tuples import NamedTuple


class SortKey(NamedTuple):
    column: int
    descends: bool
    nulls_first: bool

    def rank(self, row: Row) -> tuple[Any, ...]:
        if (value := row[self.column]) is None:
            return (not self.nulls_first, None)
        return self.nulls_first, _Reversed((value,)) if self.descends else value


class _Reversed(tuple[Any]):
    __slots__ = ()
    __lt__ = tuple.__gt__


class Top(Operator):
    """The first rows of a relation. When an instant has changed them, they all leave and come
    again, so that an RSTREAM after it has them in order.

    Of rows that tie, the older is first, and of equal rows the oldest leaves first.
    """

    saved = ("_shown", "_instant", "_has_changed")

    def __init__(
        self,
        caption: str,
        keys: tuple[SortKey, ...],
        limit: int | None,
        width: int,
        deletes: bool,
        grows: bool,
    ) -> None:
        self._caption, self._keys, self._limit, self.looks_back = caption, keys, limit, grows
        self._width, self._deletes = width, deletes
        self._most = END if deletes or limit is None else limit  # others can never be shown
        self._ranking = sorted_list()  # each rank ends with a number of arrival and its row
        self._ranks: dict[Row, list[tuple[Any, ...]]] = {}  # if it deletes
        self._shown: list[Row] = []
        self._instant, self._has_changed, self._ranked = BEGINNING, False, 0

    def label(self) -> str:
        return f"top {self._caption}"

    def process(self, port: int, batch: Batch) -> Results:
        return in_batches(self._changes(batch))

    def _changes(self, batch: Batch) -> Iterator[Change]:
        for time, row, sign in batch:
            if time != self._instant:
                yield from self._show()
            self._instant, self._has_changed = time, True
            (self._add if sign > 0 else self._remove)(row)
        if self.frontiers[0] > self._instant:
            yield from self._show()

    def _add(self, row: Row) -> None:
        self._ranked += 1
        rank = (*chain.from_iterable(key.rank(row) for key in self._keys), self._ranked, row)
        self._ranking.add(rank)
        if self._deletes:
            self._ranks.setdefault(row, []).append(rank)
        elif len(self._ranking) > self._most:
            self._ranking.pop()

    def _remove(self, row: Row) -> None:
        self._ranking.remove(self._ranks[row].pop(0))
        if not self._ranks[row]:
            del self._ranks[row]

    def _show(self) -> Iterator[Change]:
        if self._has_changed:
            rows = [rank[-1] for rank in islice(self._ranking, self._limit)]
            old, self._shown, self._has_changed = self._shown, rows, False
            if old != rows:
                yield from ((self._instant, row, -1) for row in old)
                yield from ((self._instant, row, 1) for row in rows)

    def save(self) -> Pieces:
        """The count of each run of equal rows. A number after the row tells such runs apart."""
        runs = enumerate(groupby(rank[-1] for rank in self._ranking))
        yield {(*row, number): len(list(copies)) for number, (row, copies) in runs}
        yield from super().save()

    def restore(self, pieces: Pieces) -> None:
        for row in Counter(next(pieces)).elements():
            self._add(row[: self._width])
        super().restore(pieces)

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the rows in order", len(self._ranking)),)

    def caveat(self) -> str | None:
        is_kept = self.looks_back and self._most == END
        return "it keeps a relation that has no window" if is_kept else None
