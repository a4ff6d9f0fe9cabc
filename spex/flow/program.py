"""A graph with its names, sources and queries. The command and `Flow` each drive one."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from spex.driver.settings import suggestion
from spex.flow.batch import Batch
from spex.flow.box import Box
from spex.flow.catalog import Catalog, Input
from spex.flow.graph import Graph
from spex.flow.horizons import on_one_clock
from spex.flow.operators.sources import Sink
from spex.flow.plan import Plan
from spex.flow.reading.feed import Feed
from spex.flow.reading.layout import ReadOptions
from spex.flow.reading.replay import Replay, ReplayedFeed
from spex.flow.relation import Relation
from spex.flow.shedding.gauge import Gauge
from spex.flow.shedding.shedder import Shedder


class Program:
    def __init__(self, graph: Graph, options: ReadOptions, history: str | None = None) -> None:
        self.graph = graph
        self.options = options
        self.catalog = Catalog(options, history)
        self.feeds: list[Feed] = []
        self.shedder = Shedder(graph)
        if history is not None:
            from spex.flow.restarting import Histories

            graph.keeper = Histories(self.feeds)
        self.replay: Replay | None = None  # for the sources that are bound from now on

    def execute(self, text: str, name: str | None = None) -> list[Relation]:
        """Define all that a script declares, or after an error nothing. Gives its queries."""
        from spex.flow.cql.statements import plan_script

        with self.graph.changing():
            script = plan_script(text, name, self.catalog.copy())
            self._feed_new_routes(script.catalog)
            self.catalog = script.catalog
            return script.queries

    def find(self, name: str) -> Relation:
        """A routed stream is made when it is first asked for."""
        with self.graph.changing():
            relation = self.catalog.find(name)
            self._feed_new_routes(self.catalog)
            return relation

    def input_named(self, name: str) -> Input:
        if not self.catalog.inputs_named(name):
            for routed in self.catalog.routed.values():  # Only a route that is made has inputs.
                if not routed.is_read:
                    routed.relation(self.catalog)
        inputs = {each.inlet.name.casefold(): each for each in self.catalog.inputs.values()}
        if name.casefold() in self.catalog.routed:
            raise ValueError(f"{name} is written by a statement, and so takes no input")
        if name.casefold() not in inputs:
            hint = suggestion(name.casefold(), inputs) or f"; there are: {', '.join(inputs)}"
            raise ValueError(f"no stream or table named {name} takes input{hint}")
        return inputs[name.casefold()]

    def bind(self, name: str, source: Any) -> None:
        """Gives an input its source, which is read with or without a query. None is for pushes."""
        with self.graph.changing():
            if isinstance(self.input_named(name).inlet.origin, Feed):
                raise ValueError(f"{name} has a source already")
            for declared in self.catalog.inputs_named(name):
                if source is not None:
                    feed = self._feed_for(source, declared)
                    if isinstance(feed, ReplayedFeed) and declared.timing:
                        feed.pace(declared)
                    feed.add(declared.inlet, declared.layout)
                self.graph.add(declared.plan)

    def subscribe(self, name: str, plan: Plan, deliver: Callable[[Batch], None]) -> Box:
        """Add a query, until its box is given to `graph.remove`. See `Relation.to_stream`."""
        plan = on_one_clock(plan)
        with self.graph.changing():
            sink = self.graph.add(plan.then(Sink, name, deliver, object()))
            sink.operator.needs_order = self.graph.keeper.saves
            if plan.kind is Gauge:
                self.shedder.watch(name, plan, sink)
            return sink

    def inputs_in_use(self) -> list[Input]:
        inlets = self.graph.inlets()
        used = (each for each in self.catalog.inputs.values() if each.inlet in inlets)
        return list({each.inlet.name.casefold(): each for each in used}.values())

    def unbound(self) -> list[Input]:
        """The inputs in use that have no source."""
        return [each for each in self.inputs_in_use() if not isinstance(each.inlet.origin, Feed)]

    def _feed_new_routes(self, catalog: Catalog) -> None:
        """Adds new routes to the feed that their input has already. It must not have started."""
        new = [
            (each, feed)
            for each in catalog.inputs.values()
            if isinstance(feed := catalog.inputs_named(each.inlet.name)[0].inlet.origin, Feed)
            and each.inlet.origin is not feed
        ]
        for each, feed in new:
            if feed.has_started:
                raise ValueError(f"{each.inlet.name} is being read already, so no route can join")
        for each, feed in new:
            feed.add(each.inlet, each.layout)
            self.graph.add(each.plan)

    def _feed_for(self, source: Any, declared: Input) -> Feed:
        """Streams share one pass. A table is read apart where it can be, since they wait for it."""
        source = os.fspath(source) if isinstance(source, os.PathLike) else source
        options = self.options
        if declared.timing is None and isinstance(source, str) and os.path.isfile(source):
            options = options._replace(settings=options.settings._replace(follow=False))
        for feed in self.feeds:
            is_same = feed.source == source if isinstance(source, str) else feed.source is source
            if is_same and feed.options is options and not feed.has_started:
                return feed
        replay = self.replay
        self.feeds.append(
            ReplayedFeed(source, options, replay) if replay else Feed(source, options)
        )
        return self.feeds[-1]
