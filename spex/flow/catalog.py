"""The names of streams, tables and views."""

from __future__ import annotations

import os
from typing import Protocol

from spex.driver.settings import suggestion
from spex.flow.inlet import Inlet
from spex.flow.operators.sources import Source, Table, inlets_of
from spex.flow.operators.stateless import Sample
from spex.flow.operators.timeline import EventTime, Timeline, Timing
from spex.flow.plan import Plan
from spex.flow.reading.layout import Layout, ReadOptions
from spex.flow.relation import Relation
from spex.tuples import NamedTuple


class Routed(Protocol):
    """A stream that routing statements write. Its plan is made when it is first asked for."""

    name: str
    is_read: bool  # by a statement or by CQL

    def relation(self, catalog: Catalog) -> Relation: ...


class Input(NamedTuple):
    """A stream or a table that needs a source."""

    inlet: Inlet
    layout: Layout
    plan: Plan
    timing: Timing | None  # None for a table


class Catalog:
    """The streams, tables and views of a program. Names are the same in any case."""

    def __init__(self, options: ReadOptions, history: str | None = None) -> None:
        self.options = options
        self.language = options.language  # the keywords for compiling XPaths
        self.history = history  # a directory
        self.relations: dict[str, Relation] = {}
        self.inputs: dict[str, Input] = {}
        self.routed: dict[str, Routed] = {}
        self._event_time = EventTime()

    def copy(self) -> Catalog:
        other = Catalog(self.options, self.history)
        other.relations, other.inputs = dict(self.relations), dict(self.inputs)
        other.routed = dict(self.routed)
        other._event_time = self._event_time
        return other

    def find(self, name: str) -> Relation:
        if (relation := self.relations.get(name.casefold())) is None:
            if routed := self.routed.get(name.casefold()):
                return routed.relation(self)
            names = {**self.relations, **self.routed}
            known = f"; there are {', '.join(names)}" if names else ""
            hint = suggestion(name.casefold(), names) or known
            raise ValueError(f"no stream, table or view is named {name}{hint}")
        return relation

    def inputs_named(self, name: str) -> list[Input]:
        """All inputs of this name. Routes make one for each path that they read."""
        return [e for e in self.inputs.values() if e.inlet.name.casefold() == name.casefold()]

    def define(self, name: str, relation: Relation) -> Relation:
        if name.casefold() in self.relations:
            raise ValueError(f"the name {name} is taken")
        self.relations[name.casefold()] = relation
        return relation

    def declare(
        self, name: str, layout: Layout, timing: Timing | None, routed: Plan | None = None
    ) -> Relation:
        """A stream that comes from outside or from a route, or with no timing a table."""
        inlet = Inlet(name)
        source = routed or Plan(Source, (inlet,), (), layout.columns)
        if timing is None:
            plan = Plan(Table, (name,), (source,), layout.columns, bounded=True)
            relation = Relation(plan, (), is_preloaded=True)
        else:
            relation = Relation.of_stream(self.timed(name, source, timing))
        self.define(name, relation)
        if routed is None:
            self.inputs[name.casefold()] = Input(inlet, layout, relation.plan, timing)
        return relation

    def timed(self, name: str, arrivals: Plan, timing: Timing) -> Plan:
        """A stream in its declared order, from any plan that gives tuples as they arrive."""
        if timing == Timing():
            return arrivals
        if timing.keep and self.history:
            from urllib.parse import quote

            file = f"{quote(name.casefold(), safe='')}.sqlite"
            timing = timing._replace(history_path=os.path.join(self.history, file))
        return arrivals.then(Timeline, name, arrivals.columns, timing, self._event_time)

    def sampled(self, stream: Plan, share: float, seed: int = 0) -> Plan:
        """A sample. Each input has its own draws, or a join of two samples would be biased."""
        read = inlets_of(stream)
        inputs = sum(1 << at for at, each in enumerate(self.inputs.values()) if each.inlet in read)
        return stream.then(Sample, share, seed + (inputs >> 1 << 64))
