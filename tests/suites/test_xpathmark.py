"""XPathMark. Its lists have no answers, so lxml and the naive evaluator give them."""

import pytest
from lxml import etree

import corpora
import spex
from benchmarks import xpathmark

from .. import oracle
from .answers import from_lxml, plain, read_tree

# The published document has no DTD, which leaves the two queries with id() nothing to find.
ID_DECLARATIONS = "".join(f"<!ATTLIST {chr(name)} id ID #IMPLIED>" for name in range(65, 91))
# lxml does not read every decimal as the nearest double, which changes these answers.
ARITHMETIC_ON_DECIMALS = {"D3", "D4", "D5"}
PERFORMANCE_QUERIES = [
    f"{group}{number}"
    for group, count in {"A": 8, "B": 10, "C": 7, "D": 5, "E": 8}.items()
    for number in range(1, count + 1)
]


@pytest.mark.parametrize("doctype", ["", f"<!DOCTYPE A [{ID_DECLARATIONS}]>"], ids=["plain", "ids"])
def test_functional_queries(shared, engine, doctype):
    xml = (shared / "data/xpath/xpathmark-ft-alphabet.xml").read_bytes()
    xml = xml.replace(b"<A ", f"{doctype}<A ".encode())
    document, tree = oracle.Document(xml), etree.fromstring(xml).getroottree()
    queries = xpathmark.functional_queries(shared).values()
    assert len(queries) == 66

    found = {q: plain(spex.evaluate(q, xml, strict=True, engine=engine)) for q in queries}
    assert found == {q: plain(oracle.evaluate(q, document, strict=True)) for q in queries}
    assert found == {q: from_lxml(tree, q) for q in queries}


@pytest.fixture(scope="module", params=["xmark", "generated"])
def auctions(request, shared):
    """A source for spex, and its tree. Only the generated one declares its IDs."""
    if request.param == "xmark":
        path = shared / "data/real/xmark-1mb.xml.gz"
        return path, read_tree(path)
    xml = b"".join(corpora.generate("auctions", 1_200_000))
    return xml, etree.fromstring(xml).getroottree()


@pytest.mark.parametrize("name", PERFORMANCE_QUERIES)
def test_performance_query(shared, auctions, name):
    source, tree = auctions
    query = xpathmark.performance_queries(shared)[name]
    found = plain(spex.evaluate(query, source, strict=True, engine="native"))
    if isinstance(source, bytes) and name != "B10":  # B10 contradicts itself
        assert found, "the generated document is too small to test this query"
    if name in ARITHMETIC_ON_DECIMALS:
        xml = etree.tostring(tree)
        assert found == plain(oracle.evaluate(query, oracle.Document(xml), strict=True))
    else:
        # lxml starts relative paths at the root element.
        assert found == from_lxml(tree, f"/{query}" if query.startswith("site") else query)
