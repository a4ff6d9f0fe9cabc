"""ORDER BY and LIMIT."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from spex.flow.accumulators.exact import recount, sorted_list
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.state import Pieces
from spex.flow.times import BEGINNING, END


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
    """The first rows of a relation. When an instant has changed it, they all leave and come again,
    so that an RSTREAM after it has them in order. Of rows that tie, the older is first."""

    saved = ("_counts", "_shown", "_instant", "_has_changed")

    def __init__(
        self, caption: str, keys: tuple[SortKey, ...], limit: int | None, deletes: bool, grows: bool
    ) -> None:
        self._caption, self._keys, self._limit, self._grows = caption, keys, limit, grows
        self._most = END if deletes or limit is None else limit  # others can never be shown
        self._counts: dict[Row, int] = {}
        self._ranks: dict[Row, tuple[Any, ...]] = {}  # each ends with a number and its row
        self._ranking = sorted_list()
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
            if not recount(self._counts, row, sign):
                self._ranking.remove(self._ranks.pop(row))
            elif row not in self._ranks:
                self._rank(row)
                if len(self._ranks) > self._most:
                    last = self._ranking.pop()[-1]
                    del self._ranks[last], self._counts[last]
        if self.frontiers[0] > self._instant:
            yield from self._show()

    def _rank(self, row: Row) -> None:
        self._ranked += 1
        self._ranks[row] = (
            *chain.from_iterable(k.rank(row) for k in self._keys),
            self._ranked,
            row,
        )
        self._ranking.add(self._ranks[row])

    def _show(self) -> Iterator[Change]:
        if self._has_changed:
            copies = (repeat(rank[-1], self._counts[rank[-1]]) for rank in self._ranking)
            rows = list(islice(chain.from_iterable(copies), self._limit))
            old, self._shown, self._has_changed = self._shown, rows, False
            if old != rows:
                yield from ((self._instant, row, -1) for row in old)
                yield from ((self._instant, row, 1) for row in rows)

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        for row in self._counts:
            self._rank(row)

    def right_from(self, start: int) -> int:
        return END if self._grows else start

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the rows in order", len(self._counts)),)

    def caveat(self) -> str | None:
        is_kept = self._grows and self._most == END
        return "it keeps a relation that has no window" if is_kept else None
