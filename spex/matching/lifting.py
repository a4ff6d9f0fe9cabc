"""Takes the probes out of a plan, which then serves every query of its shape.

What remains selects the candidates. Each probe becomes a *key* of a candidate: all that the probe
would have compared on the way to it. A query selects a candidate if every key satisfies the query's
constant. For `//a[@id = $1]/b`, the candidates are `//a/b`, and the key is `../@id`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from spex.matching.slots import ORDERINGS, Probe
from spex.plan.logical import HERE, TRUE, Apply, Fold, Member, Nodes, Operator, Step, Value, Where
from spex.plan.nodes import ANY_KIND, PARENTS, Test
from spex.plan.operators import exists, junction
from spex.plan.shape import ONE_LEVEL_AXES


class Lifted(NamedTuple):
    candidates: Nodes
    keys: list[Probe]


def lift(nodes: Nodes, variety: Mapping[str, int]) -> tuple[Lifted, set[str]]:
    """Also gives the slots that cannot be lifted; unless there are none, the plan is of no use.

    Where only one of several slots can go, it is the one with the greatest `variety` of constants.
    """
    lifter = _Lifter(variety)
    lifted = lifter.along_main_path(nodes)
    seen: set[Operator] = set()
    pending: list[Operator] = [lifted.candidates, *(probe.key for probe in lifted.keys)]
    while pending:
        if (operator := pending.pop()) not in seen:
            seen.add(operator)
            pending += operator.operands()
    return lifted, lifter.refused | {each.slot for each in seen if isinstance(each, Probe)}


class _Lifter:
    def __init__(self, variety: Mapping[str, int]) -> None:
        self.variety = variety
        self.refused: set[str] = set()

    def along_main_path(self, nodes: Nodes) -> Lifted:
        if isinstance(nodes, Where):
            source, keys = self.along_main_path(nodes.source)
            rest, own = self.split(nodes.predicate)
            return Lifted(_where(source, rest), keys + own)
        if not isinstance(nodes, Step):
            return Lifted(nodes, [])
        descends = nodes.axis.startswith("descendant") and not nodes.ranking
        if not descends and nodes.axis not in ONE_LEVEL_AXES:
            return Lifted(nodes, [])
        source, keys = self.along_main_path(nodes.source)
        if descends:
            ancestors = _upward(nodes.axis.replace("descendant", "ancestor"))
            keys = self.over_several(Where(ancestors, Member(source)), keys)
        elif nodes.axis != "self":
            keys = [_folded(_upward("parent"), key) for key in keys]
        return Lifted(nodes.replace(source=source), keys)

    def split(self, predicate: Value) -> tuple[Value, list[Probe]]:
        """A predicate as the conjunction of a rest and some probes."""
        match predicate:
            case Probe():
                return TRUE, [predicate]
            case Apply(name="and", arguments=arguments):
                parts = [self.split(argument) for argument in arguments]
                keys = [key for _, own in parts for key in own]
                return junction("and", *(rest for rest, _ in parts)), keys
            case Fold(name="any", nodes=nodes, value=value):
                if keys := self.keys_of_branch(nodes, value):
                    return TRUE, keys
        return predicate, []

    def keys_of_branch(self, nodes: Nodes, condition: Value) -> list[Probe]:
        """For "one of `nodes` satisfies `condition`", going back until a probe turns up."""
        while isinstance(nodes, Where):
            condition, nodes = junction("and", nodes.predicate, condition), nodes.source
        rest, keys = self.split(condition)
        if keys:
            return self.over_several(_where(nodes, rest), keys)
        if isinstance(nodes, Step) and isinstance(nodes.source, Step | Where):
            return self.keys_of_branch(nodes.source, exists(nodes.replace(source=HERE), condition))
        return []

    def over_several(self, nodes: Nodes, keys: list[Probe]) -> list[Probe]:
        """Two keys would have to be satisfied by the same node, which their folds cannot tell."""
        keys = sorted(keys, key=lambda key: (key.name in ORDERINGS, -self.variety[key.slot]))
        self.refused.update(key.slot for key in keys[1:])
        return [_folded(nodes, key) for key in keys[:1]]


def _folded(nodes: Nodes, probe: Probe) -> Probe:
    if nodes is HERE:
        return probe
    name = "set" if probe.name not in ORDERINGS else "max" if ">" in probe.name else "min"
    return probe.replace(key=Fold(name, nodes, probe.key, compared=name != "set"))


def _where(source: Nodes, predicate: Value) -> Nodes:
    return source if predicate is TRUE else Where(source, predicate)


def _upward(axis: str) -> Step:
    return Step(HERE, axis, PARENTS, (Test(ANY_KIND),), f"{axis}::node()")
