"""Executors as users meet them: many files, URLs, bad input, and real processes."""

import gzip
import zipfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

import spex
from tests.cluster.documents import Inline, bibliography

COLUMNS = {"key:int": "@key", "title": "title", "topic": "../@topic"}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "bib.xml").write_bytes(bibliography(200))
    return tmp_path / "bib.xml"


@pytest.fixture
def pool():
    return Inline()


def rows(source, columns=COLUMNS, **options):
    return list(spex.rows("/bib/article", source, columns, **options))


@pytest.mark.heavy
def test_processes(path):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        split = {"executor": pool, "split_bytes": "4KB"}
        assert rows(path, **split) == rows(path)
        assert rows(path, None, **split) == rows(path, None)
        assert spex.rows("//article", path, COLUMNS, **split).to_pandas().key.sum() == 19900
        assert list(spex.select("//author[2]", path, **split)) == spex.evaluate("//author[2]", path)
        assert spex.evaluate("sum(//@key)", path, **split) == 19900


@pytest.mark.parametrize("xpath", ["count(//article)", "sum(//year)", "//article[year > 1950]"])
def test_a_large_file_is_really_split(path, pool, xpath):
    answer = spex.evaluate(xpath, path, executor=pool, split_bytes=path.stat().st_size // 10 + 1)
    assert (answer, pool.tasks) == (spex.evaluate(xpath, path), 10)


def test_small_files_are_grouped_and_compressed_ones_stay_alone(tmp_path, pool):
    for number in range(6):
        (tmp_path / f"a{number}.xml").write_bytes(bibliography(1, number))
    (tmp_path / "b.xml.gz").write_bytes(gzip.compress(bibliography(500, 6)))
    with zipfile.ZipFile(tmp_path / "c.data", "w") as archive:
        archive.writestr("one.xml", bibliography(9, 506))
        archive.writestr("two.xml", bibliography(9, 515))
    (tmp_path / "notes.txt").write_text("no XML")
    with pytest.warns(spex.SpexWarning, match="not XML.*notes.txt"):
        found = rows(tmp_path, executor=pool, split_bytes=3 * len(bibliography(1)))
    assert ([row["key"] for row in found], pool.tasks) == (list(range(524)), 5)
    assert spex.evaluate("count(//article)", tmp_path / "*.xml*", executor=pool) == 506


def test_a_url_is_read_in_ranges(pool):
    memory = pytest.importorskip("fsspec").filesystem("memory")
    memory.pipe_file("/splits/bib.xml", bibliography(200))
    found = rows("memory://splits/*.xml", executor=pool, split_bytes=4000)
    assert found == rows(bibliography(200))
    assert pool.tasks > 5


def test_latin1_with_a_dtd_beside_it(tmp_path, pool):
    (tmp_path / "bib.dtd").write_text('<!ENTITY uuml "&#252;">')
    prolog = b'<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE bib SYSTEM "bib.dtd">'
    records = bibliography(200).decode().replace("<title>", "<title>&uuml;").encode("latin-1")
    (path := tmp_path / "bib.xml").write_bytes(prolog + records)
    assert rows(path, executor=pool, split_bytes=4000)[-1]["title"] == "üT199 é"
    assert pool.tasks > 5


def test_splits_do_not_check_a_schema(tmp_path, pool):
    (schema := tmp_path / "r.dtd").write_text(
        "<!ELEMENT r (h, a*)><!ELEMENT h EMPTY><!ELEMENT a (#PCDATA)>"
    )
    (path := tmp_path / "r.xml").write_text("<r><h/>" + "<a>1</a>" * 100 + "</r>")
    split = {"executor": pool, "split_bytes": 100, "schema": schema}
    assert spex.evaluate("count(/r/a)", path, **split) == 100
    assert pool.tasks > 5
    with pytest.warns(spex.SpexWarning, match="one task"):
        assert spex.evaluate("count(/r[h]/a)", path, **split) == 100


@pytest.mark.parametrize(
    ("column", "options", "reason"),
    [
        ("/bib/article[1]/title", {}, "absolute path"),
        ("../article[1]/title", {}, "the content of <bib>"),
        ("count(preceding-sibling::*)", {}, "from byte 0 on"),
        ("title", {"engine": "python"}, "native engine"),
        ("title", {"recover": True}, "repair"),
    ],
)
def test_what_is_not_split_says_why(path, pool, column, options, reason):
    with pytest.warns(spex.SpexWarning, match=f"bib.xml is read by one task.*{reason}"):
        found = rows(path, {"c": column}, executor=pool, split_bytes=4000, **options)
    assert found == rows(path, {"c": column})


def test_utf16_is_not_split(path, pool):
    path.write_bytes(bibliography(200).decode().encode("utf-16"))
    with pytest.warns(spex.SpexWarning, match="utf-16"):
        assert rows(path, executor=pool, split_bytes=4000) == rows(bibliography(200))


def test_few_tasks_are_in_flight(path, pool):
    with spex.select("//title", path, executor=pool, split_bytes=500, threads=2) as matches:
        next(matches)
    assert pool.tasks == 4
    assert len(pool.results) < 16


def test_a_bad_value_names_its_record_in_the_whole_file(path, pool):
    path.write_bytes(bibliography(200).replace(b"key='150'", b"key='x'"))
    with pytest.raises(spex.ConversionError) as whole:
        rows(path)
    with pytest.raises(spex.ConversionError, match="record 151") as split:
        rows(path, executor=pool, split_bytes=4000)
    assert str(split.value) == str(whole.value)


@pytest.mark.filterwarnings("ignore:one task reads the rest")
def test_a_file_that_changes_is_refused(path, pool):
    matches = spex.select("//title", path, executor=pool, split_bytes=500, threads=1)
    next(matches)
    path.write_bytes(bibliography(201))
    with pytest.raises(spex.SourceError, match=r"bib\.xml: the file has changed"):
        list(matches)


def test_bytes_are_read_here(pool):
    with pytest.warns(spex.SpexWarning, match="executor is not used"):
        assert len(rows(bibliography(3), executor=pool)) == 3


def test_mistakes(path, pool):
    with pytest.raises(spex.SourceError, match=r"missing\.xml: No such file"):
        rows(path.with_name("missing.xml"), executor=pool)
    with pytest.raises(TypeError, match=r"concurrent\.futures\.Executor, not type"):
        rows(path, executor=ThreadPoolExecutor)
    with pytest.raises(ValueError, match="split_bytes must be at least 1"):
        rows(path, executor=pool, split_bytes=0)
    with pytest.raises(ValueError, match="follow"):
        rows(path, executor=pool, follow=True)
