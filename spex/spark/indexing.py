"""`spex.spark.index`."""

from __future__ import annotations

import os
from itertools import groupby
from typing import Any

from spex.cluster.index import write_index
from spex.cluster.planning import checked_split_bytes
from spex.cluster.summaries import (
    Stretch,
    Summary,
    chain_summaries,
    plain_codec,
    stretches,
)
from spex.driver.settings import Settings, parse_encoding
from spex.driver.skimming import can_be_cut
from spex.spark.files import listed_files
from spex.spark.options import without_file_scheme

_TASKS_PER_CORE = 4


def index(
    spark: Any,
    path: str | os.PathLike[str],
    *,
    split_bytes: int | str | None = None,
    index_folder: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
) -> list[str]:
    """Finds the cuts of each plain file with the cluster, and stores them for `load`.

    Args:
        path: A file, a folder, a glob or a URL.
        split_bytes: The distance between cuts. `load` can make larger splits from them.
        index_folder: Where the indexes go, if not beside the files. Give `load` the same option.
        encoding: As `load` will be told.

    Returns:
        The locations of the indexes. A compressed file gets none.
    """
    size, encoding = checked_split_bytes(split_bytes), encoding and parse_encoding(encoding)
    folder = None if index_folder is None else os.fspath(index_folder)
    work: list[Stretch] = []
    for file in listed_files([without_file_scheme(os.fspath(path))], Settings()):
        if file.size and (codec := plain_codec(file, encoding)) and can_be_cut(codec):
            work += stretches(file, codec, encoding, size)
    if not work:
        return []
    context = spark.sparkContext
    tasks = min(len(work), _TASKS_PER_CORE * context.defaultParallelism)
    summaries: list[Summary | None]
    summaries = context.parallelize(work, tasks).map(Stretch.summarise).collect()
    by_file = groupby(zip(work, summaries, strict=True), lambda pair: (pair[0].file, pair[0].codec))
    return [
        write_index(file, codec, chain_summaries(pairs), folder) for (file, codec), pairs in by_file
    ]
