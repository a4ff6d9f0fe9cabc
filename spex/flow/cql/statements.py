"""The statements of a script, by their rules in the grammar."""

from __future__ import annotations

from collections.abc import Callable

from spex.flow.catalog import Catalog
from spex.flow.cql.declarations import create_relation, create_stream, create_table
from spex.flow.cql.literals import unit_of
from spex.flow.cql.queries import plan_query
from spex.flow.cql.scope import Scope, Script
from spex.flow.cql.syntax import Node, Text, name_of
from spex.flow.relation import Relation
from spex.flow.shedding.gauge import rated
from spex.flow.shedding.quality import Curve, Quality, delivered_curve, latency_curve
from spex.flow.times import SECOND


def plan_script(text: str, name: str | None, catalog: Catalog) -> Script:
    script = Script(Text(text, name), catalog)
    statements = script.text.parse().children
    if routes := [each for each in statements if each.data == "route"]:
        from spex.flow.routing.planning import plan_routes

        plan_routes(script, routes)
    for statement in (each for each in statements if each.data != "route"):
        try:
            STATEMENTS[statement.data](script, statement)
        except RecursionError:
            raise script.text.error(statement, "this statement is nested too deeply") from None
    return script


def _create_view(script: Script, node: Node) -> None:
    name, columns, query = node.children
    relation = plan_query(script, query)
    if columns:
        relation = _renamed(script.text, relation, columns)
    with script.blaming(name):
        script.catalog.define(name_of(name), relation)


def _renamed(text: Text, relation: Relation, listed: Node) -> Relation:
    names, old = list(map(name_of, listed.children)), relation.plan.columns
    if len(names) != len(old):
        raise text.error(
            listed, f"these are {len(names)} names for {len(old)} column{'s' * (len(old) > 1)}"
        )
    text.refuse_twins(listed.children, names, "the result has another column {}")
    columns = tuple(each._replace(name=name) for each, name in zip(old, names, strict=True))
    output = relation.output and relation.output.replace(columns=columns)
    return relation.replace(plan=relation.plan.replace(columns=columns), output=output)


def _select(script: Script, node: Node) -> None:
    script.queries.append(plan_query(script, node.children[0]))


def _rated(script: Script, node: Node) -> None:
    """A query or a view with a QUALITY clause."""
    statement, *graphs = node.children
    STATEMENTS[statement.data](script, statement)
    if statement.data == "create_view":
        relations, name = script.catalog.relations, name_of(statement.children[0]).casefold()
        relations[name] = _with_quality(script, relations[name], graphs)
    else:
        script.queries.append(_with_quality(script, script.queries.pop(), graphs))


def _with_quality(script: Script, relation: Relation, graphs: list[Node]) -> Relation:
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
        column = Scope.of(script.text, "", relation.plan.columns).named(name).position
        signed = (point.children for point in points)
        values = Curve.of((-float(x) if minus else float(x), float(y)) for minus, x, y in signed)
        return quality._replace(values=values, column=column)
    written = [point.children for point in graph.children]
    if graph.data == "latency_graph":
        seconds = [(float(x) * unit_of(script.text, u) / SECOND, float(y)) for x, u, y in written]
        return quality._replace(latency=latency_curve(seconds))
    shares = [(float(x) / (100 if percent else 1), float(y)) for x, percent, y in written]
    return quality._replace(delivered=delivered_curve(shares))


STATEMENTS: dict[str, Callable[[Script, Node], object]] = {
    "create_stream": create_stream,
    "create_relation": create_relation,
    "create_table": create_table,
    "create_view": _create_view,
    "select_statement": _select,
    "rated": _rated,
}
