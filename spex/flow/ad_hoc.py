"""Queries that someone tries on a running graph. They define nothing, and cannot end the run."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

from spex.errors import ScriptError
from spex.flow.box import Box
from spex.flow.cql.statements import plan_script
from spex.flow.cql.syntax import Text
from spex.flow.operators.sources import Source
from spex.flow.plan import Plan
from spex.flow.program import Program

MOST_QUERIES = 16


@dataclass
class AdHocQuery:
    text: str
    sink: Box
    failure: str | None = None  # then it has left the graph


class AdHocQueries:
    def __init__(self, program: Program) -> None:
        self.queries: dict[int, AdHocQuery] = {}  # by the number of the sink; replaced, not changed
        self._program = program
        self._numbers = count(1)
        program.graph.rescue = self._rescue

    def add(self, text: str) -> AdHocQuery:
        graph = self._program.graph
        with graph.changing():
            if graph.is_stopped:
                raise ScriptError("the run has ended")
            if len(self.queries) >= MOST_QUERIES:
                raise ScriptError(f"there are {MOST_QUERIES} ad-hoc queries already; remove one")
            plan = self._plan(text)
            sink = self._program.subscribe(f"ad hoc {next(self._numbers)}", plan, lambda _: None)
            query = AdHocQuery(text, sink)
            self.queries = {**self.queries, sink.number: query}
            return query

    def remove(self, number: int) -> bool:
        """False if that is no ad-hoc query."""
        with self._program.graph.changing():
            if (query := self.queries.get(number)) and not query.failure:
                self._program.graph.remove(query.sink)
            self.queries = {n: each for n, each in self.queries.items() if n != number}
            return query is not None

    def _plan(self, text: str) -> Plan:
        written = Text(text)
        for statement in written.parse().children:
            if statement.data == "rated":
                statement = statement.children[0]
            if statement.data not in ("select_statement", "create_view"):
                raise written.error(statement, "an ad-hoc query reads the streams that are running")
        queries = plan_script(text, None, self._program.catalog.copy()).queries
        if len(queries) != 1:
            raise ScriptError(f"give one SELECT, not {len(queries)}")
        plan = queries[0].to_stream("CHANGES")
        operators = [box.operator for box in self._program.graph.wiring.boxes]
        running = {each.inlet for each in operators if isinstance(each, Source)}
        for each in plan.walk():
            if each.kind is Source and (inlet := each.arguments[0]) not in running:
                raise ScriptError(f"this run does not read {getattr(inlet, 'name', '')} for that")
        return plan

    def _rescue(self, box: Box, error: Exception) -> bool:
        ends, stack = set(), [box]
        while stack:
            if (each := stack.pop()).operator.permanent:
                return False
            stack += {queue.consumer for queue in each.outputs}
            ends |= set() if each.outputs else {each.number}
        if not ends <= self.queries.keys():
            return False
        for query in (self.queries[number] for number in ends):
            query.failure = str(error) or repr(error)
            self._program.graph.remove(query.sink)
        return True
