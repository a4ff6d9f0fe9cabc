"""Takes the probes out of a plan, which then serves every query of its shape.

What remains selects the candidates. Each probe becomes a *key* of a candidate: all that the probe
would have compared on the way to it. For `//a[@id = $1]/b`, the candidates are `//a/b`, and the key
is `../@id`. What `and`, `or`, `not()` and unions make of the probes becomes a list of *terms*: a
query selects a candidate if its constants pass every check of some term.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain, product
from math import prod
from typing import NamedTuple

from spex.matching.slots import FLAG, ORDERINGS, KeyTest
from spex.plan.logical import (
    HERE,
    TRUE,
    Apply,
    Fold,
    Member,
    Nodes,
    Operator,
    Step,
    Union,
    Value,
    Where,
)
from spex.plan.nodes import ANY_KIND, PARENTS, Test
from spex.plan.operators import exists, junction, negation
from spex.plan.shape import ONE_LEVEL_AXES, shape

_MOST_TERMS = 64  # that `and` may multiply out; each gets a search tree


class Check(NamedTuple):
    probe: KeyTest
    negated: bool = False


Terms = tuple[tuple[Check, ...], ...]
ALWAYS: Terms = ((),)


class Lifted(NamedTuple):
    candidates: Nodes
    terms: Terms = ALWAYS

    @property
    def keys(self) -> list[KeyTest]:
        return list(dict.fromkeys(check.probe for term in self.terms for check in term))


def lift(nodes: Nodes, variety: Mapping[str, int]) -> tuple[Lifted, set[str]]:
    """The plan without its probes, and the slots that cannot be lifted. Any such slot voids it.

    Where only one of several slots can go, it is the one with the greatest `variety` of constants.
    """
    lifter = _Lifter(variety)
    lifted = lifter.along_main_path(nodes)
    left = _all_operators(lifted.candidates, *(probe.key for probe in lifted.keys))
    return lifted, lifter.refused | {each.slot for each in left if isinstance(each, KeyTest)}


def _all_operators(*roots: Operator) -> set[Operator]:
    seen: set[Operator] = set()
    pending = list(roots)
    while pending:
        if (operator := pending.pop()) not in seen:
            seen.add(operator)
            pending += operator.operands()
    return seen


class _Lifter:
    def __init__(self, variety: Mapping[str, int]) -> None:
        self.variety = variety
        self.refused: set[str] = set()

    def along_main_path(self, nodes: Nodes) -> Lifted:
        if isinstance(nodes, Where):
            source, terms = self.along_main_path(nodes.source)
            rest, own = self.split(nodes.predicate)
            both = _all_of([terms, own])
            return Lifted(_where(source, rest if both else nodes.predicate), both or terms)
        if isinstance(nodes, Union):
            parts = [self.along_main_path(part) for part in nodes.parts]
            if all(part.terms == ALWAYS for part in parts):
                return Lifted(nodes)
            terms = _any_of([(Member(part.candidates), part.terms) for part in parts])
            return Lifted(Union(tuple(dict.fromkeys(part.candidates for part in parts))), terms)
        if not isinstance(nodes, Step):
            return Lifted(nodes)
        descends = nodes.axis.startswith("descendant") and not nodes.ranking
        if not descends and nodes.axis not in ONE_LEVEL_AXES:
            return Lifted(nodes)
        source, terms = self.along_main_path(nodes.source)
        if descends and terms != ALWAYS:
            ancestors = _upward(nodes.axis.replace("descendant", "ancestor"))
            terms = self.over_several(Where(ancestors, Member(source)), terms)
        elif nodes.axis != "self":
            terms = _over_one(_upward("parent"), terms)
        return Lifted(nodes.replace(source=source), terms)

    def split(self, predicate: Value) -> tuple[Value, Terms]:
        """A predicate as the conjunction of a rest and some terms."""
        match predicate:
            case KeyTest():
                return TRUE, ((Check(predicate),),)
            case Apply(name="and" | "or" | "not" as name, arguments=arguments):
                parts = [self.split(argument) for argument in arguments]
                if all(terms == ALWAYS for _, terms in parts):
                    return predicate, ALWAYS
                if name == "or":
                    return TRUE, _any_of(parts)
                if name == "not" and (terms := _none_of(_any_of(parts))):
                    return TRUE, terms
                if name == "and" and (terms := _all_of([terms for _, terms in parts])):
                    return junction("and", *(rest for rest, _ in parts)), terms
            case Fold(name="any", nodes=nodes, value=value):
                if (terms := self.terms_of_branch(nodes, value)) != ALWAYS:
                    return TRUE, terms
        return predicate, ALWAYS

    def terms_of_branch(self, nodes: Nodes, condition: Value) -> Terms:
        """The terms of "one of `nodes` satisfies `condition`", from the last step with a probe."""
        while isinstance(nodes, Where):
            condition, nodes = junction("and", nodes.predicate, condition), nodes.source
        rest, terms = self.split(condition)
        if terms != ALWAYS:
            if any(map(_needs_one_node, terms)) and (nodes is HERE or shape(nodes).single):
                return _any_of([(exists(_where(nodes, rest)), _over_one(nodes, terms))])
            return self.over_several(_where(nodes, rest), terms)
        if isinstance(nodes, Step) and isinstance(nodes.source, Step | Where):
            return self.terms_of_branch(nodes.source, exists(nodes.replace(source=HERE), condition))
        return ALWAYS

    def over_several(self, nodes: Nodes, terms: Terms) -> Terms:
        return tuple((self.one_check(nodes, term),) for term in terms)

    def one_check(self, nodes: Nodes, term: Sequence[Check]) -> Check:
        """A term over several nodes, as one check. Its other slots are refused, since a fold cannot
        tell whether one node satisfies two keys, nor whether some node fails."""
        flags = [check.probe.key for check in term if check.probe.name == FLAG]
        nodes = _where(nodes, junction("and", *flags))
        checks = [check for check in term if check.probe.name != FLAG]
        probes = [check.probe for check in checks if not check.negated]
        probes.sort(key=lambda probe: (probe.name in ORDERINGS, -self.variety[probe.slot]))
        self.refused.update(probe.slot for probe in probes[1:])
        self.refused.update(check.probe.slot for check in checks if check.negated)
        return Check(_folded(nodes, probes[0])) if probes else _flag(exists(nodes))


def _flag(condition: Value) -> Check:
    """The check of a condition without a slot. To negate it, negate the condition."""
    return Check(KeyTest("", FLAG, condition))


def _any_of(parts: Sequence[tuple[Value, Terms]]) -> Terms:
    return tuple(
        term if rest is TRUE else (*term, _flag(rest)) for rest, terms in parts for term in terms
    )


def _all_of(parts: Sequence[Terms]) -> Terms | None:
    """The conjunction, multiplied out. None if that would make too many terms."""
    sizes = [len(terms) for terms in parts]
    if prod(sizes) > max(_MOST_TERMS, *sizes):
        return None
    return tuple(tuple(chain(*choice)) for choice in product(*parts))


def _none_of(terms: Terms) -> Terms | None:
    """The negation, as terms. None if those are too many, or if a key is a count: a query on its
    own would find a count too high before it is complete."""
    keys = (probe.key for term in terms for probe, _ in term if probe.name != FLAG)
    if any(isinstance(each, Fold) and each.name == "count" for each in _all_operators(*keys)):
        return None

    def opposite(probe: KeyTest, negated: bool) -> Check:
        return _flag(negation(probe.key)) if probe.name == FLAG else Check(probe, not negated)

    return _all_of([tuple((opposite(*check),) for check in term) for term in terms])


def _needs_one_node(term: Sequence[Check]) -> bool:
    return len(term) > 1 or any(check.negated for check in term)


def _over_one(node: Nodes, terms: Terms) -> Terms:
    """The terms with their keys read at `node`. They are valid only where that node exists."""
    return tuple(
        tuple(Check(_folded(node, probe), negated) for probe, negated in term) for term in terms
    )


def _folded(nodes: Nodes, probe: KeyTest) -> KeyTest:
    if nodes is HERE:
        return probe
    if probe.name == FLAG:
        return probe.replace(key=exists(nodes, probe.key))
    name = "set" if probe.name not in ORDERINGS else "max" if ">" in probe.name else "min"
    return probe.replace(key=Fold(name, nodes, probe.key, compared=name != "set"))


def _where(source: Nodes, predicate: Value) -> Nodes:
    return source if predicate is TRUE else Where(source, predicate)


def _upward(axis: str) -> Step:
    return Step(HERE, axis, PARENTS, (Test(ANY_KIND),), f"{axis}::node()")
