"""Partitions: planned on the driver with exact cuts, and read as Arrow batches on the workers."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import pyarrow
from pyspark.sql.datasource import InputPartition
from pyspark.sql.pandas.types import to_arrow_schema

from spex.cluster.files import InputFile, list_inputs
from spex.cluster.index import read_index
from spex.cluster.job import Task
from spex.cluster.planning import Planner
from spex.cluster.summaries import Cut
from spex.cluster.tasks import find_cuts
from spex.driver.passes import taker_of, warn_in_python
from spex.errors import ConversionError, SourceError
from spex.source.opener import usable_cores
from spex.spark.options import Request
from spex.tables.fields import ALL_FIELDS, SAMPLED_RECORDS, Discovery, Pieces
from spex.tables.plan import Column, TablePlan
from spex.tables.reading import TableReader, gathered

_BATCH_BYTES = 2 << 20


def listed_files(paths: Iterable[str]) -> Iterator[InputFile]:
    for path in paths:
        for each in list_inputs(path, warn_in_python):
            if isinstance(each, InputFile):
                yield each
                continue
            try:
                next(each.take_chunks(), None)  # raises if it only stands for an error
            except SourceError as error:
                raise SourceError(f"{each.name}: {error}") from None
            raise SourceError(f"{each.name}: Spark's workers can read only regular files")


class Partitions:
    """What the batch reader and the stream reader share."""

    def __init__(self, request: Request, columns: tuple[Column, ...], schema: Any) -> None:
        """`schema` picks among the columns by name, and may give them other types."""
        self._request, self._columns, self._schema = request, columns, schema
        names = [column.name for column in columns]
        if missing := [name for name in schema.fieldNames() if name not in names]:
            raise ValueError(f"the schema has {missing[0]}, but the columns are {', '.join(names)}")

    def plan(self, files: Iterable[InputFile]) -> list[Any]:
        request = self._request
        planner = Planner(
            request.job, request.split_bytes, self._cuts, warn_in_python, must_be_certain=True
        )
        return [InputPartition(task) for task in planner.tasks(files)]

    def read(self, task: Task) -> Iterator[Any]:
        job, schema = self._request.job, to_arrow_schema(self._schema)
        plan = cast(TablePlan, job.plan)
        reader = TableReader(plan, engine=job.engine_name, on_error=self._request.on_error)
        for split in task:
            for reading in job.read(split, warn_in_python):
                take = getattr(reading.results, taker_of(plan, job.settings))
                pieces = gathered(reading.steps, take, _BATCH_BYTES)
                if plan.tables[0].columns == ALL_FIELDS:
                    pieces = _KnownFields(pieces, self._columns).pieces()
                name = reading.name
                if split.start:  # Records are counted from there.
                    name += f", in the split from byte {split.start.position}"
                for batch in reader.batches(pieces, name):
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


class _KnownFields(Discovery):
    """Every task must have the columns that the driver found in the first records."""

    def __init__(self, pieces: Pieces, columns: tuple[Column, ...]) -> None:
        self._known = columns
        super().__init__(pieces, warn_in_python)

    def _sample(self) -> tuple[Column, ...]:
        self._sampled = SAMPLED_RECORDS
        return self._known


def _as_asked(batch: Any, schema: Any) -> Any:
    arrays = []
    for field in schema:
        try:
            arrays.append(batch.column(field.name).cast(field.type))
        except pyarrow.ArrowException as error:
            raise ConversionError(f"column {field.name}, as the schema has it: {error}") from None
    return pyarrow.RecordBatch.from_arrays(arrays, schema=schema)
