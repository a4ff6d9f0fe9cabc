"""The functions that `spex` offers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from spex.api.query import Matches, Query
from spex.driver.keywords import Options
from spex.driver.loop import warn_in_python
from spex.driver.settings import Settings, positive
from spex.options import MAX_QUERY_DEPTH, Reading
from spex.source.listing import Documents, Source

if TYPE_CHECKING:
    from concurrent.futures import Executor


def compile(xpath: str, **options: Unpack[Options]) -> Query:
    """Check and plan a query once, to run it many times.

    Args:
        xpath: An XPath expression.
        namespaces: URIs by prefix. An unbound prefix matches that prefix in the document.
        variables: The values of `$name`: strings, numbers or booleans.
        schema: The path of a DTD or an XSD that the input follows, to answer sooner and hold less.
        strict: Follow the W3C recommendations to the letter.
        engine: "native", or "python" for the slow and readable one.
        max_query_depth: How deeply the query may nest.

    These may also be given to each run:
        encoding: Overrides the encoding that the input declares.
        dtd: The path of a DTD that replaces the one that the document names.
        external_entities: Read the files that entities stand for, in the document's folder.
        xinclude: Replace each `xi:include` by its file, in the document's folder.
        recover: Repair common damage, and count the repairs in a warning.
        skip_broken: Leave out the records that are not well-formed, and count them in a warning.
        rejects: A function that is given a `Reject` for each of those. It implies `skip_broken`.
        follow: Keep reading a file as it grows.
        glob: One or several, which choose among the files of folders and archives; "!" leaves out.
        hidden: Also read the hidden files of a folder.
        threads: The most threads to use; by default one for each usable core.
        unordered: Give up document order, so that decided results never wait.
        max_memory: How much may be held, as bytes or like "64MB".
        max_depth, max_name_bytes, max_attributes, max_token_bytes, max_expansion: Input limits.
    """
    from spex.plan import compile_query  # not before it is needed: `spex --help` imports us too

    if not isinstance(xpath, str):
        raise TypeError(f"the query comes first and is a str, not {type(xpath).__name__}")
    language, engine, settings = split_options(options)
    compiled = compile_query(xpath, **language)
    for warning in compiled.warnings:
        warn_in_python(warning)
    return Query(compiled, engine, settings)


def split_options(options: Options) -> tuple[dict[str, Any], str, Settings]:
    """The keywords of the compiler, the name of the engine, and the settings of a run."""
    rest: dict[str, Any] = dict(options)
    depth = positive("max_query_depth", rest.pop("max_query_depth", MAX_QUERY_DEPTH))
    language = {
        "namespaces": dict(rest.pop("namespaces", None) or {}),
        "variables": dict(rest.pop("variables", None) or {}),
        "schema": rest.pop("schema", None),
        "strict": (strict := bool(rest.pop("strict", False))),
        "max_query_depth": depth,
    }
    return language, rest.pop("engine", "native"), Settings(Reading(strict=strict)).updated(rest)


def select(
    xpath: str,
    source: Source,
    *,
    executor: Executor | None = None,
    split_bytes: int | str | None = None,
    **options: Unpack[Options],
) -> Matches:
    """The nodes or items of a query, lazily. The keywords are those of `compile`.

    The source is a path, a glob, a URL, bytes, a binary file, or an iterable of bytes or of paths.
    With an `executor`, its workers read the files, in splits of about `split_bytes`.
    """
    return compile(xpath, **options).select(source, executor=executor, split_bytes=split_bytes)


def evaluate(
    xpath: str,
    source: Source,
    *,
    executor: Executor | None = None,
    split_bytes: int | str | None = None,
    **options: Unpack[Options],
) -> Any:
    """A query's whole answer: a list for nodes or a sequence, and else one value or None."""
    return compile(xpath, **options).evaluate(source, executor=executor, split_bytes=split_bytes)


def documents(
    source: Source,
    *,
    threads: int | None = None,
    glob: str | Sequence[str] | None = None,
    hidden: bool = False,
) -> Documents:
    """The documents of a directory, a glob or an archive. Each has a `name` and is a source."""
    settings = Settings().updated({"threads": threads, "glob": glob, "hidden": hidden})
    return settings.lister(warn_in_python).documents(source)
