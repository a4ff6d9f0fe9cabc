"""Removing states: a logical plan without the steps that a schema makes redundant.

After section 5.1.1 of Uchida, Matsuda and Fujita, "CEP Engine Formed with VPA for XML Streams".
Each rewrite is right on any document that keeps its assumptions, valid or not.
"""

from __future__ import annotations

from spex.plan.logical import (
    HERE,
    TRUE,
    Apply,
    ById,
    Fold,
    Member,
    Nodes,
    Origin,
    Ranked,
    Ranking,
    Step,
    Union,
    Value,
    Where,
)
from spex.plan.nodes import CHILDREN, DOCUMENT, ELEMENT, Test, Tests
from spex.plan.operators import junction, negation
from spex.plan.patterns import NOWHERE, ROOT
from spex.plan.schema.assumptions import Assumption
from spex.plan.schema.model import Declaration
from spex.plan.schema.order import WILDCARD
from spex.plan.schema.places import Places, only_elements
from spex.plan.schema.wording import Paths, listed, tests_text
from spex.plan.selections import SelectionBuilder

_ANY_ELEMENT = (Test(ELEMENT),)


class StateRemoval:
    """`at` is a pattern that covers the context nodes."""

    def __init__(self, builder: SelectionBuilder, places: Places, paths: Paths) -> None:
        self._reach, self._places, self._paths = builder.reach, places, paths
        self._patterns = places.patterns
        self._nodes: dict[tuple[Nodes, int], Nodes] = {}
        self._values: dict[tuple[Value, int], Value] = {}
        self.assumed: dict[Assumption, None] = {}

    def nodes(self, nodes: Nodes, at: int) -> Nodes:
        at = ROOT if nodes.free else at
        if (nodes, at) not in self._nodes:
            self._nodes[nodes, at] = self._simpler_nodes(nodes, at)
        return self._nodes[nodes, at]

    def value(self, value: Value, at: int) -> Value:
        at = ROOT if value.free else at
        if (value, at) not in self._values:
            self._values[value, at] = self._simpler_value(value, at)
        return self._values[value, at]

    def _simpler_nodes(self, nodes: Nodes, at: int) -> Nodes:
        match nodes:
            case Step():
                return self._step(nodes, at)
            case Where(source=source, predicate=predicate):
                source = self.nodes(source, at)
                if needed := _needed_children(predicate):
                    source = self._narrow_to_parents(source, needed, at, hides_results=True)
                predicate = self.value(predicate, self._reach(source, at))
                return source if predicate is TRUE else Where(source, predicate)
            case Ranked(source=source, ranking=ranking):
                source = self.nodes(source, at)
                return Ranked(source, self._ranking(ranking, self._reach(source, at)))
            case Union(parts=parts):
                return Union(tuple(self.nodes(part, at) for part in parts))
            case ById(tokens=tokens):
                return nodes.replace(tokens=self.value(tokens, at))
        return nodes

    def _simpler_value(self, value: Value, at: int) -> Value:
        match value:
            case Fold(name="any", nodes=Step(axis="child", ranking=None) as step) if (
                value.value is TRUE and step.source is HERE and self._is_required(step, at)
            ):
                return TRUE
            case Fold():
                nodes = self.nodes(value.nodes, at)
                each = self.value(value.value, self._reach(nodes, at))
                return value.replace(nodes=nodes, value=each)
            case Member(nodes=nodes):
                return Member(self.nodes(nodes, at))
            case Apply(name=name):
                arguments = tuple(self.value(each, at) for each in value.arguments)
                if name in ("and", "or"):
                    return junction(name, *arguments)
                return negation(*arguments) if name == "not" else Apply(name, arguments)
        return value

    def _ranking(self, ranking: Ranking, at: int) -> Ranking:
        stages = tuple(self.value(stage, at) for stage in ranking.stages)
        return ranking.replace(where=self.value(ranking.where, at), stages=stages)

    def _step(self, step: Step, at: int) -> Nodes:
        if shorter := self._drop_steps(step):
            return shorter
        source = self.nodes(step.source, at)
        if step.axis == "child":
            source = self._narrow_to_parents(source, step.tests, at, hides_results=False)
        step = self._narrow_to_children(step.replace(source=source), at)
        if step.ranking:
            return step.replace(ranking=self._ranking(step.ranking, self._reach(step, at)))
        return step

    def _drop_steps(self, last: Step) -> Step | None:
        """`/r/a/b/c` as `/r//c`, if no other `c` lies in `r`. The first step stays, since a valid
        document may have any root."""
        steps: list[Step] = []
        anchor: Nodes = last
        while last.free and isinstance(anchor, Step) and _is_plain(anchor):
            if isinstance(anchor.source, Origin):
                break
            steps.insert(0, anchor)
            anchor = anchor.source
        for first in range(len(steps) - 1):
            if self._may_skip(steps[first:]):
                label = f"descendant::{tests_text(last.tests)}"
                source = self.nodes(steps[first].source, ROOT)
                return last.replace(source=source, axis="descendant", label=label)
        return None

    def _may_skip(self, steps: list[Step]) -> bool:
        places, anchor, last = self._places, steps[0].source, steps[-1]
        start, end = self._reach(anchor, ROOT), self._reach(last, ROOT)
        if not places.of(end) or not places.is_only_way(start, steps):
            return False
        gain = f"drops {listed((step.label for step in steps[:-1]), 'and')}"
        if not _has_one_depth(anchor):
            # In nested anchors, the outer one would get the nodes of the inner one.
            tests = self._patterns.table[start].tests or _ANY_ELEMENT
            nested = places.descendants(start, tests)
            if places.of(nested) or self._patterns.kinds(start) != ELEMENT:
                return False
            statement = f"{self._paths.of(start)} holds no other {tests_text(tests)}"
            self._assume(Assumption("placed", statement, gain, nested))
        every = places.descendants(start, last.tests)
        statement = f"{self._paths.of(every)} occurs only as {self._paths.of(end)}"
        self._assume(Assumption("placed", statement, gain, every, end))
        return True

    def _narrow_to_children(self, step: Step, at: int) -> Step:
        """`a//b` as `a/b`, if no branch of `a` can hold a `b`."""
        if step.axis != "descendant" or step.kinds != CHILDREN or not only_elements(step.tests):
            return step
        places, context = self._places, self._reach(step.source, at)
        deeper = places.descendants(places.children(context, _ANY_ELEMENT), step.tests)
        if places.of(deeper) or not places.of(places.children(context, step.tests)):
            return step
        name = tests_text(step.tests)
        statement = f"{self._paths.of(context) or 'the document'} holds {name} only as a child"
        self._assume(Assumption("placed", statement, f"narrows {step.label} to children", deeper))
        return step.replace(axis="child", label=f"child::{name}")

    def _narrow_to_parents(self, step: Nodes, child: Tests, at: int, hides_results: bool) -> Nodes:
        """The wildcard in `//*[b]` or `//b[1]`, narrowed to the elements that can hold a `b`."""
        if not isinstance(step, Step) or step.ranking or not step.axis.startswith("descendant"):
            return step
        wildcard, *others = step.tests
        if others or wildcard.local or not wildcard.kinds & ELEMENT or not only_elements(child):
            return step
        places, wide = self._places, self._reach(step, at)
        groups = places.named_elements(wide)
        names = [name for name, group in groups.items() if _can_hold(group, child)]
        if len(names) in (0, len(groups)):
            return step
        tests = tuple(wildcard._replace(kinds=ELEMENT, local=name) for name in names)
        label = f"{step.axis}::{tests_text(tests)}"
        context = self._reach(step.source, at)
        from_document = self._patterns.kinds(context) & DOCUMENT
        if self._patterns.kinds(wide) & DOCUMENT:
            tests += (Test(DOCUMENT),)
        narrow = step.replace(tests=tests, label=label)
        # An element that was passed over may yet prove to be a result, ahead of those inside it.
        outermost = self._patterns.union(
            self._patterns.of_kinds(context, ELEMENT),
            places.children(ROOT, _ANY_ELEMENT) if from_document else NOWHERE,
        )
        where = f"in {path}, " if (path := self._paths.of(context)) else ""
        self._assume(
            Assumption(
                "placed",
                f"{where}no element but {listed(names)} has a child {tests_text(child)}",
                f"narrows {step.label}",
                places.children(wide, child),
                places.children(self._reach(narrow, at), child),
                outermost if hides_results else NOWHERE,
            )
        )
        return narrow

    def _is_required(self, step: Step, at: int) -> bool:
        """Whether `[b]` holds for every context node."""
        parents = self._places.of(at)
        if self._patterns.kinds(at) != ELEMENT or not only_elements(step.tests):
            return False
        if not parents or not all(_must_hold(parent, step.tests) for parent in parents):
            return False
        statement = f"every {self._paths.of(at)} has a child {tests_text(step.tests)}"
        subject = self._reach(step, at)
        self._assume(Assumption("required", statement, f"drops {step.label}", subject, context=at))
        return True

    def _assume(self, assumption: Assumption) -> None:
        self.assumed[assumption] = None


