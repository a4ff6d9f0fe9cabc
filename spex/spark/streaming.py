"""`readStream`: the files that appear in a folder.

An offset lists the files that were taken and are still there, so a batch is the difference of two
offsets. That needs no state besides Spark's checkpoint, and no trust in the times of files.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from pyspark.sql.datasource import DataSourceStreamReader

from spex.errors import SourceError
from spex.source.chunks import as_source_error
from spex.source.files import InputFile
from spex.source.urls import without_secrets
from spex.spark.files import files_so_far
from spex.spark.options import Request
from spex.spark.reading import Partitions

try:
    from pyspark.sql.streaming.datasource import SupportsTriggerAvailableNow
except ImportError:  # Before PySpark 4.2, such a trigger runs one batch.

    class SupportsTriggerAvailableNow:  # type: ignore[no-redef]
        pass


OFFSET_VERSION = 1

Offset = dict[str, Any]


class FolderReader(DataSourceStreamReader, SupportsTriggerAvailableNow):  # type: ignore[misc]
    def __init__(self, request: Request, partitions: Partitions) -> None:
        self._paths = [path if "://" in path else os.path.abspath(path) for path in request.paths]
        self._most_files, self._partitions = request.max_files_per_trigger, partitions
        self._settings = request.job.settings
        self._available: list[str] | None = None

    def initialOffset(self) -> Offset:
        return {"version": OFFSET_VERSION, "files": []}

    def prepareForTriggerAvailableNow(self) -> None:
        self._available = self._present()

    def latestOffset(self, start: Offset | None = None, limit: object = None) -> Offset:
        """Before PySpark 4.2 there is no `start`, and a batch takes all that is there."""
        present = self._present() if self._available is None else self._available
        if start is None:
            return {"version": OFFSET_VERSION, "files": present}
        taken = set(_files_of(start))
        new = [name for name in present if name not in taken][: self._most_files]
        if not new:
            return start
        return {"version": OFFSET_VERSION, "files": sorted([*taken.intersection(present), *new])}

    def partitions(self, start: Offset, end: Offset) -> list[Any]:
        taken = set(_files_of(start))
        return self._partitions.plan(
            _reopened(name) for name in _files_of(end) if name not in taken
        )

    def read(self, partition: Any) -> Iterator[Any]:
        return self._partitions.read(partition.value)

    def _present(self) -> list[str]:
        return sorted({name for path in self._paths for name in files_so_far(path, self._settings)})


def _files_of(offset: Offset) -> list[str]:
    if offset.get("version") != OFFSET_VERSION:
        raise SourceError(
            f"the checkpoint's offsets have version {offset.get('version')},"
            f" but this spex reads version {OFFSET_VERSION}"
        )
    return list(offset["files"])


def _reopened(name: str) -> InputFile:
    try:
        return InputFile.at(name, is_url="://" in name, named=False)
    except (OSError, SourceError) as error:
        failure = f"{without_secrets(name)}: {as_source_error(error)}"
        raise SourceError(f"{failure}; keep a file until its batch is committed") from None
