"""Partitions: planned on the driver with exact cuts, and read as Arrow batches on the workers."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import pyarrow
from pyspark.sql.datasource import InputPartition

from spex.cluster.index import read_index
from spex.cluster.planning import Planner
from spex.cluster.tasks import Split, Task, find_cuts, read_task
from spex.driver.loop import warn_in_python
from spex.errors import ConversionError
from spex.source.census import SourceEnd
from spex.source.cut import Cut
from spex.source.files import InputFile
from spex.spark.options import Request
from spex.spark.schemas import arrow_schema_of
from spex.system import usable_cores
from spex.tables.columns import Column, for_lone_task
from spex.tables.reading import TableReader, with_place_columns

_BATCH_BYTES = 2 << 20


class Partitions:
    """What the batch reader and the stream reader share."""

    def __init__(self, request: Request, columns: tuple[Column, ...], schema: Any) -> None:
        """`schema` picks among the columns by name, and may give them other types."""
        self._request, self._columns, self._schema = request, columns, schema
        names = [column.name for column in with_place_columns(columns, request.job)]
        if missing := [name for name in schema.fieldNames() if name not in names]:
            raise ValueError(f"the schema has {missing[0]}, but the columns are {', '.join(names)}")

    def plan(self, files: Iterable[InputFile]) -> list[Any]:
        request = self._request
        planner = Planner(
            request.job, request.split_bytes, self._cuts, warn_in_python, must_be_certain=True
        )
        return [InputPartition(task) for task in planner.tasks(files)]

    def read(self, task: Task) -> Iterator[Any]:
        job, schema = self._request.job, arrow_schema_of(self._schema)
        reader = TableReader(job)
        reader.columns[0] = for_lone_task(self._columns)
        reader.sink.gather = _BATCH_BYTES
        start = task[0].start if task and isinstance(task[0], Split) else None
        place = f", in the split from byte {start.position}" if start else ""
        records = reader.driver.deliver(_with_ends(job, task))
        with closing(reader.checked(records, place)) as batches:
            for batch in batches:
                yield _as_asked(pyarrow.record_batch(batch), schema)
        reader.finish()

    def _cuts(self, file: InputFile, codec: str) -> Generator[Cut, None, None]:
        request = self._request
        if (cuts := read_index(file, codec, request.index_folder, warn_in_python)) is not None:
            yield from cuts
            return
        encoding, threads = request.job.settings.encoding, usable_cores()
        with ThreadPoolExecutor(threads) as pool:
            yield from find_cuts(pool, 2 * threads, encoding, request.split_bytes, file, codec)


def _with_ends(job: Any, task: Task) -> Generator[Any, None, None]:
    """A task sees only some files of a folder, so it may well find no document among them."""
    for split in task:
        yield from read_task(job, (split,))
        if isinstance(split, Split):
            yield SourceEnd(split.file.name, may_be_empty=not split.file.origin.named)


def _as_asked(batch: Any, schema: Any) -> Any:
    arrays = []
    for field in schema:
        try:
            arrays.append(batch.column(field.name).cast(field.type))
        except pyarrow.ArrowException as error:
            raise ConversionError(f"column {field.name}, as the schema has it: {error}") from None
    return pyarrow.RecordBatch.from_arrays(arrays, schema=schema)
