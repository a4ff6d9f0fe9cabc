"""From a logical plan to a network: values, and the *branches* that fold node-sets into them.

A branch has one transducer per step. It is built from its last step backwards, because each step
folds what the rest of the path gives at the nodes that it reaches.
"""

from __future__ import annotations

from typing import NamedTuple

from spex.plan.functions import COMPARISONS
from spex.plan.logical import (
    DOCUMENT_NODE,
    HERE,
    Apply,
    ById,
    Constant,
    Fold,
    Member,
    Nodes,
    Operator,
    Own,
    Ranked,
    Step,
    Union,
    Value,
    Where,
)
from spex.plan.network import ALWAYS, FoldSpec, Network, Transducer
from spex.plan.nodes import ATTRIBUTE
from spex.plan.patterns import NOWHERE, ROOT
from spex.plan.selections import SelectionBuilder, relation_of
from spex.plan.shape import DOWNWARD_AXES, FORWARD_AXES, ONE_LEVEL_AXES, axes, ends_early, shape

_NAMES = ("name", "local-name", "namespace-uri")


def build_network(plan: Operator) -> Network:
    builder = Builder()
    if isinstance(plan, Nodes):
        head, reach, _ = builder.select(plan)
        # A set that is always empty is still a set.
        kinds = builder.patterns.kinds(reach) or ATTRIBUTE
    else:
        assert isinstance(plan, Value)
        head, reach, kinds = builder.value(plan, ROOT), ROOT, 0
    return builder.finish(Transducer("out", (head,), watch=reach, label="out"), kinds)


class Rest(NamedTuple):
    """What the rest of a path gives at a node: `value`, if `condition` holds."""

    condition: int
    value: int
    axes: frozenset[str] = frozenset()


