"""Rules that replace a reverse step by its inverse axis and an identity join.

`x` lies on an axis from `y` exactly if `y` lies on the inverse axis from `x`. The right operand of
each `intersect` made here does not depend on the context, so an engine sees both operands select
a node at the same token, and the join holds nothing.
"""

from __future__ import annotations

from ..kinds import (
    ANY_NAME,
    ANY_NODE,
    ATTACHED,
    ATTRIBUTE,
    DOCUMENT,
    ELEMENT,
    NAMESPACE,
    Test,
    selected_kinds,
)
from ..rule import Role, rule
from ..sites import Site, Use, is_operation
from ..terms import HERE, NOTHING, ROOT, Link, Operation, Term
from .parts import can_copy, union, where

_INVERSE = {
    "parent": "child",
    "ancestor": "descendant",
    "ancestor-or-self": "descendant-or-self",
    "preceding-sibling": "following-sibling",
    "preceding": "following",
}
_ATTACHING_AXES = {ATTRIBUTE: "attribute", NAMESPACE: "namespace"}

# For a step and the reverse step after it: the axis from the same start that holds the result.
_SCOPES = {
    ("descendant", "parent"): "descendant-or-self",
    ("child", "preceding-sibling"): "child",
    ("descendant", "preceding-sibling"): "descendant",
}
_LARGEST_SCOPE = 24  # in steps; the scope's start is written twice


@rule(Role.JOIN, Link, "The step selects the nodes whose inverse axis reaches a node of the path.")
def join_step_by_identity(back: Link, site: Site) -> Term | None:
    """
    >>> join_step_by_identity.show("/descendant::a[1]/ancestor::b")
    '/descendant::b[descendant::a intersect /descendant::a[1]]'
    >>> join_step_by_identity.show("/a/b[3]/preceding-sibling::c")
    '/a/c[following-sibling::b intersect /a/b[3]]'
    >>> join_step_by_identity.show("/descendant::a/ancestor::b[1]")
    """
    if not back.is_reverse or back.relative:
        return None
    path = back.source
    inverse = _inverse(HERE, back, path.kinds, _test_of(path))
    join = Operation("intersect", union(*inverse or [NOTHING]), path, at=back.at)
    # Nodes outside the scope would be held as candidates for nothing.
    if isinstance(path, Link) and path.source.size <= _LARGEST_SCOPE:
        scope = _SCOPES.get((path.axis, back.axis))
        if scope is not None:
            return where(back.moved(path.source, scope), join)
    return where(_candidates(back, path.kinds), join)


@rule(Role.JOIN, Link, "The condition holds for the nodes that the inverse axis reaches.")
def join_condition_by_identity(back: Link, site: Site) -> Term | None:
    """
    >>> join_condition_by_identity.show("//a[not(ancestor::b)]")
    '//a[not(. intersect /descendant::b/descendant::a)]'
    >>> join_condition_by_identity.show("//@x[parent::b]")
    '//@x[. intersect /descendant::b/@x]'
    >>> join_condition_by_identity.show("//a[count(ancestor::b) = 2]")
    """
    if not back.is_reverse or back.source is not HERE or site.use is not Use.TESTED:
        return None
    kinds = _context_kinds(site)
    owner = site.predicate_site.parent if site.predicate_site else None
    inverse = _inverse(_candidates(back, kinds), back, kinds, _test_of(owner))
    if len(inverse) > 1 and not can_copy(back):
        return None
    return Operation("intersect", HERE, union(*inverse or [NOTHING]), at=back.at)


def _candidates(back: Link, context_kinds: int) -> Link:
    """All nodes of the document that `back` could select."""
    kinds = selected_kinds(context_kinds, back.axis, back.test)
    if not kinds & ATTACHED:
        return back.moved(ROOT, "descendant-or-self" if kinds & DOCUMENT else "descendant")
    tree = Link(ROOT, "descendant-or-self", at=back.at)
    attached = [Link(tree, axis, at=back.at) for k, axis in _ATTACHING_AXES.items() if kinds & k]
    return back.moved(union(tree, *attached), "self")


def _inverse(start: Term, back: Link, kinds: int, test: Test) -> list[Term]:
    """Paths from `start` to the nodes of these kinds that have it on the axis of `back`."""
    paths: list[Term] = []
    can_be_itself = selected_kinds(kinds, back.axis, back.test) & ATTACHED
    if kinds & ~ATTACHED or can_be_itself:
        own_test = ANY_NODE if kinds & ATTACHED else test  # a name would ask for an element
        paths.append(Link(start, _INVERSE[back.axis], own_test, at=back.at))
    if back.axis == "preceding-sibling":
        return paths
    owners = start
    if back.axis != "parent":
        axis = "following" if back.axis == "preceding" else "descendant-or-self"
        owners = Link(start, axis, ANY_NAME, at=back.at)
    attaching = [axis for kind, axis in _ATTACHING_AXES.items() if kinds & kind]
    return paths + [Link(owners, axis, test, at=back.at) for axis in attaching]


def _test_of(nodes: Term | None) -> Test:
    """A test that all of `nodes` pass. It spares the engine the nodes that cannot join."""
    if isinstance(nodes, Link) and nodes.test != ANY_NODE:
        return nodes.test
    return ANY_NAME if nodes is not None and nodes.kinds == ELEMENT else ANY_NODE


def _context_kinds(site: Site) -> int:
    predicate = site.predicate_site
    if predicate is None or predicate.parent is None or predicate.outer is None:
        return DOCUMENT
    return _kinds_at(predicate.parent, predicate.outer)


def _kinds_at(nodes: Term, site: Site) -> int:
    """`nodes.kinds`, narrowed by what is known about the context."""
    if not nodes.relative or nodes.kinds & ATTACHED in (0, nodes.kinds):
        return nodes.kinds
    if isinstance(nodes, Link):
        return selected_kinds(_kinds_at(nodes.source, site), nodes.axis, nodes.test)
    if is_operation(nodes, "|"):
        return _kinds_at(nodes.operands[0], site) | _kinds_at(nodes.operands[1], site)
    return _context_kinds(site) if nodes is HERE else _kinds_at(nodes.operands[0], site)
