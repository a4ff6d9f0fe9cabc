"""Columns as Spark's types."""

from __future__ import annotations

from collections.abc import Iterable
from inspect import signature
from typing import Any

from pyspark.sql import types
from pyspark.sql.pandas.types import to_arrow_schema

from spex.output.column_types import ColumnType
from spex.tables.columns import Column

_TYPES = {
    "int": types.LongType(),
    "float": types.DoubleType(),
    "bool": types.BooleanType(),
    "date": types.DateType(),
    "timestamp": types.TimestampType(),
}


def struct_of(columns: Iterable[Column]) -> Any:
    return types.StructType(
        [types.StructField(each.name, _spark_type(each.type)) for each in columns]
    )


def arrow_schema_of(struct: Any) -> Any:
    """Newer versions of PySpark must be told the zone of timestamps, and older ones assume UTC."""
    zone = {"timezone": "UTC"} if "timezone" in signature(to_arrow_schema).parameters else {}
    return to_arrow_schema(struct, **zone)


def _spark_type(type: ColumnType) -> Any:
    if type.kind == "struct":
        return types.StructType(
            list(map(types.StructField, type.names, map(_spark_type, type.children)))
        )
    if type.kind == "map":
        return types.MapType(types.StringType(), _spark_type(type.children[0].children[1]))
    if type.is_list:
        return types.ArrayType(_spark_type(type.children[0]))
    if type.kind == "decimal":
        return types.DecimalType(type.precision, type.scale)
    return _TYPES.get(type.kind, types.StringType())
