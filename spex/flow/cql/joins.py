"""FROM and WHERE: each condition goes where its columns first meet.

Equalities become the key of a join, and a value between two bounds becomes its spans.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product, takewhile
from operator import le

from spex.flow.columns import NUMBERS, TIMES, Type
from spex.flow.cql.expressions import Compiler
from spex.flow.cql.functions import applied, comparable
from spex.flow.cql.inputs import FromEntry
from spex.flow.cql.scope import Entry, Scope
from spex.flow.cql.syntax import Node, Text
from spex.flow.formula import Constant, Formula, fields_of
from spex.flow.joining.join import Keys, join
from spex.flow.narrowing import projected
from spex.flow.operators.sets import Difference
from spex.flow.operators.stateless import Filter, Union
from spex.flow.plan import Plan
from spex.flow.relation import Relation
from spex.flow.scalars import nearest_double
from spex.tuples import NamedTuple


class _Equality(NamedTuple):
    """Between what has been joined so far, and one further entry."""

    condition: Node
    joined: Node
    further: Node


class JoinPlanner:
    """Plans the joins of one FROM. A row has the columns of the entries in `_order`."""

    def __init__(self, text: Text, entries: Sequence[FromEntry], conditions: Sequence[Node]):
        self._text, self._entries = text, entries
        self._whole = self._scope(range(len(entries)))
        self._open = self._checked(conditions)
        self._order = [0]

    def plan(self) -> tuple[Relation, Scope]:
        """Inner joins may change places, but none moves across a LEFT JOIN."""
        entries, order = self._entries, self._order
        plan = self._filtered(entries[0].relation.plan, order)
        while rest := [number for number in range(len(entries)) if number not in order]:
            if entries[rest[0]].left_on:
                plan = self._left_join(plan, rest[0])
            else:
                inner = list(takewhile(lambda number: not entries[number].left_on, rest))
                plan = self._inner_join(plan, inner)
            plan = self._filtered(plan, order)
        is_preloaded = all(each.relation.is_preloaded for each in entries if not each.left_on)
        instants = tuple(instant for each in entries for instant in each.relation.instants)
        return Relation(plan, instants, is_preloaded), self._scope(order)

    def _checked(self, conditions: Sequence[Node]) -> list[Node]:
        parts = [part for condition in conditions for part in _conjuncts(condition)]
        for part in parts:
            Compiler(self._whole).condition(part)
        return parts

    def _inner_join(self, plan: Plan, rest: list[int]) -> Plan:
        further, keys = self._next_join(rest)
        plans = [plan, *(self._filtered(self._entries[n].relation.plan, [n]) for n in further)]
        spanned = not further[1:] and self._span_join(plans, keys, further[0])
        self._order += further
        return spanned or join(plans, keys)

    def _left_join(self, left: Plan, number: int) -> Plan:
        """The inner join, and with nulls beside them the left rows that it lacks."""
        entry, later = self._entries[number], self._open
        self._open = self._checked(entry.left_on)
        matches = self._filtered(self._inner_join(left, [number]), self._order)
        if self._open:
            raise self._text.error(
                self._open[0], "this ON can read only what FROM has named so far"
            )
        self._open, width = later, len(left.columns)
        names = [column.name for column in matches.columns]
        fields = fields_of(matches.columns)
        is_lookup = not entry.relation.instants and not left.deletes
        unmatched = Plan(
            Difference,
            ("unmatched", left.is_unbounded, is_lookup),
            (projected(matches, names[:width], fields[:width]), left),
            left.columns,
            deletes=not is_lookup,
            bounded=not left.is_unbounded,
        )
        nulls = [Constant(f.type, None, scale=f.scale, text="NULL") for f in fields[width:]]
        inputs = matches, projected(unmatched, names, [*fields[:width], *nulls])
        return Plan(Union, (), inputs, matches.columns, matches.deletes or unmatched.deletes)

    def _next_join(self, rest: list[int]) -> tuple[list[int], Keys]:
        """The first entry that an equality reaches, and all others that have the same key."""
        order = self._order
        first = next((number for number in rest if self._equalities(order, number)), rest[0])
        equalities = self._equalities(order, first)
        parts = [[each.joined, each.further] for each in equalities]  # of the key, for each input
        self._settle(equalities)
        further = [first]
        while parts and (found := self._same_key(order + further, rest, parts)):
            further.append(found[0])
            self._settle(found[1])
            for part, equality in zip(parts, found[1], strict=True):
                part.append(equality.further)
        compilers = [Compiler(self._scope(each)) for each in (order, *([n] for n in further))]
        formulas = [comparable(list(map(Compiler.formula, compilers, part))) for part in parts]
        return further, tuple(tuple(part[at] for part in formulas) for at in range(len(compilers)))

    def _same_key(
        self, joined: list[int], rest: list[int], parts: list[list[Node]]
    ) -> tuple[int, list[_Equality]] | None:
        formula = Compiler(self._whole).formula
        for number in rest:
            equalities = [] if number in joined else self._equalities(joined, number)
            matches = [
                [each for each in equalities if formula(each.joined) in map(formula, part)]
                for part in parts
            ]
            if all(matches):
                return number, [match[0] for match in matches]
        return None

    def _reads(self, node: Node, entries: Sequence[int]) -> bool:
        """Whether the expression reads some of these entries, and no others."""
        return set() < self._whole.inputs_of(node) <= set(entries)

    def _equalities(self, joined: list[int], further: int) -> list[_Equality]:
        return [
            _Equality(condition, one, other)
            for condition in self._open
            if condition.data == "comparison" and condition.children[1] in ("=", "==")
            for one, other in (condition.children[::2], condition.children[::-2])
            if self._reads(one, joined) and self._reads(other, [further])
        ]

    def _settle(self, equalities: list[_Equality]) -> None:
        self._open = [c for c in self._open if all(c is not each.condition for each in equalities)]

    def _span_join(self, plans: list[Plan], keys: Keys, further: int) -> Plan | None:
        """A join on spans, if a value of one side lies between two values of the other.

        Spans only find candidates, so the conditions stay open.
        """
        sides = self._order, [further]
        compilers = [Compiler(self._scope(side)) for side in sides]
        bounds: list[list[tuple[Formula, Formula]]] = [[], []]  # by the side of the lesser value
        for less, more in (pair for condition in self._open for pair in _orders(condition)):
            for at in (0, 1):
                if self._reads(less, sides[at]) and self._reads(more, sides[1 - at]):
                    pair = compilers[at].formula(less), compilers[1 - at].formula(more)
                    if all(each.type in NUMBERS + TIMES for each in pair):
                        bounds[at].append(pair)
        for (low, other_high), (other_low, high) in product(*bounds):
            if low == high or other_low == other_high:
                spans = (low, high), (other_low, other_high)
                caption = " meets ".join(
                    " to ".join(dict.fromkeys(f.text for f in s)) for s in spans
                )
                joined = join(list(map(_with_span, plans, spans)), keys, caption)
                fields, width = fields_of(joined.columns), len(plans[0].columns)
                kept = fields[:width] + fields[width + 2 : -2]
                return projected(joined, [each.text for each in kept], kept)
        return None

    def _filtered(self, plan: Plan, order: list[int]) -> Plan:
        compiler, waiting = Compiler(self._scope(order)), []
        for condition in self._open:
            if self._whole.inputs_of(condition) <= set(order):
                plan = plan.then(Filter, compiler.condition(condition))
            else:
                waiting.append(condition)
        self._open = waiting
        return plan

    def _scope(self, order: Sequence[int]) -> Scope:
        """The scope of rows joined in this order. It lists entries as FROM does, for `*`."""
        entries: list[Entry] = []
        for number in order:
            name, relation, *_ = self._entries[number]
            columns = enumerate(relation.plan.columns, len(entries))
            entries += [Entry(name, column, position, number) for position, column in columns]
        return Scope(self._text, sorted(entries, key=lambda entry: entry.input))


def _with_span(plan: Plan, span: tuple[Formula, Formula]) -> Plan:
    """The plan's rows with both ends of their span as doubles, but for null or empty spans."""
    low, high = (each.text for each in span)
    ends = [
        applied(Type.DOUBLE, nearest_double, each).replace(text=f"span {end} {each.text}")
        for end, each in zip(("from", "to"), span, strict=True)
    ]
    fields = fields_of(plan.columns)
    plan = projected(plan, [*(each.text for each in fields), low, high], [*fields, *ends])
    is_span = applied(Type.BOOLEAN, le, *fields_of(plan.columns)[-2:])
    text = f"{low} IS NOT NULL" if low == high else f"{low} <= {high}"
    return plan.then(Filter, is_span.replace(text=text))


def _orders(condition: Node) -> list[Sequence[Node]]:
    """The pairs of which the condition says that the first is at most the second."""
    parts = condition.children
    if condition.data == "between" and not parts[1]:
        return [(parts[2], parts[0]), (parts[0], parts[3])]
    if condition.data == "comparison" and parts[1] in ("<", "<=", ">", ">="):
        return [parts[:: 2 if "<" in parts[1] else -2]]
    return []


def _conjuncts(node: Node) -> Iterator[Node]:
    if node.data in ("conjunction", "parenthesized"):
        for child in node.children:
            yield from _conjuncts(child)
    else:
        yield node
