"""The generators keep the promises of corpora/README.md."""

import subprocess
import sys
import zlib
from functools import cache
from pathlib import Path

import pytest
from lxml import etree

from benchmarks import xpathmark
from corpora import SHAPES, generate, parse_size

ROOT = Path(__file__).parent.parent
SIZE = 2_000_000
VARIANTS = ["bibliography-latin1", "bibliography-namespaces"]
COMMAND = [sys.executable, "-S", "-m", "corpora"]  # -S leaves only the standard library


@cache
def document(shape, size=SIZE, seed=0):
    return b"".join(generate(shape, size, seed))


def tree(shape, size=SIZE):
    return etree.fromstring(document(shape, size), etree.XMLParser(huge_tree=True)).getroottree()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_smallest_document_is_well_formed_and_has_a_record(shape):
    assert tree(shape, 0).xpath("/*/*/*")


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape not in VARIANTS])
def test_size_is_near_the_one_asked_for(shape):
    assert len(document(shape)) == pytest.approx(SIZE, rel=0.1 if shape == "auctions" else 0.02)


@pytest.mark.parametrize("shape", SHAPES)
def test_records_vary_too_much_to_compress_like_repetition(shape):
    assert len(zlib.compress(document(shape), 1)) > SIZE / 12


@pytest.mark.parametrize("shape", SHAPES)
def test_the_seed_alone_decides_the_bytes(shape):
    command = [*COMMAND, shape, "20KB", "--seed", "3"]
    piped = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    assert piped == document(shape, 20_000, seed=3) != document(shape, 20_000, seed=4)


@pytest.mark.parametrize(
    ("shape", "keys", "references"),
    [
        ("bibliography", "/bib/*/@key", None),
        ("encyclopedia", "//page/title/text()", None),
        ("map", "//node/@id", "//nd/@ref"),
        ("map", "//way/@id", "//member/@ref"),
        ("treebank", "//sentence/@id", None),
        ("auctions", "//item/@id", "//@item"),
        ("auctions", "//person/@id", "//@person"),
        ("auctions", "//open_auction/@id", "//@open_auction"),
        ("auctions", "//category/@id", "//@*[name() = 'category' or parent::edge]"),
        ("ticks", "/feed/trade/@id", None),
        ("receipts", "/shop/day/receipt/@id", None),
    ],
)
def test_keys_are_unique_and_references_have_targets(shape, keys, references):
    parsed = tree(shape)
    found = parsed.xpath(keys)
    assert len(found) == len(set(found)) > 10
    if references:
        assert set() < set(parsed.xpath(references)) <= set(found)


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_of_the_bibliography_hold_the_same_data(variant):
    def content(shape):
        return [
            (etree.QName(element).localname, element.values(), element.text, element.tail)
            for element in tree(shape, 100_000).iter()
        ]

    assert content(variant) == content("bibliography")


def test_the_latin1_variant_needs_both_its_encoding_and_its_entities():
    assert b"&ouml;" in document("bibliography-latin1")
    assert "ø".encode("latin-1") in document("bibliography-latin1")


def test_the_namespaced_variant_has_no_element_outside_a_namespace():
    namespaces = {etree.QName(e).namespace for e in tree("bibliography-namespaces").iter()}
    assert namespaces == {"urn:example:bib", "urn:example:dc", "urn:example:pub"}


def test_the_encyclopedia_has_escapes_and_every_width_of_utf8():
    text = tree("encyclopedia").xpath("string(/)")
    assert {len(char.encode()) for char in set(text)} == {1, 2, 3, 4}
    assert set('<>&"') <= set(text)


def test_the_map_has_no_text():
    assert tree("map").xpath("normalize-space(/)") == ""


def test_the_treebank_is_deep():
    assert tree("treebank").xpath("boolean(//NN[count(ancestor::*) > 50])")


def test_trades_come_in_time_order():
    times = tree("ticks").xpath("/feed/trade/@ts")
    assert times == sorted(set(times))


def test_receipts_add_up_and_lie_under_their_day():
    parsed = tree("receipts")
    assert parsed.xpath("count(/shop/day)") > 1
    assert not parsed.xpath("//receipt[not(starts-with(@time, ../@date))]")
    assert not parsed.xpath("//receipt[round(100 * (sum(item/@price) - payment/@total)) != 0]")


def test_auctions_are_valid_xmark(shared):
    dtd = etree.DTD(shared / "data/real/auction.dtd")
    dtd.assertValid(etree.fromstring(etree.tostring(tree("auctions").getroot())))


@pytest.mark.thorough
def test_auctions_answer_every_xpathmark_query_that_can_be_answered(shared):
    parsed = tree("auctions")
    unanswered = [
        name
        for name, query in xpathmark.performance_queries(shared).items()
        if not parsed.xpath(f"boolean(/self::node()[boolean({query})])")
    ]
    assert unanswered == ["B10"]


@pytest.mark.parametrize(
    ("name", "query", "expected"),
    [
        (
            "books.xml",
            "//book[price < 10]/title/text()",
            ["One Pass Is Enough", "Bäche und Flüsse"],
        ),
        ("feed.xml", "//*[geo:point]/*[1]/text()", ["Upper weir: rising"]),
        ("letters.xml", "//a[b[.//d or e]]/following-sibling::c/@id", ["1", "3", "4"]),
    ],
)
def test_small_documents_answer_their_example(name, query, expected):
    parsed = etree.parse(ROOT / "corpora" / name)
    assert parsed.xpath(query, namespaces={"geo": "urn:example:geo"}) == expected


@pytest.mark.parametrize("text", ["", "MB", "-1", "3 parsecs"])
def test_a_bad_size_is_refused(text):
    with pytest.raises(ValueError, match="not a size"):
        parse_size(text)


def test_the_command_writes_a_file(tmp_path):
    subprocess.run([*COMMAND, "map", "5KB", "-o", tmp_path / "map.xml"], cwd=ROOT, check=True)
    assert (tmp_path / "map.xml").read_bytes() == document("map", 5000)


def test_the_command_streams_and_ends_quietly_when_its_reader_leaves():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "ticks", "1TB"], cwd=ROOT, **pipes) as process:
        assert process.stdout.read(5) == b"<?xml"
        process.stdout.close()
        assert process.stderr.read() == b""
