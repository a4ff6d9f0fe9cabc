"""Compiles free node-sets into *selections*: chains of transducers that say of each node under
which condition it is selected. The main line of a network, from `in` to the head, is one.
"""

from __future__ import annotations

from typing import NamedTuple

from spex.plan.logical import ById, Nodes, Origin, Ranked, Ranking, Step, Union, Value, Where
from spex.plan.network import ALWAYS, Stage, Transducer
from spex.plan.nodes import CHILDREN, ELEMENT, PARENTS, restrict
from spex.plan.patterns import ANYWHERE, NOWHERE, ROOT
from spex.plan.shape import DOWNWARD_AXES, position_limit, uses_last
from spex.plan.wiring import IN, Wiring

# A step selects a node if a context node stands in the inverse relation to it.
_INVERSE = {
    "self": "self",
    "child": "parent",
    "attribute": "parent",
    "descendant": "ancestor",
    "following-sibling": "preceding-sibling",
    "following": "preceding",
    "parent": "child",
    "ancestor": "descendant",
    "preceding-sibling": "following-sibling",
    "preceding": "following",
}


class Selection(NamedTuple):
    transducer: int
    reach: int  # a pattern that covers the selected nodes
    exact: bool = False  # and no others


def relation_of(step: Step) -> str:
    return "attribute" if step.axis == "namespace" else step.axis.removesuffix("-or-self")


class SelectionBuilder(Wiring):
    def __init__(self) -> None:
        super().__init__()
        self._selections: dict[Nodes, Selection] = {}
        self._reaches: dict[tuple[Nodes, int], int] = {}

    def forget_plans(self) -> None:
        """Lets go of the logical plans so far. Their transducers are still shared."""
        self._selections.clear()
        self._reaches.clear()

    def value(self, value: Value, at: int) -> int:
        """A transducer that computes `value` for nodes that match the pattern `at`."""
        raise NotImplementedError

    def reach(self, nodes: Nodes, at: int) -> int:
        """A pattern that covers `nodes`, for context nodes that match `at`."""
        if (nodes, at) not in self._reaches:
            match nodes:
                case Step(source=source):
                    found = self.patterns.union(*self.step_reach(nodes, self.reach(source, at)))
                case Where(source=source) | Ranked(source=source):
                    found = self.reach(source, at)
                case Union(parts=parts):
                    found = self.patterns.union(*(self.reach(part, at) for part in parts))
                case ById():
                    found = self.patterns.of_kinds(ANYWHERE, ELEMENT)
                case _:
                    found = ROOT if nodes.free else at
            self._reaches[nodes, at] = found
        return self._reaches[nodes, at]

    def step_reach(self, step: Step, context: int) -> tuple[int, int]:
        """Patterns for the nodes along the axis, and for those that count for themselves."""
        along = self.patterns.along(relation_of(step), context)
        own = self.patterns.test(context, step.tests) if step.axis.endswith("self") else NOWHERE
        return self.patterns.test(along, restrict(step.tests, step.kinds)), own

    def select(self, nodes: Nodes) -> Selection:
        if nodes not in self._selections:
            self._selections[nodes] = self._select(nodes, self.reach(nodes, ROOT))
        return self._selections[nodes]

    def _select(self, nodes: Nodes, reach: int) -> Selection:
        match nodes:
            case Origin():
                return Selection(IN, ROOT, exact=True)
            case Step(source=source, ranking=None):
                return self._step(nodes, self.select(source), reach)
            case Step(source=source, ranking=Ranking() as ranking):
                return Selection(self._ranked_step(nodes, ranking, self.select(source)), reach)
            case Where(source=source, predicate=predicate):
                subject = self.select(source).transducer
                return Selection(self.plain("scope", subject, self.value(predicate, reach)), reach)
            case Ranked(source=source, ranking=ranking):
                ranker = self.over_document(ranking, self.select(source))
                return Selection(self._choose(ranker, Selection(IN, ROOT)), reach)
            case Union(parts=parts):
                selections = [self.select(part) for part in parts]
                inputs = tuple(selection.transducer for selection in selections)
                exact = all(selection.exact for selection in selections)
                return Selection(self.add(Transducer("or", inputs, label="union")), reach, exact)
        assert isinstance(nodes, ById)
        tokens = self.once(self.value(nodes.tokens, ROOT))
        return Selection(self.plain("join", self.identifiers(nodes), tokens), reach)

    def _step(self, step: Step, source: Selection, reach: int) -> Selection:
        relation = _INVERSE[relation_of(step)]
        guard, own = self.step_reach(step, source.reach)
        watch = NOWHERE if relation == "self" else source.reach
        if relation in ("parent", "ancestor"):
            watch = self.patterns.of_kinds(watch, PARENTS)
        elif relation.endswith("sibling"):
            watch = self.patterns.of_kinds(watch, CHILDREN)
        exact = source.exact and step.axis in DOWNWARD_AXES
        transducer = Transducer(
            "step",
            (source.transducer, ALWAYS),
            relation,
            watch=watch,
            guard=guard,
            own=own,
            instant=exact,
            label=step.label,
        )
        return Selection(self.add(transducer), reach, exact)

    def _ranked_step(self, step: Step, ranking: Ranking, source: Selection) -> int:
        guard, own = self.step_reach(step, source.reach)
        ranker = self.ranker(ranking, relation_of(step), guard, own, step.label)
        if ranker.name not in ("child", "attribute"):
            return self._choose(ranker, source)
        # A child has one parent, so its position needs no context, and is a plain predicate.
        position = self._choose(ranker._replace(label="by position"), Selection(ALWAYS, NOWHERE))
        return self.plain("scope", self._step(step, source, guard).transducer, position)

    def _choose(self, ranker: Transducer, context: Selection) -> int:
        where, *slots = ranker.inputs
        return self.add(
            ranker._replace(
                kind="choose",
                inputs=(context.transducer, where, *slots),
                watch=self.patterns.union(ranker.guard, ranker.own, context.reach),
                context=context.reach,
            )
        )

    def ranker(
        self, ranking: Ranking, relation: str, guard: int, own: int, label: str
    ) -> Transducer:
        """What `choose`, `rank` and `members` share. The inputs are the filter and the slots."""
        at = self.patterns.union(guard, own)
        slots: list[int] = []
        stages = tuple(
            Stage(self.with_slots(self.value(s, at), slots), position_limit(s), uses_last(s))
            for s in ranking.stages
        )
        stages = (stages[0]._replace(from_far_end=ranking.from_far_end), *stages[1:])
        return Transducer(
            "rank",
            (self.value(ranking.where, at), *slots),
            relation,
            watch=guard,
            guard=guard,
            own=own,
            stages=stages,
            label=f"{label} by position",
        )

    def over_document(self, ranking: Ranking, source: Selection) -> Transducer:
        """A ranker that numbers a selection in document order, when asked at the root."""
        ranker = self.ranker(ranking, "descendant", source.reach, source.reach, "all")
        where, *slots = ranker.inputs
        return ranker._replace(inputs=(self.plain("scope", source.transducer, where), *slots))

    def identifiers(self, nodes: ById) -> int:
        elements = self.reach(nodes, ROOT)
        return self.add(
            Transducer("identifiers", constant=nodes.wanted, watch=elements, label="IDs")
        )

    def once(self, index: int) -> int:
        if index == ALWAYS or self.transducers[index].kind in ("constant", "once"):
            return index
        return self.add(Transducer("once", (index,), watch=ROOT, label="once, at the root"))
