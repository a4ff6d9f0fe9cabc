"""From a logical plan to a network: values, and the *branches* that fold node-sets into them.

A branch has one transducer per step. It is built from its last step backwards, because each step
folds what the rest of the path gives at the nodes that it reaches.
"""

from __future__ import annotations

from spex.plan import transducers as t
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
from spex.plan.network import Network
from spex.plan.nodes import ATTRIBUTE
from spex.plan.patterns import NOWHERE, ROOT
from spex.plan.selections import Numbering, SelectionBuilder, relation_of
from spex.plan.shape import DOWNWARD_AXES, FORWARD_AXES, ONE_LEVEL_AXES, axes, ends_early, shape
from spex.plan.tape import TapePlanner
from spex.plan.transducers import ALWAYS, FoldSpec
from spex.tuples import NamedTuple

_NAMES = ("name", "local-name", "namespace-uri")


def build_network(plan: Operator) -> Network:
    builder = Builder()
    tape = TapePlanner(builder)
    if isinstance(plan, Nodes):
        head, reach, _ = builder.select(plan)
        # A set that is always empty is still a set.
        kinds = builder.patterns.kinds(reach) or ATTRIBUTE
        tape.add(len(builder.transducers), plan)  # `out` is the next transducer.
    else:
        assert isinstance(plan, Value)
        head, reach, kinds = builder.value(plan, ROOT), ROOT, 0
        _add_folds(tape, builder, plan)
    return builder.finish(t.Out(head, reach), kinds, tape.finish())


