"""Near names, for a query that names what the input does not have."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

import spex_rewriter as rewriter
from spex.cli import console
from spex.cli.parser import Arguments
from spex_rewriter.syntax import NameTest, Step


def suggest_names(xpaths: Iterable[str], seen: Collection[str], arguments: Arguments) -> None:
    bound = {"*", *(prefix for prefix, _ in arguments.namespace)}
    local_names = {name.rpartition(":")[2] for name in seen}
    for test in dict.fromkeys(_name_tests(xpaths, arguments.max_query_depth)):
        is_seen = test.local in local_names if test.prefix in bound else str(test) in seen
        if not is_seen and (near := _near(test.local, seen)):
            console.report(f"nothing is named {test}; did you mean {' or '.join(near)}?")


def _name_tests(xpaths: Iterable[str], depth: int) -> Iterator[NameTest]:
    with rewriter.deep_recursion():
        for xpath in xpaths:
            for part in rewriter.walk(rewriter.parse(xpath, max_query_depth=depth)):
                match part:
                    case Step(test=NameTest() as test) if test.local != "*":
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
