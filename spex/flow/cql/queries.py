"""From a query to a relation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spex.flow.cql.functions import alike, common_type
from spex.flow.cql.inputs import FromEntry, plan_entry
from spex.flow.cql.joins import JoinPlanner
from spex.flow.cql.scope import Script
from spex.flow.cql.selection import plan_ranking, plan_selection, sort_expressions
from spex.flow.cql.syntax import Node, name_of
from spex.flow.formula import fields_of
from spex.flow.narrowing import projected
from spex.flow.operators.sets import Difference
from spex.flow.operators.stateless import Union
from spex.flow.plan import Plan
from spex.flow.relation import Relation


def plan_query(script: Script, node: Node) -> Relation:
    """The relation of a query, or of whatever else can stand in FROM."""
    return PLANNERS[node.data](script, node)


def _named(script: Script, node: Node) -> Relation:
    with script.blaming(node):
        return script.catalog.find(name_of(node))


def _recognize(script: Script, node: Node) -> Relation:
    from spex.flow.cql.patterns import plan_pattern

    return plan_pattern(script.text, node, plan_query(script, node.children[0]))


def _layered(script: Script, node: Node) -> Relation:
    """A query inside ISTREAM, DSTREAM or RSTREAM, and with ORDER BY inside or outside that."""
    mode = ranking = None
    while (node.data == "streamed" and not mode) or (node.data == "ranked" and not ranking):
        if node.data == "streamed":
            mode, node = node.children
        else:
            node, ranking = node.children
    if node.data != "select" or (mode and node.children[1].children[1:]):
        relation = plan_query(script, node)
    else:
        relation = _select(script, node, ranking)
        mode = mode or next(node.children[1].find_data("mode"), None)
    word: Any = mode and mode.children[0].upper()
    if ranking:
        relation = plan_ranking(script.text, relation, ranking, lists=word == "RSTREAM")
    is_done = not word or (ranking and word == "RSTREAM")
    return relation if is_done else Relation.of_stream(relation.to_stream(word))


def _select(script: Script, node: Node, ranking: Node | None) -> Relation:
    distinct, selection, sources, where, group_by, having = node.children
    *streaming, items = selection.children
    distinct = distinct or (streaming and streaming[1])
    entries, conditions = _from(script, sources)
    conditions += where.children if where else []
    relation, scope = JoinPlanner(script.text, entries, conditions).plan()
    sorted_by = [] if distinct else sort_expressions(ranking)
    plans = [entry.relation.plan for entry in entries]
    relation = plan_selection(relation, scope, items, group_by, having, sorted_by, plans)
    return relation.with_plan(_distinct(relation.plan)) if distinct else relation


def _from(script: Script, sources: Node) -> tuple[list[FromEntry], list[Node]]:
    entries: list[FromEntry] = []
    conditions = []
    for node in sources.children:
        parts: list[Any] = node.children if node.data == "join" else [None, node, None]
        kind, node, condition = parts
        word = kind.children[0].upper() if kind else "INNER"
        if word not in ("INNER", "CROSS", "LEFT") or (word == "LEFT" and not condition):
            raise script.text.error(kind, "there are inner joins, and LEFT JOIN with ON")
        entry = plan_entry(script, node, plan_query)
        if word == "LEFT":
            entry = entry._replace(left_on=(condition,))
        elif condition:
            conditions.append(condition)
        if entry.name and entry.name.casefold() in (each.name.casefold() for each in entries):
            raise script.text.error(node, f"FROM has {entry.name} twice; rename one with AS")
        entries.append(entry)
    return entries, conditions


def _compound(script: Script, node: Node) -> Relation:
    first, operation, quantifier, second = node.children
    keeps_duplicates = bool(quantifier) and quantifier.type == "ALL"
    sides = [plan_query(script, first), plan_query(script, second)]
    ours, theirs = (side.plan.columns for side in sides)
    if len(ours) != len(theirs):
        reason = f"the two sides have {len(ours)} and {len(theirs)} columns"
        raise script.text.error(operation, reason)
    for one, other in zip(ours, theirs, strict=True):
        if common_type([one.type, other.type]) is None:
            reason = f"{one.name} is {one.type}, but on the other side {other.name} is {other.type}"
            raise script.text.error(operation, reason)
    pairs = list(map(alike, zip(fields_of(ours), fields_of(theirs), strict=True)))
    names = [column.name for column in ours]
    inputs = tuple(projected(sides[n].plan, names, [p[n] for p in pairs]) for n in (0, 1))
    columns = inputs[0].columns
    if operation.type == "UNION":
        plan = Plan(Union, (), inputs, columns, any(each.deletes for each in inputs))
        plan = plan if keeps_duplicates else _distinct(plan)
    else:
        arguments = (
            "except all" if keeps_duplicates else "except",
            any(each.is_unbounded for each in inputs),
        )
        plan = Plan(Difference, arguments, inputs, columns, deletes=True)
        plan = plan.replace(bounded=not inputs[0].is_unbounded)
    instants = sides[0].instants + sides[1].instants
    return Relation(plan, instants, any(side.is_preloaded for side in sides))


def _distinct(plan: Plan) -> Plan:
    return plan.then(Difference, "distinct", plan.is_unbounded)


PLANNERS: dict[str, Callable[[Script, Node], Relation]] = {
    "name": _named,
    "subquery": lambda script, node: plan_query(script, node.children[0]),
    "recognize": _recognize,
    "compound": _compound,
    **dict.fromkeys(("select", "streamed", "ranked"), _layered),
}