def _add_folds(tape: TapePlanner, builder: Builder, value: Value) -> None:
    """The folds over the document, of which a query that gives no nodes is made."""
    if isinstance(value, Apply):
        for argument in value.arguments:
            _add_folds(tape, builder, argument)
    elif not isinstance(value, Constant):
        sink = builder.value(value, ROOT)
        if isinstance(first := builder.transducers[sink], t.ValueOf):
            sink = first.entry
        gather = builder.transducers[sink]
        is_plain = isinstance(gather, t.Gather) and not gather.step and gather.fold.name != "set"
        if isinstance(value, Fold) and is_plain:
            tape.add(sink, value.nodes, Constant(1.0) if value.name == "count" else value.value)
        else:
            tape.refuse("the answer is no plain total over the document")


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
                return self.add(t.Position() if value.name == "position" else t.Last())
            case Own(name="identity" | "path" | "markup" as name):
                from spex.plan.transducers import sequences, tables

                kinds = sequences.Identity, sequences.Path, tables.Markup
                return self.add(next(each() for each in kinds if each.kind == name))
            case Own(name=name, argument=argument):
                return self.add(t.Name(name) if name in _NAMES else t.Read(name, argument))
            case Member(nodes=nodes):
                return self.select(nodes).transducer
            case Fold():
                return self._fold(value, at)
            case Apply(name="join", arguments=(probes, Fold(name="set") as hashed)):
                if not hashed.free:
                    index = self._fold(hashed, at, probed=True)
                    return self.add(t.Join(self.value(probes, at), index))
        assert isinstance(value, Apply)
        inputs = tuple(self.value(argument, at) for argument in value.arguments)
        match value.name:
            case "and" | "or":
                return self.add(t.And(inputs) if value.name == "and" else t.Or(inputs))
            case "not":
                return self.add(t.Not(*inputs))
            case "guard":
                return self.add(t.Call("string", inputs))
            case "join":
                return self.add(t.Join(*inputs))
            case "differ":
                keys = self.add(t.Merge(inputs, FoldSpec("set", 2)))
                size = self.add(t.Size(keys, FoldSpec("count", 2)))
                return self.add(t.Compare(">", size, self.constant(1.0)))
        name = value.name
        return self.add(t.Compare(name, *inputs) if name in COMPARISONS else t.Call(name, inputs))

    def _fold(self, fold: Fold, at: int, probed: bool = False) -> int:
        nodes = fold.nodes
        # Passing bounds up a chain of open parts takes a step for each link.
        short_chains = fold.cap > 0 or nodes.free or axes(nodes) <= ONE_LEVEL_AXES | {"parent"}
        rising = fold.compared and (fold.name != "count" or short_chains)
        spec = FoldSpec("timeline" if probed else fold.name, fold.cap, rising)
        each = self.value(fold.value, self.reach(nodes, at))
        if fold.name == "first":
            entry = self.branch(nodes, spec, Rest(ALWAYS, self.entry(each)), at)
            return self.add(t.ValueOf(entry, self.constant(fold.default)))
        if fold.name == "list":
            return self._held(nodes, self.add(t.Entry((each,), waits=True)), at)
        if fold.name in ("count", "sum") and not shape(nodes).distinct:
            if fold.name == "count":
                return self.add(t.Size(self._held(nodes, self.entry(), at), spec))
            held = self._held(nodes, self.entry(ALWAYS, each), at)
            return self.add(t.Members(held, spec))
        if fold.name == "count":
            each = self.constant(1.0)
        return self.branch(nodes, spec, Rest(ALWAYS, each), at)

    def entry(self, *slots: int) -> int:
        return self.add(t.Entry(slots))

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
                scope = self.scope(ALWAYS, self.value(predicate, self.reach(source, at)))
                return self.branch(source, spec, self._only_if(scope, rest), at)
            case Step(source=source, axis="self"):
                test = self.add(t.Test(self.reach(nodes, at), nodes.label))
                return self.branch(source, spec, self._only_if(test, rest), at)
            case Step(source=source, axis=axis):
                step = self._gather(nodes, spec, rest, self.reach(source, at))
                return self.branch(source, spec, Rest(ALWAYS, step, rest.axes | {axis}), at)
        spec = _unprobed(spec)
        match nodes:
            case Union(parts=parts):
                inputs = tuple(self.branch(part, spec, rest, at) for part in parts)
                return self.add(t.Merge(inputs, spec))
            case Ranked():
                return self._filter(nodes, spec, rest, at)
            case ById(tokens=tokens):
                ids, words = self.identifiers(nodes), self.value(tokens, at)
                watch = self.reach(nodes, at)
                return self.add(t.ById(rest.condition, rest.value, ids, words, spec, watch))
        if rest.condition == ALWAYS:
            return rest.value
        if spec.name == "any":
            return self.both(rest.condition, rest.value)
        return self.add(t.Gate(rest.condition, rest.value, spec))

    def _only_if(self, condition: int, rest: Rest) -> Rest:
        return rest._replace(condition=self.both(condition, rest.condition))

    def _over_selection(self, nodes: Nodes, spec: FoldSpec, rest: Rest) -> int:
        selection, reach, _ = self.select(nodes)
        if rest.condition != ALWAYS:
            selection = self.scope(selection, rest.condition)
        fold = _ordered(spec, rest.axes <= FORWARD_AXES)
        return self.add(t.Gather("descendant", selection, rest.value, reach, reach, fold=fold))

    def _gather(self, step: Step, spec: FoldSpec, rest: Rest, context: int) -> int:
        relation = relation_of(step)
        watch, own = self.step_reach(step, context)
        if step.ranking or not (relation.startswith("following") and _only_rises(step.source)):
            spec = _unprobed(spec)
        if step.ranking:
            in_order = step.axis in ("child", "following-sibling") and rest.axes <= DOWNWARD_AXES
            numbering = self.numbering(step.ranking, relation, watch, own, step.label)
            return self._rank(numbering, _ordered(spec, in_order), rest)
        instant = step.axis == "attribute" and self.is_stateless(rest.condition, rest.value)
        fold = _ordered(spec, rest.axes | {step.axis} <= FORWARD_AXES)
        return self.add(
            t.Gather(relation, rest.condition, rest.value, watch, own, instant, step.label, fold)
        )

    def _rank(self, numbering: Numbering, spec: FoldSpec, rest: Rest) -> int:
        condition, value, _ = rest
        fields, watch = numbering._asdict(), numbering.guard
        return self.add(t.Rank(**fields, watch=watch, condition=condition, value=value, fold=spec))

    def _filter(self, nodes: Ranked, spec: FoldSpec, rest: Rest, at: int) -> int:
        ranking = nodes.ranking
        if nodes.free:
            return self._rank(self.over_document(ranking, self.select(nodes.source)), spec, rest)
        numbering = self.numbering(ranking, "", self.reach(nodes, at), NOWHERE)
        entry = self.entry(rest.condition, rest.value, *numbering.slots)
        held = self._held(nodes.source, entry, at, numbering.where)
        return self.add(t.Members(held, spec, numbering.stages))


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
