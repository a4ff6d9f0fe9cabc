"""Sorts queries into *families*: those that one plan serves, because they differ only in slots."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import spex_rewriter as rewriter
from spex.errors import SpexError
from spex.matching.lifting import ALWAYS, Terms, lift
from spex.matching.shapes import Constants, Shape, slot_name, split_constants
from spex.matching.slots import KeyTest, SlotLowering, probed_slots
from spex.plan import Planned, plan_query
from spex.plan.logical import DOCUMENT_NODE, Nodes, Where
from spex.plan.paths import Focus
from spex.plan.ranks import Exact
from spex_rewriter import syntax
from spex_rewriter.tree import map_operands


class Member(NamedTuple):
    query: int
    constants: Constants


class Family(NamedTuple):
    planned: Planned  # of its first member, on its own
    members: list[Member]
    candidates: Nodes | None = None  # None where the members are equal, and need no keys
    keys: Sequence[tuple[int | None, KeyTest]] = ()  # each with the place of its constant
    terms: Terms = ALWAYS


class BadQuery(Exception):
    def __init__(self, query: int, error: SpexError) -> None:
        self.query, self.error = query, error


class Sorter:
    def __init__(
        self, xpaths: Sequence[str], language: Mapping[str, Any], *, as_tests: bool
    ) -> None:
        """`language` has the keywords of `plan_query`. `as_tests` asks only whether a query is
        satisfied, whatever its type."""
        self.xpaths, self.language, self.as_tests = xpaths, language, as_tests

    def apart(self) -> Iterator[Family]:
        return (self._of_equals([Member(query, ())]) for query in range(len(self.xpaths)))

    def families(self) -> Iterator[Family]:
        by_shape: dict[Shape, list[Member]] = defaultdict(list)
        for query, xpath in enumerate(self.xpaths):
            if not xpath.isascii() and not xpath.isprintable():
                self._planned(query)  # A stray byte would hide in a constant.
            shape, constants = split_constants(xpath)
            by_shape[shape].append(Member(query, constants))
        for shape, members in by_shape.items():
            yield from self._of_shape(shape, members)

    def _planned(self, query: int) -> Planned:
        try:
            return plan_query(self.xpaths[query], **self.language)
        except SpexError as error:
            raise BadQuery(query, error) from None

    def _of_equals(self, members: list[Member]) -> Family:
        planned = self._planned(members[0].query)
        if self.as_tests and not isinstance(planned.logical, Nodes):
            lowering = SlotLowering(planned, {})
            return Family(planned, members, _as_nodes(lowering, planned.rewrite.forward))
        return Family(planned, members)

    def _of_shape(self, shape: Shape, members: list[Member]) -> Iterator[Family]:
        columns = zip(*(member.constants for member in members), strict=True)
        variety = {place: len(set(column)) for place, column in enumerate(columns)}
        varying = {place: count for place, count in variety.items() if count > 1}
        if not varying:
            yield self._of_equals(members)
            return
        family = self._with_keys(shape, members, varying)
        fixed = [place for place in varying if place not in dict(family.keys if family else ())]
        if family and not fixed:
            yield family
            return
        parts: dict[Constants, list[Member]] = defaultdict(list)
        for member in members:
            parts[tuple(member.constants[place] for place in fixed)].append(member)
        for part in parts.values():
            yield from self._of_shape(shape, part)

    def _with_keys(
        self, shape: Shape, members: list[Member], varying: dict[int, int]
    ) -> Family | None:
        """The plan for as many slots as can be lifted. The others are those of the first member."""
        planned = self._planned(members[0].query)
        if not self.as_tests and not isinstance(planned.logical, Nodes):
            return None
        try:
            template = rewriter.parse(shape.with_slots(), strict=planned._keywords["strict"])
        except rewriter.XPathError:
            return None  # such as the target of processing-instruction()
        if not rewriter.is_plain(template, at_root=True):
            template = rewriter.rewrite(template, rules=()).forward
        if not rewriter.is_plain(template, at_root=True):
            return None
        places = {slot_name(place): place for place in range(len(shape.types))}
        values = {name: members[0].constants[place] for name, place in places.items()}
        variety = {name: varying[place] for name, place in places.items() if place in varying}
        columns = dict(
            zip(places, zip(*(each.constants for each in members), strict=True), strict=True)
        )
        uses = Counter(n.name for n in rewriter.walk(template) if isinstance(n, syntax.Variable))
        # A rule may have copied a slot to where no look-up can take its place.
        slots = {slot for slot in probed_slots(template) & variety.keys() if uses[slot] == 1}
        while slots:
            query = _bound_except(slots, template, {**planned._keywords["variables"], **values})
            lowering = SlotLowering(planned, columns)
            lifted, refused = lift(_as_nodes(lowering, rewriter.rewrite(query).forward), variety)
            if not refused:
                keys = [(places.get(key.slot), key) for key in lifted.keys]
                if lowering.ranks:
                    ranks = [lowering.ranks.get(name, {}) for name in places]
                    members = [_with_ranks(member, ranks) for member in members]
                return Family(planned, members, lifted.candidates, keys, lifted.terms)
            slots -= refused
        return None


def _with_ranks(member: Member, ranks: Sequence[Mapping[Exact, float]]) -> Member:
    pairs = zip(member.constants, ranks, strict=True)
    return Member(member.query, tuple(rank_of.get(each, each) for each, rank_of in pairs))


def _as_nodes(lowering: SlotLowering, query: syntax.Expr) -> Nodes:
    if not rewriter.is_plain(query, at_root=True, with_formulas=True):
        from spex_rewriter.sugar.results import result_type

        if result_type(query) == "sequence":  # `boolean` would fail on several values.
            query = syntax.Call("exists", (syntax.Filter(query, (rewriter.parse("boolean(.)"),)),))
        return Where(DOCUMENT_NODE, lowering.formula(query, "boolean", Focus.DOCUMENT))
    if rewriter.type_of(query) == "node-set":
        return lowering.nodes(query, Focus.DOCUMENT)
    return Where(DOCUMENT_NODE, lowering.boolean(query, Focus.DOCUMENT))


def _bound_except(
    slots: set[str], expr: syntax.Expr, values: dict[str, str | float | bool]
) -> syntax.Expr:
    if isinstance(expr, syntax.Variable):
        return expr if expr.name in slots else rewriter.bind(expr, values)
    return map_operands(expr, lambda operand: _bound_except(slots, operand, values))
