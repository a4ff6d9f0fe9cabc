"""What a DTD tells a tokenizer: entities, attribute defaults and attribute types."""

import re
from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING, NamedTuple

from spex.errors import OneOfMany
from spex.options import Reading
from spex.source.problems import Problem

if TYPE_CHECKING:
    from spex.source.dtd.files import Location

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
    is_external: bool = False


class EntityDeclaration(NamedTuple):
    text: bytes | None  # None for an external entity
    system: str = ""
    is_unparsed: bool = False
    is_declared_outside: bool = False  # in the external subset or a parameter entity
    location: "Location | None" = None  # of `system`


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
        if declaration.is_declared_outside and self.standalone and self._reading.strict:
            raise Problem("standalone-entity", name)
        text, is_external = self._text(name), declaration.text is None
        if is_external or b"<" in text or b"&" in text or b"]]>" in text:
            size = self._expanded_size(name)
            return Entity(text, size, needs_parsing=True, is_external=is_external)
        return Entity(text, len(text))

    def _text(self, name: str) -> bytes:
        declaration = self.entities[name]
        if declaration.text is not None or declaration.is_unparsed:
            return declaration.text or b""
        if not self._reading.external_entities:
            raise Problem("external-entity", name, declaration.system)
        from spex.source.dtd.files import read_entity

        return read_entity(name, declaration.system, declaration.location, self._reading)

    def _undeclared(self, name: str) -> Entity:
        if self._reading.recover:
            from html.entities import html5

            if characters := html5.get(name + ";"):
                return Entity(characters.encode(), repair="html-entity")
            return Entity(f"&{name};".encode(), repair="unknown-entity")
        if self.unread:
            raise Problem("missing-dtd", name, *self.unread)
        # With outside parts, section 4.1 makes it a matter of validity, but text would be lost.
        if self.standalone or not (self.has_outside_parts and self._reading.strict):
            raise Problem("undeclared-entity", name)
        if name not in self._skipped and len(self._skipped) < OneOfMany.MOST:
            self._skipped.add(name)
            self._warn(OneOfMany(f"skipped the entity &{name};, which the DTD does not declare"))
        return Entity(b"")

    def _expanded_size(self, name: str) -> int:
        """Measures without expanding, so that a bomb is refused before it costs anything."""
        sizes = self._sizes
        waiting = [name]
        entered: dict[str, tuple[int, list[str]]] = {}  # its own size, and the nested ones
        while waiting:
            current = waiting[-1]
            if current in sizes:
                waiting.pop()
            elif current in entered:
                size, nested = entered.pop(current)
                sizes[current] = min(size + sum(sizes[each] for each in nested), _BEYOND_ANY_LIMIT)
            else:
                size = len(text := self._text(current))
                if self.entities[current].text is None:  # A file is input, too.
                    size = size // self._reading.max_expansion + 1
                names = map(bytes.decode, _NESTED_REFERENCE.findall(text))
                nested = [each for each in names if each in self.entities]
                entered[current] = size, nested
                if any(each in entered for each in nested):
                    raise Problem("recursive-entity", name)
                waiting += nested
        return sizes[name]
