"""Rules for an equality join whose path runs across the document.

An engine hashes the nodes on such an axis once for all contexts, if the path starts with that step
or only climbs to it. After a step down it builds a set for each node that it starts from, which is
quadratic. Each rule changes one path of the join, and leaves the nodes that it selects as they are.
"""

from __future__ import annotations

from collections.abc import Callable

from ..language import FAR_AXES
from ..rule import Role, rule
from ..sites import Site
from ..syntax import Number
from ..terms import HERE, Atom, Link, Operation, Term
from .parts import DESCENDING, LARGEST_COPY, TO_A_CHILD, is_join, number, split, union, where

_NEAR_AXES = ("self", "parent", *TO_A_CHILD, *DESCENDING)


def _links(path: Term) -> list[Link]:
    """The steps of a path, from its start."""
    links = []
    while isinstance(path, Link):
        links.append(path)
        path = path.source
    return links[::-1]


def _change_far_step(
    join: Operation, change: Callable[[Link, Link], list[Term] | None]
) -> Term | None:
    """`change` gets a path's first far step and the step before it, and gives paths for the two."""
    for side in range(2 * is_join(join)):
        branches = split(join.operands[side], "|")
        for index, branch in enumerate(branches):
            links = _links(branch)
            if not links or links[0].source is not HERE or branch.size > LARGEST_COPY:
                continue
            at = next((i for i, each in enumerate(links) if each.axis not in _NEAR_AXES), 0)
            if at and not links[at].counts and (starts := change(links[at - 1], links[at])):
                for link in links[at + 1 :]:
                    starts = [link.moved(start) for start in starts]
                branches[index : index + 1] = starts
                return join.with_operand(side, union(*branches))
    return None


def _siblings_beyond(near: Link, far: Link) -> Link | None:
    """`near/far` as a path that meets no node twice. None if it is one, or if there is none."""
    looks_ahead = far.axis == "following-sibling"
    if near.axis == "child" and looks_ahead:
        return None if _picks_one(near) else far.moved(_first(near))
    if near.axis not in ("child", "descendant") or near.counts:
        return None
    # Without the position, symmetry would bring `near/far` back.
    look_back = _first(near.moved(HERE, "preceding-sibling"))
    condition = look_back if looks_ahead else near.moved(HERE, "following-sibling")
    return where(far.moved(near.source, near.axis), condition)


def _first(link: Link) -> Link:
    return link.with_predicates((*link.predicates, number(1)))


def _picks_one(link: Link) -> bool:
    return any(isinstance(each, Atom) and isinstance(each.expr, Number) for each in link.predicates)


@rule(Role.LINEAR, Operation, "A path equals an absolute one if one of its nodes does.")
def move_join_into_path(join: Operation, site: Site) -> Term | None:
    """
    >>> move_join_into_path.show("a[b/following::c = /r/@x]")
    'a[b/following::c[. = /r/@x]]'
    >>> move_join_into_path.show("a[b/following::c = @x]")
    """
    for side in range(2 * is_join(join)):
        path, other = join.operands[side], join.operands[1 - side]
        axes = {link.axis for branch in split(path, "|") for link in _links(branch)}
        is_far = path.relative and site.predicate_site and axes & FAR_AXES
        if is_far and other.type == "node-set" and not other.relative:
            return where(path, join.with_operand(side, HERE))
    return None


@rule(
    Role.LINEAR,
    Operation,
    "A node lies beyond some sibling of a kind if it lies beyond the outermost one.",
)
def join_each_sibling_once(join: Operation, site: Site) -> Term | None:
    """
    >>> join_each_sibling_once.show("a[b/following-sibling::c = @x]")
    'a[b[1]/following-sibling::c = @x]'
    >>> join_each_sibling_once.show("a[@x = b/preceding-sibling::c/@y]")
    'a[@x = c[following-sibling::b]/@y]'
    >>> join_each_sibling_once.show("a[descendant::b/following-sibling::c = @x]")
    'a[descendant::c[preceding-sibling::b[1]] = @x]'
    >>> join_each_sibling_once.show("a[b/following-sibling::c[1] = @x]")
    """

    def change(near: Link, far: Link) -> list[Term] | None:
        siblings = _siblings_beyond(near, far) if far.axis.endswith("sibling") else None
        return [siblings] if siblings else None

    return _change_far_step(join, change)


@rule(
    Role.LINEAR,
    Operation,
    "What follows or precedes a node inside another does so for that too, or lies inside it.",
)
def split_join_at_container(join: Operation, site: Site) -> Term | None:
    """
    >>> split_join_at_container.show("a[b/following::c = @x]")
    'a[self::node()[b]/following::c | b[1]/following-sibling::node()/descendant-or-self::c = @x]'
    >>> split_join_at_container.show("a[@y/preceding::c = @x]")
    'a[self::node()[@y]/preceding::c = @x]'
    >>> split_join_at_container.show("a[b/following::c[1] = @x]")
    >>> split_join_at_container.show("a[descendant::b[2]/following::c = @x]")
    """

    def change(near: Link, far: Link) -> list[Term] | None:
        if far.axis not in ("following", "preceding") or near.axis in ("self", "parent"):
            return None
        if near.axis in DESCENDING and near.counts:
            return None
        container = where(near.source, near.moved(HERE))
        outside = far.moved(container)
        if near.axis in ("attribute", "namespace"):
            return [outside, *[far.moved(container, "descendant")] * (far.axis == "following")]
        if near.axis in DESCENDING:
            holders = Link(near.source, "descendant")
            near = where(holders, near.moved(HERE, "descendant-or-self"))
        siblings = Link(near, f"{far.axis}-sibling")
        return [
            outside,
            far.moved(_siblings_beyond(near, siblings) or siblings, "descendant-or-self"),
        ]

    return _change_far_step(join, change)
