"""What a DTD hides behind the bytes: markup in entities, and namespaces in defaults."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from spex.editing.changes import Refused
from spex.editing.spans import name_of
from spex.source.dtd.doctypes import Doctypes
from spex.source.dtd.model import PREDEFINED, Dtd

if TYPE_CHECKING:
    from spex.options import Reading

REFERENCE = re.compile(rb"&([^#;][^;]*);")
_BEFORE_DOCTYPE = rb"(?s)(?:[^<]|<!--.*?-->|<\?.*?\?>)*+(?=<!DOCTYPE)"


class Doctype:
    """A DTD that is read only if an edit needs it. A later one of several roots has no prolog."""

    def __init__(self, prolog: bytes | None, root_tag: bytes, reading: Reading) -> None:
        self._prolog, self._root_tag, self._reading = prolog, root_tag, reading
        self._plain = set(PREDEFINED)

    def check_text(self, text: bytes) -> None:
        """Refuses a text, given without CDATA sections, if one of its entities holds markup."""
        waiting = [(name, name) for name in map(bytes.decode, REFERENCE.findall(text))]
        while waiting:
            name, outermost = waiting.pop()
            if name not in self._plain:
                if self._prolog is None:
                    raise Refused(f"&{name}; is followed only in the first document of a stream")
                declared = self._dtd.entities.get(name)
                replacement = (declared and declared.text) or b""
                if b"<" in replacement:
                    raise Refused(f"the entity &{outermost}; holds markup, which cannot be edited")
                self._plain.add(name)
                waiting += ((each.decode(), outermost) for each in REFERENCE.findall(replacement))

    def check_renaming(self, old: str, new: str) -> None:
        if self._dtd.attributes and self._namespace_defaults(old) != self._namespace_defaults(new):
            raise Refused(f"the DTD gives <{old}> and <{new}> different namespaces by default")

    @property
    def has_namespace_defaults(self) -> bool:
        return any(map(self._namespace_defaults, self._dtd.attributes))

    def check_adding(self, elements: Iterable[str], xml: str) -> None:
        """Refuses added elements to which the DTD gives attributes with an undeclared prefix."""
        for element in elements:
            if not (defaults := self._namespace_defaults(element)):
                continue
            root = self._root_tag
            declared = {*defaults, *self._namespace_defaults(name_of(root).decode())}
            declared.update(re.findall(r"xmlns:[^\s=]+", f"{root.decode()} {xml}"))
            for name in defaults:
                if (
                    prefix := name.partition(":")[0]
                ) != "xmlns" and f"xmlns:{prefix}" not in declared:
                    raise Refused(f"the DTD gives <{element}> {name}; declare {prefix} in the XML")

    def _namespace_defaults(self, element: str) -> dict[str, str]:
        return {
            name: rule.default
            for name, rule in self._dtd.attributes.get(element, {}).items()
            if rule.default is not None and (name == "xmlns" or re.match("(?!xml:).*:", name))
        }

    @cached_property
    def _dtd(self) -> Dtd:
        doctypes = Doctypes(self._reading, lambda message: None)  # The pass has warned already.
        prolog = self._prolog or b""
        before = re.match(_BEFORE_DOCTYPE, prolog)
        found = before and doctypes.feed(prolog[before.end() :], final=True, standalone=False)
        return found[1] if found else doctypes.implied()
