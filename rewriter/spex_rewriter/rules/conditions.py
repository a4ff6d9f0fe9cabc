"""Symmetry rules for a reverse step in a predicate: `start/step[back]`.

Each either hands the condition to `start`, or lets the path pass through the node that the
condition asks for. Only the first kind works under not().
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

from ..kinds import DOCUMENT
from ..rule import Role, Rule, rule
from ..sites import Site, is_operation
from ..terms import HERE, Link, Operation, Term
from .parts import (
    DESCENDING,
    as_condition,
    is_step,
    joined,
    leaves,
    map_conditions,
    map_leaves,
    split,
    take_condition,
    union,
    where,
)

_Detour = Callable[[Term, Link, Link], Term | None]

# For the axis of a step: how an axis from its nodes reads from the node that it started at.
_FROM_A_CHILD = {"parent": "self", "ancestor": "ancestor-or-self"}
_SEEN_FROM_START = {
    "child": _FROM_A_CHILD,
    "attribute": _FROM_A_CHILD | {"preceding": "preceding"},
    "namespace": _FROM_A_CHILD | {"preceding": "preceding"},
    "following-sibling": {"parent": "parent", "ancestor": "ancestor"},
}


def _lifted(link: Link, axes: dict[str, str]) -> tuple[Term, Link] | None:
    """A condition of `link` that uses only `axes`, translated by them, and `link` without it."""

    def translated(leaf: Term) -> Term:
        assert isinstance(leaf, Link)
        return leaf.moved(HERE, axes[leaf.axis])

    found = take_condition(link, lambda term: all(is_step(leaf, *axes) for leaf in leaves(term)))
    return found and (map_leaves(found[0], translated), found[1])


def _detour(axes: tuple[str, ...], backs: tuple[str, ...], why: str) -> Callable[[_Detour], Rule]:
    """A rule for a step on one of `axes`, without positions, whose nodes must have a `back`."""

    def declare(detour: _Detour) -> Rule:
        @wraps(detour)
        def change(link: Link, site: Site) -> Term | None:
            if not link.looks_back or link.counts or link.axis not in axes:
                return None
            match take_condition(link, lambda condition: is_step(condition, *backs)):
                case (Link() as back, step):
                    return detour(link.source, step, back)
            return None

        return Rule(change, Role.SYMMETRY, Link, why)

    return declare


@rule(Role.SYMMETRY, Link, "The condition is the same for all nodes that the step finds from one.")
def lift_condition_to_start(link: Link, site: Site) -> Term | None:
    """The condition keeps all of a step's nodes or none, so positions among them stay as they are.

    >>> lift_condition_to_start.show("*/a[not(parent::b)][1]")
    '*[not(self::b)]/a[1]'
    >>> lift_condition_to_start.show("*/a[parent::b or c]")
    """
    if not link.looks_back or link.axis not in _SEEN_FROM_START:
        return None
    found = _lifted(link, _SEEN_FROM_START[link.axis])
    return found and found[1].moved(where(link.source, found[0]))


@rule(Role.SYMMETRY, Link, "A descendant is a child of the starting node or of a descendant.")
def lift_parent_condition_from_descendant(link: Link, site: Site) -> Term | None:
    """
    >>> lift_parent_condition_from_descendant.show("/descendant::a[not(parent::b)]")
    '/descendant-or-self::node()[not(self::b)]/a'
    >>> lift_parent_condition_from_descendant.show("/descendant::a[not(ancestor::b)]")
    >>> lift_parent_condition_from_descendant.show("/descendant::a[parent::b][1]")
    """
    if not link.looks_back or link.axis != "descendant" or link.counts:
        return None
    found = _lifted(link, {"parent": "self"})
    if found is None:
        return None
    return found[1].moved(where(Link(link.source, "descendant-or-self"), found[0]), "child")


@_detour(
    DESCENDING,
    ("ancestor", "ancestor-or-self"),
    "The ancestor lies either above the starting node or on the way down from it.",
)
def descend_through_ancestor(start: Term, step: Link, back: Link) -> Term:
    """
    >>> descend_through_ancestor.show("a/descendant::b[ancestor::c]")
    'a[ancestor::c]/descendant::b | a/descendant-or-self::c/descendant::b'
    >>> descend_through_ancestor.show("a/descendant::b[ancestor::c][1]")
    """
    above, inside = "ancestor", "descendant-or-self"
    if (step.axis, back.axis) == ("descendant", "ancestor-or-self"):
        above, inside = "ancestor-or-self", "descendant"  # `start` must not pass as `step`
    through = step.moved(back.moved(start, inside), back.axis.replace("ancestor", "descendant"))
    return union(step.moved(where(start, back.moved(HERE, above))), through)


@_detour(
    ("child", "descendant"),
    ("preceding-sibling",),
    "A node that has a preceding sibling is a following sibling of that one.",
)
def pass_through_preceding_sibling(start: Term, step: Link, back: Link) -> Term:
    """
    >>> pass_through_preceding_sibling.show("a/b[preceding-sibling::c]")
    'a/c/following-sibling::b'
    >>> pass_through_preceding_sibling.show("a/b[preceding-sibling::c][1]")
    """
    return step.moved(back.moved(start, step.axis), "following-sibling")


@_detour(DESCENDING, ("preceding",), "A node that another precedes follows that one.")
def pass_through_preceding_from_root(start: Term, step: Link, back: Link) -> Term | None:
    """
    >>> pass_through_preceding_from_root.show("/descendant::a[preceding::b]")
    '/descendant::b/following::a'
    >>> pass_through_preceding_from_root.show("/c/descendant::a[preceding::b]")
    """
    if start.kinds != DOCUMENT:
        return None
    return step.moved(back.moved(start, "descendant"), "following")


@_detour(
    ("child", *DESCENDING),
    ("preceding",),
    "What precedes a node inside another precedes that too, or lies in an earlier subtree of it.",
)
def pass_through_preceding(start: Term, step: Link, back: Link) -> Term:
    """
    >>> pass_through_preceding.show("a/b[preceding::c]")
    'a[preceding::c]/b | a/node()[descendant-or-self::c]/following-sibling::b'
    >>> pass_through_preceding.show("a/b[not(preceding::c)]")
    """
    subtrees = Link(start, step.axis.removesuffix("-or-self"))
    earlier = where(subtrees, back.moved(HERE, "descendant-or-self"))
    if step.axis == "child":
        later = step.moved(earlier, "following-sibling")
    else:
        later = step.moved(Link(earlier, "following-sibling"), "descendant-or-self")
    return union(step.moved(where(start, back)), later)


@_detour(
    ("following-sibling",),
    ("preceding-sibling", "preceding"),
    "What precedes a later sibling lies before the starting node, at it, or between the two.",
)
def pass_through_earlier_sibling(start: Term, step: Link, back: Link) -> Term:
    """
    >>> print(pass_through_earlier_sibling.show("a/following-sibling::b[preceding-sibling::c]"))
    ... # doctest: +NORMALIZE_WHITESPACE
    a[preceding-sibling::c or self::c]/following-sibling::b
    | a/following-sibling::node()[self::c]/following-sibling::b
    >>> pass_through_earlier_sibling.show("a/following-sibling::b[1][preceding-sibling::c]")
    """
    within = back.moved(HERE, "descendant-or-self" if back.axis == "preceding" else "self")
    between = where(Link(start, "following-sibling"), within)
    return union(step.moved(where(start, Operation("or", back, within))), step.moved(between))


@rule(Role.SYMMETRY, Link, "The ancestor-or-self axis is the node itself and its ancestors.")
def split_ancestor_or_self_condition(link: Link, site: Site) -> Term | None:
    """
    >>> split_ancestor_or_self_condition.show("*[ancestor-or-self::a]")
    '*[self::a or ancestor::a]'
    >>> split_ancestor_or_self_condition.show("*[ancestor-or-self::a[2]]")
    """

    def either(leaf: Term) -> Term:
        if isinstance(leaf, Link) and is_step(leaf, "ancestor-or-self"):
            return Operation("or", leaf.moved(HERE, "self"), leaf.moved(HERE, "ancestor"))
        return leaf

    return map_conditions(link, either) if link.looks_back and not link.is_reverse else None


@rule(Role.SYMMETRY, Link, "By De Morgan's laws, not() moves inside 'and' and 'or'.")
def push_negation_inward(link: Link, site: Site) -> Term | None:
    """
    >>> push_negation_inward.show("a[not(b or parent::c)]")
    'a[not(b) and not(parent::c)]'
    >>> push_negation_inward.show("a[not(b or c)]")
    """

    def pushed(condition: Term) -> Term:
        match condition:
            case Operation(name="not", operands=(Operation(name="and" | "or") as inner,)) if (
                inner.pending
            ):
                negations = [Operation("not", each) for each in split(inner, inner.name)]
                return joined("or" if inner.name == "and" else "and", negations)
            case Operation(name="and", operands=(left, right)) if condition.pending:
                operands = (pushed(left), pushed(right))
                return condition if operands == (left, right) else Operation("and", *operands)
        return condition

    predicates = tuple([pushed(predicate) for predicate in link.predicates])
    return None if predicates == link.predicates else link.with_predicates(predicates)


@rule(Role.SYMMETRY, Link, "The nodes that meet either condition are the union of both sets.")
def split_alternatives(link: Link, site: Site) -> Term | None:
    """
    >>> split_alternatives.show("a[b or parent::c]")
    'a[b] | a[parent::c]'
    >>> split_alternatives.show("a[b or parent::c][1]")
    """
    if not link.looks_back or link.counts or link.is_reverse:
        return None
    found = take_condition(link, lambda term: is_operation(term, "or") and term.pending)
    if found is None:
        return None
    either, rest = found
    return union(*[where(rest, as_condition(each)) for each in either.operands])


@rule(Role.SYMMETRY, Link, "The descendant-or-self axis is the node itself and its descendants.")
def split_descendant_or_self(link: Link, site: Site) -> Term | None:
    """
    >>> split_descendant_or_self.show("*/descendant-or-self::a[parent::b]")
    '*/self::a[parent::b] | */descendant::a[parent::b]'
    >>> split_descendant_or_self.show("*/descendant-or-self::a[b]")
    """
    if link.axis != "descendant-or-self" or not link.looks_back or link.counts:
        return None
    return union(link.moved(link.source, "self"), link.moved(link.source, "descendant"))
