"""Which class runs which kind of transducer."""

from __future__ import annotations

from importlib import import_module

from spex.network import ahead, behind, ids, out, positions, text, values
from spex.network.base import Axis, NodeStream, Transducer
from spex.plan import transducers as specs

_AXES: dict[str, type[Transducer]] = {
    "self": Axis,
    "parent": behind.Parent,
    "ancestor": behind.Ancestor,
    "preceding-sibling": behind.PrecedingSibling,
    "preceding": behind.Preceding,
    "child": ahead.Child,
    "attribute": ahead.Attribute,
    "descendant": ahead.Descendant,
    "following-sibling": ahead.Following,
    "following": ahead.Following,
}
_RANKERS: dict[str, type[Transducer]] = {
    "child": positions.Children,
    "attribute": positions.Children,
    "descendant": positions.Descendants,
    "following-sibling": positions.Followers,
    "following": positions.Followers,
    "ancestor": positions.Reverse,
    "preceding-sibling": positions.Predecessors,
    "preceding": positions.Predecessors,
}
KINDS: dict[str, type[Transducer]] = {
    "in": values.Test,
    "test": values.Test,
    "constant": values.Constant,
    "scope": values.Determiner,
    "and": values.Determiner,
    "or": values.Determiner,
    "not": values.Not,
    "compare": values.Compare,
    "call": values.Call,
    "name": values.Name,
    "gate": values.Gate,
    "merge": values.Merge,
    "join": values.Join,
    "size": values.Size,
    "entry": values.MakeEntry,
    "value-of": values.ValueOf,
    "once": values.Once,
    "position": values.OfPlace,
    "last": values.OfPlace,
    "slot": values.OfPlace,
    "read": text.Reader,
    "last-child": positions.LastChild,
    "members": positions.HeldMembers,
    "identifiers": ids.Identifiers,
    "id": ids.ById,
    "out": out.Out,
}


def make_transducer(stream: NodeStream, spec: specs.Transducer) -> Transducer:
    if spec.kind in KINDS:
        return KINDS[spec.kind](stream, spec)
    if isinstance(spec, specs.Axis):
        is_timeline = spec.fold.name == "timeline"
        return (ahead.Timeline if is_timeline else _AXES[spec.relation])(stream, spec)
    if isinstance(spec, specs.Ranker):
        return _RANKERS[spec.relation](stream, spec)
    # A kind that one feature alone needs has a module of its name, which adds it to KINDS.
    import_module(f"spex.network.{spec.kind}")
    return KINDS[spec.kind](stream, spec)
