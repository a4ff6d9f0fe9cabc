"""On a real Spark in local mode. All tests share one session."""

import datetime
import gzip
import json
import os
import shutil
import sys
from decimal import Decimal

import pytest

import spex
from tests.cluster.documents import bibliography

pytest.importorskip("pyspark")
from pyspark.sql import SparkSession, functions

import spex.spark

pytestmark = [
    pytest.mark.thorough,
    pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java"),
]

COLUMNS = {"key:int": "@key", "title": "title", "authors:list": "author", "topic": "../@topic"}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    spex.spark.register(session)
    yield session
    session.stop()


def configured(reader, columns=COLUMNS, **options):
    reader = reader.format("spex").option("record", "/bib/article").options(**options)
    return reader.option("columns", json.dumps(columns)) if columns else reader


def dicts(frame):
    return [row.asDict() for row in frame.collect()]


def test_one_file_is_split_with_and_without_an_index(spark, tmp_path):
    (path := tmp_path / "bib.xml").write_bytes(bibliography(300))
    expected = list(spex.rows("/bib/article", path, COLUMNS))

    def partitions_with(split_bytes):
        frame = configured(spark.read, split_bytes=split_bytes).load(str(path))
        found = dicts(frame.withColumn("partition", functions.spark_partition_id()))
        partitions = {row.pop("partition") for row in found}
        assert found == expected
        return len(partitions)

    size = path.stat().st_size
    assert partitions_with(size // 4 + 1) == 4
    (location,) = spex.spark.index(spark, path, split_bytes=size // 2 + 1)
    assert os.path.dirname(location) == str(tmp_path)
    assert partitions_with(size // 4 + 1) == 2  # The index has only one cut.


def test_fields_nest_in_the_schema(spark, tmp_path):
    xml = "<bib><article><a k='x' n='1'/><a k='y'/></article><article/></bib>"
    (path := tmp_path / "bib.xml").write_text(xml)
    columns = {"a:rows": "a", "a.n:int": "@n", "m:map": "a", "m.key": "@k", "m.value": "@n"}
    expected = [{"a": [{"n": 1}, {"n": None}], "m": {"x": "1", "y": None}}, {"a": [], "m": {}}]
    messages = spark.createDataFrame([(xml,)], "xml string")
    for frame in (
        configured(spark.read, columns).load(str(path)),
        messages.select(functions.inline(spex.spark.rows("//article", "xml", columns))),
    ):
        assert (
            frame.schema.simpleString() == "struct<a:array<struct<n:bigint>>,m:map<string,string>>"
        )
        assert [row.asDict(recursive=True) for row in frame.collect()] == expected


def test_xpath_3_reaches_the_workers(spark, tmp_path):
    xml = "<bib>" + "<article t='x y' n='1'/><article t='y' n='?'/><article/>" * 20 + "</bib>"
    (path := tmp_path / "bib.xml").write_text(xml)
    record = "/bib/article[tokenize(@t) = 'y']"
    columns = {"words:list": "tokenize(@t)", "n:int": "xs:integer(@n) + 1"}
    files = configured(spark.read, columns, record=record, on_error="null", split_bytes=600)
    messages = spark.createDataFrame([(xml,)], "xml string")
    rows = spex.spark.rows(record, "xml", columns, on_error="null")
    for frame in files.load(str(path)), messages.select(functions.inline(rows)):
        assert dicts(frame) == [{"words": ["x", "y"], "n": 2}, {"words": ["y"], "n": None}] * 20


def test_a_folder_with_columns_that_nobody_named(spark, tmp_path):
    (tmp_path / "a.xml").write_bytes(bibliography(40))
    (tmp_path / "b.xml.gz").write_bytes(gzip.compress(bibliography(5, 40)))
    (tmp_path / "c.xml").write_bytes(b"<bib><article><year>1</year></article></bib>")
    frame = configured(spark.read, None, split_bytes="4KB").load(f"file://{tmp_path}")
    assert dicts(frame) == list(spex.rows("/bib/article", tmp_path))


def test_a_stream_goes_on_after_a_restart(spark, tmp_path):
    (folder := tmp_path / "in").mkdir()

    def run():
        stream = configured(spark.readStream, split_bytes=3000).load(str(folder))
        writer = stream.writeStream.option("checkpointLocation", str(tmp_path / "checkpoint"))
        query = writer.format("json").trigger(availableNow=True).start(str(tmp_path / "out"))
        assert query.awaitTermination(120)
        lines = (line for part in (tmp_path / "out").glob("*.json") for line in part.open())
        return sorted(json.loads(line)["key"] for line in lines)

    (folder / "m.xml").write_bytes(bibliography(30))
    (folder / "n.xml").write_bytes(bibliography(5, 30))
    assert run() == list(range(35))
    (folder / "n.xml").unlink()
    (folder / "a.xml").write_bytes(bibliography(5, 35))  # It sorts first, and looks old.
    os.utime(folder / "a.xml", (0, 0))
    assert run() == list(range(40))


def test_messages_become_rows(spark):
    latin = "<?xml version='1.0' encoding='latin-1'?>"
    text = latin + "<m at='2024-01-02T03:04:05Z'><t n='1'>é</t><t n='x'/></m>"
    messages = [(text, text.encode("latin-1")), ("<m>", b"<m>"), (None, None), ("<m/>", b"<m/>")]
    frame = spark.createDataFrame(messages, "text string, value binary")
    columns = {"n:int": "@n", "t": ".", "at:timestamp": "../@at"}
    parsed = [spex.spark.rows("/m/t", name, columns, on_error="null") for name in frame.columns]
    found = frame.select(*parsed).toArrow()
    at = datetime.datetime(2024, 1, 2, 3, 4, 5, tzinfo=datetime.UTC)
    expected = [[{"n": 1, "t": "é", "at": at}, {"n": None, "t": "", "at": at}], None, None, []]
    assert [column.to_pylist() for column in found.columns] == [expected, expected]


def test_types_and_the_first_number_reach_every_task(spark, tmp_path):
    later = "<article at='20240305'><p>0.10</p><t> x </t></article>" * 100
    (path := tmp_path / "bib.xml").write_text(f"<bib><article at='7'/>{later}</bib>")
    columns = {"at:timestamp": "@at", "p:list(decimal(20,2))": "p", "t": "t"}
    frame = configured(spark.read, columns, split_bytes=3000, trim=True).load(str(path))
    assert frame.schema["p"].dataType.simpleString() == "array<decimal(20,2)>"
    assert frame.toArrow().to_pylist() == list(spex.rows("/bib/article", path, columns, trim=True))

    messages = spark.createDataFrame([("<a>1700000000</a>",), ("<a>20240305</a>",)], "xml string")
    rows = spex.spark.rows("/a", "xml", {"at:timestamp": "."}, on_error="null")
    found = messages.select(functions.inline(rows)).toArrow()["at"].to_pylist()
    assert found == [datetime.datetime.fromtimestamp(1700000000, datetime.UTC), None]


def test_every_type_arrives_also_nested(spark, tmp_path):
    at = datetime.datetime(2024, 1, 2, 3, 4, 5, tzinfo=datetime.UTC)
    samples = {
        "string": ("x", "x"),
        "int": ("7", 7),
        "float": ("0.5", 0.5),
        "bool": ("true", True),
        "decimal(20,2)": ("0.10", Decimal("0.10")),
        "date": ("2024-01-02", at.date()),
        "timestamp": ("2024-01-02T04:04:05+01:00", at),
        "timestamp(ms)": ("1704164645000", at),
        "xml": ("x", "<v8>x</v8>"),
    }
    columns, expected, cells = {"s:rows": "."}, {"s": [{}]}, ""
    for n, (kind, (text, value)) in enumerate(samples.items()):
        cells += f"<v{n}>{text}</v{n}>"
        columns |= dict.fromkeys((f"v{n}:{kind}", f"l{n}:list({kind})", f"s.v{n}:{kind}"), f"v{n}")
        columns |= {f"m{n}:map": f"v{n}", f"m{n}.key": "name()", f"m{n}.value:{kind}": "."}
        expected |= {f"v{n}": value, f"l{n}": [value], f"m{n}": [(f"v{n}", value)]}
        expected["s"][0][f"v{n}"] = value
    (path := tmp_path / "a b.xml").write_text(xml := f"<bib><article>{cells}</article></bib>")
    messages = spark.createDataFrame([(xml,)], "xml string")
    for frame in (
        configured(spark.read, columns).load(path.as_uri()),
        messages.select(functions.inline(spex.spark.rows("//article", "xml", columns))),
    ):
        assert frame.toArrow().to_pylist() == [expected]
