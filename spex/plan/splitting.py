"""Whether the parts of a file can be run apart from each other."""

from __future__ import annotations

from collections.abc import Sequence

from spex.plan import transducers as t
from spex.plan.network import Network
from spex.plan.patterns import matched_by_node


def obstacle_to_splitting(network: Network) -> str | None:
    """Why every part needs what came before it, or None if that depends on the document.

    A run still checks each cut: it is sound only if nothing but their start tags is known of the
    elements that are open there.
    """
    if not network.result_kinds:
        return "its one answer is no count, sum, avg, min or max of nodes"
    return obstacle_between_parts(network)


def obstacle_between_parts(network: Network) -> str | None:
    """Why a file cannot be cut for this network, if its results come in document order."""
    for transducer in network.transducers:
        if isinstance(transducer, t.Identifiers | t.ById):
            return "id() looks across the whole document"
        if transducer.kind == "path":
            return "path() counts the nodes from the start"
        if isinstance(transducer, t.Once):
            return "a predicate reads an absolute path"
        if getattr(transducer, "relation", None) in ("preceding", "following"):
            return f"{transducer.label} looks across the whole document"
    return None


def step_along_siblings(network: Network, ancestor_local_names: Sequence[str | None]) -> str | None:
    """The label of a step along siblings that may meet a child of the document, or of one of these
    nested elements. None among the names stands for any name."""

    def may_match(of_parent: frozenset[int] | None, local: str | None) -> frozenset[int]:
        return matched_by_node(
            network.patterns, of_parent, lambda test: local is None or test.local in (None, local)
        )

    parents = [may_match(None, None)]
    for name in ancestor_local_names:
        parents.append(may_match(parents[-1], name))
    of_children = {pattern for parent in set(parents) for pattern in may_match(parent, None)}
    for each in network.transducers:
        if not of_children.isdisjoint(_siblings_met(each)):
            return each.label
    return None


def _siblings_met(transducer: t.Transducer) -> tuple[int, ...]:
    """Patterns for the nodes that it relates to their siblings."""
    match transducer:
        case t.Choose(relation="child") | t.LastChild():
            return (transducer.watch,)
        case t.Step(relation="following-sibling" | "preceding-sibling"):
            return transducer.watch, transducer.guard
        case t.Axis(relation=relation) | t.Ranker(relation=relation):
            return (transducer.watch,) * relation.endswith("-sibling")
    return ()
