"""Plain columns on their way to a writer. spex/native/bind/columns.cpp has a twin."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from spex import native
from spex.output.values import timestamp_text

if TYPE_CHECKING:
    from spex.output.column_types import ColumnType
    from spex.output.writers import Columns, Writer


def time_texts(times: Sequence[int | None]) -> list[str | None]:
    return [None if time is None else timestamp_text(time) for time in times]


def writing(
    writer: Writer, types: Sequence[ColumnType | None], format: str
) -> Callable[[Columns], None]:
    """What writes columns whose timestamps are microseconds since 1970."""
    if format == "parquet":
        return writer.write
    spell, is_time = native.twin_of(time_texts), [t and t.kind == "timestamp" for t in types]
    return lambda columns: writer.write(
        [spell(each) if is_time[index] else each for index, each in enumerate(columns)]
    )
