"""Tables over one input, compiled into one network that ends in `rows`.

Each table is a `records` transducer, which asks the branches of its columns at every record. A
column that is a plain path of names needs no branch: a `cell` copies its text into the row.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import spex_rewriter as rewriter
from spex.errors import QueryError
from spex.options import MAX_QUERY_DEPTH
from spex.plan import Compiled, compile_query, schema_planner
from spex.plan.builder import Builder, Rest
from spex.plan.logical import HERE, Apply, Fold, Nodes, Own, Step, Value
from spex.plan.network import Network
from spex.plan.pitfalls import comparisons_with_truth
from spex.plan.shape import shape
from spex.plan.splitting import obstacle_between_parts
from spex.plan.tape import TapePlanner
from spex.plan.transducers import ALWAYS, Call, FoldSpec, Size, ValueOf
from spex.plan.transducers.tables import (
    Cell,
    Count,
    Fields,
    Numbering,
    RecordColumn,
    Records,
    Rows,
)
from spex.tables.cells import CELL, RECORD_NUMBER, CellPlan, CellPlanner, count_to_two
from spex.tables.columns import Column, completed
from spex.tables.several import GO_ON, several_nodes
from spex.tuples import NamedTuple

if TYPE_CHECKING:
    from spex.plan.memory import MemoryClass
    from spex.plan.schema.assumptions import Assumption
    from spex.plan.schema.planner import AnyPlan, SchemaPlanner
    from spex.plan.values import Scalar

_MOST_TAPE_OPERATORS = 50_000  # A nested table can have thousands of fields.


class Table(NamedTuple):
    record: str
    columns: tuple[Column, ...]


class TablePlan(rewriter.Record, eq=False):
    tables: tuple[Table, ...]
    network: Network
    _records: tuple[Compiled, ...]
    keywords: dict[str, Any]  # those that it was compiled with
    _scalars: tuple[set[str], ...]  # for each table, the columns whose XPath selects no nodes
    warnings: tuple[str, ...] = ()  # of pitfalls, and of steps that the schema rules out

    @cached_property
    def memory(self) -> MemoryClass:
        from spex.plan.memory import Cost, Growth, MemoryClass

        # A row waits for its latest column, and keeps all later rows waiting.
        waiting = Cost(Growth.CANDIDATES, "they wait for a column or a predicate", "the rows")
        costs = (cost for record in self._records for cost in record.memory.costs)
        return MemoryClass((waiting, *costs), None)

    @property
    def obstacle_to_splitting(self) -> str | None:
        if any(isinstance(each, Numbering) for each in self.network.transducers):
            return "position() counts the records from the start"
        return obstacle_between_parts(self.network)

    def several_nodes(self, table: int, column: int, way: Sequence[int]) -> str:
        """What to say if a column, or the field at the end of that way, matches several."""
        field, name = self.tables[table].columns[column].along(way)
        return several_nodes(field, name, name not in self._scalars[table])

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(compile_tables, **self.keywords), (self.tables,)


def compile_tables(
    tables: Iterable[Table],
    *,
    namespaces: Mapping[str, str] | None = None,
    variables: Mapping[str, Scalar] | None = None,
    schema: str | os.PathLike[str] | None = None,
    strict: bool = False,
    max_query_depth: int = MAX_QUERY_DEPTH,
) -> TablePlan:
    tables = tuple(Table(record, completed(columns)) for record, columns in tables)
    keywords: dict[str, Any] = {
        "namespaces": {prefix or "": uri for prefix, uri in (namespaces or {}).items()},
        "variables": dict(variables or {}),
        "strict": strict,
        "max_query_depth": max_query_depth,
    }
    builder = _TableBuilder(keywords, schema_planner(schema))
    records = tuple(compile_query(table.record, **keywords) for table in tables)
    with rewriter.deep_recursion():
        for table, record in zip(tables, records, strict=True):
            builder.add_table(record, table.columns)
        network = builder.finish(Rows(tuple(builder.parts)), 0, builder.tape.finish())
        if schema and builder.planner:
            network = builder.planner.finish(network, builder.assumed)
            keywords = keywords | {"schema": os.path.abspath(schema)}
    return TablePlan(
        tables,
        network,
        records,
        keywords,
        tuple(builder.scalars),
        tuple(dict.fromkeys(builder.warnings)),
    )


class _TableBuilder(Builder):
    def __init__(self, keywords: dict[str, Any], planner: SchemaPlanner | None) -> None:
        super().__init__()
        self.planner = planner
        self.assumed: list[Assumption] = []
        self.warnings: list[str] = []
        self._keywords = keywords
        self.scalars: list[set[str]] = []
        self.parts: list[int] = []
        self.tape = TapePlanner(self, _MOST_TAPE_OPERATORS)
        self._selection = ALWAYS, 0  # of the table that is being added, with its reach

    def add_table(self, record: Compiled, columns: tuple[Column, ...]) -> None:
        if not isinstance(record.logical, Nodes):
            raise QueryError(f"records are nodes, but {record.xpath} gives {record.result_words}")
        if not columns:
            raise QueryError("a table needs at least one column")
        nodes = self._with_schema(record.rewrite.original, record.logical)
        selection, reach, _ = self.select(nodes)
        self._selection = selection, reach
        self._values.pop((RECORD_NUMBER, reach), None)  # It was that of another table.
        planner = CellPlanner(self._keywords, nodes, partial(self._with_schema, record=nodes))
        cells = [planner.column(column) for column in columns]
        specs = tuple(self._column(*each, reach) for each in zip(columns, cells, strict=True))
        counts = tuple(
            _count(number, column, cell, self.value(count_to_two(path), reach))
            for number, (column, cell) in enumerate(zip(columns, cells, strict=True))
            for path in cell.outside
        )
        records = Records(len(self.scalars), record.xpath, selection, specs, counts, reach)
        self.scalars.append(planner.scalars)
        self.parts.append(table := self.add(records))
        checks = (Apply("expect-one", (count_to_two(path),)) for c in cells for path in c.outside)
        self.tape.add(table, nodes, *map(_on_tape, cells, specs), *checks)
        for number, (column, cell) in enumerate(zip(columns, cells, strict=True)):
            if steps := _plain_steps(column, cell):
                levels, watch = len(steps) - 1, self.reach(steps[0], reach)
                copy = Cell(table, number, column.name, levels, column.type.is_list, watch)
                self.parts.append(self.add(copy))

    def _column(self, column: Column, cell: CellPlan, at: int) -> RecordColumn:
        if steps := _plain_steps(column, cell):
            is_own = len(steps) == 2 and isinstance(steps[0], Step) and steps[0].axis == "attribute"
            return RecordColumn(column.name, "attribute" if is_own else "cell")
        value = self.value(cell.value, at)
        if cell.nodes and isinstance(value_of := self.transducers[value], ValueOf):
            # Its entry is one future for all rows of a parent, so they can wait together.
            value = value_of.entry
        is_list = column.type.is_list and not cell.is_formula
        return RecordColumn(column.name, "list" if is_list else "text", value)

    def _with_schema(
        self, expr: rewriter.Expr, plan: AnyPlan, record: Nodes | None = None
    ) -> AnyPlan:
        if not self._keywords["strict"]:
            self.warnings += comparisons_with_truth(expr)
        if self.planner:
            names = self._keywords["namespaces"], self._keywords["strict"]
            self.warnings += self.planner.warnings(expr, *names, record)
            plan, assumed = self.planner.simplify(plan, record)
            self.assumed += assumed
        return plan

    def _value(self, value: Value, at: int) -> int:
        match value:
            case Own() if value is RECORD_NUMBER:
                return self.add(Numbering(*self._selection))
            case Own(name="fields"):
                return self.add(Fields())
            case Fold(name="first", cap=2, nodes=nodes):
                inputs = self.value(value.replace(cap=0), at), self.value(count_to_two(nodes), at)
                return self.add(Call("unless-several", inputs))
            case Fold(name="count", cap=2, compared=False, nodes=nodes) if not shape(
                nodes
            ).distinct:
                two = self.branch(nodes, FoldSpec("set", 2), Rest(ALWAYS, self.entry()), at)
                return self.add(Size(two, FoldSpec("count", 2)))
        return super()._value(value, at)


def _count(number: int, column: Column, cell: CellPlan, value: int) -> Count:
    fault = f"column {column.name}: {several_nodes(column, column.name, cell.nodes is not None)}"
    return Count(
        number, value, fault + GO_ON, f"{fault}; the rows before the second have the first"
    )


def _on_tape(cell: CellPlan, spec: RecordColumn) -> Value:
    if spec.mode != "list" and isinstance(cell.value, Fold) and cell.value.name == "list":
        return cell.value.replace(default=False)  # A `cell` without nodes is missing.
    return cell.value


def _plain_steps(column: Column, cell: CellPlan) -> list[Nodes]:
    """The steps from the last back to HERE, if a `cell` can copy the column: names alone decide
    them, and each goes down one level."""
    nodes, steps = cell.nodes, list[Nodes]()
    if cell.each is not CELL or column.fields or (column.as_in_xpath and not column.type.is_list):
        return []
    while isinstance(nodes, Step) and nodes.axis in ("child", "attribute") and not nodes.ranking:
        steps.append(nodes)
        nodes = nodes.source
    return [*steps, HERE] if nodes is HERE else []
