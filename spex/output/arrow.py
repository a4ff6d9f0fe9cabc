"""Arrow data from Python values, by way of pyarrow."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from spex.errors import ConversionError
from spex.extras import require

if TYPE_CHECKING:
    from spex.engine import Batch, Column
    from spex.output.column_types import ColumnType
    from spex.output.rows import Row


def _arrow_type(pyarrow: Any, type: ColumnType | None) -> Any:
    if type is None:
        return None
    if type.kind == "struct":
        types = (_arrow_type(pyarrow, child) for child in type.children)
        return pyarrow.struct(zip(type.names, types, strict=True))
    if type.kind == "map":
        return pyarrow.map_(pyarrow.string(), _arrow_type(pyarrow, type.children[0].children[1]))
    if type.is_list:
        return pyarrow.list_(_arrow_type(pyarrow, type.children[0]))
    if type.kind == "decimal":
        return pyarrow.decimal128(type.precision, type.scale)
    return {
        "int": pyarrow.int64(),
        "float": pyarrow.float64(),
        "bool": pyarrow.bool_(),
        "date": pyarrow.date32(),
        "timestamp": pyarrow.timestamp("us", "UTC"),
    }.get(type.kind, pyarrow.string())


def record_batch(
    names: Sequence[str], types: Sequence[ColumnType | None], rows: Sequence[Row]
) -> Any:
    """A type of None is taken from the values."""
    pyarrow = require("pyarrow", "arrow", "Arrow data from the Python engine")
    arrays = []
    for index, (name, type) in enumerate(zip(names, types, strict=True)):
        values = [row[index] for row in rows]
        try:
            arrays.append(pyarrow.array(values, _arrow_type(pyarrow, type)))
        except (pyarrow.ArrowException, OverflowError) as error:
            raise ConversionError(f"column {name}: {_overflow(values, type) or error}") from None
    return pyarrow.record_batch(arrays, list(names))


def _overflow(values: Sequence[Any], type: ColumnType | None) -> str | None:
    """What to say of a computed number that has outgrown its type, if there is one."""
    if type is None or type.kind not in ("int", "decimal"):
        return None
    limit = 1 << 63 if type.kind == "int" else 10 ** (type.precision - type.scale)
    room = "64 bits" if type.kind == "int" else f"{type.precision} digits"
    for value in filter(None, values):
        if not -limit <= value < limit:
            return f"{value} exceeds the {room} of Parquet; CAST it to DOUBLE, or write CSV"
    return None


def batch_reader(columns: Sequence[Column], batches: Iterable[Batch]) -> Any:
    pyarrow = require("pyarrow", "arrow", "Arrow data from the Python engine")
    schema = pyarrow.schema((each.name, _arrow_type(pyarrow, each.type)) for each in columns)
    return pyarrow.RecordBatchReader.from_batches(schema, map(pyarrow.record_batch, batches))
