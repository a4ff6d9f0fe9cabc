"""The list after SELECT, with GROUP BY, HAVING, ORDER BY and LIMIT."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import gcd
from typing import cast

from spex.flow.accumulators.calls import Call
from spex.flow.cql.expressions import Compiler
from spex.flow.cql.grouped import GroupedCompiler, has_aggregate
from spex.flow.cql.literals import count_of
from spex.flow.cql.scope import Scope
from spex.flow.cql.syntax import Node, Text, name_of
from spex.flow.formula import Formula, fields_of
from spex.flow.narrowing import narrowed, projected
from spex.flow.operators.aggregate import Aggregate
from spex.flow.operators.stateless import Filter
from spex.flow.operators.top import SortKey, Top
from spex.flow.operators.window_aggregate import SlideAggregate
from spex.flow.operators.windows import SlideWindow
from spex.flow.plan import Plan
from spex.flow.relation import Relation

_MOST_PANES = 64  # beyond this, merging them costs more than taking each tuple out again


def plan_selection(
    relation: Relation,
    scope: Scope,
    items: Node,
    group_by: Node | None,
    having: Node | None,
    sorted_by: Sequence[Node],
    sources: Sequence[Plan],
) -> Relation:
    """What the result is `sorted_by` but does not have follows its columns, with no name."""
    if not (group_by or having or any(map(has_aggregate, (items, *sorted_by)))):
        names, formulas = _outputs(Compiler(scope), items, sorted_by)
        plan, formulas = narrowed(relation.plan, formulas, sources)
        return relation.with_plan(projected(plan, names, formulas))
    written = (
        [_key(scope, items, node) for node in group_by.children[0].children] if group_by else []
    )
    keys = tuple(dict.fromkeys(map(Compiler(scope).formula, written)))
    compiler = GroupedCompiler(scope, keys)
    outputs = _outputs(compiler, items, sorted_by)
    condition = having and compiler.condition(_without_aliases(scope, items, having.children[0]))
    plan, read = narrowed(
        relation.plan, [*keys, *(call.argument for call in compiler.calls)], sources
    )
    calls = (call.replace(argument=read[at]) for at, call in enumerate(compiler.calls, len(keys)))
    plan = _aggregated(plan, tuple(read[: len(keys)]), tuple(calls))
    plan = projected(plan.then(Filter, condition) if condition else plan, *outputs)
    return Relation(plan, relation.instants, relation.is_preloaded or not keys)


def _outputs(
    compiler: Compiler, items: Node, sorted_by: Sequence[Node]
) -> tuple[list[str], list[Formula]]:
    """Columns of one name are told apart by their inputs, as `r.name` and `s.name`."""
    scope, text = compiler.scope, compiler.text
    outputs: list[tuple[Node, str, str, Formula]] = []
    for item in items.children:
        if item.data == "star":
            for qualifier, column, position, _ in scope.qualified(item.children[0]):
                formula = Formula.of_column(position, column)
                if isinstance(compiler, GroupedCompiler):
                    formula = compiler.key(item, formula)
                outputs.append((item, qualifier, column.name, formula))
            continue
        expression, alias = item.children
        formula = compiler.formula(expression)
        if alias or expression.data != "column":
            outputs.append((item, "", name_of(alias) if alias else formula.text, formula))
        else:
            entry = scope.find(expression)
            outputs.append((item, entry.qualifier, entry.column.name, formula))
    counts = Counter(name.casefold() for _, qualifier, name, _ in outputs if qualifier)
    names = [f"{q}.{n}" if q and counts[n.casefold()] > 1 else n for _, q, n, _ in outputs]
    reason = "the result has another column {}; rename one with AS"
    text.refuse_twins((item for item, *_ in outputs), names, reason)
    formulas = [formula for *_, formula in outputs]
    for node in sorted_by:
        if _column_named(names, node) is None:
            formulas.append(compiler.formula(_without_aliases(scope, items, node)))
    return names + [""] * (len(formulas) - len(names)), formulas


def _column_named(names: list[str], node: Node) -> int | None:
    """The column of a result that a sort key gives by its name or its number."""
    if node.data == "number" and node.children[0] in map(str, range(1, len(names) + 1)):
        return int(node.children[0]) - 1
    if node.data == "column" and not node.children[1]:
        known, name = [each.casefold() for each in names], name_of(node.children[0]).casefold()
        return known.index(name) if name in known else None
    return None


def _key(scope: Scope, items: Node, node: Node) -> Node:
    """A number stands for that item of SELECT."""
    if node.data != "number":
        return _without_aliases(scope, items, node)
    expressions = {
        str(number): item.children[0]
        for number, item in enumerate(items.children, 1)
        if item.data == "item"
    }
    if node.children[0] not in expressions or any(items.find_data("star")):
        raise scope.text.error(node, f"SELECT has no expression number {node.children[0]}")
    expression: Node = expressions[node.children[0]]
    return expression


def _without_aliases(scope: Scope, items: Node, node: Node) -> Node:
    """A name that no input has may be one that SELECT gives."""
    if node.data == "column" and not node.children[1]:
        name = name_of(node.children[0])
        for item in items.find_data("item"):
            expression, alias = item.children
            if alias and name_of(alias).casefold() == name.casefold() and not scope.has(name):
                return Node("parenthesized", [expression], node.meta)
    children = [
        _without_aliases(scope, items, c) if isinstance(c, Node) else c for c in node.children
    ]
    return Node(node.data, children, node.meta)


def _aggregated(plan: Plan, keys: tuple[Formula, ...], calls: tuple[Call, ...]) -> Plan:
    values: list[Formula | Call] = [*keys, *calls]
    columns = tuple(each.as_column(each.text) for each in values)
    bounded = not keys or not plan.is_unbounded
    window, filters = plan, []
    while window.kind is Filter and window.output == 0:
        filters.append(window.arguments)
        (window,) = window.inputs
    if window.kind is SlideWindow:
        length, slide = cast(tuple[int, int], window.arguments)
        if length // gcd(length, slide) <= _MOST_PANES or any(c.function.error for c in calls):
            (stream,) = window.inputs
            for predicates in reversed(filters):
                stream = stream.then(Filter, *predicates)
            arguments = (length, slide, keys, calls)
            return Plan(SlideAggregate, arguments, (stream,), columns, True, bounded=True)
    parameters = (keys, calls, plan.deletes, plan.is_unbounded)
    return Plan(Aggregate, parameters, (plan,), columns, True, bounded=bounded)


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
        if (column := _column_named(names, node)) is None:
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
    return relation.replace(plan=projected(top, names, fields), output=listing)
