"""GROUP BY on any relation. A result is the key of a group, then the value of each call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from spex.flow.accumulators.calls import Call
from spex.flow.accumulators.exact import recount
from spex.flow.accumulators.grouping import Grouping, Groups
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.state import Pieces
from spex.flow.times import BEGINNING


class Aggregate(Operator):
    """A group that has changed is replaced when the instant is complete."""

    saved = ("_sizes", "_shown", "_changed", "_instant")

    def __init__(
        self, keys: tuple[Formula, ...], calls: tuple[Call, ...], deletes: bool, grows: bool
    ) -> None:
        self._grouping = Grouping(keys, calls, deletes)
        self.looks_back = grows
        self._groups: Groups = {}
        self._sizes: dict[Any, int] = {}
        self._shown: dict[Any, Row] = {}
        self._changed: dict[Any, None] = {}
        self._instant = BEGINNING

    def label(self) -> str:
        return self._grouping.label()

    def open(self) -> None:
        if not self._grouping.keys:  # then SQL has a row even for no input
            self._groups[()], self._sizes[()], self._changed[()] = self._grouping.new(), 1, None

    def process(self, port: int, batch: Batch) -> Results:
        return in_batches(self._changes(batch))

    def _changes(self, batch: Batch) -> Iterator[Change]:
        grouping, groups = self._grouping, self._groups
        keys, arguments = keys_over(grouping.keys, batch), grouping.arguments_by_row(batch)
        signs = batch.signs or [1] * len(batch)
        for time, key, values, sign in zip(batch.times, keys, arguments, signs, strict=True):
            if time != self._instant:
                yield from self._replace_changed()
                self._instant = time
            if (totals := groups.get(key)) is None:
                totals = groups[key] = grouping.new((time, key))
            grouping.change(totals, values, sign)
            recount(self._sizes, key, sign)
            self._changed[key] = None
        if self.frontiers[0] > self._instant:
            yield from self._replace_changed()

    def _replace_changed(self) -> Iterator[Change]:
        for key in self._changed:
            old, new = self._shown.pop(key, None), None
            if key in self._sizes:
                new = self._shown[key] = self._grouping.row(key, self._groups[key])
            else:
                del self._groups[key]
            if old != new:
                if old is not None:
                    yield self._instant, old, -1
                if new is not None:
                    yield self._instant, new, 1
        self._changed.clear()

    def save(self) -> Pieces:
        yield self._grouping.dump(self._groups)
        yield from super().save()

    def restore(self, pieces: Pieces) -> None:
        self._groups = self._grouping.load(next(pieces))
        super().restore(pieces)

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the totals of each group", len(self._groups)),)

    def caveat(self) -> str | None:
        return self._grouping.growth() if self.looks_back else None

    def error(self) -> str | None:
        return self._grouping.error()
