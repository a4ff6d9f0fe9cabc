"""From a syntax tree to a logical plan: paths, filters and set operators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum

from spex.plan import nodes as kind
from spex.plan.logical import (
    DOCUMENT_NODE,
    HERE,
    POSITION,
    TRUE,
    Constant,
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
from spex.plan.nodes import Test, restrict
from spex.plan.operators import compare_numbers, exists, guarded, junction, negation
from spex.plan.shape import FORWARD_AXES, is_last, needs_content
from spex_rewriter import XPathError, is_positional, syntax

LANGUAGE = "ancestor-or-self::*[@xml:lang][1]/@xml:lang"
_ANY_NODE = syntax.KindTest("node")
_AXIS_KINDS = {
    "self": 0,
    "attribute": kind.ATTRIBUTE,
    "namespace": kind.NAMESPACE,
    "parent": kind.PARENTS,
    "ancestor": kind.PARENTS,
    "ancestor-or-self": kind.PARENTS,
}
_TEST_KINDS = {
    "node": kind.ANY_KIND,
    "text": kind.TEXT,
    "comment": kind.COMMENT,
    "processing-instruction": kind.INSTRUCTION,
    "element": kind.ELEMENT,
    "attribute": kind.ATTRIBUTE,
    "document-node": kind.DOCUMENT,
    "namespace-node": kind.NAMESPACE,
}
# The last node on these axes is the one that has no such node beyond it, whatever the context.
_BEYOND = {
    "following-sibling": ("following-sibling",),
    "preceding-sibling": ("preceding-sibling",),
    "ancestor": ("ancestor",),
    "ancestor-or-self": ("ancestor",),
    "following": ("descendant", "following"),
}


class Focus(Enum):
    DOCUMENT = "the query's own context"
    SINGLE = "a context whose position and size are 1, or are not asked for"
    RANKED = "a context with a position"


class PathLowering:
    def __init__(self, namespaces: Mapping[str, str], strict: bool) -> None:
        self.namespaces = namespaces
        self.strict = strict

    def predicate(self, expr: syntax.Expr, focus: Focus) -> Value:
        raise NotImplementedError

    def string(self, expr: syntax.Expr, focus: Focus) -> Value:
        raise NotImplementedError

    def formula(self, expr: syntax.Expr, use: str, focus: Focus, *marks: str) -> Value:
        raise NotImplementedError

    def by_id(self, argument: syntax.Expr, focus: Focus) -> Nodes:
        raise NotImplementedError

    def nodes(self, expr: syntax.Expr | None, focus: Focus) -> Nodes:
        match expr:
            case None:
                return DOCUMENT_NODE if focus is Focus.DOCUMENT else HERE
            case syntax.Root():
                return DOCUMENT_NODE
            case syntax.Path(start=start, steps=steps):
                return self.path(self.nodes(start, focus), steps)
            case syntax.Filter(base=base, predicates=predicates):
                return self.filter(self.nodes(base, focus), predicates)
            case syntax.Binary(operator="|", left=left, right=right):
                return _union(self.nodes(left, focus), self.nodes(right, focus))
            case syntax.Binary(left=left, right=right):
                return _identity_join(expr, self.nodes(left, focus), self.nodes(right, focus))
        assert isinstance(expr, syntax.Call)
        return self.by_id(expr.arguments[0], focus)

    def path(self, source: Nodes, steps: Sequence[syntax.Step]) -> Nodes:
        slashes = None
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            if step == syntax.Step("descendant-or-self", _ANY_NODE) and _absorbs_slashes(following):
                slashes = step
            else:
                source = self.step(source, step, slashes)
                slashes = None
        return source

    def step(self, source: Nodes, step: syntax.Step, slashes: syntax.Step | None) -> Nodes:
        axis = "descendant" if slashes else step.axis
        label = f"{axis}::{step.test}"
        if slashes and step.axis == "attribute":
            label = f"descendant-or-self::node()/attribute::{step.test}"
        kinds = _AXIS_KINDS.get(step.axis, kind.CHILDREN)
        places = (slashes.at, step.at) if slashes else (step.at,)
        bare = Step(source, axis, kinds, (self.test(step),), label, None, places)
        if axis in ("self", "parent"):
            conditions = (self.predicate(each, Focus.SINGLE) for each in step.predicates)
            is_identity = axis == "self" and step.test == _ANY_NODE
            return _where(source if is_identity else bare, junction("and", *conditions))
        ranking, after = self.ranking(step.predicates, bare)
        if ranking is None:
            return _where(bare, after)
        if axis in _BEYOND and len(ranking.stages) == 1 and is_last(ranking.stages[0]):
            beyond = (
                bare.replace(source=HERE, axis=each, label=f"{each}::{step.test}")
                for each in _BEYOND[axis]
            )
            is_farthest = (negation(exists(_where(each, ranking.where))) for each in beyond)
            return _where(bare, junction("and", ranking.where, *is_farthest, after))
        if axis == "preceding" and is_last(ranking.stages[0]):
            is_first = compare_numbers("=", POSITION, Constant(1.0))
            ranking = Ranking(ranking.where, (is_first, *ranking.stages[1:]), from_far_end=True)
        return _where(bare.replace(ranking=ranking), after)

    def filter(self, source: Nodes, predicates: Sequence[syntax.Expr]) -> Nodes:
        ranking, after = self.ranking(predicates, source)
        if ranking is None:
            return _where(source, after)
        while isinstance(source, Where):
            ranking = ranking.replace(where=junction("and", source.predicate, ranking.where))
            source = source.source
        match source:
            case Step(source=Origin(), axis=axis, ranking=None) if axis in FORWARD_AXES - {"self"}:
                return _where(source.replace(ranking=ranking), after)
        return _where(Ranked(source, ranking), after)

    def ranking(
        self, predicates: Sequence[syntax.Expr], subjects: Nodes
    ) -> tuple[Ranking | None, Value]:
        """Splits predicates into those up to the last positional one, and the rest."""
        groups: list[Value] = []
        pending: Value = TRUE
        for predicate in predicates:
            if is_positional(predicate):
                groups.append(junction("and", groups.pop(), pending) if groups else pending)
                groups.append(self.predicate(predicate, Focus.RANKED))
                pending = TRUE
            else:
                pending = junction("and", pending, self.predicate(predicate, Focus.SINGLE))
        groups = [guarded(group, subjects) for group in groups]
        return (Ranking(groups[0], tuple(groups[1:])) if groups else None), pending

    def test(self, step: syntax.Step) -> Test:
        test = step.test
        if isinstance(test, syntax.KindTest):
            return Test(_TEST_KINDS[test.kind], test.target)
        principal = {"attribute": kind.ATTRIBUTE, "namespace": kind.NAMESPACE}.get(
            step.axis, kind.ELEMENT
        )
        local = None if test.local == "*" else test.local
        if test.prefix == "*":
            return Test(principal, local)
        if test.prefix == "xml" or (not test.prefix and principal != kind.ELEMENT):
            return Test(principal, local, test.prefix)
        if test.prefix in self.namespaces:
            return Test(principal, local, uri=self.namespaces[test.prefix])
        if not self.strict:
            return Test(principal, local, test.prefix)
        if not test.prefix:
            return Test(principal, local, uri="")
        raise XPathError(
            f"the prefix {test.prefix} is not bound: give -N {test.prefix}=URI (namespaces= in"
            " Python), or leave out --strict to match it as written",
            step.at,
        )


def _absorbs_slashes(step: syntax.Step | None) -> bool:
    return (
        step is not None
        and step.axis in ("child", "attribute", "descendant")
        and not any(map(is_positional, step.predicates))
    )


def _where(source: Nodes, predicate: Value) -> Nodes:
    if predicate is TRUE:
        return source
    if isinstance(source, Step) and source.ranking is None and needs_content(predicate):
        # In `node()[title]`, no text node need wake the predicate.
        source = source.replace(tests=restrict(source.tests, kind.PARENTS) or source.tests)
    return Where(source, guarded(predicate, source))


def _union(left: Nodes, right: Nodes) -> Nodes:
    match left, right:
        case Step(ranking=None) as one, Step(ranking=None) as other if (
            one.source is other.source is HERE
            and (one.axis, one.kinds) == (other.axis, other.kinds)
        ):
            # As one step, `b | c` comes in document order and without duplicates.
            label, places = f"{one.label} | {other.label}", one.places + other.places
            return one.replace(tests=one.tests + other.tests, label=label, places=places)
    parts = (side.parts if isinstance(side, Union) else (side,) for side in (left, right))
    return Union(tuple(part for side in parts for part in side))


def _identity_join(expr: syntax.Binary, left: Nodes, right: Nodes) -> Nodes:
    if right.free:
        member = Member(right)
        return Where(left, member if expr.operator == "intersect" else negation(member))
    assert left.free and expr.operator == "intersect"  # Otherwise it is not plain.
    return Where(right, Member(left))
