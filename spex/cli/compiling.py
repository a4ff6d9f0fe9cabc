"""The query of a command line, compiled."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from typing import Any

from spex.cli.commands import NAMES
from spex.cli.console import as_utf8, report
from spex.cli.parser import Arguments, UsageError
from spex.plan import Compiled, compile_query


def names_a_file(query: str) -> bool:
    """Asked about `//book/price[. < 9]`, Windows would contact the host `book`."""
    return bool(os.path.splitext(query)[1]) and not query.startswith("//") and os.path.isfile(query)


def compile_arguments(arguments: Arguments) -> Compiled:
    xpath: str = arguments.xpath
    # `books.xml` is a valid query, which would find nothing or wait for standard input.
    if names_a_file(xpath):
        raise UsageError(
            f"{xpath} is a file, but the query comes first: spex XPATH {xpath} "
            f"(if it is the query, write it in parentheses)"
        )
    # So is `explian`, and the real query would be reported as a missing file.
    is_file_missing = arguments.files and not os.path.exists(arguments.files[0])
    if is_file_missing and (close := near_subcommand(xpath)):
        raise UsageError(
            f"unknown subcommand {xpath}; did you mean {close}? "
            f"(if it is the query, write ./{xpath})"
        )
    compiled = compile_query(xpath, **language_keywords(arguments))
    for warning in compiled.warnings:
        report(f"warning: {warning}")
    return compiled


def near_subcommand(word: str) -> str | None:
    if not word.isalpha() or word in NAMES:
        return None
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, NAMES, 1, 0.8)), None)


def report_missing_names(
    xpaths: Iterable[str], seen: Collection[str], arguments: Arguments
) -> None:
    from spex.driver.near_names import missing_names

    for sentence in missing_names(xpaths, seen, language_keywords(arguments)):
        report(sentence)


def language_keywords(arguments: Arguments) -> dict[str, Any]:
    """The options of the group LANGUAGE, as the compiler takes them."""
    schema = getattr(arguments, "schema", None)
    return ({} if schema is None else {"schema": schema}) | {
        "namespaces": {as_utf8(prefix): as_utf8(uri) for prefix, uri in arguments.namespace},
        "variables": {as_utf8(name).lstrip("$"): as_utf8(value) for name, value in arguments.arg},
        "strict": arguments.strict,
        "max_query_depth": arguments.max_query_depth,
    }
