"""The manual's recipes on real files, beside lxml, and through each library."""

import re
import shlex
import shutil

import pytest
from lxml import etree

import spex
from benchmarks.bench import Bench
from benchmarks.datasets import Datasets
from benchmarks.suites import SUITES
from spex.output.values import EPOCH
from tests.cli.helpers import BOOKS, ROOT
from tests.cli.helpers import spex as command

PAGE = (ROOT / "docs/guide/tour.md").read_text(encoding="utf-8").partition("\n## Recipes\n")[2]
REAL = {
    "wikipedia.xml": "mediawiki-ltgwiki.xml.gz",
    "pubmed.xml": "pubmed.xml.gz",
    "dblp.xml": "dblp-services.xml.gz",
    "map.osm": "osm-austin.osm.gz",
    "Posts.xml": "stackexchange-beer-posts.xml.gz",
    "camt053.xml": "camt053.xml",
}
RECIPES = [shlex.split(line) for line in re.findall(r"(?m)^\$ spex rows (.*)", PAGE)]
HABITS = re.findall(r"`spex ([^`]*) books\.xml([^`]*)`", PAGE)


def timestamp(text):
    moment = EPOCH.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=EPOCH.tzinfo)


CONVERT = {
    "": str,
    "int": int,
    "float": float,
    "date": EPOCH.date().fromisoformat,
    "timestamp": timestamp,
}


def text_of(found):
    return str(found) if isinstance(found, str) else "".join(found.itertext())


def lxml_rows(path, record, columns):
    has_dtd = path.name.startswith("dblp")
    tree = etree.parse(path, etree.XMLParser(load_dtd=has_dtd, resolve_entities=has_dtd))
    for element in tree.iter("{*}*"):
        element.tag = etree.QName(element).localname
    join = {(None, "string-join"): lambda _, nodes, between: between.join(map(text_of, nodes))}
    finders = {heading: etree.XPath(xpath, extensions=join) for heading, xpath in columns.items()}
    for element in tree.xpath(record):
        row = {}
        for heading, find in finders.items():
            name, _, type = heading.partition(":")
            found = find(element)
            if not isinstance(found, list):
                row[name] = CONVERT[type](found)
            elif type == "list":
                row[name] = list(map(text_of, found))
            else:
                row[name] = CONVERT[type](text_of(found[0])) if found else None
        yield row


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore:nothing is named Ustrd")  # True of the real statement.
@pytest.mark.filterwarnings("error::spex.SpexWarning")
@pytest.mark.parametrize("words", RECIPES, ids=lambda words: words[0])
def test_a_recipe_gives_the_rows_of_lxml_in_every_library(shared, words):
    import duckdb
    import polars
    import pyarrow

    record, sample, *options = words
    path = shared / "data/real" / REAL[sample.rpartition("/")[2]]
    pairs = zip(options[::2], options[1::2], strict=True)
    columns = dict(value.split("=", 1) for flag, value in pairs if flag == "-f")
    expected = list(lxml_rows(path, record, columns))
    rows = spex.rows(record, path, columns)
    assert expected
    assert list(rows) == expected
    assert pyarrow.table(rows).to_pylist() == expected
    assert polars.DataFrame(rows).to_dicts() == expected
    assert pyarrow.Table.from_pandas(rows.to_pandas()).to_pylist() == expected
    assert pyarrow.table(duckdb.sql("FROM rows")).to_pylist() == expected


def test_every_format_has_a_recipe():
    assert {words[1].rpartition("/")[2] for words in RECIPES} == set(REAL)


@pytest.mark.parametrize(("before", "after"), HABITS)
def test_a_translated_habit_runs(before, after, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Some of them write files, or edit this one.
    done = command(*shlex.split(before), shutil.copy(BOOKS, tmp_path), *shlex.split(after))
    assert done.status == (1 if "x:title" in before else 0)
    assert re.fullmatch(r"spex: wrote \d records in .*\n" * before.startswith("split"), done.err)


@pytest.mark.heavy
def test_the_benchmark_agrees_with_each_peer(tmp_path):
    if not shutil.which("time"):
        pytest.skip("measuring needs GNU time")
    pytest.importorskip("xml2arrow")
    bench = Bench(Datasets(tmp_path, tmp_path), size=100_000, repeat=1, timeout=60, peers=[])
    rows = SUITES["rows-libraries"](bench).rows
    assert [list(row.outcomes)[1:] for row in rows] == [["xml2arrow"], ["read_xml"]]
    assert all(row.speedup(peer) for row in rows for peer in row.outcomes)
    assert ({row.verdict for row in rows}, bench.problems) == ({"equal"}, [])
