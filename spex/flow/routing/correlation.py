"""The operator behind several `from` clauses: a node of each, close in time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spex.flow.aligned import Aligned, interleaved
from spex.flow.batch import BATCH_ROWS, Batch
from spex.flow.columns import Row
from spex.flow.operator import Results, Synopsis
from spex.flow.routing.conditions import Probe, Test


class Returned(NamedTuple):
    """A column with a list of elements, and the output that gets them."""

    port: int
    column: int
    output: int


class _Window:
    """The rows of one input, oldest first, also by the keys that are looked up."""

    def __init__(self, indexed: Iterable[Probe]) -> None:
        self._times: deque[int] = deque()
        self.rows: deque[Row] = deque()
        self._added = 0
        self._indexes: dict[Probe, dict[str, deque[tuple[int, Row]]]] = {
            probe: {} for probe in indexed
        }

    def add(self, time: int, row: Row) -> None:
        self._times.append(time)
        self.rows.append(row)
        self._added += 1
        for probe, index in self._indexes.items():
            for key in probe.keys(row):
                index.setdefault(key, deque()).append((self._added, row))

    def forget_before(self, time: int) -> None:
        while self._times and self._times[0] < time:
            self._times.popleft()
            row = self.rows.popleft()
            for probe, index in self._indexes.items():
                for key in probe.keys(row):
                    index[key].popleft()
                    if not index[key]:
                        del index[key]

    def with_keys(self, probe: Probe, keys: Iterable[str]) -> list[Row]:
        found = {number: row for key in keys for number, row in self._indexes[probe].get(key, ())}
        return [found[number] for number in sorted(found)]


class Correlate(Aligned):
    """A combination is complete when its latest node comes. Each gives all that is `returned`."""

    def __init__(
        self, caption: str, window: int, tests: Sequence[Test], returned: Sequence[Returned]
    ) -> None:
        self._caption, self._window, self._tests, self._returned = caption, window, tests, returned
        self.outputs = 1 + max(each.output for each in returned)
        self._windows: list[_Window] = []

    def label(self) -> str:
        return f"correlate {self._caption}"

    def open(self) -> None:
        super().open()
        probes = [probe for test in self._tests for probe in test.equal]
        self._windows = [
            _Window(probe for probe in probes if probe.port == port)
            for port in range(len(self.frontiers))
        ]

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
                window.forget_before(time - self._window)
            rows = [row] * len(self._windows)
            if all(test.holds(rows) for test in self._tests if test.ports == {port}):
                yield from ((time, each) for each in self._completed(rows, frozenset({port})))
                self._windows[port].add(time, row)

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
                    keys = known.keys(rows[known.port])
                    return wanted.port, self._windows[wanted.port].with_keys(wanted, keys)
        port = min(set(range(len(rows))) - bound)
        return port, self._windows[port].rows

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the nodes in the window", sum(len(each.rows) for each in self._windows)),)
