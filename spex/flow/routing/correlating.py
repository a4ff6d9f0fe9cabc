"""The plan of a statement with several `from` clauses: a table for each, and a `Correlate`."""

from __future__ import annotations

from collections.abc import Iterator

from spex.flow.catalog import Catalog
from spex.flow.columns import Column, Type
from spex.flow.formula import Item
from spex.flow.operators.arrivals import Merge, Number
from spex.flow.operators.correlate import Correlate
from spex.flow.operators.timeline import Timing
from spex.flow.plan import Plan
from spex.flow.routing.binding import Binder, at_own_node, blaming
from spex.flow.routing.composing import Pick, absolute, steps_after
from spex.flow.routing.conditions import Conditions
from spex.flow.routing.statement import Mistake, Statement, Within, XPath
from spex.flow.routing.streams import XML, Selected, read, rows_of
from spex.flow.times import SECOND, format_duration
from spex.output.column_types import ColumnType
from spex.tables import columns as tables
from spex_rewriter import Expr, parse, unparse
from spex_rewriter.syntax import Binary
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
    for written in statement.conditions:
        with blaming(written):
            sides.add(binder.condition(written))
    streams = list(dict.fromkeys(each.stream.text.casefold() for each in statement.returns))
    returned: list[tuple[Item, int]] = []
    for clause in statement.returns:
        if clause.conditions:
            raise Mistake("with several streams, where follows them", clause.conditions[0].at)
        output = streams.index(clause.stream.text.casefold())
        for port, nodes in sides.returned(binder.elements(clause.path), clause.path):
            returned.append((sides.column(port, nodes, "list(xml)"), output))
    times = sides.time_columns(within)

    is_timed, inputs = bool(times or within.unit), []
    for port, source in enumerate(statement.froms):
        rows = sides.rows(catalog, port, source.stream.text)
        if times:
            timing = Timing(column=times[port], slack=within.slack, can_take_late=False)
            rows = catalog.timed(source.stream.text, rows, timing)
        inputs.append(rows if is_timed else rows.then(Number))
    window = round(within.size * (within.unit or SECOND)) if is_timed else int(within.size)
    caption = " and ".join(unparse(each.expr) for each in statement.conditions)
    caption += f" within {format_duration(window) if is_timed and window else window}"
    tests, equalities = tuple(sides.tests), tuple(sides.equalities)
    arguments = caption.strip(), window, tests, equalities, tuple(returned)
    return [
        (key, Plan(Correlate, arguments, tuple(inputs), XML, output=output).then(Merge))
        for output, key in enumerate(streams)
    ]


class _Sides(Conditions):
    """The columns of each `from` clause: its probes, what is returned of it, and its time."""

    def __init__(self, binder: Binder, strict: bool) -> None:
        super().__init__(binder.names, strict)
        self._binder = binder

    def returned(self, nodes: Expr, written: XPath) -> Iterator[tuple[int, Expr]]:
        """The path from the node of a `from` clause, or several for a union across clauses."""
        ports = self.ports(nodes)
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
            ports = self.ports(expr)
            if len(ports) > 1 or columns.keys() & ports or (not ports and within.times[1:]):
                raise Mistake("name one time for each variable", written.at)
            with blaming(written):
                own = at_own_node(expr, is_only_variable=not ports)
            for port in ports or range(len(self.columns)):
                columns[port] = self.column(port, own, "timestamp").position
        if 0 < len(columns) < len(self.columns):
            raise Mistake("name one time for each variable", within.times[-1].at)
        return columns

    def rows(self, catalog: Catalog, port: int, stream: str) -> Plan:
        listed = self.columns[port] or [(parse("''"), "string")]
        wanted = tuple(
            tables.Column(
                f"{unparse(expr)} ({type})", unparse(expr), ColumnType.parse(type), as_in_xpath=True
            )
            for expr, type in listed
        )
        parts = read(catalog, stream, [Pick(self._binder.sources[port])], [e for e, _ in listed])
        return rows_of(catalog, parts, wanted, tuple(Column(c.name, Type.ANY) for c in wanted))
