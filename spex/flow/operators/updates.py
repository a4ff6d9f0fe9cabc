"""A relation that a stream of inserts and deletes updates."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, repeat

from spex.errors import ConversionError
from spex.flow.accumulators.exact import recount
from spex.flow.batch import Batch, in_batches
from spex.flow.columns import Row
from spex.flow.formula import Formula, rows_over
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.times import BEGINNING
from spex.output.rows import value_text
from spex.output.values import timestamp_text

_SIGNS = {"+": 1, "-": -1}


class Updates(Operator):
    """Keeps a relation's rows, to refuse the delete of one that is absent and for later queries."""

    permanent = True
    saved = ("_counts", "_latest")

    def __init__(self, name: str, sign: Formula, fields: tuple[Formula, ...]) -> None:
        self._name, self._sign, self._fields = name, sign, fields
        self._counts: dict[Row, int] = {}
        self._latest = BEGINNING

    def label(self) -> str:
        return f"relation {self._name}"

    def process(self, port: int, batch: Batch) -> Results:
        rows, signs, reason = rows_over(self._fields, batch), list[int](), ""
        for row, written in zip(rows, self._sign.over(batch), strict=True):
            if (sign := _SIGNS.get(written and written.strip())) is None:
                reason = f"has the {self._sign.text} {written!r}, which is neither + nor -"
            elif sign < 0 and row not in self._counts:
                reason = "deletes a row that the relation does not have"
            if sign is None or reason:
                break
            recount(self._counts, row, sign)
            signs.append(sign)
        if count := len(signs):
            self._latest = batch.times[count - 1]
            yield Batch(batch.times[:count], rows[:count], signs if -1 in signs else None)
        if reason:
            values, time = (
                ", ".join(map(value_text, rows[count])),
                timestamp_text(batch.times[count]),
            )
            raise ConversionError(f"{self._name}: the record ({values}) of {time} {reason}")

    def backlog(self) -> Iterable[Batch]:
        copies = [repeat((self._latest, row, 1), count) for row, count in self._counts.items()]
        return in_batches(chain.from_iterable(copies))

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the rows of the relation", len(self._counts)),)
