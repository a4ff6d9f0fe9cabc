"""The join of relations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from spex.flow.aligned import Aligned, interleaved
from spex.flow.batch import Batch, Change, in_batches
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over, listed
from spex.flow.operator import Results, Synopsis
from spex.flow.plan import Plan
from spex.flow.times import END

Keys: TypeAlias = tuple[tuple[Formula, ...], ...]  # for each input, the parts of its key


def join(inputs: Sequence[Plan], keys: Keys) -> Plan:
    """The rows of all inputs side by side, where their keys are equal and have no null.

    With keys of no parts, that is the cross product.
    """
    columns = tuple(column for plan in inputs for column in plan.columns)
    deletes = any(plan.deletes for plan in inputs)
    streaming = [plan for plan in inputs if plan.is_unbounded or plan.deletes]
    grows = len(streaming) > 1 and any(plan.is_unbounded for plan in streaming)
    return Plan(HashJoin, (keys, grows), tuple(inputs), columns, deletes)


class HashJoin(Aligned):
    """Symmetric: each change is entered in its own table, and probes all the others."""

    def __init__(self, keys: Keys, grows: bool) -> None:
        self._keys, self._grows = keys, grows
        self._tables: list[dict[Any, dict[Row, int]]] = [{} for _ in keys]
        self._sizes = [0] * len(keys)

    def label(self) -> str:
        return f"join {' = '.join(map(listed, self._keys))}" if self._keys[0] else "join"

    def advance(self, parts: Sequence[Batch]) -> Results:
        return in_batches(self._changes(parts))

    def _changes(self, parts: Sequence[Batch]) -> Iterator[Change]:
        tables, ports = self._tables, range(len(parts))
        keys = [iter(keys_over(*each)) for each in zip(self._keys, parts, strict=True)]
        is_compound = len(self._keys[0]) > 1
        # Beside a table, or a stream that has ended, nothing will ever probe an input.
        changing = {p for p in ports if self.frontiers[p] < END or self.waiting(p) or parts[p]}
        is_probed = [bool(changing - {port}) for port in ports]
        for time, port, row, sign in interleaved(parts):
            key = next(keys[port])
            if key is None or (is_compound and None in key):
                continue
            if is_probed[port]:
                self._enter(port, key, row, sign)
            found: list[tuple[Row, int]] = [((), 1)]
            for other in ports:
                rows = {row: 1} if other == port else tables[other].get(key)
                if not rows:
                    break
                found = [(left + right, m * n) for left, m in found for right, n in rows.items()]
            else:
                for joined, count in found:
                    for _ in range(count):
                        yield time, joined, sign

    def _enter(self, port: int, key: Any, row: Row, sign: int) -> None:
        table = self._tables[port]
        if (rows := table.get(key)) is None:
            rows = table[key] = {}
        self._sizes[port] += sign
        if count := rows.get(row, 0) + sign:
            rows[row] = count
        elif len(rows) > 1:
            del rows[row]
        else:
            del table[key]

    def synopses(self) -> Sequence[Synopsis]:
        return [Synopsis(f"a hash table of input {n}", s) for n, s in enumerate(self._sizes, 1)]

    def caveat(self) -> str | None:
        return "it keeps all of a stream that has no window" if self._grows else None
