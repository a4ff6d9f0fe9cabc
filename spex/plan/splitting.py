"""Whether the parts of a file can be run apart from each other."""

from __future__ import annotations

from spex.plan.network import Network


def obstacle_to_splitting(network: Network) -> str | None:
    """Why every part needs what came before it, or None if that depends on the document.

    A run still checks each cut: it is sound only if nothing but their start tags is known of the
    elements that are open there.
    """
    if not network.result_kinds:
        return "its one answer is no plain count"
    return obstacle_between_parts(network)


def obstacle_between_parts(network: Network) -> str | None:
    """The same for any output whose results follow each other in document order."""
    for transducer in network.transducers:
        if transducer.kind in ("identifiers", "id"):
            return "id() looks across the whole document"
        if transducer.kind == "once":
            return "a predicate reads an absolute path"
        if transducer.name in ("preceding", "following"):
            return f"{transducer.label} looks across the whole document"
    return None
