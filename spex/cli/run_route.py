"""A script of one route, from one stream to one other. It is a plain query, and needs no graph.

So it starts sooner, uses several cores on a large file, and spills or passes on a large element.
Whatever is unusual or wrong is left to the graph, which gives the same lines and has the messages.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

from spex.cli.compiling import language_keywords
from spex.cli.parser import Arguments
from spex.driver.query_sinks import Lines
from spex.errors import SpexError
from spex.flow.routing.statement import Mistake, Statement, only_statement
from spex.output.markup import as_lines
from spex.plan import Compiled, ComposedXPath, compile_query
from spex.tuples import NamedTuple
from spex_rewriter import deep_recursion, unparse

if TYPE_CHECKING:
    from spex.engine import Pass


class PlainRoute(NamedTuple):
    query: Compiled
    source: str
    path: str


class RoutedLines(Lines):
    """Each element on one line."""

    delivers: ClassVar = {"format": "plain", "terminator": b"\0"}

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[bytes]:
        return (as_lines(batch) for batch in super().take(engine_pass, may_wait))


def plain_route(script: str, arguments: Arguments) -> PlainRoute | None:
    if (
        arguments.explain
        or arguments.replay
        or arguments.monitor
        or arguments.checkpoint
        or arguments.history
        or arguments.max_count is not None
    ):
        return None
    try:
        with deep_recursion():
            statement = only_statement(script, arguments.strict, arguments.max_query_depth)
            return _planned(statement, arguments) if statement else None
    except (Mistake, SpexError):
        return None


def _planned(statement: Statement, arguments: Arguments) -> PlainRoute | None:
    from spex.flow.routing.binding import Binder
    from spex.flow.routing.composing import union

    if statement.froms[1:]:
        return None
    language = language_keywords(arguments)
    (target, picks), *others = Binder(statement, language).picks().items()
    stream = statement.froms[0].stream.text.casefold()
    source, path = _bound(stream, arguments.input), _bound(target, arguments.output)
    if others or stream == target or not source or not path:
        return None
    query = compile_query(
        ComposedXPath(unparse(union(each.as_expr() for each in picks))), **language
    )
    return PlainRoute(query, source, path)


def _bound(stream: str, bindings: list[tuple[str, str]]) -> str | None:
    (name, place), *others = bindings or [(stream, "-")]
    return None if others or name.casefold() not in (stream, "") else place
