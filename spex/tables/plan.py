"""Tables over one input, compiled into one network that ends in `rows`.

Each table is a `records` transducer, which asks the branches of its columns at every record. A
column that is a plain path of names needs no branch: a `cell` copies its text into the row.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import spex_rewriter as rewriter
from spex.errors import LimitError, QueryError
from spex.options import MAX_QUERY_DEPTH
from spex.output.column_types import XML, ColumnType
from spex.plan import Compiled, _reporting, compile_query, schema_planner
from spex.plan.builder import Builder, Rest
from spex.plan.logical import HERE, TRUE, Fold, Nodes, Own, Step, Value
from spex.plan.lowering import Lowering
from spex.plan.network import Network
from spex.plan.paths import Focus
from spex.plan.shape import shape
from spex.plan.splitting import obstacle_between_parts
from spex.plan.tape import TapePlanner
from spex.plan.transducers import ALWAYS, FoldSpec, Size, ValueOf
from spex.plan.transducers.tables import Cell, Fields, Markup, RecordColumn, Records, Rows
from spex.tables.columns import FIELDS, Column

if TYPE_CHECKING:
    from spex.plan.memory import MemoryClass
    from spex.plan.schema.assumptions import Assumption
    from spex.plan.schema.planner import AnyPlan, SchemaPlanner
    from spex.plan.values import Scalar

_CELL = Own("cell")  # the string value, or the mark of an element with xsi:nil
_READERS = {XML: Own("markup"), FIELDS: Own("fields")}


class Table(NamedTuple):
    record: str
    columns: tuple[Column, ...]


class TablePlan(rewriter.Record, eq=False):
    tables: tuple[Table, ...]
    network: Network
    _records: tuple[Compiled, ...]
    keywords: dict[str, Any]  # those that it was compiled with
    warnings: tuple[str, ...] = ()  # of steps that the schema rules out

    @cached_property
    def memory(self) -> MemoryClass:
        from spex.plan.memory import Cost, Growth, MemoryClass

        # A row waits for its latest column, and keeps all later rows waiting.
        waiting = Cost(Growth.CANDIDATES, "they wait for a column or a predicate", "the rows")
        costs = (cost for record in self._records for cost in record.memory.costs)
        return MemoryClass((waiting, *costs), None)

    @property
    def obstacle_to_splitting(self) -> str | None:
        return obstacle_between_parts(self.network)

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
    tables = tuple(Table(record, tuple(columns)) for record, columns in tables)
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
    return TablePlan(tables, network, records, keywords, tuple(builder.warnings))


def several_warning(name: str, xpath: str) -> str:
    return (
        f"column {name} matches several nodes in a record, and takes the first;"
        f" for all of them make it a list: {name}:list={xpath}"
    )


class _Wired(NamedTuple):
    """The mode and the inputs of a `RecordColumn`."""

    mode: str
    on_tape: tuple[Value, Value]  # the value and the number of matches, as logical plans
    value: int = ALWAYS
    matches: int = ALWAYS  # their number, up to two
    path: Nodes = HERE  # of a cell


class _TableBuilder(Builder):
    def __init__(self, keywords: dict[str, Any], planner: SchemaPlanner | None) -> None:
        super().__init__()
        self.planner = planner
        self.assumed: list[Assumption] = []
        self.warnings: list[str] = []
        self._keywords = keywords
        self._lowering = Lowering(keywords["namespaces"], keywords["strict"])
        self._table_count = 0
        self.parts: list[int] = []
        self.tape = TapePlanner(self)

    def add_table(self, record: Compiled, columns: tuple[Column, ...]) -> None:
        if not isinstance(record.logical, Nodes):
            raise QueryError(f"records are nodes, but {record.xpath} gives a {record.result_type}")
        _check_names(columns)
        nodes = self._with_schema(record.rewrite.original, record.logical)
        selection, reach, _ = self.select(nodes)
        wired = [self._column(column, nodes, reach) for column in columns]
        specs = tuple(
            RecordColumn(name, each.mode, several_warning(name, xpath), each.value, each.matches)
            for (name, xpath, _), each in zip(columns, wired, strict=True)
        )
        records = Records(self._table_count, record.xpath, selection, specs, reach)
        self._table_count += 1
        self.parts.append(table := self.add(records))
        self.tape.add(table, nodes, *(value for each in wired for value in each.on_tape))
        for number, (column, each) in enumerate(zip(columns, wired, strict=True)):
            if each.mode in ("cell", "attribute"):
                levels, watch = len(_plain_steps(each.path) or ()), self.reach(each.path, reach)
                cell = Cell(table, number, column.name, levels, column.type.kind == "list", watch)
                self.parts.append(self.add(cell))

    def _column(self, column: Column, record: Nodes, at: int) -> _Wired:
        with _naming(column), _reporting(column.xpath):
            keywords = self._keywords
            parsed = rewriter.parse(
                column.xpath, strict=keywords["strict"], max_query_depth=keywords["max_query_depth"]
            )
            expr = rewriter.bind(parsed, keywords["variables"])
            if (result := rewriter.type_of(expr)) == "node-set":
                nodes = self._with_schema(expr, self._lowering.nodes(expr, Focus.SINGLE), record)
                return self._of_nodes(nodes, column.type, at)
            if column.type.kind in ("list", "xml"):
                raise QueryError(f"{column.type} needs nodes, but {column.xpath} gives a {result}")
            value = self._with_schema(expr, self._lowering.string(expr, Focus.SINGLE), record)
            text = self.value(value, at)
            return _Wired("number" if result == "number" else "text", (value, TRUE), text)

    def _with_schema(
        self, expr: rewriter.Expr, plan: AnyPlan, record: Nodes | None = None
    ) -> AnyPlan:
        if self.planner:
            names = self._keywords["namespaces"], self._keywords["strict"]
            self.warnings += self.planner.warnings(expr, *names, record)
            plan, assumed = self.planner.simplify(plan, record)
            self.assumed += assumed
        return plan

    def _of_nodes(self, nodes: Nodes, type: ColumnType, at: int) -> _Wired:
        each = _READERS.get(type.leaf, _CELL)
        steps = _plain_steps(nodes) if each is _CELL else None
        first = each if nodes is HERE else Fold("first", nodes, each, default=False)
        on_tape = first, TRUE if shape(nodes).single else Fold("count", nodes, cap=2)
        if type.kind == "list":
            # A cell without nodes is missing, and any other list is then empty.
            on_tape = Fold("list", nodes, each, default="" if steps is None else False), TRUE
        if steps is not None:
            is_own = [step.axis for step in steps] == ["attribute"]
            return _Wired("attribute" if is_own else "cell", on_tape, path=nodes)
        if type.kind == "list":
            return _Wired("list", on_tape, self.value(on_tape[0], at))
        value = self.value(first, at)
        if isinstance(value_of := self.transducers[value], ValueOf):
            # Its entry is one future for all rows of a parent, so they can wait together.
            value = value_of.entry
        return _Wired("text", on_tape, value, self._matches(nodes, at))

    def _matches(self, nodes: Nodes, at: int) -> int:
        if shape(nodes).single:
            return ALWAYS
        if shape(nodes).distinct:
            return self.value(Fold("count", nodes, cap=2), at)
        two = self.branch(nodes, FoldSpec("set", 2), Rest(ALWAYS, self.entry()), at)
        return self.add(Size(two, FoldSpec("count", 2)))

    def _value(self, value: Value, at: int) -> int:
        if isinstance(value, Own) and value in _READERS.values():
            return self.add(Markup() if value.name == "markup" else Fields())
        return super()._value(value, at)


def _plain_steps(nodes: Nodes) -> list[Step] | None:
    """The steps, if names alone decide them and each goes down one level."""
    steps = []
    while isinstance(nodes, Step) and nodes.axis in ("child", "attribute") and not nodes.ranking:
        steps.append(nodes)
        nodes = nodes.source
    return steps if nodes is HERE else None


def _check_names(columns: tuple[Column, ...]) -> None:
    if not columns:
        raise QueryError("a table needs at least one column")
    seen = set()
    for name, xpath, _ in columns:
        if not name or "\0" in name or name != name.encode(errors="replace").decode():
            raise QueryError(f"the column for {xpath} needs a name in UTF-8, not {name!r}")
        if name in seen:
            raise QueryError(f"two columns are named {name}")
        seen.add(name)


@contextmanager
def _naming(column: Column) -> Iterator[None]:
    try:
        yield
    except (QueryError, LimitError) as error:
        raise type(error)(f"column {column.name}: {error}") from None
