"""One entry of FROM: a stream, a table, a view or a subquery, with its sample and its window."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spex.flow.cql.expressions import Compiler
from spex.flow.cql.literals import count_of, duration_of
from spex.flow.cql.scope import Scope, Script
from spex.flow.cql.syntax import Node, name_of
from spex.flow.operators.windows import NOW, RangeWindow, RowsWindow, SlideWindow
from spex.flow.plan import Plan
from spex.flow.relation import Relation
from spex.tuples import NamedTuple


class FromEntry(NamedTuple):
    name: str
    relation: Relation
    left_on: tuple[Node, ...] = ()  # the condition, if it follows LEFT JOIN


def plan_entry(script: Script, node: Node, read: Callable[[Script, Node], Relation]) -> FromEntry:
    text = script.text
    source, *modifiers = node.children
    given: dict[str, Node] = {}
    for modifier in modifiers:
        kind = modifier.data if modifier.data in ("alias", "sample") else "window"
        if kind in given:
            raise text.misplaced(given[kind], modifier, f"this has more than one {kind}")
        given[kind] = modifier
    label = given["alias"].children[0] if "alias" in given else source
    name = name_of(label) if label.data == "name" else ""
    relation = read(script, source)
    for kind in ("sample", "window"):
        if kind in given and not relation.is_stream:
            reason = f"only a stream has a {kind}; ISTREAM or RSTREAM makes one of a relation"
            raise text.error(given[kind], reason)
    if relation.is_stream:
        stream = relation.plan
        if "sample" in given:
            (percent,) = given["sample"].children
            if not 0 < float(percent) <= 100:
                raise text.error(percent, "a sample has more than 0 and at most 100 percent")
            stream = script.catalog.sampled(stream, float(percent) / 100)
        relation = _windowed(Scope.of(text, name, stream.columns), stream, given.get("window"))
    return FromEntry(name, relation)


def _windowed(scope: Scope, stream: Plan, window: Node | None) -> Relation:
    def planned(*recipe: Any) -> Plan:
        return Plan(recipe[0], recipe[1:], (stream,), stream.columns, deletes=True, bounded=True)

    text, arrivals = scope.text, Relation.of_stream(stream)
    if window is None or window.data == "unbounded":
        return arrivals
    if window.data == "now":
        return arrivals.with_plan(planned(RangeWindow, NOW))
    if window.data == "rows":
        partition, count = window.children
        keys = map(Compiler(scope).formula, partition.children if partition else ())
        return arrivals.with_plan(planned(RowsWindow, count_of(text, count, 1), *keys))
    length = duration_of(text, window.children[0])
    if window.children[1] is None:
        plan = planned(RangeWindow, length)
        return Relation(plan, ((plan, None),))
    slide = duration_of(text, window.children[1])
    return Relation(planned(SlideWindow, length, slide), ((stream, slide),))
