"""Real documents, read as they lie: compressed, in legacy encodings, beside their DTDs."""

import tomllib
from pathlib import Path

import pytest

import spex

from .answers import from_lxml, plain, read_tree

GROUPS = tomllib.loads(Path(__file__).with_name("real_queries.toml").read_text(encoding="utf-8"))
QUERIES = {name: group["queries"] for group in GROUPS["group"] for name in group["files"]}

# Only the largest files are compressed, and those would take the Python engine too long.
RUNS = [(name, "native") for name in QUERIES]
RUNS += [(name, "python") for name in QUERIES if not name.endswith(".gz") or "pr-xml" in name]


def test_every_document_has_queries(shared):
    documents = [path for path in (shared / "data/real").iterdir() if path.suffix != ".dtd"]
    assert {path.name for path in documents} == set(QUERIES)


@pytest.mark.parametrize(("name", "engine"), RUNS)
def test_answers_are_those_of_lxml(shared, name, engine):
    path = shared / "data/real" / name
    tree = read_tree(path)
    namespaces = {prefix or "d": uri for prefix, uri in tree.getroot().nsmap.items()}
    for query in QUERIES[name]:
        expected = from_lxml(tree, query, namespaces)
        assert expected, f"{query} finds nothing, so it tests little"
        found = spex.evaluate(query, path, strict=True, engine=engine, namespaces=namespaces)
        assert plain(found) == expected, query
