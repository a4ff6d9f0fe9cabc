"""A schema, reduced to what a plan can use: which nodes can occur where, and in which order.

The model errs on one side only. It allows every valid document, and some others.
"""

from __future__ import annotations

from collections.abc import Iterable

from spex.plan.nodes import (
    ATTRIBUTE,
    COMMENT,
    DOCUMENT,
    ELEMENT,
    INSTRUCTION,
    NAMESPACE,
    TEXT,
    Tests,
)
from spex.plan.schema.order import NO_CHILDREN, WILDCARD, ChildOrder, one, repeated


class Content:
    """What an element may hold. Readers fill it in late, since declarations form cycles."""

    def __init__(self) -> None:
        self.children: list[Declaration] = []  # elements
        self.attributes: list[Declaration] = []
        self.order: ChildOrder = NO_CHILDREN


class Declaration:
    """A kind of node in its context. None stands for a part of the name that the schema leaves
    open: a DTD knows prefixes, an XSD knows URIs, and a wildcard knows nothing."""

    def __init__(
        self,
        kind: int,
        local: str | None = None,
        prefix: str | None = None,
        uri: str | None = None,
        content: Content | None = None,
    ) -> None:
        self.kind, self.local, self.prefix, self.uri = kind, local, prefix, uri
        self.content = content or Content()

    @property
    def name(self) -> str:
        return f"{self.prefix}:{self.local}" if self.prefix else self.local or WILDCARD

    def may_pass(self, tests: Tests) -> bool:
        return any(
            test.kinds & self.kind
            and all(
                None in pair or pair[0] == pair[1]
                for pair in zip(test[1:], (self.local, self.prefix, self.uri), strict=True)
            )
            for test in tests
        )

    def must_pass(self, tests: Tests) -> bool:
        return any(
            test.kinds & self.kind
            and test.local in (None, self.local)
            and test.prefix in (None, self.prefix)
            and test.uri in (None, self.uri)
            for test in tests
        )

    def nodes_inside(self) -> list[Declaration]:
        """Children of all kinds, with attributes and namespace nodes."""
        if self.kind == ELEMENT:
            return [*self.content.children, *self.content.attributes, *_UNDECLARED]
        return [*self.content.children, *_UNDECLARED[:2]] if self.kind == DOCUMENT else []

    def __repr__(self) -> str:
        return f"Declaration({self.name})"


_UNDECLARED = [Declaration(kind) for kind in (COMMENT, INSTRUCTION, TEXT, NAMESPACE)]
ANY_ATTRIBUTE = Declaration(ATTRIBUTE)
ANY_ELEMENT = Declaration(ELEMENT)
ANY_CONTENT = ANY_ELEMENT.content
ANY_CONTENT.children.append(ANY_ELEMENT)
ANY_CONTENT.attributes.append(ANY_ATTRIBUTE)
ANY_CONTENT.order = repeated(one(WILDCARD), optional=True, many=True)


class Schema:
    """
    Attributes:
        document: The document node. Its children are all that a valid document may start with,
            which for a DTD is every element.
        roots: Those of them that are meant as roots.
        modules: The addresses of the files that it includes or imports.
    """

    def __init__(
        self, path: str, top: list[Declaration], roots: list[Declaration], modules: list[str]
    ) -> None:
        self.path, self.roots, self.modules = path, roots, modules
        self.document = Declaration(DOCUMENT)
        self.document.content.children = top


def elements_below(parents: Iterable[Declaration]) -> set[Declaration]:
    found: set[Declaration] = set()
    waiting = list(parents)
    while waiting:
        news = set(waiting.pop().content.children) - found
        found |= news
        waiting += news
    return found
