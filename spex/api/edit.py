"""`spex.edit`."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, Literal, Unpack, cast, overload

from spex.api.functions import split_options
from spex.driver.job import Job, load_engine
from spex.driver.keywords import Options
from spex.driver.loop import Driver, Listener, warn_in_python
from spex.editing.in_place import InPlace
from spex.editing.operations import OPERATIONS, compile_edit
from spex.editing.sinks import Editing, EditItem, Piece, check_one_document
from spex.output.drafts import Drafts
from spex.output.guard import endangered_input
from spex.source.listing import Source

Path = str | os.PathLike[str]


class EditOptions(Options, total=False):
    delete: str | Sequence[str]
    keep: str | Sequence[str]
    set: Mapping[str, str | Callable[[str], str]]
    set_to: Mapping[str, str]
    rename: Mapping[str, str]
    set_attribute: Mapping[str, Mapping[str, str]]
    append: Mapping[str, str]
    before: Mapping[str, str]
    after: Mapping[str, str]


@overload
def edit(source: Source, **options: Unpack[EditOptions]) -> Generator[bytes, None, None]: ...
@overload
def edit(source: Source, *, output: Path, **options: Unpack[EditOptions]) -> int: ...
@overload
def edit(source: Source, *, in_place: Literal[True], **options: Unpack[EditOptions]) -> int: ...
def edit(
    source: Source,
    *,
    output: Path | None = None,
    in_place: bool = False,
    **options: Unpack[EditOptions],
) -> Generator[bytes, None, None] | int:
    """The bytes of a source with some nodes changed, in pieces, lazily.

    >>> b"".join(edit(b"<a k = 'v'><b>x</b><c/></a>", set={"//b": str.upper}, delete="//c"))
    b"<a k = 'v'><b>X</b></a>"

    With `output` or `in_place` it writes whole files instead, and returns the number of matches.

    Args:
        delete, keep: An XPath, or several.
        set: For each XPath, a new value, or a function from the old value to the new one.
        set_to, rename, append, before, after: For each XPath, an expression, a name or XML.
        set_attribute: For each XPath, values by name.

    The other keywords are those of `compile`, but for `follow`, `schema` and those that repair
    or include.
    """
    rest = dict(options)
    requests = [
        (verb, *words)
        for verb in OPERATIONS
        for words in _words(verb, rest.pop(verb.replace("-", "_"), None))
    ]
    for name in (
        "recover",
        "skip_broken",
        "rejects",
        "follow",
        "schema",
        "external_entities",
        "xinclude",
    ):
        if rest.get(name):
            raise ValueError(f"an edit cannot have {name}")
    language, wanted, settings = split_options(cast(Options, rest))
    if not requests:
        raise ValueError("an edit needs an operation, such as delete='//note'")
    if in_place and output is not None:
        raise ValueError("in_place and output exclude each other")
    compiled = compile_edit(requests, language)
    for warning in compiled.plan.warnings:
        warn_in_python(warning)
    engine = load_engine(compiled.plan, wanted, warn_in_python)
    job = Job(compiled.plan, engine, Editing(compiled, engine.name), settings)
    if in_place:
        if not (paths := _paths(source)):
            raise TypeError("in_place needs a path, or a list of paths")
        (replacing := InPlace(job, Listener())).run(paths)
        return replacing.driver.results
    driver = Driver(job)
    if output is None:
        return _data(driver.run(source))
    path, grammars = os.fspath(output), filter(None, [settings.reading.dtd])
    if victim := endangered_input(path, _paths(source), (), grammars, settings.choice):
        raise ValueError(f"output would overwrite the input {victim}; use in_place=True")
    with Drafts() as drafts, closing(_data(driver.run(source))) as pieces:
        drafts.open(path)
        for data in pieces:
            check_one_document(driver.documents, path)
            drafts.write(path, data)
        drafts.finish(path)
    return driver.results


def _words(verb: str, given: Any) -> Iterator[tuple[Any, ...]]:
    if given is None:
        return
    if verb in ("delete", "keep"):
        yield from ((xpath,) for xpath in ([given] if isinstance(given, str) else given))
    elif not isinstance(given, Mapping):
        raise TypeError(f"{verb.replace('-', '_')} takes a mapping whose keys are XPaths")
    elif verb != "set-attribute":
        yield from given.items()
    elif all(isinstance(each, Mapping) for each in given.values()):
        yield from ((xpath, *pair) for xpath, values in given.items() for pair in values.items())
    else:
        raise TypeError("set_attribute takes values by name for each XPath: {'//a': {'k': 'v'}}")


def _paths(source: Source) -> list[str]:
    """The paths that a source is made of. The list is empty if any part of it is no path."""
    several = source if isinstance(source, list | tuple) else [source]
    paths = [os.fspath(each) for each in several if isinstance(each, str | os.PathLike)]
    return paths if len(paths) == len(several) else []


def _data(items: Generator[EditItem, None, None]) -> Generator[bytes, None, None]:
    with closing(items):
        yield from (item.data for item in items if isinstance(item, Piece))
