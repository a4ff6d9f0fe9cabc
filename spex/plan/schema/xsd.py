"""Reads the content models of an XML Schema, with xmlschema."""

from __future__ import annotations

import os
import warnings
from io import BytesIO
from typing import Any

from spex.errors import SchemaError
from spex.extras import require
from spex.plan.nodes import ATTRIBUTE, ELEMENT
from spex.plan.schema.model import (
    ANY_ATTRIBUTE,
    ANY_CONTENT,
    ANY_ELEMENT,
    Content,
    Declaration,
    Schema,
)
from spex.plan.schema.order import (
    NO_CHILDREN,
    WILDCARD,
    ChildOrder,
    choice,
    in_any_order,
    one,
    repeated,
    sequence,
)

XSD_NAMESPACE = "http://www.w3.org/2001/XMLSchema"
_INSTANCE_ATTRIBUTES = [
    Declaration(ATTRIBUTE, name, uri=f"{XSD_NAMESPACE}-instance")
    for name in ("type", "nil", "schemaLocation", "noNamespaceSchemaLocation")
]
_GROUPS = {"sequence": sequence, "choice": choice, "all": in_any_order}


def read_xsd(path: str, data: bytes) -> Schema:
    xmlschema = require("xmlschema", "schema", "an XSD")
    source = _parse(xmlschema, path, data)
    reader = _Reader(xmlschema, source)
    roots = [
        reader.element(each)
        for each in source.maps.elements.values()
        if each.target_namespace != XSD_NAMESPACE and not each.abstract
    ]
    if not roots:
        raise SchemaError("it declares no global element")
    reader.fill_contents()
    return Schema(path, roots, roots, [each.url for each in source.maps.iter_schemas() if each.url])


def _parse(xmlschema: Any, path: str, data: bytes) -> Any:
    folder = os.path.dirname(os.path.abspath(path))
    failures = []
    for version in (xmlschema.XMLSchema10, xmlschema.XMLSchema11):
        with warnings.catch_warnings(record=True) as unread:
            warnings.simplefilter("always")
            try:
                return version(BytesIO(data), base_url=folder, allow="local", defuse="remote")
            except (xmlschema.XMLSchemaException, SyntaxError, OSError) as error:
                place = f" (at {at})" if (at := getattr(error, "path", None)) else ""
                reasons = [f"{getattr(error, 'message', error)}{place}"]
        failures.append("; ".join(reasons + [str(each.message) for each in unread]))
    raise SchemaError(failures[0])


class _Reader:
    def __init__(self, xmlschema: Any, source: Any) -> None:
        self._kinds = xmlschema.validators
        self._maps = source.maps
        self._elements: dict[tuple[str, Content], Declaration] = {}
        self._contents: dict[tuple[Any, bool], Content] = {}
        self._unfilled: list[tuple[Any, bool]] = []
        self._derived: dict[Any, list[Any]] = {}
        for each in self._maps.types.values():
            self._derived.setdefault(each.base_type, []).append(each)

    def element(self, source: Any) -> Declaration:
        content = self._content(source)
        if (source.name, content) not in self._elements:
            self._elements[source.name, content] = _named(ELEMENT, source.name, content)
        return self._elements[source.name, content]

    def _content(self, element: Any) -> Content:
        if element.type.name == f"{{{XSD_NAMESPACE}}}anyType" or element.alternatives:
            return ANY_CONTENT
        key = element.type, bool(element.nillable)
        if key not in self._contents:
            self._contents[key] = Content()
            self._unfilled.append(key)
        return self._contents[key]

    def fill_contents(self) -> None:
        while self._unfilled:
            declared, nillable = key = self._unfilled.pop()
            content = self._contents[key]
            # With xsi:type, a document may choose any type that derives from the declared one.
            types = [declared]
            for each in types:
                types += self._derived.get(each, ())
            order = choice([self._add_type(each, content) for each in types])
            content.order = repeated(order, optional=nillable, many=False)
            content.children = list(dict.fromkeys(content.children))
            content.attributes += _INSTANCE_ATTRIBUTES

    def _add_type(self, source: Any, content: Content) -> ChildOrder:
        if not source.is_complex():
            return NO_CHILDREN
        content.attributes += (
            ANY_ATTRIBUTE if name is None else _named(ATTRIBUTE, name) for name in source.attributes
        )
        if not isinstance(source.content, self._kinds.XsdGroup):
            return NO_CHILDREN
        order = self._particle(source.content, content)
        if source.open_content is not None and source.open_content.mode != "none":
            content.children.append(ANY_ELEMENT)
            return in_any_order([order, ANY_CONTENT.order])
        return order

    def _particle(self, particle: Any, content: Content) -> ChildOrder:
        if particle.max_occurs == 0:
            return NO_CHILDREN
        if isinstance(particle, self._kinds.XsdGroup):
            order = _GROUPS[particle.model]([self._particle(each, content) for each in particle])
        elif isinstance(particle, self._kinds.XsdAnyElement):
            content.children.append(ANY_ELEMENT)
            order = one(WILDCARD)
        else:
            members = [self.element(each) for each in self._substitutes(particle)]
            content.children += members
            order = choice(one(member.local or WILDCARD) for member in members)
        return repeated(order, optional=particle.min_occurs == 0, many=particle.max_occurs != 1)

    def _substitutes(self, element: Any) -> list[Any]:
        members = [element]
        for member in members:
            if member.ref is not None or member.parent is None:
                group = self._maps.substitution_groups.get(member.name, ())
                members += sorted(group, key=lambda each: each.name)
        return [member for member in members if not member.abstract]


def _named(kind: int, name: str, content: Content | None = None) -> Declaration:
    uri, _, local = name.removeprefix("{").rpartition("}")
    return Declaration(kind, local, None if uri else "", uri, content)
