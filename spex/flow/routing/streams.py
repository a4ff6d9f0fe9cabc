"""Streams of XML as sources of rows: inputs, and the streams that statements write."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from spex.flow.catalog import Catalog, Input
from spex.flow.columns import Column, Columns, Type
from spex.flow.inlet import Inlet
from spex.flow.operators.arrivals import Merge, Reread, Rereading
from spex.flow.operators.sources import Source
from spex.flow.operators.timeline import Timing
from spex.flow.plan import Plan
from spex.flow.reading.layout import Layout
from spex.flow.relation import Relation
from spex.flow.routing.composing import NotComposable, Pick, composed, union
from spex.output import column_types
from spex.plan import ComposedXPath
from spex.tables import plan as tables
from spex.tables.columns import Column as TableColumn
from spex.tuples import NamedTuple
from spex_rewriter import Expr, deep_recursion, unparse

XML = (Column("xml", Type.TEXT),)
_ELEMENT = TableColumn("xml", ".", column_types.XML)
_LONGEST_COMPOSITION = 4000  # characters; a chain can double them with each statement


class InputStream(NamedTuple):
    name: str

    def rows(self, catalog: Catalog, table: tables.Table, columns: Columns) -> Plan:
        """A table's rows, from a new inlet. Inlets of one name share one source and network."""
        layout = Layout(table.record, table.columns, columns)
        # A row may be a large element, so the reader waits after each batch.
        inlet = Inlet(self.name, capacity=1, detail=table.record)
        plan = Plan(Source, (inlet,), (), columns)
        catalog.inputs[f"{self.name.casefold()} {len(catalog.inputs)}"] = Input(
            inlet, layout, plan, Timing()
        )
        return plan


class Selected(NamedTuple):
    """Some nodes of a document. They cost nothing until rows are asked of them."""

    document: InputStream | RoutedStream
    nodes: Expr


@dataclass(eq=False)
class RoutedStream:
    name: str
    parts: list[Selected | Plan] = field(default_factory=list)  # one for each statement
    is_read: bool = False  # by a statement or by CQL
    _relation: Relation | None = None
    _rereading: Rereading | None = None

    def rows(self, catalog: Catalog, table: tables.Table, columns: Columns) -> Plan:
        """A table's rows, from the stream parsed anew, if they cannot be read off its source."""
        if self._rereading is None or self._rereading.is_in_use:
            self._rereading = Rereading(self.name, catalog.options)
        self._rereading.tables.append(table)
        self._rereading.columns.append(columns)
        elements, output = self.relation(catalog).plan, len(self._rereading.tables) - 1
        return Plan(Reread, (self._rereading,), (elements,), columns, output=output)

    def relation(self, catalog: Catalog) -> Relation:
        """The stream's elements, each as the one column of a tuple."""
        if self._relation is None:
            with deep_recursion():
                plan = rows_of(catalog, self.parts, (_ELEMENT,), XML)
            self._relation = Relation.of_stream(plan)
        return self._relation


def read(
    catalog: Catalog, name: str, picks: Sequence[Pick], inner: Sequence[Expr] = ()
) -> list[Selected]:
    """The union of `picks` in a stream. The `inner` expressions will be evaluated at its nodes."""
    as_written = union(each.as_expr() for each in picks)
    stream = catalog.routed.get(name.casefold())
    if not isinstance(stream, RoutedStream):
        return [Selected(InputStream(name), as_written)]
    stream.is_read = True
    try:
        return [_through(part, picks, inner) for part in stream.parts]
    except NotComposable:
        return [Selected(stream, as_written)]


def _through(part: Selected | Plan, picks: Sequence[Pick], inner: Sequence[Expr]) -> Selected:
    if isinstance(part, Plan):
        raise NotComposable
    nodes = union(composed(each, inner, part.nodes).as_expr() for each in picks)
    if len(unparse(nodes)) > _LONGEST_COMPOSITION:
        raise NotComposable
    return Selected(part.document, nodes)


def rows_of(
    catalog: Catalog,
    parts: Iterable[Selected | Plan],
    wanted: tuple[TableColumn, ...],
    columns: Columns,
) -> Plan:
    plans = [
        part
        if isinstance(part, Plan)
        else part.document.rows(
            catalog, tables.Table(ComposedXPath(unparse(part.nodes)), wanted), columns
        )
        for part in parts
    ]
    return Plan(Merge, (), tuple(plans), columns) if plans[1:] else plans[0]
