"""The join of a route with several `from` clauses: a node of each, close in time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import cast

from spex.flow.aligned import Aligned, interleaved
from spex.flow.batch import BATCH_ROWS, Batch
from spex.flow.columns import Row
from spex.flow.formula import Formula, Item
from spex.flow.operator import Results, Synopsis
from spex.flow.state import Pieces
from spex.flow.store import Store


class Correlate(Aligned):
    """A combination is complete when its latest node comes. Formulas read a row of each input.

    Unlike in the other joins, a row can have several keys: each side of the `equalities` gives the
    strings of one column. A row is stored under the key (), and under each such column and string.
    `returned` has columns with a list of elements, each with the output that gets them.
    """

    saved = ("_kept",)

    def __init__(
        self,
        caption: str,
        window: int,
        tests: Sequence[Formula],
        equalities: Sequence[tuple[Formula, Formula]],
        returned: Sequence[tuple[Item, int]],
    ) -> None:
        self._caption, self._window, self._returned = caption, window, returned
        self._tests = [(test, {item.part for item in _items(test)}) for test in tests]
        sides = [[(_items(side).pop(), side) for side in pair] for pair in equalities]
        self._lookups = [each for pair in sides for each in (pair, pair[::-1])]
        self._keys = dict(chain.from_iterable(sides))
        self.outputs = 1 + max(output for _, output in returned)
        self._windows: list[Store] = []
        self._kept = 0

    def label(self) -> str:
        return f"correlate {self._caption}"

    def open(self) -> None:
        super().open()
        self._windows = [Store(expires=True) for _ in self.frontiers]

    def advance(self, parts: Sequence[Batch]) -> Results:
        found: list[list[tuple[int, Row, int]]] = [[] for _ in range(self.outputs)]
        for time, rows in self._combinations(parts):
            for elements, output in self._returned:
                found[output] += ((time, (xml,), 1) for xml in elements.of(rows) or ())
                if len(found[output]) >= BATCH_ROWS:
                    yield output, Batch.of(found[output])
                    found[output] = []
        yield from enumerate(map(Batch.of, found))

    def _combinations(self, parts: Sequence[Batch]) -> Iterator[tuple[int, list[Row]]]:
        for time, port, row, _ in interleaved(parts):
            for window in self._windows:
                window.take_below((time - self._window,))
            rows = [row] * len(self._windows)
            if all(test.of(rows) for test, ports in self._tests if ports == {port}):
                yield from ((time, each) for each in self._completed(rows, {port}))
                self._kept += 1
                own = (each for each in self._keys.items() if each[0].part == port)
                keys = {(item.position, s): None for item, side in own for s in side.of(rows)}
                for key in ((), *keys):
                    self._windows[port].add(key, (time, self._kept), row)

    def _completed(self, rows: list[Row], bound: set[int]) -> Iterator[list[Row]]:
        if len(bound) == len(rows):
            yield rows
            return
        port, candidates = self._candidates(rows, bound)
        bound = bound | {port}
        tests = [test for test, ports in self._tests if {port} < ports <= bound]
        for rows[port] in candidates:
            if all(test.of(rows) for test in tests):
                yield from self._completed(rows, bound)

    def _candidates(self, rows: list[Row], bound: set[int]) -> tuple[int, Iterable[Row]]:
        """The input to bind next: one that an equality leads to, if there is one."""
        for (known, side), (wanted, _) in self._lookups:
            if known.part in bound and wanted.part not in bound:
                keys = ((wanted.position, string) for string in side.of(rows))
                return wanted.part, self._with_keys(wanted.part, keys)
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


def _items(formula: Formula) -> set[Item]:
    return cast(set[Item], formula.fields())
