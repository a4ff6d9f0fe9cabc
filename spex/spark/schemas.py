"""Columns as Spark's types."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pyspark.sql import types

from spex.tables.plan import Column

_TYPES = {
    "int": types.LongType(),
    "float": types.DoubleType(),
    "bool": types.BooleanType(),
    "date": types.DateType(),
    "timestamp": types.TimestampType(),
    "list": types.ArrayType(types.StringType()),
}


def struct_of(columns: Iterable[Column]) -> Any:
    return types.StructType(
        [
            types.StructField(each.name, _TYPES.get(each.type, types.StringType()))
            for each in columns
        ]
    )