class Builder(SelectionBuilder):
    def __init__(self) -> None:
        super().__init__()
        self._values: dict[tuple[Value, int], int] = {}

    def forget_plans(self) -> None:
        super().forget_plans()
        self._values.clear()

    def value(self, value: Value, at: int) -> int:
        if (value, at) not in self._values:
            if value.free and at != ROOT:
                self._values[value, at] = self.once(self.value(value, ROOT))
            else:
                self._values[value, at] = self._value(value, at)
        return self._values[value, at]

    def _value(self, value: Value, at: int) -> int:
        match value:
            case Constant():
                return self.constant(value.value)
            case Own(name="position" | "last"):
                return self.add(Transducer(value.name, label=value.caption()))
            case Own(name=name, argument=argument):
                kind = "name" if name in _NAMES else "read"
                return self.add(Transducer(kind, (), name, argument, label=value.caption()))
            case Member(nodes=nodes):
                return self.select(nodes).transducer
            case Fold():
                return self._fold(value, at)
            case Apply(name="join", arguments=(probes, Fold(name="set") as hashed)):
                if not hashed.free:
                    index = self._fold(hashed, at, probed=True)
                    return self.plain("join", self.value(probes, at), index)
        assert isinstance(value, Apply)
        inputs = tuple(self.value(argument, at) for argument in value.arguments)
        if value.name in ("and", "or", "not", "join"):
            return self.plain(value.name, *inputs)
        if value.name == "differ":
            keys = self.add(Transducer("merge", inputs, fold=FoldSpec("set", 2), label="merge"))
            size = self._size(keys, FoldSpec("count", 2))
            return self.plain("compare", size, self.constant(1.0), name=">")
        kind = "compare" if value.name in COMPARISONS else "call"
        return self.plain(kind, *inputs, name=value.name)

    def _fold(self, fold: Fold, at: int, probed: bool = False) -> int:
        nodes = fold.nodes
        # Passing bounds up a chain of open parts takes a step for each link.
        short_chains = fold.cap > 0 or nodes.free or axes(nodes) <= ONE_LEVEL_AXES | {"parent"}
        rising = fold.compared and (fold.name != "count" or short_chains)
        spec = FoldSpec("timeline" if probed else fold.name, fold.cap, rising)
        each = self.value(fold.value, self.reach(nodes, at))
        if fold.name == "first":
            entry = self.branch(nodes, spec, Rest(ALWAYS, self.plain("entry", each)), at)
            return self.plain("value-of", entry, self.constant(fold.default))
        if fold.name == "list":
            return self._held(nodes, self.plain("entry", each, name="settled entry"), at)
        if fold.name in ("count", "sum") and not shape(nodes).distinct:
            if fold.name == "count":
                return self._size(self._held(nodes, self.plain("entry"), at), spec)
            held = self._held(nodes, self.plain("entry", ALWAYS, each), at)
            return self.add(Transducer("members", (held,), fold=spec, label="sum of members"))
        if fold.name == "count":
            each = self.constant(1.0)
        return self.branch(nodes, spec, Rest(ALWAYS, each), at)

    def _size(self, members: int, spec: FoldSpec) -> int:
        return self.add(Transducer("size", (members,), fold=spec, label="size"))

    def _held(self, nodes: Nodes, entry: int, at: int, condition: int = ALWAYS) -> int:
        return self.branch(nodes, FoldSpec("set"), Rest(condition, entry), at)

    def branch(self, nodes: Nodes, spec: FoldSpec, rest: Rest, at: int) -> int:
        """A transducer that folds `rest` over `nodes`, for context nodes that match `at`."""
        if nodes.free and at != ROOT:
            return self.once(self.branch(nodes, _unprobed(spec), rest, ROOT))
        if nodes.free and nodes is not DOCUMENT_NODE and not ends_early(nodes):
            return self._over_selection(nodes, _unprobed(spec), rest)
        match nodes:
            case Where(source=source, predicate=predicate):
                scope = self.plain("scope", ALWAYS, self.value(predicate, self.reach(source, at)))
                return self.branch(source, spec, self._only_if(scope, rest), at)
            case Step(source=source, axis="self"):
                test = self.add(Transducer("test", guard=self.reach(nodes, at), label=nodes.label))
                return self.branch(source, spec, self._only_if(test, rest), at)
            case Step(source=source, axis=axis):
                step = self._gather(nodes, spec, rest, self.reach(source, at))
                return self.branch(source, spec, Rest(ALWAYS, step, rest.axes | {axis}), at)
        spec = _unprobed(spec)
        match nodes:
            case Union(parts=parts):
                inputs = tuple(self.branch(part, spec, rest, at) for part in parts)
                return self.add(Transducer("merge", inputs, fold=spec, label="merge"))
            case Ranked():
                return self._filter(nodes, spec, rest, at)
            case ById(tokens=tokens):
                inputs = (*rest[:2], self.identifiers(nodes), self.value(tokens, at))
                watch = self.reach(nodes, at)
                return self.add(Transducer("id", inputs, fold=spec, watch=watch, label="id()"))
        if rest.condition == ALWAYS:
            return rest.value
        if spec.name == "any":
            return self.both(rest.condition, rest.value)
        return self.add(Transducer("gate", rest[:2], fold=spec, label="only if"))

    def _only_if(self, condition: int, rest: Rest) -> Rest:
        return rest._replace(condition=self.both(condition, rest.condition))

    def _over_selection(self, nodes: Nodes, spec: FoldSpec, rest: Rest) -> int:
        selection, reach, _ = self.select(nodes)
        if rest.condition != ALWAYS:
            selection = self.plain("scope", selection, rest.condition)
        return self.add(
            Transducer(
                "gather",
                (selection, rest.value),
                "descendant",
                fold=_ordered(spec, rest.axes <= FORWARD_AXES),
                watch=reach,
                own=reach,
                label=f"{spec.name} over the document",
            )
        )

    def _gather(self, step: Step, spec: FoldSpec, rest: Rest, context: int) -> int:
        relation = relation_of(step)
        watch, own = self.step_reach(step, context)
        if step.ranking or not (relation.startswith("following") and _only_rises(step.source)):
            spec = _unprobed(spec)
        label = step.label if spec.name == "any" else f"{step.label} ({spec.name})"
        if step.ranking:
            in_order = step.axis in ("child", "following-sibling") and rest.axes <= DOWNWARD_AXES
            ranker = self.ranker(step.ranking, relation, watch, own, label)
            return self._rank(ranker, _ordered(spec, in_order), rest)
        return self.add(
            Transducer(
                "gather",
                rest[:2],
                relation,
                fold=_ordered(spec, rest.axes | {step.axis} <= FORWARD_AXES),
                watch=watch,
                own=own,
                instant=step.axis == "attribute" and self.is_stateless(*rest[:2]),
                label=label,
            )
        )

    def _rank(self, ranker: Transducer, spec: FoldSpec, rest: Rest) -> int:
        where, *slots = ranker.inputs
        return self.add(ranker._replace(inputs=(where, *rest[:2], *slots), fold=spec))

    def _filter(self, nodes: Ranked, spec: FoldSpec, rest: Rest, at: int) -> int:
        ranking = nodes.ranking
        if nodes.free:
            return self._rank(self.over_document(ranking, self.select(nodes.source)), spec, rest)
        ranker = self.ranker(ranking, "", self.reach(nodes, at), NOWHERE, "members")
        where, *slots = ranker.inputs
        held = self._held(nodes.source, self.plain("entry", *rest[:2], *slots), at, where)
        return self.add(
            Transducer("members", (held,), fold=spec, stages=ranker.stages, label=ranker.label)
        )


def _unprobed(spec: FoldSpec) -> FoldSpec:
    return FoldSpec("set") if spec.name == "timeline" else spec


def _ordered(spec: FoldSpec, forward: bool) -> FoldSpec:
    return spec._replace(forward=forward and spec.name == "first")


def _only_rises(nodes: Nodes) -> bool:
    """Whether an annotation made at `nodes` reaches the context unchanged, as a timeline must."""
    while isinstance(nodes, Where) or (
        isinstance(nodes, Step) and nodes.axis in ("parent", "self")
    ):
        nodes = nodes.source
    return nodes is HERE
