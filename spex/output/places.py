"""The columns that say where the record of a row is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from spex.errors import QueryError
from spex.output.column_types import INT, STRING, ColumnType
from spex.tuples import NamedTuple

if TYPE_CHECKING:
    from spex.engine import Column
    from spex.options import Delivery


class _Place(NamedTuple):
    name: str
    type: ColumnType
    xpath: str = ""


FILE, LINE = _Place("_file", STRING), _Place("_line", INT)


def with_places(columns: Sequence[Column], delivery: Delivery) -> list[Column]:
    """The columns of a table's batches."""
    places = [FILE] * (delivery.label is not None) + [LINE] * delivery.line_numbers
    for place in places:
        if any(column.name == place.name for column in columns):
            raise QueryError(
                f"the column {place.name} says where each record is; give yours another name"
            )
    return [*places, *columns]
