"""From the arguments of the Python builder to formulas, orders and layouts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, TypeAlias

from spex.driver.settings import suggestion
from spex.flow.accumulators.calls import Call, Function
from spex.flow.accumulators.exact import Collected
from spex.flow.columns import TIMES, Columns, Type
from spex.flow.cql.expressions import Compiler
from spex.flow.cql.functions import common_type, comparable
from spex.flow.cql.grouped import aggregate_call, is_aggregate
from spex.flow.cql.scope import Scope
from spex.flow.cql.syntax import Text
from spex.flow.formula import Formula, PythonFormula
from spex.flow.joining.join import Keys, join
from spex.flow.operators.windows import RangeWindow
from spex.flow.ordering import Ordering
from spex.flow.plan import Plan
from spex.flow.reading.layout import Layout
from spex.flow.relation import Relation
from spex.flow.times import duration
from spex.tables import plan as tables
from spex.tables.columns import Column as TableColumn
from spex.tuples import NamedTuple

Length: TypeAlias = timedelta | float
Names: TypeAlias = str | Sequence[str]
Expression: TypeAlias = str | Callable[[dict[str, Any]], Any]

_USER = Function(lambda call: Collected(call.parameter))


class Order(NamedTuple):
    """Within each group, at most `slack` tuples with a greater attribute come before any tuple."""

    attribute: str
    slack: int = 0
    group_by: Names = ()

    @staticmethod
    def of(order: Order | tuple[Any, ...] | str) -> Order:
        order = Order(order) if isinstance(order, str) else Order(*order)
        if not isinstance(order.slack, int) or order.slack < 0:
            raise ValueError(f"slack counts tuples, and cannot be {order.slack!r}")
        return order._replace(group_by=names_of(order.group_by))


def names_of(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def layout_of(
    record: str | None, columns: Mapping[str, str] | Iterable[str], language: Mapping[str, Any]
) -> Layout:
    if not columns or isinstance(columns, str):
        raise ValueError('columns are a dict like {"price:float": "price"}, or a list of its keys')
    declared: list[TableColumn] = []
    for heading in columns:
        column = TableColumn.declared(heading, "")
        if column.name in (each.name for each in declared):
            raise ValueError(f"there are two columns {column.name}")
        path = columns[heading] if isinstance(columns, Mapping) else column.name
        declared.append(column._replace(xpath=path))
    layout = Layout.of(record, declared)
    if record is not None:
        tables.compile_tables([layout.table], **language)
    return layout


def column_of(columns: Columns, name: str) -> Formula:
    names = [column.name for column in columns]
    if name not in names:
        hint = suggestion(name, names) or f"; there are {', '.join(names)}"
        raise ValueError(f"there is no column {name}{hint}")
    return Formula.of_column(names.index(name), columns[names.index(name)])


def formula_of(columns: Columns, expression: Expression, *, is_condition: bool = False) -> Formula:
    if callable(expression):
        return PythonFormula(Type.ANY, expression, columns, text=_name_of(expression))
    compiler = _compiler(columns, expression)
    node = compiler.text.parse("expression")
    return compiler.condition(node) if is_condition else compiler.formula(node)


def call_of(columns: Columns, function: str | Callable[[list[dict[str, Any]]], Any]) -> Call:
    if callable(function):
        return Call(_USER, formula_of(columns, dict), False, function, _name_of(function))
    compiler = _compiler(columns, function)
    if not is_aggregate(node := compiler.text.parse("expression")):
        raise compiler.text.error(node, "this must be one aggregate, like AVG(price)")
    return aggregate_call(compiler, node)


def ordering_of(columns: Columns, order: Order | None, *, sorts: bool = False) -> Ordering:
    if order is None:
        return Ordering()
    attribute = column_of(columns, order.attribute)
    if not sorts and attribute.type in (Type.TEXT, Type.BOOLEAN, Type.LIST):
        raise ValueError(f"{order.attribute} is {attribute.type}; an order needs numbers or times")
    if attribute.type is Type.DECIMAL and not sorts:
        raise ValueError(f"{order.attribute} is DECIMAL; for an order, CAST it to DOUBLE")
    groups = tuple(column_of(columns, name) for name in order.group_by)
    return Ordering(attribute, order.slack, groups)


def is_timed(ordering: Ordering) -> bool:
    return ordering.attribute is None or ordering.attribute.type in TIMES


def length_of(name: str, length: Length, *, timed: bool = True, may_be_zero: bool = False) -> Any:
    """A checked length: in microseconds if it is a time, where a number counts seconds."""
    if not isinstance(length, (int, float, timedelta) if timed else (int, float)):
        raise TypeError(f"{name} must be a number{' or a timedelta' * timed}, not {length!r}")
    value: Any = duration(length) if timed else length
    if not (value >= 0 if may_be_zero else value > 0):
        raise ValueError(f"{name} must be positive, not {length!r}")
    return value


def _compiler(columns: Columns, expression: object) -> Compiler:
    if not isinstance(expression, str):
        raise TypeError(f"give an expression of CQL or a function, not {expression!r}")
    return Compiler(Scope.of(Text(expression), "", columns))


def _name_of(function: object) -> str:
    return f"{getattr(function, '__name__', 'function')}()"


def keys_of(streams: Sequence[Plan], on: Names) -> Keys:
    parts = [
        comparable([column_of(plan.columns, name) for plan in streams]) for name in names_of(on)
    ]
    return tuple(tuple(part[port] for part in parts) for port in range(len(streams)))


def equality_join(streams: Sequence[Plan], on: Names, window: Length | None) -> Plan:
    """A join on equal keys. With a window, it is the ISTREAM of the join of RANGE windows."""
    keys = keys_of(streams, on)
    if not keys[0] and window is None:
        raise TypeError("a join needs on=, band= or window=")
    for parts in zip(*keys, strict=True):
        if common_type(types := [part.type for part in parts]) is None:
            raise ValueError(f"{parts[0].text} differs in type: {', '.join(types)}")
    if window is None:
        return join(streams, keys)
    length = int(length_of("window", window))
    windows = [Plan(RangeWindow, (length,), (s,), s.columns, True, bounded=True) for s in streams]
    return Relation(join(windows, keys), ()).to_stream("ISTREAM")