def _is_plain(step: Step) -> bool:
    on_elements = step.kinds == CHILDREN and only_elements(step.tests)
    return on_elements and step.axis in ("child", "descendant") and step.ranking is None


def _has_one_depth(nodes: Nodes) -> bool:
    while isinstance(nodes, Where | Ranked) or (isinstance(nodes, Step) and nodes.axis == "child"):
        nodes = nodes.source
    return isinstance(nodes, Origin)


def _needed_children(predicate: Value) -> Tests:
    """Tests of which a child must pass one for the predicate to hold; none if that is unknown."""
    match predicate:
        case Apply(name="and", arguments=arguments):
            return next(filter(None, map(_needed_children, arguments)), ())
        case Apply(name="or", arguments=arguments):
            parts = list(map(_needed_children, arguments))
            return sum(parts, ()) if all(parts) else ()
        case Fold(name="any", nodes=nodes):
            while isinstance(nodes, Step | Where | Ranked) and nodes.source is not HERE:
                nodes = nodes.source
            if isinstance(nodes, Step) and nodes.axis == "child":
                return nodes.tests
    return ()


def _can_hold(parents: list[Declaration], tests: Tests) -> bool:
    return any(child.may_pass(tests) for parent in parents for child in parent.content.children)


def _must_hold(parent: Declaration, tests: Tests) -> bool:
    children = parent.content.children
    return any(
        all(child.must_pass(tests) for child in children if (child.local or WILDCARD) == name)
        for name in parent.content.order.required
    )
