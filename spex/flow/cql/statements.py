"""The statements of a script, by their rules in the grammar."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from spex.flow.catalog import Catalog
from spex.flow.cql.declarations import create_relation, create_stream, create_table
from spex.flow.cql.quality import plan_quality
from spex.flow.cql.queries import plan_query
from spex.flow.cql.script import Script
from spex.flow.cql.syntax import Node, Text, name_of
from spex.flow.relation import Relation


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
    for at, name in enumerate(names):
        if name.casefold() in (*map(str.casefold, names[:at]), "_time", "_op"):
            raise text.error(listed.children[at], f"the result has another column {name}")
    columns = tuple(each._replace(name=name) for each, name in zip(old, names, strict=True))
    output = relation.output and replace(relation.output, columns=columns)
    return replace(relation, plan=replace(relation.plan, columns=columns), output=output)


def _select(script: Script, node: Node) -> None:
    script.queries.append(plan_query(script, node.children[0]))


def _rated(script: Script, node: Node) -> None:
    statement, *graphs = node.children
    STATEMENTS[statement.data](script, statement)
    if statement.data == "create_view":
        relations, name = script.catalog.relations, name_of(statement.children[0]).casefold()
        relations[name] = plan_quality(script, relations[name], graphs)
    else:
        script.queries.append(plan_quality(script, script.queries.pop(), graphs))


STATEMENTS: dict[str, Callable[[Script, Node], object]] = {
    "create_stream": create_stream,
    "create_relation": create_relation,
    "create_table": create_table,
    "create_view": _create_view,
    "select_statement": _select,
    "rated": _rated,
}
