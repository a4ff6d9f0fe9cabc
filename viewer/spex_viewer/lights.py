"""What lights up together on the page: all that stands for one step of the query, or one operator.

Such parts have a *key* in common. That of a step is "p" and its place.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from spex_rewriter import syntax
from spex_viewer.pieces import RuleStep, as_written, places_shown
from spex_viewer.provenance import Places, operators_by_transducer
from spex_viewer.trees import logical_tree, syntax_tree

if TYPE_CHECKING:
    from spex.plan import Compiled


class Fate(NamedTuple):
    """Why a step is not itself in a later stage."""

    note: str
    rule: int | None = None  # its number on the page


def links(compiled: Compiled, changes: Sequence[RuleStep]) -> dict[str, list[str]]:
    """The keys of each node of a drawing."""
    places = Places(compiled)
    absorbed = {piece.place: piece.absorbed for each in changes[-1:] for piece in each.after}
    found = {
        f"s{number}": [f"p{node.subject.at}"]
        for number, node in enumerate(syntax_tree(compiled.rewrite.original))
        if isinstance(node.subject, syntax.Step)
    }
    keys: dict[object, list[str]] = {}
    for number, node in enumerate(logical_tree(compiled.logical)):
        steps = [n for place in places.of(node.subject) for n in (place, *absorbed.get(place, ()))]
        own = [f"p{place}" for place in steps] or [f"o{number}"]
        found[f"o{number}"] = keys.setdefault(node.subject, own)
    origins = operators_by_transducer(compiled)
    for index in range(len(compiled.network.transducers)):
        shared = {key for operator in origins.get(index, ()) for key in keys.get(operator, ())}
        found[f"t{index}"] = sorted(shared) or [f"t{index}"]
    return found


def fates(
    compiled: Compiled, changes: Sequence[RuleStep], links: dict[str, list[str]]
) -> dict[str, Fate]:
    """What the rules did to each step that they removed or merged, by the step's key."""
    found: dict[str, Fate] = {}
    for number, change in enumerate(changes, 1):
        rule, steps = f"Rule {number}, {change.rule},", {piece.place for piece in change.after}
        merged = {piece.place for piece in change.before} - steps
        for heir in change.after:
            for place in merged.intersection(heir.absorbed):
                found[f"p{place}"] = Fate(f"{rule} merges this step into {heir.text}.", number)
        for place in places_shown(change.before) - places_shown(change.after):
            found[f"p{place}"] = Fate(f"{rule} removes this step.", number)
    written = places_shown(as_written(compiled.xpath, compiled.rewrite.original))
    remaining = places_shown(changes[-1].after) if changes else written
    for key in (f"p{place}" for place in written & remaining):
        stages = {name[0] for name, keys in links.items() if key in keys}
        if "t" not in stages:
            note = "The planner needs no operator for it, and so no transducer."
            note = "It needs no transducer of its own." if "o" in stages else note
            before = found.get(key, Fate(""))
            found[key] = before._replace(note=f"{before.note} {note}".strip())
    return found
