"""The query of a command line, compiled."""

from __future__ import annotations

import os
from typing import Any

from spex.cli.commands import NAMES
from spex.cli.console import as_utf8, report
from spex.cli.parser import Arguments, UsageError
from spex.plan import Compiled, compile_query


def compile_arguments(arguments: Arguments) -> Compiled:
    xpath: str = arguments.xpath
    # `books.xml` is a valid query, which would find nothing or wait for standard input.
    if os.path.splitext(xpath)[1] and os.path.isfile(xpath):
        raise UsageError(
            f"{xpath} is a file, but the query comes first: spex XPATH {xpath} "
            f"(if it is the query, write it in parentheses)"
        )
    # So is `explian`, and the real query would be reported as a missing file.
    if xpath.isalpha() and arguments.files and not os.path.exists(arguments.files[0]):
        from difflib import get_close_matches

        if xpath not in NAMES and (close := get_close_matches(xpath, NAMES, 1, 0.8)):
            raise UsageError(
                f"unknown subcommand {xpath}; did you mean {close[0]}? "
                f"(if it is the query, write ./{xpath})"
            )
    compiled = compile_query(xpath, **language_keywords(arguments))
    for warning in compiled.warnings:
        report(f"warning: {warning}")
    return compiled


def language_keywords(arguments: Arguments) -> dict[str, Any]:
    """The options of the group LANGUAGE, as the compiler takes them."""
    return ({} if arguments.schema is None else {"schema": arguments.schema}) | {
        "namespaces": {as_utf8(prefix): as_utf8(uri) for prefix, uri in arguments.namespace},
        "variables": {as_utf8(name).lstrip("$"): as_utf8(value) for name, value in arguments.arg},
        "strict": arguments.strict,
        "max_query_depth": arguments.max_query_depth,
    }
