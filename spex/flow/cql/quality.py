"""The QUALITY clause of a query or a view."""

from __future__ import annotations

from spex.flow.cql.literals import unit_of
from spex.flow.cql.scope import Scope
from spex.flow.cql.script import Script
from spex.flow.cql.syntax import Node
from spex.flow.relation import Relation
from spex.flow.shedding.gauge import rated
from spex.flow.shedding.quality import Curve, Quality, delivered_curve, latency_curve
from spex.flow.times import SECOND


def plan_quality(script: Script, relation: Relation, graphs: list[Node]) -> Relation:
    quality, result = Quality(), relation
    for index, graph in enumerate(graphs):
        if graph.data in (earlier.data for earlier in graphs[:index]):
            raise script.text.error(graph, "the quality has this part already")
        with script.blaming(graph):
            quality = _with_graph(script, relation, quality, graph)
            result = rated(relation, quality)
    return result


def _with_graph(script: Script, relation: Relation, quality: Quality, graph: Node) -> Quality:
    if graph.data == "whole_windows":
        return quality._replace(whole_windows=True)
    if graph.data == "value_graph":
        name, *points = graph.children
        scope = Scope.of(script.text, "", relation.plan.columns)
        column = scope.find(Node("column", [name, None], name.meta)).position
        signed = (point.children for point in points)
        values = Curve.of((-float(x) if minus else float(x), float(y)) for minus, x, y in signed)
        return quality._replace(values=values, column=column)
    written = [point.children for point in graph.children]
    if graph.data == "latency_graph":
        seconds = [(float(x) * unit_of(script.text, u) / SECOND, float(y)) for x, u, y in written]
        return quality._replace(latency=latency_curve(seconds))
    shares = [(float(x) / (100 if percent else 1), float(y)) for x, percent, y in written]
    return quality._replace(delivered=delivered_curve(shares))
