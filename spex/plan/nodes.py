"""Kinds of nodes, and tests on them with their prefixes resolved."""

from __future__ import annotations

from functools import lru_cache

from spex.tuples import NamedTuple

DOCUMENT, ELEMENT, ATTRIBUTE, TEXT, COMMENT, INSTRUCTION, NAMESPACE = (1 << n for n in range(7))
PARENTS = DOCUMENT | ELEMENT
CHILDREN = ELEMENT | TEXT | COMMENT | INSTRUCTION
ANY_KIND = PARENTS | CHILDREN | ATTRIBUTE | NAMESPACE

KIND_NAMES = {
    DOCUMENT: "document",
    ELEMENT: "element",
    ATTRIBUTE: "attribute",
    TEXT: "text",
    COMMENT: "comment",
    INSTRUCTION: "processing-instruction",
    NAMESPACE: "namespace",
}

XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"


class Test(NamedTuple):
    """A node test. None accepts anything, and an instruction's target is its local name."""

    kinds: int
    local: str | None = None
    prefix: str | None = None
    uri: str | None = None

    def accepts(self, kind: int, prefix: str, local: str, uri: str) -> bool:
        return (
            bool(self.kinds & kind)
            and self.local in (None, local)
            and self.prefix in (None, prefix)
            and self.uri in (None, uri)
        )


Tests = tuple[Test, ...]  # alternatives


@lru_cache(256)
def restrict(tests: Tests, kinds: int) -> Tests:
    return tuple(test._replace(kinds=test.kinds & kinds) for test in tests if test.kinds & kinds)
