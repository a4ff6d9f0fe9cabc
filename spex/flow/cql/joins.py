"""FROM and WHERE: each condition goes where its columns first meet, and equalities become keys."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spex.flow.cql.expressions import Compiler
from spex.flow.cql.inputs import FromEntry
from spex.flow.cql.scope import Entry, Scope
from spex.flow.cql.syntax import Node, Text
from spex.flow.formula import Formula
from spex.flow.joining.join import join
from spex.flow.operators.stateless import Filter
from spex.flow.plan import Plan
from spex.flow.relation import Relation


class _Equality(NamedTuple):
    """Between what has been joined so far, and one further entry."""

    condition: Node
    joined: Node
    further: Node


class JoinPlanner:
    def __init__(self, text: Text, entries: Sequence[FromEntry], conditions: Sequence[Node]):
        self._text, self._entries = text, entries
        self._whole = self._scope(range(len(entries)))
        self._open = [part for condition in conditions for part in _conjuncts(condition)]
        for condition in self._open:
            Compiler(self._whole).condition(condition)

    def plan(self) -> tuple[Relation, Scope]:
        relations = [entry.relation for entry in self._entries]
        plans = [self._filtered(each.plan, [number]) for number, each in enumerate(relations)]
        plan, order = plans[0], [0]
        while rest := [number for number in range(len(plans)) if number not in order]:
            further, keys = self._next_join(order, rest)
            order += further
            plan = self._filtered(join([plan, *(plans[n] for n in further)], keys), order)
        instants = tuple(instant for each in relations for instant in each.instants)
        relation = Relation(plan, instants, all(each.is_preloaded for each in relations))
        return relation, self._scope(order)

    def _next_join(
        self, order: list[int], rest: list[int]
    ) -> tuple[list[int], tuple[tuple[Formula, ...], ...]]:
        """The first entry that an equality reaches, and all others that have the same key."""
        first = next((number for number in rest if self._equalities(order, number)), rest[0])
        equalities = self._equalities(order, first)
        parts = [[each.joined, each.further] for each in equalities]  # of the key, for each input
        self._settle(equalities)
        further = [first]
        while parts and (found := self._same_key(order + further, parts)):
            further.append(found[0])
            self._settle(found[1])
            for part, equality in zip(parts, found[1], strict=True):
                part.append(equality.further)
        compilers = [Compiler(self._scope(each)) for each in (order, *([n] for n in further))]
        keys = (tuple(c.formula(part[at]) for part in parts) for at, c in enumerate(compilers))
        return further, tuple(keys)

    def _same_key(
        self, joined: list[int], parts: list[list[Node]]
    ) -> tuple[int, list[_Equality]] | None:
        formula = Compiler(self._whole).formula
        for number in range(len(self._entries)):
            equalities = [] if number in joined else self._equalities(joined, number)
            matches = [
                [each for each in equalities if formula(each.joined) in map(formula, part)]
                for part in parts
            ]
            if all(matches):
                return number, [match[0] for match in matches]
        return None

    def _equalities(self, joined: list[int], further: int) -> list[_Equality]:
        found = []
        for condition in self._open:
            if condition.data == "comparison" and condition.children[1] in ("=", "=="):
                left, _, right = condition.children
                for one, other in ((left, right), (right, left)):
                    reads = self._whole.inputs_of(one)
                    if reads and reads <= set(joined) and self._whole.inputs_of(other) == {further}:
                        found.append(_Equality(condition, one, other))
        return found

    def _settle(self, equalities: list[_Equality]) -> None:
        self._open = [c for c in self._open if all(c is not each.condition for each in equalities)]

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
        """For rows in this order. The entries stay in the order of FROM, for `*`."""
        entries: list[Entry] = []
        for number in order:
            name, relation, _ = self._entries[number]
            columns = enumerate(relation.plan.columns, len(entries))
            entries += [Entry(name, column, position, number) for position, column in columns]
        return Scope(self._text, sorted(entries, key=lambda entry: entry.input))


def _conjuncts(node: Node) -> Iterator[Node]:
    if node.data in ("conjunction", "parenthesized"):
        for child in node.children:
            yield from _conjuncts(child)
    else:
        yield node
