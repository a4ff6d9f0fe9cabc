"""`spex.records`."""

from __future__ import annotations

import json
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any, Unpack

from spex.api.functions import compile
from spex.api.query import workers_on
from spex.driver.job import Job
from spex.driver.keywords import Options
from spex.driver.loop import Driver
from spex.driver.query_sinks import JsonRecords
from spex.output.dicts import names_in, too_deep
from spex.source.listing import Source

if TYPE_CHECKING:
    from concurrent.futures import Executor


def records(
    xpath: str,
    source: Source,
    *,
    force_list: str | Iterable[str] = (),
    with_filename: bool = False,
    line_number: bool = False,
    executor: Executor | None = None,
    split_bytes: int | str | None = None,
    **options: Unpack[Options],
) -> Generator[Any, None, None]:
    """What `Match.to_dict` gives for each selected node, lazily and much faster.

    >>> list(records("//b", b'<a><b k="1"><c>x</c><c/></b><b>y</b></a>'))
    [{'@k': '1', 'c': ['x', None]}, 'y']

    Args:
        force_list: The names of children that are lists even where there is only one.
        with_filename: Give `{"file": ..., "record": ...}`, with the name of the document.
        line_number: Give `{"line": ..., "record": ...}`, with the line on which the node starts.
        executor: Its workers read the files, in splits of about `split_bytes`.

    The other keywords are those of `compile`.
    """
    query = compile(xpath, **options)
    if query.result_type != "node-set":
        raise query._no_nodes("records")
    settings = query._job.settings._replace(with_filename=bool(with_filename))
    settings = settings.delivering(force_list=names_in(force_list), line_numbers=bool(line_number))
    job = Job(query._job.plan, query._job.engine, JsonRecords(), settings)
    return _parsed(Driver(job, None, workers_on(executor, job, split_bytes)).run(source))


def _parsed(batches: Generator[bytes, None, None]) -> Generator[Any, None, None]:
    with closing(batches):
        for lines in batches:
            yield from _values(lines)


def _values(lines: bytes) -> Iterator[Any]:
    """One at a time: the garbage collector would walk over all the values of a batch."""
    decode, text, at = json.JSONDecoder().raw_decode, lines.decode(), 0
    while at < len(text):
        try:
            value, end = decode(text, at)
        except RecursionError:
            raise too_deep() from None
        yield value
        at = end + len("\n")
