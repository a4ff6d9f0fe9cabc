"""Reads the content models of a DTD, with lxml."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from lxml import etree

from spex.errors import SchemaError
from spex.plan.nodes import ATTRIBUTE, ELEMENT
from spex.plan.schema.model import ANY_CONTENT, Declaration, Schema, elements_below
from spex.plan.schema.order import NO_CHILDREN, ChildOrder, choice, one, repeated, sequence
from spex.source.dtd.files import text_of
from spex.source.problems import Problem

_DOCTYPE = re.compile(r"(\s*)<!DOCTYPE\s[^\[>]*\[(.*)\]\s*>\s*", re.DOTALL)


def read_dtd(path: str, data: bytes) -> Schema:
    resolver = _Resolver(Path(path).absolute().as_uri(), _as_utf8(data))
    declared = [each for each in _parse(resolver).iterelements() if each.type != "undefined"]
    if not declared:
        raise SchemaError("it declares no element")
    # Without an xmlns attribute, no valid document has a default namespace.
    may_have_uri = any(_attribute_name(a) == "xmlns" for e in declared for a in e.iterattributes())
    elements = [
        Declaration(ELEMENT, e.name, e.prefix or "", None if e.prefix or may_have_uri else "")
        for e in declared
    ]
    # lxml gives the names in a content model without their prefixes.
    by_local: dict[str, list[Declaration]] = {}
    for source, element in zip(declared, elements, strict=True):
        by_local.setdefault(source.name, []).append(element)
    anything = repeated(choice(map(one, by_local)), optional=True, many=True)
    for source, element in zip(declared, elements, strict=True):
        content = element.content
        content.order = anything if source.type == "any" else _order(source.content)
        for name in content.order.later:
            if name not in by_local:
                by_local[name] = [Declaration(ELEMENT, name, content=ANY_CONTENT)]
            content.children += by_local[name]
        content.attributes = [
            Declaration(ATTRIBUTE, each.name, each.prefix or "", None if each.prefix else "")
            for each in source.iterattributes()
            if _attribute_name(each).partition(":")[0] != "xmlns"
        ]
    return Schema(path, elements, _outermost(elements), resolver.modules)


def _as_utf8(data: bytes) -> bytes:
    """Accepts what --dtd does, and declarations that still have their DOCTYPE around them."""
    try:
        text = text_of(data, "it")
    except Problem as problem:
        raise SchemaError(str(problem.details[0])) from None
    if wrapped := _DOCTYPE.fullmatch(text):
        text = wrapped[1] + wrapped[2]
    return text.encode(errors="replace")


class _Resolver(etree.Resolver):
    """Hands over what was read already, since a pipe cannot be read twice."""

    def __init__(self, address: str, data: bytes) -> None:
        self.address, self.data = address, data
        self.modules: list[str] = []

    def resolve(self, address: str, public_id: str, context: object) -> Any:  # type: ignore[override]
        if address != self.address:
            self.modules.append(address)
            return None
        return self.resolve_string(self.data, context, base_url=address)


def _parse(resolver: _Resolver) -> Any:
    # etree.DTD has no way to forbid the network; a parser has.
    address = resolver.address
    parser = etree.XMLParser(load_dtd=True, no_network=True, resolve_entities=False)
    parser.resolvers.add(resolver)
    try:
        root: Any = etree.fromstring(f'<!DOCTYPE x SYSTEM "{address}"><x/>', parser)
    except etree.XMLSyntaxError as error:
        problem = next(iter(parser.error_log.filter_from_errors()), None)
        raise SchemaError(_describe(problem, address) if problem else str(error)) from None
    for problem in parser.error_log:
        if problem.domain_name == "IO":  # Only a warning to lxml, but a module is missing.
            raise SchemaError(_describe(problem, address))
    return root.getroottree().docinfo.externalDTD


def _describe(problem: Any, address: str) -> str:
    module = "" if problem.filename in (address, "<string>") else f"{problem.filename}, "
    return f"{module}line {problem.line}: {problem.message.strip()}"


def _attribute_name(attribute: Any) -> str:
    return f"{attribute.prefix}:{attribute.name}" if attribute.prefix else str(attribute.name)


def _order(particle: Any) -> ChildOrder:
    if particle is None or particle.type == "pcdata":
        return NO_CHILDREN
    if particle.type == "element":
        order = one(particle.name)
    else:
        # A list is a chain of pairs, too long for recursion.
        parts, rest = [_order(particle.left)], particle.right
        while rest.type == particle.type and rest.occur == "once":
            parts.append(_order(rest.left))
            rest = rest.right
        parts.append(_order(rest))
        order = sequence(parts) if particle.type == "seq" else choice(parts)
    occurs = particle.occur
    return repeated(order, optional=occurs in ("opt", "mult"), many=occurs in ("mult", "plus"))


def _outermost(elements: list[Declaration]) -> list[Declaration]:
    """A DTD names no root. These can hold every element that can hold them."""
    below = {element: elements_below([element]) for element in elements}
    return [
        element
        for element in elements
        if all(other in below[element] for other in elements if element in below[other])
    ]
