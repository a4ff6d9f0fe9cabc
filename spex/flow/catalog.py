"""The names of streams, tables and views."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from spex.driver.settings import suggestion
from spex.flow.inlet import Inlet
from spex.flow.operators.sources import Source, Table
from spex.flow.operators.timeline import LATE, EventTime, Timeline, Timing
from spex.flow.plan import Plan
from spex.flow.reading.layout import Layout
from spex.flow.relation import Relation


class Input(NamedTuple):
    """A stream or a table that needs a source."""

    inlet: Inlet
    layout: Layout
    plan: Plan
    timing: Timing | None  # None for a table


class Catalog:
    """Names are the same in any case."""

    def __init__(self, language: Mapping[str, Any], history: str | None = None) -> None:
        self.language = language  # the keywords for compiling XPaths
        self.history = history  # a directory
        self.relations: dict[str, Relation] = {}
        self.inputs: dict[str, Input] = {}
        self._event_time = EventTime()

    def copy(self) -> Catalog:
        other = Catalog(self.language, self.history)
        other.relations, other.inputs = dict(self.relations), dict(self.inputs)
        other._event_time = self._event_time
        return other

    def find(self, name: str) -> Relation:
        if (relation := self.relations.get(name.casefold())) is None:
            known = f"; there are {', '.join(self.relations)}" if self.relations else ""
            hint = suggestion(name.casefold(), self.relations) or known
            raise ValueError(f"no stream, table or view is named {name}{hint}")
        return relation

    def define(self, name: str, relation: Relation) -> Relation:
        if name.casefold() in self.relations:
            raise ValueError(f"the name {name} is taken")
        self.relations[name.casefold()] = relation
        return relation

    def declare(self, name: str, layout: Layout, timing: Timing | None) -> Relation:
        """A stream that comes from outside, or with no timing a table."""
        inlet = Inlet(name)
        source = Plan(Source, (inlet,), (), layout.columns)
        if timing is None:
            plan = Plan(Table, (name,), (source,), layout.columns, bounded=True)
            relation = Relation(plan, (), is_preloaded=True)
        else:
            relation = Relation.of_stream(self.timed(name, source, timing))
        self.define(name, relation)
        self.inputs[name.casefold()] = Input(inlet, layout, relation.plan, timing)
        return relation

    def timed(self, name: str, arrivals: Plan, timing: Timing) -> Plan:
        """A stream in its declared order, from any plan that gives tuples as they arrive."""
        if timing == Timing():
            return arrivals
        if timing.keep and self.history:
            file = f"{quote(name.casefold(), safe='')}.sqlite"
            timing = timing._replace(history_path=os.path.join(self.history, file))
        return arrivals.then(Timeline, name, arrivals.columns, timing, self._event_time)


def late_tuples(stream: Plan) -> Plan:
    """Of a plan that `Catalog.timed` has ordered."""
    return Plan(stream.kind, stream.arguments, stream.inputs, stream.columns, output=LATE)
