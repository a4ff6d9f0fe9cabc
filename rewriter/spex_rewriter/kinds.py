"""Which kinds of node a step can select, as bit sets, and how two node tests relate."""

from __future__ import annotations

from functools import cache

from .syntax import KindTest, NameTest

Test = NameTest | KindTest

DOCUMENT, ELEMENT, ATTRIBUTE, NAMESPACE, TEXT, COMMENT, INSTRUCTION = (1 << n for n in range(7))
ATTACHED = ATTRIBUTE | NAMESPACE  # these have a parent, but are not its children
CHILDREN = ELEMENT | TEXT | COMMENT | INSTRUCTION
ANY_KIND = DOCUMENT | ATTACHED | CHILDREN

ANY_NODE = KindTest("node")
ANY_NAME = NameTest("*", "*")

_OF_KIND_TEST = {
    "node": ANY_KIND,
    "text": TEXT,
    "comment": COMMENT,
    "processing-instruction": INSTRUCTION,
    "element": ELEMENT,
    "attribute": ATTRIBUTE,
    "document-node": DOCUMENT,
    "namespace-node": NAMESPACE,
}
_PRINCIPAL = {"attribute": ATTRIBUTE, "namespace": NAMESPACE}

# For each axis: from these kinds, it reaches those.
_REACH = {
    "self": (0, 0),
    "child": (DOCUMENT | ELEMENT, CHILDREN),
    "descendant": (DOCUMENT | ELEMENT, CHILDREN),
    "attribute": (ELEMENT, ATTRIBUTE),
    "namespace": (ELEMENT, NAMESPACE),
    "parent": (CHILDREN | ATTACHED, DOCUMENT | ELEMENT),
    "ancestor": (CHILDREN | ATTACHED, DOCUMENT | ELEMENT),
    "following-sibling": (CHILDREN, CHILDREN),
    "preceding-sibling": (CHILDREN, CHILDREN),
    "following": (CHILDREN | ATTACHED, CHILDREN),
    "preceding": (CHILDREN | ATTACHED, CHILDREN),
}


def selected_kinds(context: int, axis: str, test: Test) -> int:
    passing = _OF_KIND_TEST[test.kind] if isinstance(test, KindTest) else None
    return _reached(context, axis) & (passing or _PRINCIPAL.get(axis, ELEMENT))


@cache
def _reached(context: int, axis: str) -> int:
    sources, targets = _REACH[axis.removesuffix("-or-self")]
    return (targets if context & sources else 0) | (context if axis.endswith("self") else 0)


def implies(narrow: Test, wide: Test) -> bool:
    """Whether every node that passes `narrow` passes `wide`, on the same axis."""
    if isinstance(wide, KindTest):
        return wide.kind == "node" or (
            isinstance(narrow, KindTest)
            and narrow.kind == wide.kind
            and wide.target in (None, narrow.target)
        )
    return (
        isinstance(narrow, NameTest)
        and wide.prefix in ("*", narrow.prefix)
        and wide.local in ("*", narrow.local)
    )


def names_differ(one: Test, other: Test) -> bool:
    """Prefixes prove nothing: two of them may be bound to one URI."""
    if isinstance(one, NameTest) and isinstance(other, NameTest):
        return len({one.local, other.local} - {"*"}) == 2
    if isinstance(one, KindTest) and isinstance(other, KindTest):
        return len({one.target, other.target} - {None}) == 2
    return False
