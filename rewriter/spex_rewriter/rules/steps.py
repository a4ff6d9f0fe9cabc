"""Symmetry rules for a reverse step on a path: `start/before/back`.

Each swaps the reverse step with the step before it, which becomes a predicate. What is left of
the reverse step then follows a shorter path, and vanishes at the root.

`back` has no positional predicate. `before` may have one only where it keeps its axis and its
context, since its positions then count the same nodes.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

from ..kinds import ATTACHED, DOCUMENT
from ..rule import Role, Rule, rule
from ..sites import Site, Use, is_operation
from ..terms import HERE, Link, Term
from .parts import DESCENDING, TO_A_CHILD, is_step, leaves, split, union, where

_Swap = Callable[[Term, Link, Link], Term]
_UPWARD = ("parent", "ancestor", "ancestor-or-self")


def _swap(
    befores: tuple[str, ...], backs: tuple[str, ...], why: str, *, positions: bool = False
) -> Callable[[_Swap], Rule]:
    """A rule for a step on one of the axes `befores` that is followed by one of `backs`."""

    def declare(swap: _Swap) -> Rule:
        @wraps(swap)
        def change(back: Link, site: Site) -> Term | None:
            before = back.source
            if back.axis not in backs or not isinstance(before, Link) or not _can_go(back, site):
                return None
            if before.axis not in befores or (before.counts and not positions):
                return None
            return swap(before.source, before.moved(HERE), back)

        return Rule(change, Role.SYMMETRY, Link, why)

    return declare


def _can_go(link: Link, site: Site) -> bool:
    return link.is_reverse and (site.use is not Use.VALUE or not link.relative)


def _from_start_itself(start: Term, before: Link, back: Link) -> list[Term]:
    """The branch that the "or self" of `before` adds, if it has one."""
    return [back.moved(before.moved(start, "self"))] if before.axis.endswith("-or-self") else []


@_swap(TO_A_CHILD, ("parent",), "The parent of a node's child is that node.", positions=True)
def eliminate_parent_after_child(start: Term, before: Link, back: Link) -> Term:
    """
    >>> eliminate_parent_after_child.show("a/b/parent::*")
    'a/self::*[b]'
    >>> eliminate_parent_after_child.show("a/b/parent::*[2]")
    """
    return where(back.moved(start, "self"), before)


@_swap(DESCENDING, ("parent",), "The parent of a descendant is the node or another descendant.")
def eliminate_parent_after_descendant(start: Term, before: Link, back: Link) -> Term:
    """
    >>> eliminate_parent_after_descendant.show("a/descendant::b/parent::c")
    'a/descendant-or-self::c[b]'
    >>> eliminate_parent_after_descendant.show("a/descendant::b[1]/parent::c")
    """
    inside = where(back.moved(start, "descendant-or-self"), before.moved(HERE, "child"))
    return union(*_from_start_itself(start, before, back), inside)


@_swap(
    ("following-sibling",),
    ("parent", "ancestor"),
    "Siblings have the same parent and ancestors.",
    positions=True,
)
def move_ancestor_before_sibling(start: Term, before: Link, back: Link) -> Term:
    """
    >>> move_ancestor_before_sibling.show("a/following-sibling::b/parent::c")
    'a[following-sibling::b]/parent::c'
    >>> move_ancestor_before_sibling.show("a/following::b/parent::c")
    """
    return back.moved(where(start, before))


@_swap(
    TO_A_CHILD,
    ("ancestor",),
    "The ancestors of a node's child are that node and its ancestors.",
    positions=True,
)
def move_ancestor_before_child(start: Term, before: Link, back: Link) -> Term:
    """
    >>> move_ancestor_before_child.show("a/b/ancestor::c")
    'a[b]/ancestor-or-self::c'
    >>> move_ancestor_before_child.show("a/b/ancestor::c[1]")
    """
    return back.moved(where(start, before), "ancestor-or-self")


@_swap(
    DESCENDING,
    ("ancestor", "ancestor-or-self"),
    "An ancestor of a descendant lies either above the starting node or on the way down from it.",
)
def move_ancestor_before_descendant(start: Term, before: Link, back: Link) -> Term:
    """
    >>> move_ancestor_before_descendant.show("a/descendant::b/ancestor::c")
    'a[descendant::b]/ancestor::c | a/descendant-or-self::c[descendant::b]'
    >>> move_ancestor_before_descendant.show("a/descendant::b[1]/ancestor::c")
    """
    below = before.moved(HERE, back.axis.replace("ancestor", "descendant"))
    above, inside = "ancestor", "descendant-or-self"
    if (before.axis, back.axis) == ("descendant", "ancestor-or-self"):
        above, inside = "ancestor-or-self", "descendant"  # `start` must not pass as `before`
    return union(back.moved(where(start, before), above), where(back.moved(start, inside), below))


@_swap(
    ("child", *DESCENDING),
    ("preceding-sibling",),
    "One node is a preceding sibling of another if that is a following sibling of it.",
)
def eliminate_preceding_sibling_after_child(start: Term, before: Link, back: Link) -> Term:
    """
    >>> eliminate_preceding_sibling_after_child.show("a/b/preceding-sibling::c")
    'a/c[following-sibling::b]'
    >>> eliminate_preceding_sibling_after_child.show("a/b[2]/preceding-sibling::c")
    """
    siblings = back.moved(start, before.axis.removesuffix("-or-self"))
    inside = where(siblings, before.moved(HERE, "following-sibling"))
    return union(*_from_start_itself(start, before, back), inside)


@_swap(
    ("following-sibling",),
    ("preceding-sibling", "preceding"),
    "What precedes a later sibling lies before the starting node, at it, or between the two.",
)
def move_preceding_before_sibling(start: Term, before: Link, back: Link) -> Term:
    """
    >>> print(move_preceding_before_sibling.show("following-sibling::a/preceding-sibling::b"))
    ... # doctest: +NORMALIZE_WHITESPACE
    self::node()[following-sibling::a]/preceding-sibling::b
    | self::node()[following-sibling::a]/self::b
    | following-sibling::node()[following-sibling::a]/self::b
    >>> move_preceding_before_sibling.show("following-sibling::a[1]/preceding-sibling::b")
    """
    within = "descendant-or-self" if back.axis == "preceding" else "self"
    first, between = where(start, before), where(Link(start, "following-sibling"), before)
    return union(back.moved(first), back.moved(first, within), back.moved(between, within))


@_swap(
    ("attribute", "namespace"),
    ("preceding",),
    "The same nodes precede an element and its attributes.",
    positions=True,
)
def move_preceding_before_attribute(start: Term, before: Link, back: Link) -> Term:
    """
    >>> move_preceding_before_attribute.show("a/@x/preceding::b")
    'a[@x]/preceding::b'
    >>> move_preceding_before_attribute.show("a/c/preceding::b")
    """
    return back.moved(where(start, before))


@rule(Role.SYMMETRY, Link, "One node precedes another if that follows it.")
def eliminate_preceding_from_root(back: Link, site: Site) -> Term | None:
    """
    >>> eliminate_preceding_from_root.show("/descendant::a/preceding::b")
    '/descendant::b[following::a]'
    >>> eliminate_preceding_from_root.show("/c/descendant::a/preceding::b")
    """
    before = back.source
    if back.axis != "preceding" or not isinstance(before, Link) or not _can_go(back, site):
        return None
    if before.axis not in DESCENDING or before.counts or before.source.kinds != DOCUMENT:
        return None
    return where(back.moved(before.source, "descendant"), before.moved(HERE, "following"))


@_swap(
    ("child", *DESCENDING),
    ("preceding",),
    "What precedes a node inside another precedes that too, or lies in an earlier subtree of it.",
)
def move_preceding_before_child(start: Term, before: Link, back: Link) -> Term:
    """
    >>> move_preceding_before_child.show("a/b/preceding::c")
    'a[b]/preceding::c | a/node()[following-sibling::b]/descendant-or-self::c'
    >>> move_preceding_before_child.show("a/b[last()]/preceding::c")
    """
    if before.axis == "child":
        later = before.moved(HERE, "following-sibling")
    else:
        later = before.moved(Link(HERE, "following-sibling"), "descendant-or-self")
    subtrees = where(Link(start, before.axis.removesuffix("-or-self")), later)
    return union(back.moved(where(start, before)), back.moved(subtrees, "descendant-or-self"))


@rule(Role.SYMMETRY, Link, "The ancestor-or-self axis is the node itself and its ancestors.")
def split_ancestor_or_self(back: Link, site: Site) -> Term | None:
    """
    >>> split_ancestor_or_self.show("*/ancestor-or-self::a")
    '*/ancestor::a | */self::a'
    >>> split_ancestor_or_self.show("*/ancestor-or-self::a[1]")
    """
    if back.axis != "ancestor-or-self" or back.source is HERE or not _can_go(back, site):
        return None
    return union(back.moved(back.source, "ancestor"), back.moved(back.source, "self"))


@rule(Role.SYMMETRY, Link, "What follows a node lies in the later siblings of it or an ancestor.")
def expand_following(link: Link, site: Site) -> Term | None:
    """The rule does not apply from an attribute, which its element's descendants follow too.

    >>> expand_following.show("/a/following::b/..")
    '/a/ancestor-or-self::node()/following-sibling::node()/descendant-or-self::b/..'
    >>> expand_following.show("//@x/following::b/..")
    """
    climbs_after = link.axis in _UPWARD and _can_go(link, site)
    following = link.source if climbs_after else link
    if not isinstance(following, Link) or following.axis != "following" or following.counts:
        return None
    if following.source.kinds & ATTACHED or following.relative:
        return None
    conditions = [leaf for predicate in link.predicates for leaf in leaves(predicate)]
    if not climbs_after and not any(is_step(each, *_UPWARD) for each in conditions):
        return None
    subtrees = Link(Link(following.source, "ancestor-or-self"), "following-sibling")
    expanded = following.moved(subtrees, "descendant-or-self")
    return link.moved(expanded) if climbs_after else expanded


@rule(Role.SYMMETRY, Link, "A step from a union is the union of that step from each branch.")
def distribute_over_union(link: Link, site: Site) -> Term | None:
    """
    >>> distribute_over_union.show("(a | b)/..")
    'a/.. | b/..'
    >>> distribute_over_union.show("(a | b)/c")
    """
    source = link.source
    if not (_can_go(link, site) or (link.axis == "self" and link.looks_back)):
        return None
    if is_operation(source, "|"):
        return union(*[link.moved(branch) for branch in split(source, "|")])
    if isinstance(source, Link) and source.axis == "self" and is_operation(source.source, "|"):
        return union(*[link.moved(source.moved(each)) for each in split(source.source, "|")])
    return None
