"""Near names, for a query that names what the input does not have."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import spex_rewriter as rewriter
from spex.figures import MOST_NAMES
from spex.options import MAX_QUERY_DEPTH
from spex_rewriter.syntax import NameTest, Step


def missing_names(
    xpaths: Iterable[str],
    seen: Collection[str],
    language: Mapping[str, Any],
    *,
    only_typos: bool = False,
) -> Iterator[str]:
    """A sentence for each missing name. `language` has the keywords of the queries' compiling."""
    bound = {"*", *language.get("namespaces", ())}
    depth = language.get("max_query_depth", MAX_QUERY_DEPTH)
    local_names = {name.rpartition(":")[2] for name in seen}
    tests = dict.fromkeys(name_tests(xpaths, depth))
    for test in tests:
        if test.local in local_names if test.prefix in bound else str(test) in seen:
            continue
        near = _near(test.local, seen)
        if only_typos:  # An optional field is often absent, and has siblings of similar names.
            asked = {each.local for each in tests} - {test.local}
            near = [name for name in near if _may_be_meant(name, test.local, asked)]
        if near:
            yield f"nothing is named {test}; did you mean {' or '.join(near)}?"
        elif not only_typos and len(seen) < MOST_NAMES:
            yield f"nothing is named {test}"


def _may_be_meant(name: str, written: str, asked: Collection[str]) -> bool:
    local = name.rpartition(":")[2]
    return abs(len(local) - len(written)) <= 1 and local not in asked


def name_tests(xpaths: Iterable[str], depth: int) -> Iterator[NameTest]:
    with rewriter.deep_recursion():
        for xpath in xpaths:
            for part in rewriter.walk(rewriter.parse(xpath, max_query_depth=depth)):
                match part:
                    case Step(axis, NameTest() as test) if (
                        test.local != "*" and axis != "namespace"
                    ):
                        yield test


def _near(local: str, seen: Iterable[str]) -> list[str]:
    """Another prefix or case is nearer than any typo."""
    from difflib import get_close_matches

    spellings: dict[str, list[str]] = {}
    for name in sorted(seen):
        if name.partition(":")[0] != "xmlns":
            spellings.setdefault(name.rpartition(":")[2].lower(), []).append(name)
    wanted = local.lower()
    keys = [wanted] if wanted in spellings else get_close_matches(wanted, spellings, 2, 0.7)
    return [name for key in keys for name in spellings[key]][:3]
