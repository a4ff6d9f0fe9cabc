"""ORDER BY and LIMIT, within each instant of an RSTREAM or on a query of tables alone."""

from __future__ import annotations

from dataclasses import replace

from spex.flow.cql.literals import count_of
from spex.flow.cql.selection import column_named
from spex.flow.cql.syntax import Node, Text
from spex.flow.formula import fields_of
from spex.flow.narrowing import projected
from spex.flow.operators.top import SortKey, Top
from spex.flow.plan import Plan
from spex.flow.relation import Relation


def sort_expressions(ranking: Node | None) -> list[Node]:
    return [key.children[0] for key in ranking.find_data("rank_key")] if ranking else []


def plan_ranking(text: Text, relation: Relation, ranking: Node, lists: bool) -> Relation:
    """The relation is as `plan_selection` gives it. If it `lists`, this gives its RSTREAM."""
    if relation.instants and not lists:
        reason = "results come in time order, so ORDER BY and LIMIT need RSTREAM, or tables alone"
        raise text.error(ranking, reason)
    plan, keys = relation.plan, []
    names = [column.name for column in plan.columns if column.name]
    further = iter(range(len(names), len(plan.columns)))
    for node, direction, nulls in (key.children for key in ranking.find_data("rank_key")):
        if (column := column_named(names, node)) is None:
            column = None if node.data == "number" else next(further, None)
        if column is None:
            raise text.error(
                node, f"here ORDER BY takes a column of the result: {', '.join(names)}"
            )
        descends = bool(direction) and direction.type == "DESC"
        keys.append(SortKey(column, descends, bool(nulls) and nulls.upper().endswith("FIRST")))
    limit = next((count_of(text, n.children[0], 0) for n in ranking.find_data("limit")), None)
    arguments = (
        text.of(ranking),
        tuple(keys),
        limit,
        len(plan.columns),
        plan.deletes,
        plan.is_unbounded,
    )
    bounded = limit is not None or not plan.is_unbounded
    top = Plan(Top, arguments, (plan,), plan.columns, bool(relation.instants), bounded=bounded)
    fields = fields_of(plan.columns[: len(names)])
    listing = projected(relation.with_plan(top).to_stream("RSTREAM"), names, fields)
    if lists:
        return Relation.of_stream(listing)
    return replace(relation, plan=projected(top, names, fields), output=listing)
