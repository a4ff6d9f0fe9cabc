"""`spex.spark.rows`: a column of XML messages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, Unpack, cast

import pyarrow
from pyspark.sql import functions, types

from spex.api.rows import rows_job
from spex.driver.job import Job
from spex.driver.keywords import Options
from spex.errors import PlacedError, SourceError
from spex.output.arrow import record_batch
from spex.spark.schemas import struct_of
from spex.tables.columns import for_lone_task
from spex.tables.plan import TablePlan
from spex.tables.reading import Records, TableReader, with_place_columns

_SHOWN_BYTES = 60


def rows(
    record: str,
    messages: Any,
    columns: Mapping[str, str],
    *,
    on_error: Literal["error", "null", "skip"] = "error",
    trim: bool = False,
    line_number: bool = False,
    **options: Unpack[Options],
) -> Any:
    """For each XML message, the array of its rows. Spark's `inline` makes a table of them.

    Args:
        messages: A column of strings or of bytes, or its name.
        on_error: As for `spex.rows`. Unless it is "error", a message that is not well-formed gives
            null, as a null message does.

    The other arguments are those of `spex.rows`.
    """
    if columns is None:
        raise TypeError('a column of messages needs columns, as in {"title": "title"}')
    job = rows_job(record, columns, on_error, trim, False, line_number, options)

    def spex_rows(values: Any) -> Any:
        return _rows_of_messages(job, values)

    # Spark tells the kind of function from these, and could not resolve them as text.
    spex_rows.__annotations__ = {"values": pyarrow.Array, "return": pyarrow.Array}
    row = struct_of(_columns(job))
    return functions.arrow_udf(spex_rows, types.ArrayType(row))(messages)


def _columns(job: Job[Records]) -> tuple[Any, ...]:
    return with_place_columns(cast(TablePlan, job.plan).tables[0].columns, job)


def _rows_of_messages(job: Job[Records], values: Any) -> Any:
    if values.type in (pyarrow.string(), pyarrow.large_string()):
        # Spark has decoded it, so the declaration no longer says what the bytes are.
        job, values = job.updated({"encoding": "utf-8"}), values.cast(pyarrow.large_binary())
    elif values.type not in (pyarrow.binary(), pyarrow.large_binary(), pyarrow.null()):
        raise TypeError(f"messages are strings or bytes, not {values.type}")
    reader = TableReader(job)
    reader.columns[0] = for_lone_task(reader.columns[0])
    found: list[tuple[Any, ...]] = []
    failures: list[str] = []
    offsets, is_null = [0], []
    for message in values.to_pylist():
        own = None
        try:
            own = None if message is None else _rows_of(reader, message)
        except (PlacedError, SourceError) as error:
            if isinstance(error, PlacedError):
                error.source = f"the message that starts with {message[:_SHOWN_BYTES]!r}"
            if job.delivery.on_error == "error":
                raise
            failures.append(str(error))
        found += own or ()
        offsets.append(len(found))
        is_null.append(own is None)
    reader.finish()
    if failures:
        reader.driver.listener.warn(
            f"messages that cannot be read: {len(failures):,}; the first: {failures[0]}"
        )
    names, _, kinds, *_ = zip(*_columns(job), strict=True)
    return pyarrow.ListArray.from_arrays(
        pyarrow.array(offsets, pyarrow.int32()),
        record_batch(names, kinds, found).to_struct_array(),
        mask=pyarrow.array(is_null, pyarrow.bool_()),
    )


def _rows_of(reader: TableReader, message: bytes) -> list[tuple[Any, ...]]:
    run = reader.start()
    return [row for batch in (*run.feed(message), *run.close()) for row in batch.tuples(True)]
