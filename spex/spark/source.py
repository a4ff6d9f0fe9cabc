"""`format("spex")`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition

from spex.driver.loop import Listener
from spex.errors import QueryError
from spex.spark.files import listed_files
from spex.spark.first_numbers import decided_by_sample
from spex.spark.options import Request, parse_request
from spex.spark.reading import Partitions
from spex.spark.schemas import struct_of
from spex.spark.streaming import FolderReader
from spex.tables.columns import Column
from spex.tables.reading import with_place_columns
from spex.tables.scan import TableScan, replay_of
from spex.tables.survey import needs_survey, table_of, with_columns


def register(spark: Any) -> None:
    """Makes `format("spex")` known to a session, for `read` and `readStream`."""
    spark.dataSource.register(SpexSource)


class SpexSource(DataSource):  # type: ignore[misc]
    @classmethod
    def name(cls) -> str:
        return "spex"

    def schema(self) -> Any:
        return struct_of(with_place_columns(self._columns, self._request.job))

    def reader(self, schema: Any) -> FileReader:
        request, columns = self._request, self._columns
        if needs_survey(request.job):
            request = request._replace(job=with_columns(request.job, columns))
        else:
            columns = decided_by_sample(request, columns)
        return FileReader(request, Partitions(request, columns, schema))

    def streamReader(self, schema: Any) -> FolderReader:
        if needs_survey(self._request.job):
            raise ValueError('a stream needs the option "columns", or a restart could change them')
        return FolderReader(self._request, Partitions(self._request, self._columns, schema))

    @cached_property
    def _request(self) -> Request:
        return parse_request(self.options)

    @cached_property
    def _columns(self) -> tuple[Column, ...]:
        """The named ones, or else those of all records, which the driver reads on all cores."""
        request, listener = self._request, Listener()
        job = request.job.updated({"threads": None})
        with closing(replay_of(job, request.paths, listener, keeps_urls=False)) as replay:
            columns = TableScan(job, replay, listener, None, request.layout).own_columns
        if not columns:
            record = table_of(job).record
            raise QueryError(f'{record} selects no record; without one, give "columns"')
        return columns


class FileReader(DataSourceReader):  # type: ignore[misc]
    def __init__(self, request: Request, partitions: Partitions) -> None:
        self._request, self._partitions = request, partitions

    def partitions(self) -> list[Any]:
        files = listed_files(self._request.paths, self._request.job.settings)
        return self._partitions.plan(files) or [InputPartition(())]

    def read(self, partition: Any) -> Iterator[Any]:
        return self._partitions.read(partition.value)
