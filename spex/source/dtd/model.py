"""What a DTD tells a tokenizer: entities, attribute defaults and attribute types."""

import re
from collections.abc import Callable
from copy import copy
from typing import NamedTuple

from spex.errors import OneOfMany
from spex.options import Reading
from spex.source.problems import Problem

PREDEFINED = {"lt": b"<", "gt": b">", "amp": b"&", "quot": b'"', "apos": b"'"}

# The references in a replacement text, and the markup in which "&" starts none.
_NESTED_REFERENCE = re.compile(
    rb"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|&([\w.:\-\x80-\xff]+);", re.S
)
_BEYOND_ANY_LIMIT = 1 << 62


class Entity(NamedTuple):
    """What a reference stands for."""

    text: bytes
    size: int = 0  # with every nested reference expanded
    needs_parsing: bool = False
    repair: str = ""  # the kind of repair that each use counts as


class EntityDeclaration(NamedTuple):
    text: bytes | None  # None for an external entity
    system: str = ""
    is_unparsed: bool = False
    is_declared_outside: bool = False  # in the external subset or a parameter entity


class AttributeRule(NamedTuple):
    type: str  # "CDATA", "ID", ..., or "enumeration"
    default: str | None


class Dtd:
    """The declarations of one document. It is empty for a document that has none."""

    def __init__(self, reading: Reading, warn: Callable[[str], None], standalone: bool) -> None:
        self.entities: dict[str, EntityDeclaration] = {}
        self.attributes: dict[str, dict[str, AttributeRule]] = {}  # by element, then by name
        self.standalone = standalone
        self.has_outside_parts = False  # an external subset, or references to parameter entities
        self.unread: tuple[str, str] | None = None  # the first part that was not read, and why
        self.is_repaired = False
        self._reading = reading
        self._warn = warn
        self._sizes: dict[str, int] = {}
        self._skipped: set[str] = set()

    def for_another_pass(self, warn: Callable[[str], None]) -> "Dtd":
        """The same declarations, with warnings of its own."""
        other = copy(self)
        other._warn, other._skipped, other._sizes = warn, set(), {}
        return other

    def declare_entity(self, name: str, declaration: EntityDeclaration) -> None:
        if name not in PREDEFINED and name not in self.entities:
            self.entities[name] = declaration
            self._sizes.clear()

    def add_external_subset(self, external: "Dtd") -> None:
        """The first declaration is binding, and the internal subset comes first."""
        self.entities = external.entities | self.entities
        self.attributes = external.attributes | {
            element: rules | external.attributes.get(element, {}) | rules
            for element, rules in self.attributes.items()
        }
        self.has_outside_parts = True
        self.unread = external.unread
        self.is_repaired |= external.is_repaired
        self._sizes.clear()

    def entity(self, name: str) -> Entity:
        """What `&name;` stands for, unless it is predefined."""
        declaration = self.entities.get(name)
        if declaration is None:
            return self._undeclared(name)
        if declaration.is_unparsed:
            raise Problem("unparsed-entity", name)
        if declaration.text is None:
            raise Problem("external-entity", name, declaration.system)
        if declaration.is_declared_outside and self.standalone and self._reading.strict:
            raise Problem("standalone-entity", name)
        text = declaration.text
        if b"<" in text or b"&" in text or b"]]>" in text:
            return Entity(text, self._expanded_size(name), needs_parsing=True)
        return Entity(text, len(text))

    def _undeclared(self, name: str) -> Entity:
        if self._reading.recover:
            from html.entities import html5

            if characters := html5.get(name + ";"):
                return Entity(characters.encode(), repair="html-entity")
            return Entity(f"&{name};".encode(), repair="unknown-entity")
        if self.unread:
            raise Problem("missing-dtd", name, *self.unread)
        # The constraint "Entity Declared" of section 4.1 is then one of well-formedness.
        if self.standalone or not self.has_outside_parts:
            raise Problem("undeclared-entity", name)
        if name not in self._skipped and len(self._skipped) < OneOfMany.MOST:
            self._skipped.add(name)
            self._warn(OneOfMany(f"skipped the entity &{name};, which the DTD does not declare"))
        return Entity(b"")

    def _expanded_size(self, name: str) -> int:
        """Measures without expanding, so that a bomb is refused before it costs anything."""
        sizes = self._sizes
        waiting = [name]
        entered: dict[str, list[str]] = {}
        while waiting:
            current = waiting[-1]
            text = self.entities[current].text or b""
            if current in sizes:
                waiting.pop()
            elif current in entered:
                total = len(text) + sum(sizes[nested] for nested in entered.pop(current))
                sizes[current] = min(total, _BEYOND_ANY_LIMIT)
            else:
                names = map(bytes.decode, _NESTED_REFERENCE.findall(text))
                entered[current] = [nested for nested in names if nested in self.entities]
                if any(nested in entered for nested in entered[current]):
                    raise Problem("recursive-entity", name)
                waiting += entered[current]
        return sizes[name]
