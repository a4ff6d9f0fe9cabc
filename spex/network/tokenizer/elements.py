"""The open elements, their namespaces, and what the DTD adds to a start tag."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from spex.network.tokenizer.markup import Start
from spex.options import Reading
from spex.source.characters import collapse_spaces, is_qualified_name
from spex.source.dtd.references import References
from spex.source.problems import Problem

XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
_XMLNS_NAMESPACE = "http://www.w3.org/2000/xmlns/"
_UNDECLARED_NAMESPACE = "urn:spex:undeclared:"


class Attribute(NamedTuple):
    name: str  # as written
    uri: str
    value: str
    is_id: bool
    offset: int  # of its name; the tag's for a default


class Tag(NamedTuple):
    name: str  # as written
    uri: str
    offset: int
    attributes: list[Attribute]  # without namespace declarations; the DTD's defaults come last
    declarations: list[tuple[str, str]]  # this tag's own prefixes and URIs


class _Value(NamedTuple):
    at: int
    name: str
    value: str
    is_id: bool


class OpenElements:
    def __init__(self, reading: Reading, references: References, repairs: Counter[str]) -> None:
        self.names: list[str] = []
        self._declarations: list[list[tuple[str, str]]] = []
        self._uris = {"": [""], "xml": [XML_NAMESPACE]}  # by prefix, innermost last
        self._reading = reading
        self._references = references
        self._repairs = repairs

    def open(self, start: Start, offset_of: Callable[[int], int], in_entity: bool) -> Tag:
        """[40] STag, after its syntax was checked."""
        self._check_names_and_sizes(start)
        offset = offset_of(start.at)
        declarations: list[tuple[str, str]] = []
        values = []
        for value in self._values(start, offset_of, in_entity):
            if value.name == "xmlns" or value.name.startswith("xmlns:"):
                self._declare(value, declarations)
            else:
                values.append(value)
        uri = self._uri(start.name, start.at, declarations)
        attributes = []
        seen = set()
        for at, name, text, is_id in values:
            attribute_uri = self._uri(name, at, declarations) if ":" in name else ""
            if (expanded_name := (attribute_uri, name.rpartition(":")[2])) in seen:
                raise Problem("duplicate-attribute", name, at=at)
            seen.add(expanded_name)
            attributes.append(Attribute(name, attribute_uri, text, is_id, offset_of(at)))
        self.names.append(start.name)
        self._declarations.append(declarations)
        return Tag(start.name, uri, offset, attributes, declarations)

    def close(self) -> None:
        self.names.pop()
        for prefix, _ in self._declarations.pop():
            self._uris[prefix].pop()
            if not self._uris[prefix]:
                del self._uris[prefix]

    def _check_names_and_sizes(self, start: Start) -> None:
        reading = self._reading
        self._check_name(start.name, start.at + 1)
        for count, (at, name, _, literal) in enumerate(start.attributes):
            if count == reading.max_attributes:
                raise Problem("attributes", reading.max_attributes, at=at)
            self._check_name(name, at)
            if len(literal) > reading.max_token_bytes:
                raise Problem("token-bytes", reading.max_token_bytes, "an attribute value", at=at)
        if len(self.names) >= reading.max_depth:
            raise Problem("depth", reading.max_depth, at=start.at)

    def _check_name(self, name: str, at: int) -> None:
        if len(name.encode()) > self._reading.max_name_bytes:
            raise Problem("name-bytes", self._reading.max_name_bytes, at=at)
        if not is_qualified_name(name):
            raise Problem("name", name, at=at)

    def _values(
        self, start: Start, offset_of: Callable[[int], int], in_entity: bool
    ) -> list[_Value]:
        rules = self._references.dtd.attributes.get(start.name, {})
        values = []
        for at, name, literal_at, literal in start.attributes:
            try:
                value = self._references.attribute_value(literal, offset_of(literal_at), in_entity)
            except Problem as problem:
                problem.at += literal_at
                raise
            kind = rules[name].type if name in rules else "CDATA"
            value = value if kind == "CDATA" else collapse_spaces(value)
            values.append(_Value(at, name, value, kind == "ID" or name == "xml:id"))
        given = {value.name for value in values}
        for name, (kind, default) in rules.items():
            if default is not None and name not in given:
                try:
                    self._references.charge(len((name + default).encode()), offset_of(start.at))
                except Problem as problem:
                    problem.at = start.at
                    raise
                values.append(_Value(start.at, name, default, kind == "ID" or name == "xml:id"))
        return values

    def _declare(self, declaration: _Value, declarations: list[tuple[str, str]]) -> None:
        """Namespaces [1] NSAttName."""
        at, name, uri, _ = declaration
        prefix = name[len("xmlns:") :]
        misuses_xml = (prefix == "xml") != (uri == XML_NAMESPACE)
        if misuses_xml or prefix == "xmlns" or uri == _XMLNS_NAMESPACE:
            raise Problem("reserved-namespace", name, uri, at=at)
        if prefix and not uri:
            raise Problem("empty-namespace", prefix, at=at)
        if prefix != "xml":
            self._bind(prefix, uri, declarations)

    def _bind(self, prefix: str, uri: str, declarations: list[tuple[str, str]]) -> None:
        self._uris.setdefault(prefix, []).append(uri)
        declarations.append((prefix, uri))

    def _uri(self, name: str, at: int, declarations: list[tuple[str, str]]) -> str:
        prefix = name.rpartition(":")[0]
        if prefix not in self._uris:
            if prefix == "xmlns":
                raise Problem("name", name, at=at)
            if not self._reading.recover:
                raise Problem("undeclared-prefix", prefix, name, at=at)
            self._repairs["prefix"] += 1
            self._bind(prefix, _UNDECLARED_NAMESPACE + prefix, declarations)
        return self._uris[prefix][-1]
