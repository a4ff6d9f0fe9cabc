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


def main(reader: str, path: str, folder: str) -> None:
    spark, seconds = _session(folder), {}
    if reader == "indexed":
        started = time.perf_counter()
        spex.spark.index(spark, path, index_folder=folder)
        seconds["index"] = time.perf_counter() - started
    started = time.perf_counter()
    if reader == "xml":
        frame = spark.read.format("xml").option("rowTag", "article").schema(_SCHEMA).load(path)
    else:
        spex.spark.register(spark)
        options = {"record": "/bib/article", "columns": json.dumps(_COLUMNS)}
        frame = spark.read.format("spex").options(index_folder=folder, **options).load(path)
    print(_answer(frame))
    print(json.dumps({**seconds, "job": time.perf_counter() - started}))
    spark.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], scratch)
