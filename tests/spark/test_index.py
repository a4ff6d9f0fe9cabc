"""The stored index, and what of the data source needs no Java."""

import json
import os
import pickle

import pytest

from spex.cluster.index import read_index, write_index
from spex.cluster.summaries import chain_summaries, stretches
from spex.errors import SourceError
from spex.source.cut import Cut, Excerpt, InputPlace
from spex.source.files import InputFile
from tests.release import stored_text

DOCUMENT = b"<?xml version='1.0'?>\n<r k='1'>\n<a>1</a>\n<a>2</a>\n<a>3</a></r>"
CUTS = [Cut(49, InputPlace(49, 4, 9), (Excerpt(0, DOCUMENT[:21]),), (Excerpt(22, b"<r k='1'>"),))]
VERSION_1 = stored_text("index-1.json")


def stored(path, data=DOCUMENT, time=0):
    path.write_bytes(data)
    os.utime(path, (time, time))
    return InputFile.at(str(path), is_url=False)


def read(file, folder=None):
    warnings = []
    return read_index(file, "utf-8", folder, warnings.append), "".join(warnings)


def test_version_1_is_written_and_read(tmp_path):
    file = stored(tmp_path / "r.xml")
    assert read(file) == (None, "")
    cuts = list(chain_summaries((s, s.summarise()) for s in stretches(file, "utf-8", None, 40)))
    with open(write_index(file, "utf-8", cuts, None)) as index:
        assert json.load(index) == json.loads(VERSION_1)
    (tmp_path / ".r.xml.spex-index").write_text(VERSION_1)
    assert read(file) == (CUTS, "")


@pytest.mark.parametrize(
    ("data", "time", "index", "complaint"),
    [
        (DOCUMENT, 1, VERSION_1, "is stale"),
        (DOCUMENT.replace(b"2", b"7"), 0, VERSION_1, "is stale"),
        (DOCUMENT, 0, VERSION_1.replace('"version": 1', '"version": 2'), "has version 2"),
        (DOCUMENT, 0, VERSION_1[:50], "is damaged"),
        (DOCUMENT, 0, VERSION_1.replace("[49, 4, 9]", '["49", 4, 9]'), "is damaged"),
        (DOCUMENT, 0, "[]", "is damaged"),
    ],
    ids=range(6),
)
def test_an_index_that_does_not_fit_is_not_used(tmp_path, data, time, index, complaint):
    (tmp_path / ".r.xml.spex-index").write_text(index)
    cuts, warning = read(stored(tmp_path / "r.xml", data, time))
    assert cuts is None
    assert complaint in warning


def test_equal_names_share_a_folder_of_indexes(tmp_path):
    files = []
    for cuts, name in ((CUTS, "a"), ([], "b")):
        (tmp_path / name).mkdir()
        files.append(stored(tmp_path / name / "r.xml"))
        write_index(files[-1], "utf-8", cuts, str(tmp_path / "indexes"))
    assert [read(file, str(tmp_path / "indexes"))[0] for file in files] == [CUTS, []]


def source(path, **options):
    pytest.importorskip("pyspark")
    from spex.spark.source import SpexSource

    return SpexSource({"path": str(path), "record": "//a", "columns": '{"n:int": "."}'} | options)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"rowTag": "a"}, "did you mean record"),
        ({"splitbytes": "1"}, "did you mean split_bytes"),
        ({"columns": "{'a': 'a'}"}, "columns is JSON"),
        ({"split_bytes": "-1"}, "no size"),
        ({"strict": "yes"}, "true or false"),
        ({"on_error": "drop"}, "on_error must be"),
    ],
)
def test_mistaken_options(tmp_path, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        source(tmp_path, **options).schema()


def test_a_schema_picks_and_casts(tmp_path):
    stored(tmp_path / "r.xml")
    data_source = source(tmp_path, columns='{"k": "../@k", "n": "."}', split_bytes="20")
    from pyspark.sql.types import IntegerType, StructType

    reader = data_source.reader(StructType().add("n", IntegerType()))
    batches = [batch for each in reader.partitions() for batch in reader.read(each)]
    assert [row for batch in batches for row in batch.to_pylist()] == [{"n": n} for n in (1, 2, 3)]


@pytest.mark.filterwarnings("error")
def test_an_index_that_counts_latin_1_to_the_letter_is_used(tmp_path):
    """Its offsets have two bytes for a character that is now read as the three of a euro sign."""
    content = b"<?xml version='1.0' encoding='ISO-8859-1'?><r>" + b"<a>\x80\xe9</a>" * 20 + b"</r>"
    file = stored(tmp_path / "r.xml", content)
    summaries = ((s, s.summarise()) for s in stretches(file, "iso8859-1", None, 80))
    write_index(file, "iso8859-1", chain_summaries(summaries), None)
    data_source = source(file.location, columns='{"a": "."}', split_bytes="20")
    reader = data_source.reader(data_source.schema())
    partitions = reader.partitions()
    batches = [batch for each in partitions for batch in reader.read(each)]
    assert [row for batch in batches for row in batch.to_pylist()] == [{"a": "€é"}] * 20
    assert len(partitions) == 3


def test_automatic_columns_cover_all_partitions(tmp_path):
    (tmp_path / "r.xml").write_text("<r>" + "<a k='1'/>" * 1100 + "<a><b n='2'/><b/></a></r>")
    options = {"record": "/r/a", "nested": "true", "infer_types": "true", "split_bytes": "4000"}
    data_source = source(tmp_path, **options)
    del data_source.options["columns"]
    schema = data_source.schema()
    assert schema.simpleString() == "struct<@k:bigint,b:array<struct<@n:bigint>>>"
    reader = pickle.loads(pickle.dumps(data_source.reader(schema)))
    batches = [batch for each in reader.partitions() for batch in reader.read(each)]
    assert len(batches) > 1
    last = {"@k": None, "b": [{"@n": 2}, {"@n": None}]}
    assert [row for each in batches for row in each.to_pylist()] == [{"@k": 1, "b": []}] * 1100 + [
        last
    ]


def test_offsets_of_version_1(tmp_path):
    data_source = source(tmp_path, max_files_per_trigger="2")
    reader = data_source.streamReader(data_source.schema())
    assert reader.latestOffset(reader.initialOffset()) == {"version": 1, "files": []}
    a, b, c, d, _ = (stored(tmp_path / f"{name}.xml").location for name in "abcd_")
    (tmp_path / "_temporary").mkdir()
    stored(tmp_path / "_temporary/e.xml")
    start = json.loads(stored_text("spark-offset-1.json").replace("FOLDER", str(tmp_path)))
    end = reader.latestOffset(start)
    assert end == {"version": 1, "files": [a, b, c]}
    (partition,) = reader.partitions(start, end)
    assert [split.file.location for split in partition.value] == [a, c]
    assert reader.latestOffset(end) == {"version": 1, "files": [a, b, c, d]}
    with pytest.raises(SourceError, match="version 2"):
        reader.latestOffset({"version": 2})
