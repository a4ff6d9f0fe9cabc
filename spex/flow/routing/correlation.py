"""The operator behind several `from` clauses: a node of each, close in time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from spex.flow.aligned import Aligned, interleaved
from spex.flow.batch import BATCH_ROWS, Batch
from spex.flow.columns import Row
from spex.flow.operator import Results, Synopsis
from spex.flow.routing.conditions import Test
from spex.flow.state import Pieces
from spex.flow.store import Store


class Returned(NamedTuple):
    """A column with a list of elements, and the output that gets them."""

    port: int
    column: int
    output: int


class Correlate(Aligned):
    """A combination is complete when its latest node comes. Each gives all that is `returned`.

    A row is stored under the key (), and under each column and value that an equality looks up.
    """

    saved = ("_kept",)

    def __init__(
        self, caption: str, window: int, tests: Sequence[Test], returned: Sequence[Returned]
    ) -> None:
        self._caption, self._window, self._tests, self._returned = caption, window, tests, returned
        self.outputs = 1 + max(each.output for each in returned)
        self._windows: list[Store] = []
        self._kept = 0

    def label(self) -> str:
        return f"correlate {self._caption}"

    def open(self) -> None:
        super().open()
        self._windows = [Store(expires=True) for _ in self.frontiers]
        self._probes = dict.fromkeys(probe for test in self._tests for probe in test.equal)

    def advance(self, parts: Sequence[Batch]) -> Results:
        found: list[list[tuple[int, Row, int]]] = [[] for _ in range(self.outputs)]
        for time, rows in self._combinations(parts):
            for port, column, output in self._returned:
                found[output] += ((time, (xml,), 1) for xml in rows[port][column] or ())
                if len(found[output]) >= BATCH_ROWS:
                    yield output, Batch.of(found[output])
                    found[output] = []
        yield from enumerate(map(Batch.of, found))

    def _combinations(self, parts: Sequence[Batch]) -> Iterator[tuple[int, list[Row]]]:
        for time, port, row, _ in interleaved(parts):
            for window in self._windows:
                window.take_below((time - self._window,))
            rows = [row] * len(self._windows)
            if all(test.holds(rows) for test in self._tests if test.ports == {port}):
                yield from ((time, each) for each in self._completed(rows, frozenset({port})))
                own = (probe for probe in self._probes if probe.port == port)
                self._kept += 1
                for key in [(), *((p.column, value) for p in own for value in p.keys(row))]:
                    self._windows[port].add(key, (time, self._kept), row)

    def _completed(self, rows: list[Row], bound: frozenset[int]) -> Iterator[list[Row]]:
        if len(bound) == len(rows):
            yield rows
            return
        port, candidates = self._candidates(rows, bound)
        bound |= {port}
        tests = [test for test in self._tests if frozenset({port}) < test.ports <= bound]
        for rows[port] in candidates:
            if all(test.holds(rows) for test in tests):
                yield from self._completed(rows, bound)

    def _candidates(self, rows: list[Row], bound: frozenset[int]) -> tuple[int, Iterable[Row]]:
        """The input to bind next: one that an equality leads to, if there is one."""
        for pair in (test.equal for test in self._tests if test.equal):
            for known, wanted in (pair, pair[::-1]):
                if known.port in bound and wanted.port not in bound:
                    keys = ((wanted.column, value) for value in known.keys(rows[known.port]))
                    return wanted.port, self._with_keys(wanted.port, keys)
        port = min(set(range(len(rows))) - bound)
        return port, self._with_keys(port, [()])

    def _with_keys(self, port: int, keys: Iterable[Row]) -> list[Row]:
        found = dict(entry for key in keys for entry in self._windows[port].by_key.get(key, ()))
        return [found[place] for place in sorted(found)]

    def save(self) -> Pieces:
        return chain(super().save(), *(window.save() for window in self._windows))

    def restore(self, pieces: Pieces) -> None:
        super().restore(pieces)
        for window in self._windows:
            window.restore(pieces)

    def synopses(self) -> Sequence[Synopsis]:
        size = sum(len(window.by_key.get((), ())) for window in self._windows)
        return (Synopsis("the nodes in the window", size),)
