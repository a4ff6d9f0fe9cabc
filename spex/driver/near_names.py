"""Near names, for a query that names what the input does not have."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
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
    """A sentence for each. `language` has the keywords that the queries were compiled with."""
    bound = {"*", *language.get("namespaces", ())}
    depth = language.get("max_query_depth", MAX_QUERY_DEPTH)
    local_names = {name.rpartition(":")[2] for name in seen}
    for test in dict.fromkeys(_name_tests(xpaths, depth)):
        if test.local in local_names if test.prefix in bound else str(test) in seen:
            continue
        if near := _near(test.local, seen):
            yield f"nothing is named {test}; did you mean {' or '.join(near)}?"
        elif not only_typos and len(seen) < MOST_NAMES:
            yield f"nothing is named {test}"


def _name_tests(xpaths: Iterable[str], depth: int) -> Iterator[NameTest]:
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
    spellings: dict[str, list[str]] = {}
    for name in sorted(seen):
        if name.partition(":")[0] != "xmlns":
            spellings.setdefault(name.rpartition(":")[2].lower(), []).append(name)
    wanted = local.lower()
    keys = [wanted] if wanted in spellings else get_close_matches(wanted, spellings, 2, 0.7)
    return [name for key in keys for name in spellings[key]][:3]
