"""Compiles free node-sets into *selections*: chains of transducers that say of each node under
which condition it is selected. The main line of a network, from `in` to the head, is one.
"""

from __future__ import annotations

from spex.plan import transducers as t
from spex.plan.logical import TRUE, ById, Nodes, Origin, Ranked, Ranking, Step, Union, Value, Where
from spex.plan.nodes import CHILDREN, ELEMENT, PARENTS, restrict
from spex.plan.patterns import ANYWHERE, NOWHERE, ROOT
from spex.plan.shape import DOWNWARD_AXES, is_last, position_limit, uses_last
from spex.plan.transducers import ALWAYS, Stage
from spex.plan.wiring import IN, Wiring
from spex.tuples import NamedTuple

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


class Numbering(NamedTuple):
    """The fields that `choose` and `rank` share. `members` needs the stages and the inputs."""

    relation: str
    stages: tuple[Stage, ...]
    guard: int
    own: int
    step: str
    where: int
    slots: tuple[int, ...]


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
                return Selection(self.scope(subject, self.value(predicate, reach)), reach)
            case Ranked(source=source, ranking=ranking):
                numbering = self.over_document(ranking, self.select(source))
                return Selection(self._choose(numbering, Selection(IN, ROOT)), reach)
            case Union(parts=parts):
                selections = [self.select(part) for part in parts]
                inputs = tuple(selection.transducer for selection in selections)
                exact = all(selection.exact for selection in selections)
                return Selection(self.add(t.Union(inputs)), reach, exact)
        assert isinstance(nodes, ById)
        tokens = self.once(self.value(nodes.tokens, ROOT))
        return Selection(self.add(t.Join(self.identifiers(nodes), tokens)), reach)

    def _step(self, step: Step, source: Selection, reach: int) -> Selection:
        relation = _INVERSE[relation_of(step)]
        guard, own = self.step_reach(step, source.reach)
        watch = NOWHERE if relation == "self" else source.reach
        if relation in ("parent", "ancestor"):
            watch = self.patterns.of_kinds(watch, PARENTS)
        elif relation.endswith("sibling"):
            watch = self.patterns.of_kinds(watch, CHILDREN)
        exact = source.exact and step.axis in DOWNWARD_AXES
        transducer = t.Step(
            relation, source.transducer, ALWAYS, watch, own, exact, step.label, guard
        )
        return Selection(self.add(transducer), reach, exact)

    def _ranked_step(self, step: Step, ranking: Ranking, source: Selection) -> int:
        relation = relation_of(step)
        guard, own = self.step_reach(step, source.reach)
        if relation not in ("child", "attribute"):
            return self._choose(self.numbering(ranking, relation, guard, own, step.label), source)
        # A child has one parent, so its position needs no context, and is a plain predicate.
        is_only_last = len(ranking.stages) == 1 and is_last(ranking.stages[0])
        if relation == "child" and ranking.where is TRUE and is_only_last:
            position = self.add(t.LastChild(guard))
        else:
            numbering = self.numbering(ranking, relation, guard, own)
            position = self._choose(numbering, Selection(ALWAYS, NOWHERE))
        return self.scope(self._step(step, source, guard).transducer, position)

    def _choose(self, numbering: Numbering, context: Selection) -> int:
        watch = self.patterns.union(numbering.guard, numbering.own, context.reach)
        fields = numbering._asdict()
        return self.add(
            t.Choose(**fields, watch=watch, source=context.transducer, context=context.reach)
        )

    def numbering(
        self, ranking: Ranking, relation: str, guard: int, own: int, step: str = ""
    ) -> Numbering:
        at = self.patterns.union(guard, own)
        slots: list[int] = []
        stages = tuple(
            Stage(self.with_slots(self.value(s, at), slots), position_limit(s), uses_last(s))
            for s in ranking.stages
        )
        stages = (stages[0]._replace(from_far_end=ranking.from_far_end), *stages[1:])
        where = self.value(ranking.where, at)
        return Numbering(relation, stages, guard, own, step, where, tuple(slots))

    def over_document(self, ranking: Ranking, source: Selection) -> Numbering:
        """Numbers a selection in document order, when asked at the root."""
        numbering = self.numbering(ranking, "descendant", source.reach, source.reach)
        return numbering._replace(where=self.scope(source.transducer, numbering.where))

    def identifiers(self, nodes: ById) -> int:
        return self.add(t.Identifiers(nodes.wanted, self.reach(nodes, ROOT)))

    def once(self, index: int) -> int:
        return index if self.needs_no_context(index) else self.add(t.Once(index))
