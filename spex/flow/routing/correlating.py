"""The plan of a statement with several `from` clauses: a table for each, and a `Correlate`."""

from __future__ import annotations

from collections.abc import Iterator

from spex.flow.catalog import Catalog
from spex.flow.columns import Column, Type
from spex.flow.operators.timeline import Timing
from spex.flow.plan import Plan
from spex.flow.routing.binding import Binder, blaming
from spex.flow.routing.composing import Pick, absolute, steps_after
from spex.flow.routing.conditions import Splitter, Test, at_own_node
from spex.flow.routing.correlation import Correlate, Returned
from spex.flow.routing.operators import Merge, Number
from spex.flow.routing.statement import Mistake, Statement, Within, XPath
from spex.flow.routing.streams import XML, Selected, read, rows_of
from spex.flow.times import SECOND, format_duration
from spex.output.column_types import ColumnType
from spex.tables import columns as tables
from spex_rewriter import Expr, parse, type_of, unparse
from spex_rewriter.syntax import Binary, Call
from spex_rewriter.tree import path


def plan_correlation(
    catalog: Catalog, statement: Statement, binder: Binder
) -> list[tuple[str, Selected | Plan]]:
    """The part that the statement adds to each stream."""
    within = statement.within
    if within is None:
        reason = "several from clauses need a window, such as: within 100, or within 5 seconds"
        raise Mistake(reason, statement.froms[-1].path.at)
    sides = _Sides(binder, catalog.language.get("strict", False))
    tests: list[Test] = []
    for written in statement.conditions:
        with blaming(written):
            tests += sides.splitter.tests(binder.condition(written))
    streams = list(dict.fromkeys(each.stream.text.casefold() for each in statement.returns))
    returned = []
    for clause in statement.returns:
        if clause.conditions:
            raise Mistake("with several streams, where follows them", clause.conditions[0].at)
        output = streams.index(clause.stream.text.casefold())
        for port, nodes in sides.returned(binder.elements(clause.path), clause.path):
            returned.append(Returned(port, sides.add(port, nodes, "list(xml)"), output))
    times = sides.time_columns(within)

    inputs = []
    for port, source in enumerate(statement.froms):
        rows = sides.rows(catalog, port, source.stream.text)
        if times:
            timing = Timing(column=times[port], slack=within.slack, can_take_late=False)
            rows = catalog.timed(source.stream.text, rows, timing)
        inputs.append(rows if times or within.unit else rows.then(Number))
    is_timed = bool(times or within.unit)
    window = round(within.size * (within.unit or SECOND)) if is_timed else int(within.size)
    caption = " and ".join(unparse(each.expr) for each in statement.conditions)
    caption += f" within {format_duration(window) if is_timed and window else window}"
    arguments = caption.strip(), window, tuple(tests), tuple(returned)
    return [
        (key, Plan(Correlate, arguments, tuple(inputs), XML, output=output).then(Merge))
        for output, key in enumerate(streams)
    ]


class _Sides:
    """Collects the columns of each `from` clause."""

    def __init__(self, binder: Binder, strict: bool) -> None:
        self._binder = binder
        self._columns: list[list[tuple[Expr, str]]] = [[] for _ in binder.sources]
        self.splitter = Splitter(binder.names, self._add_probe, strict)

    def add(self, port: int, expr: Expr, type: str) -> int:
        if (expr, type) not in self._columns[port]:
            self._columns[port].append((expr, type))
        return self._columns[port].index((expr, type))

    def _add_probe(self, port: int, expr: Expr) -> int:
        if type_of(expr) == "node-set":
            return self.add(port, expr, "list")
        return self.add(port, Call("string", (expr,)), "string")

    def returned(self, nodes: Expr, written: XPath) -> Iterator[tuple[int, Expr]]:
        """The path from the node of a `from` clause, or several for a union across clauses."""
        ports = self.splitter.ports(nodes)
        if len(ports) != 1 and isinstance(nodes, Binary) and nodes.operator == "|":
            yield from self.returned(nodes.left, written)
            yield from self.returned(nodes.right, written)
        elif len(ports) == 1:
            with blaming(written):
                yield min(ports), at_own_node(nodes, is_only_variable=False)
        else:
            rests = (steps_after(source, absolute(nodes)) for source in self._binder.sources)
            found = [(port, rest) for port, rest in enumerate(rests) if rest is not None]
            if len(found) != 1:
                raise Mistake("start this path at one variable, as in: return $x/a", written.at)
            yield found[0][0], path(parse("."), *found[0][1])

    def time_columns(self, within: Within) -> dict[int, int]:
        columns: dict[int, int] = {}
        for written in within.times:
            expr = self._binder.bound(written)
            ports = self.splitter.ports(expr)
            if len(ports) > 1 or columns.keys() & ports or (not ports and within.times[1:]):
                raise Mistake("name one time for each variable", written.at)
            with blaming(written):
                own = at_own_node(expr, is_only_variable=not ports)
            for port in ports or range(len(self._columns)):
                columns[port] = self.add(port, own, "timestamp")
        if 0 < len(columns) < len(self._columns):
            raise Mistake("name one time for each variable", within.times[-1].at)
        return columns

    def rows(self, catalog: Catalog, port: int, stream: str) -> Plan:
        listed = self._columns[port] or [(parse("''"), "string")]
        wanted = tuple(
            tables.Column(
                f"{unparse(expr)} ({type})", unparse(expr), ColumnType.parse(type), as_in_xpath=True
            )
            for expr, type in listed
        )
        parts = read(catalog, stream, [Pick(self._binder.sources[port])], [e for e, _ in listed])
        return rows_of(catalog, parts, wanted, tuple(Column(c.name, Type.ANY) for c in wanted))
