"""Queries that someone tries on a running graph. They define nothing, and cannot end the run.

Their boxes are *guests*, for which the script's queries never wait. So a guest's backlog grows
when it is too slow, and past a limit its query is stopped.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from math import inf

from spex.errors import ScriptError
from spex.flow.batch import BATCH_BYTES
from spex.flow.box import Box, upstream
from spex.flow.cql.statements import plan_script
from spex.flow.cql.syntax import Text
from spex.flow.operators.sources import Table, inlets_of
from spex.flow.plan import Plan
from spex.flow.program import Program
from spex.flow.relation import Relation
from spex.flow.times import END

MOST_QUERIES = 16
_MOST_BEHIND = 8  # full queues
_SECONDS_TO_FINISH = 2.0  # for guests, after the script's queries have finished


@dataclass
class AdHocQuery:
    text: str
    sink: Box
    failure: str | None = None  # once it is set, the query has left the graph


class AdHocQueries:
    def __init__(self, program: Program) -> None:
        self.queries: dict[int, AdHocQuery] = {}  # by the number of the sink; replaced, not changed
        self._program, self._graph = program, program.graph
        self._numbers = count(1)
        self._finish_by = inf
        self._graph.rescue = lambda box, error: self._stop(box, str(error) or repr(error))
        self._graph.check_guests = self._stop_stragglers

    def readable(self) -> dict[str, Relation]:
        """The streams, tables and views whose sources this run reads. For any thread."""
        relations = dict(self._program.catalog.relations)
        return {name: each for name, each in relations.items() if not self._unread(each.plan)}

    def add(self, text: str) -> AdHocQuery:
        with self._graph.changing():
            return self.add_relation(text, self._relation(text))

    def add_relation(self, text: str, relation: Relation) -> AdHocQuery:
        with self._graph.changing():
            if self._graph.is_stopped:
                raise ScriptError("the run has ended")
            if len(self.queries) >= MOST_QUERIES:
                raise ScriptError(f"there are {MOST_QUERIES} ad-hoc queries already; remove one")
            plan = relation.to_stream("CHANGES")
            if unread := self._unread(plan):
                raise ScriptError(f"this run does not read {unread[0]} for that")
            sink = self._program.subscribe(f"ad hoc {next(self._numbers)}", plan, lambda _: None)
            self._graph.wiring.make_guest(sink)
            query = AdHocQuery(text, sink)
            self.queries = {**self.queries, sink.number: query}
            return query

    def remove(self, number: int) -> bool:
        """Removes the query whose sink has this number. False if that is no ad-hoc query."""
        with self._graph.changing():
            if (query := self.queries.get(number)) and not query.failure:
                self._graph.remove(query.sink)
            self.queries = {n: each for n, each in self.queries.items() if n != number}
            return query is not None

    def _relation(self, text: str) -> Relation:
        written = Text(text)
        for statement in written.parse().children:
            if statement.data == "rated":
                statement = statement.children[0]
            if statement.data not in ("select_statement", "create_view"):
                raise written.error(statement, "an ad-hoc query reads the streams that are running")
        queries = plan_script(text, None, self._program.catalog.copy()).queries
        if len(queries) != 1:
            raise ScriptError(f"give one SELECT, not {len(queries)}")
        return queries[0]

    def _unread(self, plan: Plan) -> list[str]:
        running = self._graph.inlets()
        return [inlet.name for inlet in inlets_of(plan) if inlet not in running]

    def _stop_stragglers(self) -> None:
        most_bytes = max(self._graph.context.max_memory // 4, _MOST_BEHIND * BATCH_BYTES)
        for box in self._graph.wiring.guests:
            for port, queue in enumerate(box.inputs):
                backlog, excess = box.operator.waiting(port), 0
                if not queue.producer.is_guest and not isinstance(queue.producer.operator, Table):
                    backlog, excess = backlog + queue.length, queue.excess
                if backlog > _MOST_BEHIND * queue.capacity or excess > most_bytes:
                    self._stop(box, f"it fell {backlog:,} tuples behind")
            if not box.holds_back and min(box.operator.frontiers) < END and self._is_overtime():
                self._stop(box, "the run ended before it had caught up")

    def _is_overtime(self) -> bool:
        graph = self._graph
        if graph.intake.sources or graph.lingers:
            return False
        now = graph.context.clock.now()
        if not any(box.can_run() for box in graph.wiring.boxes if not box.is_guest):
            self._finish_by = min(self._finish_by, now + _SECONDS_TO_FINISH)
        return now > self._finish_by

    def _stop(self, box: Box, reason: str) -> bool:
        """Stops the queries that read a box, if all are ad hoc. Returns whether they are."""
        if box.is_guest:
            for query in self.queries.values():
                if not query.failure and box in upstream([query.sink]):
                    query.failure = reason
                    self._graph.remove(query.sink)
        return box.is_guest
