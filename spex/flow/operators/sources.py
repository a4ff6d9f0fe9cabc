"""Where tuples come from, and where they go."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from spex.errors import ConversionError
from spex.flow.batch import Batch
from spex.flow.inlet import Inlet
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.plan import Plan
from spex.flow.spilling.backlog import Backlog
from spex.flow.state import Pieces, restore_run, save_run
from spex.flow.times import BEGINNING, END, is_printable

NEWEST_RESULTS = 20


class Source(Operator):
    """The tuples of an inlet, at their times of arrival."""

    permanent = True
    looks_back = False
    saved = ()

    def __init__(self, inlet: Inlet) -> None:
        self.inlet = inlet

    def label(self) -> str:
        return f"source {self.inlet.name} {self.inlet.detail}".strip()

    def process(self, port: int, batch: Batch) -> Results:
        return (batch,)

    def close(self) -> None:
        self.inlet.close()
        self.inlet.origin.wait()


class Table(Operator):
    """A stored relation: all of it is there before the first instant."""

    permanent = True
    memory_share = 1

    def __init__(self, name: str) -> None:
        self._name = name
        self._rows = Backlog()  # for later queries

    def label(self) -> str:
        return f"table {self._name}"

    def process(self, port: int, batch: Batch) -> Results:
        if batch:
            batch = Batch([BEGINNING] * len(batch), batch.rows)
            self._rows.append(batch, self.allowance)
            yield batch

    def frontier(self) -> int:
        return END if self.frontiers[0] == END else BEGINNING

    def last_instant(self, horizon: int) -> int:
        return BEGINNING

    def backlog(self) -> Iterable[Batch]:
        return self._rows

    def close(self) -> None:
        self._rows.close()

    def save(self) -> Pieces:
        return save_run(self._rows)

    def restore(self, pieces: Pieces) -> None:
        for batch in restore_run(pieces):
            self._rows.append(batch, self.allowance)

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the rows of the table", len(self._rows)),)


class Sink(Operator):
    """The end of a query. `identity` keeps it apart from an equal one."""

    needs_order = False
    looks_back = False
    saved = ()
    not_before = BEGINNING  # Earlier results lack tuples that a history has forgotten.

    def __init__(self, name: str, deliver: Callable[[Batch], None], identity: object) -> None:
        self.name = name
        self.newest: deque[Batch] = deque(maxlen=NEWEST_RESULTS)  # for the live view
        self._deliver = deliver

    def label(self) -> str:
        return f"output {self.name}"

    def process(self, port: int, batch: Batch) -> Results:
        if batch and self.not_before > BEGINNING and min(batch.times) < self.not_before:
            batch = batch.where([time >= self.not_before for time in batch.times])
        if batch and not is_printable(batch.times[-1]):
            self.process(port, batch.where(list(map(is_printable, batch.times))))
            raise ConversionError(f"{self.name}: a window ends after the year 9999")
        if batch:
            self._deliver(batch)
            self.newest.append(batch[-NEWEST_RESULTS:])
        return ()


def inlets_of(plan: Plan) -> list[Inlet]:
    return [cast(Inlet, each.arguments[0]) for each in plan.walk() if each.kind is Source]
