"""The columns of a stream or a relation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any, TypeAlias

from spex.flow.kernels import without_nan
from spex.flow.times import from_date, to_date, to_datetime
from spex.output import column_types
from spex.output.column_types import MOST_DIGITS, ColumnType
from spex.tuples import NamedTuple

Row: TypeAlias = tuple[Any, ...]


class Type(StrEnum):
    TEXT = "TEXT"
    INTEGER = "INTEGER"
    DECIMAL = "DECIMAL"  # held as a Decimal, with as many places as its column's scale
    DOUBLE = "DOUBLE"
    BOOLEAN = "BOOLEAN"
    DATE = "DATE"  # held as the time of its midnight
    TIMESTAMP = "TIMESTAMP"  # held as a time of the graph
    LIST = "LIST"  # held as a tuple
    ANY = "ANY"  # NULL, or whatever a Python function gives


# In NUMBERS and in TIMES, a later type can take the values of an earlier one.
NUMBERS = (Type.INTEGER, Type.DECIMAL, Type.DOUBLE)
TIMES = (Type.DATE, Type.TIMESTAMP)

# What `spex.tables` calls each type.
TABLE_TYPES = {
    Type.TEXT: column_types.STRING,
    Type.INTEGER: column_types.INT,
    Type.DECIMAL: ColumnType("decimal", precision=MOST_DIGITS),
    Type.DOUBLE: column_types.FLOAT,
    Type.BOOLEAN: column_types.BOOL,
    Type.DATE: ColumnType("date"),
    Type.TIMESTAMP: column_types.TIMESTAMP,
}
_TYPES = {each.kind: type for type, each in TABLE_TYPES.items()}


class Column(NamedTuple):
    name: str
    type: Type
    scale: int = 0  # the digits after the point of a DECIMAL

    @staticmethod
    def of_table(name: str, type: ColumnType) -> Column:
        if type.kind not in _TYPES:
            raise ValueError(f"column {name}:{type}: a stream has the types {', '.join(_TYPES)}")
        return Column(name, _TYPES[type.kind], type.scale)

    @property
    def spelled_type(self) -> str:
        return f"DECIMAL({MOST_DIGITS},{self.scale})" if self.type is Type.DECIMAL else self.type

    @property
    def table_type(self) -> ColumnType | None:
        type = TABLE_TYPES.get(self.type)
        return type and type._replace(scale=self.scale)

    def held(self, values: Sequence[Any]) -> Sequence[Any]:
        """A table's values, with timestamps as microseconds, as the graph holds them."""
        if self.type is Type.DATE:
            return [day and from_date(day) for day in values]
        return without_nan(values) if self.type is Type.DOUBLE else values

    def written(self, values: Sequence[Any]) -> Sequence[Any]:
        """The reverse of `held`."""
        if self.type is Type.DATE:
            return [None if time is None else to_date(time) for time in values]
        return values


Columns: TypeAlias = tuple[Column, ...]


def as_dict(columns: Sequence[Column]) -> Callable[[Row], dict[str, Any]]:
    """What shows a row to Python code: by name, with times as `datetime` and `date`."""
    names = [column.name for column in columns]
    times = [
        (c.name, to_date if c.type is Type.DATE else to_datetime)
        for c in columns
        if c.type in TIMES
    ]

    def convert(row: Row) -> dict[str, Any]:
        values = dict(zip(names, row, strict=True))
        for name, shown in times:
            if values[name] is not None:
                values[name] = shown(values[name])
        return values

    return convert
