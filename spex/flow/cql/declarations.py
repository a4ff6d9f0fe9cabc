"""CREATE STREAM, CREATE RELATION and CREATE TABLE."""

from __future__ import annotations

from typing import Any

from spex.flow.columns import TIMES, Column, Columns, Type
from spex.flow.cql.literals import count_of, duration_of, type_of
from spex.flow.cql.scope import Scope, Script
from spex.flow.cql.syntax import Node, Text, name_of, unquoted
from spex.flow.formula import fields_of
from spex.flow.operators.timeline import LATE, Timing
from spex.flow.operators.updates import Updates
from spex.flow.plan import Plan
from spex.flow.reading.layout import Layout
from spex.flow.relation import Relation
from spex.flow.times import SECOND
from spex.output.column_types import ColumnType
from spex.plan import compile_query
from spex.tables.columns import Column as TableColumn
from spex.tables.plan import compile_tables

_SIGN = Column("_op", Type.TEXT)


def create_table(script: Script, node: Node) -> None:
    name, written = node.children
    _declare(script, name, written, plan_layout(script, written), None)


def create_relation(script: Script, node: Node) -> None:
    """A relation is read as a stream, whose column `_op` says whether a record comes or goes."""
    name, written, *options = node.children
    if keep := next((each for each in options if each.data == "keep"), None):
        raise script.text.error(keep, "a relation has no KEEP; a later query gets all its rows")
    layout = plan_layout(script, written)
    if _SIGN.name not in (column.name for column in layout.columns):
        layout = Layout.of(layout.record, [*layout.fields, TableColumn(_SIGN.name, _SIGN.name)])
    if _SIGN not in layout.columns:
        raise script.text.error(written, "_op is TEXT, and has + or -")
    stream, timing = create_stream(script, node, layout)
    fields = fields_of(layout.columns)
    sign = fields[layout.columns.index(_SIGN)]
    kept = tuple(each for each in fields if each.index not in (sign.index, timing.column))
    columns = tuple(each.as_column(each.text) for each in kept)
    plan = Plan(Updates, (name_of(name), sign, kept), (stream.plan,), columns, True, bounded=True)
    catalog, key = script.catalog, name_of(name).casefold()
    catalog.relations[key] = Relation(plan, ((stream.plan, None),))
    if key in catalog.inputs:
        catalog.inputs[key] = catalog.inputs[key]._replace(plan=plan)


def create_stream(
    script: Script, node: Node, layout: Layout | None = None
) -> tuple[Relation, Timing]:
    name, written, *listed = node.children
    layout = layout or plan_layout(script, written)
    options: dict[str, Node] = {}
    for option in listed:
        if options.setdefault(option.data, option) is not option:
            raise script.text.error(option, "the stream has this clause already")
    timing = plan_timing(script.text, layout.columns, options)
    stream = _declare(script, name, written, layout, timing)
    if "late" in options:
        (late,) = options["late"].children
        set_aside = Relation.of_stream(stream.plan.replace(output=LATE))
        with script.blaming(late):
            script.catalog.define(name_of(late), set_aside)
    return stream, timing


def _declare(
    script: Script, name: Node, written: Node, layout: Layout, timing: Timing | None
) -> Relation:
    """Declares what reads the XML stream after `<<`, or the route of its name, or an input."""
    catalog, source, routed = script.catalog, written.children[1], None
    with script.blaming(name):
        if source or name_of(name).casefold() in catalog.routed:
            from spex.flow.routing.planning import rows_for_cql

            routed = rows_for_cql(catalog, name_of(source or name), layout)
        return catalog.declare(name_of(name), layout, timing, routed)


def plan_layout(script: Script, node: Node) -> Layout:
    record, _, *definitions = node.children
    fields: list[TableColumn] = []
    for name, type, format, path in (definition.children for definition in definitions):
        if name_of(name).casefold() in (field.name.casefold() for field in fields):
            raise script.text.error(name, f"there is a column {name_of(name)} already")
        conversion = _conversion(script, type_of(script.text, type), format)
        xpath = unquoted(path) if path else name_of(name)
        fields.append(TableColumn(name_of(name), xpath, conversion, in_sql=True))
    layout = Layout.of(unquoted(record) if record else None, fields)
    if record:
        language = script.catalog.language
        places = [record, *(each.children[3] or each.children[0] for each in definitions)]
        for place, xpath in zip(places, [unquoted(record), *layout.paths], strict=True):
            with script.blaming(place):
                compile_query(xpath, **language)
        with script.blaming(record):
            compile_tables([layout.table], **language)
    return layout


def _conversion(script: Script, type: ColumnType, format: Any) -> ColumnType:
    if format is None:
        return type
    if type.kind not in ("date", "timestamp"):
        raise script.text.error(format, "only a DATE or a TIMESTAMP has a FORMAT")
    with script.blaming(format):
        return ColumnType.parse(f"{type}({unquoted(format)})")


def plan_timing(text: Text, columns: Columns, options: dict[str, Node]) -> Timing:
    timing = Timing()
    if "keep" in options:
        timing = timing._replace(keep=duration_of(text, options["keep"].children[0]))
    if "order" not in options:
        for kind in ("slack", "heartbeat", "late"):
            if kind in options:
                reason = f"{kind.upper()} needs ORDER BY; without it, time is the time of arrival"
                raise text.error(options[kind], reason)
        return timing
    (name,) = options["order"].children
    entry = Scope.of(text, "", columns).named(name)
    if entry.column.type in (Type.TEXT, Type.BOOLEAN):
        raise text.error(name, f"{entry.column.name} is {entry.column.type}, not a TIMESTAMP")
    unit = 1 if entry.column.type in TIMES else SECOND
    timing = timing._replace(column=entry.position, unit=unit)
    timing = timing._replace(takes_late="late" in options)
    if "slack" in options:
        timing = timing._replace(slack=count_of(text, options["slack"].children[0], 0))
    if "heartbeat" in options:
        (written,) = options["heartbeat"].children
        timing = timing._replace(heartbeat=duration_of(text, written) if written else SECOND)
    return timing
