"""From the routing statements of a script to routed streams."""

from __future__ import annotations

from collections.abc import Sequence

from spex.errors import SpexError
from spex.flow.catalog import Catalog
from spex.flow.cql.scope import Script
from spex.flow.cql.syntax import Node
from spex.flow.plan import Plan
from spex.flow.reading.layout import Layout
from spex.flow.routing.binding import Binder
from spex.flow.routing.composing import Pick, absolute
from spex.flow.routing.statement import Mistake, Name, Statement, parse_statement
from spex.flow.routing.streams import RoutedStream, read, rows_of
from spex.options import MAX_QUERY_DEPTH
from spex_rewriter import bind, deep_recursion, parse


def plan_routes(script: Script, nodes: Sequence[Node]) -> None:
    """Statements may stand in any order: each is planned after those that write what it reads."""
    strict, depth = _syntax_options(script.catalog)
    try:
        with deep_recursion():
            spans = ((node.meta.start_pos, node.meta.end_pos) for node in nodes)
            statements = [parse_statement(script.text.whole, *at, strict, depth) for at in spans]
            _Planner(script.catalog, statements).plan()
    except Mistake as mistake:
        raise script.text.error_at(mistake.at, mistake.reason) from None


def rows_for_cql(catalog: Catalog, stream: str, layout: Layout) -> Plan:
    if layout.record is None:
        raise ValueError(f"{stream} is XML; say where its records are, as in FROM '/trade'")
    strict, depth = _syntax_options(catalog)
    with deep_recursion():
        record, *inner = (
            bind(
                parse(xpath, strict=strict, max_query_depth=depth),
                catalog.language.get("variables") or {},
            )
            for xpath in (layout.record, *layout.paths)
        )
        parts = read(catalog, stream, [Pick(absolute(record))], inner)
        return rows_of(catalog, parts, layout.table.columns, layout.columns)


def _syntax_options(catalog: Catalog) -> tuple[bool, int]:
    language = catalog.language
    return language.get("strict", False), language.get("max_query_depth", MAX_QUERY_DEPTH)


class _Planner:
    def __init__(self, catalog: Catalog, statements: list[Statement]) -> None:
        self._catalog, self._statements = catalog, statements
        self._planned: set[int] = set()
        self._streams: dict[str, RoutedStream] = {}
        self._writers: dict[str, list[int]] = {}
        for number, statement in enumerate(statements):
            for name in (each.stream for each in statement.returns):
                key = name.text.casefold()
                if key not in self._writers:
                    if (
                        key in catalog.routed
                        or key in catalog.relations
                        or catalog.inputs_named(key)
                    ):
                        raise Mistake(f"the name {name.text} is taken", name.at)
                    catalog.routed[key] = self._streams[key] = RoutedStream(name.text)
                self._writers.setdefault(key, []).append(number)

    def plan(self) -> None:
        for stream in self._streams.values():
            self._complete(Name(stream.name, 0), [])

    def _complete(self, stream: Name, readers: list[str]) -> None:
        """Plans all that writes a stream. `readers` are the streams that wait for it."""
        key, waiting = stream.text.casefold(), [each.casefold() for each in readers]
        if key in waiting:
            cycle = [stream.text, *reversed(readers[waiting.index(key) :])]
            raise Mistake(f"these streams form a cycle: {' >> '.join(cycle)}", stream.at)
        for number in self._writers.get(key, ()):
            if number not in self._planned:
                statement = self._statements[number]
                for source in statement.froms:
                    self._complete(source.stream, [*readers, stream.text])
                self._planned.add(number)
                self._plan(statement)

    def _plan(self, statement: Statement) -> None:
        binder = Binder(statement, self._catalog.language)
        try:
            if statement.froms[1:]:
                from spex.flow.routing.correlating import plan_correlation

                parts = plan_correlation(self._catalog, statement, binder)
            else:
                source = statement.froms[0].stream.text
                parts = [
                    (key, part)
                    for key, picks in binder.picks().items()
                    for part in read(self._catalog, source, picks)
                ]
        except (ValueError, SpexError) as error:
            raise Mistake(str(error), statement.froms[0].stream.at) from None
        for key, each in parts:
            self._streams[key].parts.append(each)
