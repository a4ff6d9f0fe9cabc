"""A script of one route, from one stream to one other. It is a plain query, and needs no graph.

So it starts sooner, uses several cores on a large file, and spills or passes on a large element.
Whatever is unusual or wrong is left to the graph, which gives the same lines and has the messages.
"""

from __future__ import annotations

import os
from contextlib import ExitStack, closing
from typing import NamedTuple

from spex import native
from spex.cli import console
from spex.cli.compiling import language_keywords
from spex.cli.output_files import open_output, would_overwrite
from spex.cli.parser import Arguments
from spex.cli.scan import documents_of, interruptible, settings_of
from spex.driver.passes import feeder_for
from spex.driver.settings import Settings
from spex.errors import SpexError
from spex.flow.routing.statement import Mistake, Statement, only_statement
from spex.options import Delivery
from spex.output.markup import as_lines
from spex.plan import Compiled, ComposedXPath, compile_query
from spex_rewriter import deep_recursion, unparse


class PlainRoute(NamedTuple):
    query: Compiled
    settings: Settings
    source: str
    path: str

    def run(self) -> None:
        for warning in self.query.warnings:
            console.report(warning)
        engine = native.NativeEngine(self.query)
        documents = documents_of([self.source], self.settings, console.report)
        with interruptible(), closing(documents), ExitStack() as stack:
            write = open_output(self.path, stack)
            for document in documents:
                feeder = feeder_for(self.query, engine, self.settings, console.report, document)
                with closing(feeder.read(document)) as steps:
                    for _ in steps:
                        while batch := feeder.engine_pass.take_lines():
                            write(as_lines(batch))
                        if self.path == "-":
                            console.check_reader()


def plain_route(script: str, arguments: Arguments) -> PlainRoute | None:
    if (
        arguments.explain
        or arguments.stats
        or arguments.replay
        or arguments.monitor
        or arguments.engine != "native"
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
    from spex.flow.routing.picking import picks_of

    if statement.froms[1:] or native.unavailable_reason():
        return None
    language = language_keywords(arguments)
    (target, picks), *others = picks_of(statement, Binder(statement, language)).items()
    stream = statement.froms[0].stream.text.casefold()
    source, path = _bound(stream, arguments.input), _bound(target, arguments.output)
    if others or stream == target or not source or not path:
        return None
    is_missing = source != "-" and not os.path.exists(source)
    if is_missing or would_overwrite(path, source) or would_overwrite(path, arguments.script):
        return None
    query = compile_query(
        ComposedXPath(unparse(union(each.as_expr() for each in picks))), **language
    )
    return PlainRoute(query, settings_of(arguments, Delivery("plain", b"\0")), source, path)


def _bound(stream: str, bindings: list[tuple[str, str]]) -> str | None:
    (name, place), *others = bindings or [(stream, "-")]
    return None if others or name.casefold() not in (stream, "") else place
