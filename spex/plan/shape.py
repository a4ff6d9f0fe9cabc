"""What the planner can prove about a node-set or a predicate without seeing a document."""

from __future__ import annotations

import math

from spex.plan.logical import (
    HERE,
    LAST,
    POSITION,
    Apply,
    ById,
    Constant,
    Fold,
    Nodes,
    Origin,
    Ranked,
    Ranking,
    Step,
    Union,
    Value,
    Where,
)
from spex.plan.nodes import ATTRIBUTE
from spex.tuples import NamedTuple

ONE_LEVEL_AXES = frozenset({"self", "child", "attribute", "namespace"})
DOWNWARD_AXES = ONE_LEVEL_AXES | {"descendant", "descendant-or-self"}
FORWARD_AXES = DOWNWARD_AXES | {"following-sibling", "following"}
UNLIMITED = 0


class Shape(NamedTuple):
    single: bool  # one node at most
    flat: bool  # no node lies inside another
    distinct: bool  # following the steps meets no node twice


def shape(nodes: Nodes) -> Shape:
    """A free set is always distinct: where its steps are not, it runs as a selection."""
    kept: dict[str, Shape] = vars(nodes)  # where `cached_property` would keep it
    if "shape" not in kept:
        found = _shape_of_steps(nodes)
        kept["shape"] = found._replace(distinct=True) if nodes.free else found
    return kept["shape"]


def _shape_of_steps(nodes: Nodes) -> Shape:
    match nodes:
        case Origin():
            return Shape(True, True, True)
        case Where(source=source):
            return shape(source)
        case Ranked(source=source, ranking=ranking):
            single = _picks_one(ranking)
            return Shape(single, single or shape(source).flat, True)
        case Step():
            return _shape_of_step(nodes, shape(nodes.source))
        case Union(parts=parts):
            names = [name for part in parts for name in _local_names(part)]
            disjoint = None not in names and len(set(names)) == len(names)
            return Shape(False, False, disjoint and all(shape(part).distinct for part in parts))
    return Shape(False, False, False)


def _shape_of_step(step: Step, source: Shape) -> Shape:
    test = step.tests[0]
    one_each = (
        step.axis in ("self", "parent")
        or (step.ranking is not None and _picks_one(step.ranking))
        or (
            step.axis == "attribute"
            and len(step.tests) == 1
            and test.local is not None
            and (test.prefix, test.uri) != (None, None)
        )
    )
    if source.single and one_each:
        return Shape(True, True, True)
    if step.axis in ONE_LEVEL_AXES:
        return Shape(False, source.flat or step.kinds == ATTRIBUTE, source.distinct)
    if step.axis in DOWNWARD_AXES:
        return Shape(False, False, source.distinct and source.flat)
    return Shape(False, source.single and step.axis.endswith("sibling"), source.single)


def _local_names(nodes: Nodes) -> list[str | None]:
    while isinstance(nodes, Where | Ranked):
        nodes = nodes.source
    return [test.local for test in nodes.tests] if isinstance(nodes, Step) else [None]


def _picks_one(ranking: Ranking) -> bool:
    return any(position_limit(stage) == 1 or _is_one_position(stage) for stage in ranking.stages)


def _is_one_position(stage: Value) -> bool:
    match stage:
        case Apply(name="=", arguments=(left, right)) if left is POSITION:
            return right.free or right is LAST
    return False


def is_last(stage: Value) -> bool:
    return (
        isinstance(stage, Apply) and stage.name == "=" and set(stage.arguments) == {POSITION, LAST}
    )


def uses_last(stage: Value) -> bool:
    match stage:
        case Apply(arguments=arguments):
            return any(map(uses_last, arguments))
        case Fold(nodes=nodes):
            return any(isinstance(s, ById) and uses_last(s.tokens) for s in starts(nodes))
    return stage is LAST


def position_limit(stage: Value) -> int:
    """The highest position that can pass, so that later nodes need no look."""
    highest = math.inf if uses_last(stage) else _highest_position(stage)
    return max(int(highest), 1) if highest < 2**31 else UNLIMITED


def _highest_position(stage: Value) -> float:
    match stage:
        case Apply(name="and", arguments=arguments):
            return min(map(_highest_position, arguments))
        case Apply(name="or", arguments=arguments):
            return max(map(_highest_position, arguments))
        case Apply(name="=" | "<=" | "<", arguments=(left, Constant(value=float(bound)))):
            if left is POSITION and not bound > 1:
                return 1
            if left is POSITION and math.isfinite(bound):
                return math.ceil(bound) - 1 if stage.name == "<" else bound
        case Constant(value=False):
            return 1
    return math.inf


def needs_content(predicate: Value) -> bool:
    """Whether a predicate fails on every node that has neither children nor attributes."""
    match predicate:
        case Apply(name="and" | "or" as name, arguments=arguments):
            return (any if name == "and" else all)(map(needs_content, arguments))
        case Fold(name="any", nodes=nodes):
            while isinstance(nodes, Step | Where | Ranked) and nodes.source is not HERE:
                nodes = nodes.source
            return isinstance(nodes, Step) and nodes.axis in ("child", "descendant", "attribute")
    return False


def starts(nodes: Nodes) -> list[Nodes]:
    """Where the paths of a set begin: at an origin or at `id()`."""
    while isinstance(nodes, Step | Where | Ranked):
        nodes = nodes.source
    if isinstance(nodes, Union):
        return [start for part in nodes.parts for start in starts(part)]
    return [nodes]


def axes(nodes: Nodes) -> set[str]:
    """The axes outside predicates. A jump to the root or by ID counts as the axis "anywhere"."""
    match nodes:
        case Step(source=source, axis=axis):
            return axes(source) | {axis}
        case Where(source=source) | Ranked(source=source):
            return axes(source)
        case Union(parts=parts):
            return set().union(*map(axes, parts))
    return set() if nodes is HERE else {"anywhere"}


def ends_early(nodes: Nodes) -> bool:
    """Whether a free set, such as `(//a)[1]/b`, can be complete before the input ends."""
    match nodes:
        case Where(source=source):
            return ends_early(source)
        case Ranked(ranking=ranking):
            return position_limit(ranking.stages[0]) != UNLIMITED
        case Step(source=Origin(), ranking=Ranking(stages=stages)):
            return position_limit(stages[0]) != UNLIMITED
        case Step(source=source):
            return ends_early(source) and _shape_of_steps(nodes).distinct
    return False
