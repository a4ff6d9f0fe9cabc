"""From a query to a relation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from spex.flow.columns import Column
from spex.flow.cql import code
from spex.flow.cql.inputs import FromEntry, plan_entry
from spex.flow.cql.joins import JoinPlanner
from spex.flow.cql.patterns import plan_pattern
from spex.flow.cql.script import Script
from spex.flow.cql.selection import plan_selection, projected
from spex.flow.cql.syntax import Node, name_of
from spex.flow.formula import Formula
from spex.flow.operators.sets import Difference
from spex.flow.operators.stateless import Union
from spex.flow.plan import Plan
from spex.flow.relation import Relation


def plan_query(script: Script, node: Node) -> Relation:
    """Also of whatever else can stand in FROM."""
    return PLANNERS[node.data](script, node)


def _named(script: Script, node: Node) -> Relation:
    with script.blaming(node):
        return script.catalog.find(name_of(node))


def _recognize(script: Script, node: Node) -> Relation:
    return plan_pattern(script.text, node, plan_query(script, node.children[0]))


def _streamed(script: Script, node: Node) -> Relation:
    mode, query = node.children
    return _as_stream(plan_query(script, query), mode)


def _as_stream(relation: Relation, mode: Node) -> Relation:
    return Relation.of_stream(relation.to_stream(mode.children[0].upper()))


def _select(script: Script, node: Node) -> Relation:
    distinct, selection, sources, where, group_by, having = node.children
    *streaming, items = selection.children
    entries, conditions = _from(script, sources)
    conditions += where.children if where else []
    relation, scope = JoinPlanner(script.text, entries, conditions).plan()
    relation = plan_selection(relation, scope, items, group_by, having)
    if distinct or (streaming and streaming[1]):
        relation = relation.with_plan(_distinct(relation.plan))
    return _as_stream(relation, streaming[0]) if streaming else relation


def _from(script: Script, sources: Node) -> tuple[list[FromEntry], list[Node]]:
    entries: list[FromEntry] = []
    conditions = []
    for node in sources.children:
        if node.data == "join":
            kind, node, condition = node.children
            if kind and kind.children[0].upper() not in ("INNER", "CROSS"):
                raise script.text.error(kind, "there are only inner joins, with ON or WHERE")
            conditions += [condition] if condition else []
        entry = plan_entry(script, node, plan_query)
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
    columns = []
    for one, other in zip(ours, theirs, strict=True):
        if (type := code.common_type([one.type, other.type])) is None:
            reason = f"{one.name} is {one.type}, but on the other side {other.name} is {other.type}"
            raise script.text.error(operation, reason)
        columns.append(Column(one.name, type))
    inputs = tuple(_fitted(side.plan, columns) for side in sides)
    if operation.type == "UNION":
        plan = Plan(Union, (), inputs, tuple(columns), any(each.deletes for each in inputs))
        plan = plan if keeps_duplicates else _distinct(plan)
    else:
        arguments = (keeps_duplicates, any(each.is_unbounded for each in inputs))
        plan = Plan(Difference, arguments, inputs, tuple(columns), deletes=True)
        plan = replace(plan, bounded=not inputs[0].is_unbounded)
    instants = sides[0].instants + sides[1].instants
    return Relation(plan, instants, any(side.is_preloaded for side in sides))


def _fitted(plan: Plan, columns: list[Column]) -> Plan:
    formulas = [
        code.widened(Formula.of_column(index, plan.columns[index]), column.type)
        for index, column in enumerate(columns)
    ]
    return projected(plan, [column.name for column in columns], formulas)


def _distinct(plan: Plan) -> Plan:
    return plan.then(Difference, False, plan.is_unbounded)


PLANNERS: dict[str, Callable[[Script, Node], Relation]] = {
    "name": _named,
    "subquery": lambda script, node: plan_query(script, node.children[0]),
    "recognize": _recognize,
    "select": _select,
    "compound": _compound,
    "streamed": _streamed,
}
