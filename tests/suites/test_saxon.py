"""Queries of XPath 3.1 on real documents, compared with Saxon-HE in its compatibility mode."""

import tomllib
from pathlib import Path

import pytest
from lxml import etree
from saxonche import PySaxonProcessor

from benchmarks.suites import language
from tests.cli.helpers import spex

from .answers import read_tree

pytestmark = pytest.mark.thorough

QUERIES = tomllib.loads(Path(__file__).with_name("saxon_queries.toml").read_text("utf-8"))
for label, queries in language.QUERIES.items():
    QUERIES.setdefault(language.FILES[label], []).extend(queries)
SMALL = ("camt053.xml", "hamlet.xml")  # enough for the Python engine


@pytest.mark.parametrize("name", QUERIES)
def test_answers_are_those_of_saxon(shared, name):
    path, saxon = shared / "data/real" / name, PySaxonProcessor(license=False)
    text = etree.tostring(read_tree(path).getroot(), encoding="unicode")
    xpath = saxon.new_xpath_processor()
    xpath.set_backwards_compatible(True)
    xpath.set_context(xdm_item=saxon.parse_xml(xml_text=text, encoding="utf-8"))
    for query in QUERIES[name]:
        lines = xpath.evaluate_single(f"string-join(({query}) ! concat(., '\n'))")
        expected = lines.get_string_value(encoding="utf-8").splitlines()
        assert expected, f"{query} finds nothing, so it tests little"
        for engine in ("native", "python") if name in SMALL else ("native",):
            assert spex("-t", "--engine", engine, query, path).out.splitlines() == expected, query
