"""The columns of a stream or a relation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias

from spex.flow.times import to_datetime
from spex.output import column_types

Row: TypeAlias = tuple[Any, ...]


class Type(StrEnum):
    TEXT = "TEXT"
    INTEGER = "INTEGER"
    DOUBLE = "DOUBLE"
    BOOLEAN = "BOOLEAN"
    TIMESTAMP = "TIMESTAMP"  # held as a time of the graph
    LIST = "LIST"  # held as a tuple
    ANY = "ANY"  # NULL, or whatever a Python function gives


# What `spex.tables` calls them.
TABLE_TYPES = {
    Type.TEXT: column_types.STRING,
    Type.INTEGER: column_types.INT,
    Type.DOUBLE: column_types.FLOAT,
    Type.BOOLEAN: column_types.BOOL,
    Type.TIMESTAMP: column_types.TIMESTAMP,
}


class Column(NamedTuple):
    name: str
    type: Type


Columns: TypeAlias = tuple[Column, ...]


def as_dict(columns: Sequence[Column]) -> Callable[[Row], dict[str, Any]]:
    """What shows a row to Python code: by name, with timestamps as `datetime`."""
    names = [column.name for column in columns]
    timestamps = [column.name for column in columns if column.type is Type.TIMESTAMP]

    def convert(row: Row) -> dict[str, Any]:
        values = dict(zip(names, row, strict=True))
        for name in timestamps:
            if values[name] is not None:
                values[name] = to_datetime(values[name])
        return values

    return convert
