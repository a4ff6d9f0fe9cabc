"""Where the chosen nodes start, in document order, from the rows of a plan's tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from spex.editing.backlog import Backlog, Mark
from spex.errors import QueryError
from spex.plan import compile_query, nodes
from spex.tables.columns import Column
from spex.tables.plan import Table, TablePlan, compile_tables

if TYPE_CHECKING:
    from spex.engine import Pass

# The first cell of a mark. OTHER is an attribute, or a node that has no bytes of its own.
OTHER, ELEMENT, TEXT, REMARK = "0123"
_KINDS = {
    ELEMENT: (nodes.ELEMENT, "count(self::*)"),
    TEXT: (nodes.TEXT, "2 * count(self::text())"),
    REMARK: (
        nodes.COMMENT | nodes.INSTRUCTION,
        "3 * (count(self::comment()) + count(self::processing-instruction()))",
    ),
}


class Choice(NamedTuple):
    xpath: str
    questions: Sequence[str] = ()  # asked at each node; they give the cells after the first


def kinds_of(xpath: str, language: Mapping[str, Any]) -> int:
    compiled = compile_query(xpath, **language)
    if compiled.result_type != "node-set":
        raise QueryError(f"{xpath} must choose nodes, but it gives {compiled.result_words}")
    return compiled.network.result_kinds


def plan_marks(choices: Iterable[Choice], language: Mapping[str, Any]) -> TablePlan:
    tables = []
    for xpath, questions in choices:
        asked = (_kind_question(kinds_of(xpath, language)), *questions)
        columns = (
            Column(str(number), f"string(({each}))", as_in_xpath=True, is_numbered=True)
            for number, each in enumerate(asked)
        )
        tables.append(Table(xpath, tuple(columns)))
    return compile_tables(tables, **language)


def _kind_question(possible: int) -> str:
    for kind, (bits, _) in _KINDS.items():
        if not possible & ~bits:
            return kind
    return " + ".join(term for bits, term in _KINDS.values() if possible & bits) or OTHER


class MarkQueue:
    """Merges the marks of all tables. Each gives its own in order, but one may be ahead."""

    def __init__(self, choices: int) -> None:
        self._tables = [Backlog() for _ in range(choices)]
        self.counts = [0] * choices

    @property
    def spilled_bytes(self) -> int:
        return sum(each.spool.spilled_bytes for each in self._tables)

    def take(self, engine_pass: Pass, read: int) -> Iterator[tuple[list[Mark], int]]:
        """Further marks, each time with the offset up to which all have been given."""
        has_rows = True
        while has_rows:
            waiting, has_rows = engine_pass.waiting_records(), False
            tables = engine_pass.take_rows()
            assert isinstance(tables, list)  # Only timestamps can leave rows unconverted.
            for converted in tables:
                if size := len(batch := converted.batch):
                    has_rows, table = True, batch.table
                    self._tables[table].add(zip(batch.offsets(), repeat(table), batch.tuples()))
                    self.counts[table] += size
            limit = read
            for offset, backlog in zip(waiting, self._tables, strict=True):
                if offset is not None:
                    limit = min(limit, max(offset, backlog.last_offset))
            yield from self._up_to(limit)

    def _up_to(self, limit: int) -> Iterator[tuple[list[Mark], int]]:
        while True:
            behind = (each.next_offset for each in self._tables)
            reached = min([limit, *(offset for offset in behind if offset is not None)])
            ready = []
            for backlog in self._tables:
                marks = backlog.front
                while marks and marks[0][0] < reached:
                    ready.append(marks.popleft())
            yield sorted(ready), reached
            if reached == limit:
                return
            for backlog in self._tables:
                if backlog.next_offset == reached:
                    backlog.refill()
