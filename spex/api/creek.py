"""`spex.creek`."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from typing import Any, Unpack, overload

from spex.api.functions import split_options
from spex.creeks.program import compile_creeks
from spex.creeks.sink import Creeks, Piece
from spex.driver.job import Job, load_engine
from spex.driver.keywords import Options
from spex.driver.loop import Driver, warn_in_python
from spex.driver.settings import positive
from spex.errors import QueryError
from spex.source.listing import Source

Pieces = Generator[Piece, None, None]
Expressions = str | Sequence[str]


class CreekOptions(Options, total=False):
    join: Source | None
    sync_every: int


@overload
def creek(
    expressions: Expressions, source: Source, **options: Unpack[CreekOptions]
) -> Generator[bytes, None, None]: ...
@overload
def creek(
    expressions: Mapping[str, Expressions], source: Source, **options: Unpack[CreekOptions]
) -> Pieces: ...
def creek(
    expressions: Expressions | Mapping[str, Expressions],
    source: Source,
    **options: Unpack[CreekOptions],
) -> Generator[Any, None, None]:
    """The XML that a chain of creek expressions makes of a source: UTF-8, in pieces, lazily.

    >>> b"".join(creek("| - | sum(b.x) |", b'<a><b x="1"/><b x="2"/></a>'))
    b'<a><b x="1"/><b x="2"/><sum of="b.x">3</sum></a>\\n'

    Args:
        expressions: One, or several that apply in turn. A mapping names standing queries, which
            share one pass; each piece then comes as `(name, piece)`.
        join: The second stream of a join.
        sync_every: How many tags pass for each open or close message.

    The other keywords are those of `compile`.
    """
    named = expressions if isinstance(expressions, Mapping) else {"": expressions}
    queries = {name: _as_list(each) for name, each in named.items()}
    if not (queries and all(queries.values())):
        raise ValueError("a creek query needs at least one expression")
    sync_every = positive("sync_every", options.pop("sync_every", 1))
    other = options.pop("join", None)
    language, engine, settings = split_options(options)
    settings = settings._replace(collects_names=True)
    program = compile_creeks(queries, sync_every=sync_every, **language)
    if program.partners and other is None:
        raise QueryError("a join needs its second stream; give it as join=SOURCE")
    if other is not None and not program.partners:
        raise QueryError("join= is given, but no expression has a join")
    sink = Creeks(program.first, engine)
    job = Job(program.first, load_engine(program.first, engine, warn_in_python), sink, settings)
    pieces = sink.run(program, Driver(job), source, other=other)
    return pieces if named is expressions else _without_names(pieces)


def _without_names(pieces: Pieces) -> Generator[bytes, None, None]:
    with closing(pieces):
        yield from (xml for _, xml in pieces)


def _as_list(expressions: Expressions) -> list[str]:
    texts = [expressions] if isinstance(expressions, str) else expressions
    if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
        raise TypeError("the expressions come first, as a str or a list of them")
    return list(texts)
