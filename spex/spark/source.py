"""`format("spex")`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any, cast

from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition

from spex.errors import QueryError
from spex.spark.files import listed_files
from spex.spark.first_numbers import decided_by_sample
from spex.spark.options import Request, parse_request
from spex.spark.reading import Partitions
from spex.spark.schemas import struct_of
from spex.spark.streaming import FolderReader
from spex.tables.columns import Column
from spex.tables.fields import ALL_FIELDS
from spex.tables.plan import TablePlan
from spex.tables.reading import TableReader, with_place_columns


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
        columns = decided_by_sample(self._request, self._columns)
        return FileReader(self._request, Partitions(self._request, columns, schema))

    def streamReader(self, schema: Any) -> FolderReader:
        if self._plan.tables[0].columns == ALL_FIELDS:
            raise ValueError('a stream needs the option "columns", or a restart could change them')
        return FolderReader(self._request, Partitions(self._request, self._columns, schema))

    @cached_property
    def _request(self) -> Request:
        return parse_request(self.options)

    @property
    def _plan(self) -> TablePlan:
        return cast(TablePlan, self._request.job.plan)

    @cached_property
    def _columns(self) -> tuple[Column, ...]:
        """The named ones, or else the attributes and leaves of the first records."""
        with closing(TableReader(self._request.job).read(*self._request.paths)) as scan:
            if not scan.columns:
                record = self._plan.tables[0].record
                raise QueryError(f'{record} selects no record; without one, give "columns"')
            return scan.own_columns


class FileReader(DataSourceReader):  # type: ignore[misc]
    def __init__(self, request: Request, partitions: Partitions) -> None:
        self._request, self._partitions = request, partitions

    def partitions(self) -> list[Any]:
        files = listed_files(self._request.paths, self._request.job.settings)
        return self._partitions.plan(files) or [InputPartition(())]

    def read(self, partition: Any) -> Iterator[Any]:
        return self._partitions.read(partition.value)
