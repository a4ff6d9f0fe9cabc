"""Usage: spark_table.py READER FILE. READER is spex, indexed, or xml for Spark's own.

Prints the number of a bibliography's articles with a digest of their rows, and then, as JSON, the
seconds that each phase took within the session.
"""

import json
import os
import sys
import tempfile
import time
from typing import Any

from pyspark.sql import SparkSession, functions

import spex.spark

_COLUMNS = {
    "key": "@key",
    "mdate": "@mdate",
    "journal": "journal",
    "year:int": "year",
    "pages": "pages",
}
# Given a schema, Spark's reader makes no pass to infer one.
_SCHEMA = "_key string, _mdate string, journal string, year bigint, pages string"


def _session(folder: str) -> Any:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.warehouse.dir": folder,
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    _answer(session.range(1))  # Neither reader pays for the start of Spark's own SQL engine.
    return session


def _answer(frame: Any) -> str:
    digest = functions.bit_xor(functions.xxhash64(*frame.columns))
    return str(tuple(frame.agg(functions.count("*"), digest).first()))


def _load(spark: Any, reader: str, path: str, folder: str) -> Any:
    if reader == "xml":
        return spark.read.format("xml").option("rowTag", "article").schema(_SCHEMA).load(path)
    options = {"record": "/bib/article", "columns": json.dumps(_COLUMNS)}
    return spark.read.format("spex").options(index_folder=folder, **options).load(path)


def main(reader: str, path: str, folder: str) -> None:
    spark, seconds = _session(folder), {}
    if reader != "xml":
        spex.spark.register(spark)
    if reader == "indexed":
        spex.spark.index(spark, path, index_folder=folder)  # This one starts the workers.
        started = time.perf_counter()
        spex.spark.index(spark, path, index_folder=folder)
        seconds["index"] = time.perf_counter() - started
    answers = set()
    for phase in ("job", "again"):
        started = time.perf_counter()
        answers.add(_answer(_load(spark, reader, path, folder)))
        seconds[phase] = time.perf_counter() - started
    print(*answers)
    print(json.dumps(seconds))
    spark.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], scratch)
