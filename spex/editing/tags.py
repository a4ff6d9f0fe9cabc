"""The changes inside one start tag."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from spex.editing.changes import NodeEdit, Refused, agreed
from spex.editing.spans import ATTRIBUTE, name_of
from spex.output.markup import attribute_xml

NO_BYTES = "this node has no bytes of its own: it comes from an entity, a default or a namespace"


class Splice(NamedTuple):
    """A stretch of the tag, and what replaces it."""

    start: int
    end: int
    name: str = ""  # which cannot have character references
    text: str = ""


def splices_of(tag: bytes, own: NodeEdit, by_offset: dict[int, NodeEdit]) -> list[Splice]:
    """The splices of a tag, in order. `by_offset` has each attribute's change, by its start."""
    end = 1 + len(name_of(tag))
    splices = [Splice(1, end, own.name)] if own.name else []
    if not (by_offset or own.attributes):
        return splices
    missing, names, aliased = dict(own.attributes), [], set(own.aliased) & own.attributes.keys()
    unused, quote = set(by_offset), '"'
    while found := ATTRIBUTE.match(tag, end):
        end, name = found.end(), found["name"].decode()
        quote, value = chr(tag[end - 1]), None
        if change := by_offset.get(found.start("name")):
            unused.remove(found.start("name"))
            if change.is_deleted:
                splices.append(Splice(*found.span()))
                continue
            if change.name:
                splices.append(Splice(*found.span("name"), name := change.name))
                aliased |= change.aliased
            value = change.value
        if name in missing:
            try:
                value = agreed(value, missing.pop(name), "value")
            except Refused as reason:
                raise Refused(f"cannot set the attribute {name}: {reason}") from None
        if value is not None:
            splices.append(Splice(found.start("value") + 1, end - 1, text=_escaped(value, quote)))
        names.append(name)
    if unused:
        raise Refused(NO_BYTES)
    for name, value in missing.items():
        splices.append(Splice(end, end, f" {name}=", quote + _escaped(value, quote) + quote))
    _check_names([*names, *missing], aliased)
    return splices


def _escaped(value: str, quote: str) -> str:
    escaped = attribute_xml("", value)[2:-1]
    return escaped if quote == '"' else escaped.replace("&quot;", '"').replace("'", "&apos;")


def _check_names(names: list[str], aliased: set[str]) -> None:
    if len(set(names)) < len(names):
        raise Refused(f"the attribute {Counter(names).most_common(1)[0][0]} would be repeated")
    for name in aliased:
        local = ":" + name.partition(":")[2]
        for other in names:
            if other != name and other.endswith(local) and not other.startswith("xmlns:"):
                raise Refused(f"the attribute {name} could repeat {other} under another prefix")
