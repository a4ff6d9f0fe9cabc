"""Parts are a few hundred bytes here, so that small documents have many cuts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spex
from spex.driver import reading, splitting
from spex.driver.loop import Driver
from spex.errors import XMLError
from tests.cli.helpers import spex as command
from tests.cluster.test_splits_beside_one_pass import documents

RECORDS = [
    "<a k='1'><b>one</b></a>",
    "\n<a k='2'><b>twö</b><c/></a>",
    "\r\n <a/>",
    "<!-- x><a k='comment'><b/></a> -->",
    "<![CDATA[x> <a k='cdata'><b/></a>]]>",
    "<?p x><a k='instruction'?>",
    "<a k='3'><a k='nested'><b>&e;</b></a> <a><c/></a></a>",
    "<a xmlns:p='inner'><p:b/></a>",
    "text>",
]
RARE = ["</g><g n='2'>", "<c/>", "</g></r><r><g>"]
QUERIES = [
    *("//a", "/r/g/a[b]/@k", "//text()", "//p:b", "count(//a)", "count(//a[../@n = 1]/b)"),
    *("//g[@n = 1]//b", "//a[1]/@k", "//a[last()]", "//g[2]/a/@k", "//g[c]/a/@k", "//b/../@k"),
    *("//a[preceding-sibling::c]/@k", "//a[following-sibling::c]/@k", "/r/g/@n | //@d"),
    *("paths", "paths", "sum(//@k[. > 0])", "avg(/r/g/@n)", "max(//a[b]/@k[. > 0])"),
    *("//a[preceding::c]/@k", "//g[preceding-sibling::g]//b", "//b[ancestor::*[1]/@k = 2]"),
]


def document(records):
    prolog = "<?xml version='1.0'?>\n<!DOCTYPE r [<!ENTITY e '<c/>'><!ATTLIST c d CDATA 'x'>]>"
    return f"{prolog}<r xmlns:p='u'>\n<g n='1' gt='>'>{''.join(records)}</g></r>".encode()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "SMALLEST_SPLIT_BYTES", 0)
        patch.setattr(splitting, "PART_BYTES", 300)
        yield tmp_path_factory.mktemp("split") / "input.xml"


def outcome(xpath, path, threads):
    found = []
    try:
        if xpath == "paths":
            return spex.paths(path, threads=threads).to_dict()
        if xpath.startswith(("count", "sum", "avg", "max")):
            return spex.evaluate(xpath, path, threads=threads)
        found.extend(spex.select(xpath, path, threads=threads))
    except XMLError as error:
        found.append(str(error))
    return found


def parts_used(xpath, path, **options):
    driver = Driver(spex.compile(xpath, **options, threads=3)._job)
    driver.run_through(path)
    return driver.statistics["parts"]


@settings(max_examples=300)
@given(
    st.sampled_from(QUERIES),
    st.randoms(use_true_random=True),
    st.sampled_from([b"", b"", b"<", b"\1"]),
)
def test_answers_and_errors_are_those_of_one_thread(path, xpath, rng, damage):
    data = document(rng.choice(RARE if rng.random() < 0.02 else RECORDS) for _ in range(200))
    at = rng.randrange(len(data))
    path.write_bytes(data[:at] + damage + data[at:])
    assert outcome(xpath, path, 3) == outcome(xpath, path, 1)


@settings(max_examples=100)
@given(documents, st.sampled_from(["paths", "//a", "count(//b)", "//@d"]))
def test_so_with_any_prolog_encoding_and_top_level(path, data, xpath):
    path.write_bytes(data)
    assert outcome(xpath, path, 3) == outcome(xpath, path, 1)


def test_a_doctype_between_top_level_elements_applies_from_there(path):
    plain = "<a/>\n" * 400
    path.write_text(
        f"{plain}<!DOCTYPE a [<!ATTLIST a d CDATA 'x'>]>{plain}<?xml version='1.0'?>{plain}"
    )
    assert outcome("count(//@d)", path, 3) == outcome("count(//@d)", path, 1) == 400


@pytest.mark.parametrize(
    "text",
    [
        "<r>" + "<a><b/></a>" * 300 + "<c><b/></c>" * 300 + "<d><d><b/></d></d>" * 300 + "</r>",
        "<r>" + "".join(f"<s{n}>{'<a><b/></a>' * 300}</s{n}>" for n in range(3)) + "</r>",
        "<a><b/></a>\n" * 900,
        "<?xml version='1.0' encoding='latin-1'?><r>" + "<a><b>é</b></a>" * 900 + "</r>",
    ],
    ids=["several names", "sections", "no root", "Latin-1"],
)
def test_most_of_such_a_file_is_read_in_parts(path, text):
    path.write_text(text, encoding="latin-1")
    assert parts_used("count(//b)", path) > len(text) / 300 / 2


@pytest.mark.parametrize("xpath", ["//a[b]/@k", "count(//b)", "//g[@n = 1]//b", "sum(//@k)"])
def test_plain_records_are_really_split(path, xpath):
    path.write_bytes(document(RECORDS[:3] * 200))
    assert parts_used(xpath, path) > 10


@pytest.mark.parametrize("xpath", ["//a[last()]", "//g[z]/a", "//a[preceding::c]"])
def test_a_query_that_spans_records_is_not(path, xpath):
    path.write_bytes(document(RECORDS[:3] * 100))
    assert parts_used(xpath, path) == 1


def test_parts_grow_while_their_results_are_few(path, monkeypatch, _parts_keep_their_size):
    path.write_bytes(document(RECORDS[:3] * 400))
    fixed = parts_used("//b", path)
    monkeypatch.setattr(splitting, "LONGEST_STRIDE", _parts_keep_their_size)
    assert 10 < parts_used("//b", path) < fixed / 2
    assert outcome("//b", path, 3) == outcome("//b", path, 1)


def test_a_dtd_is_parsed_once_for_all_parts_but_anew_for_each_run(path, monkeypatch):
    from spex.source.dtd.reader import DtdReader

    reads, read = [], DtdReader.read
    monkeypatch.setattr(DtdReader, "read", lambda *given: reads.append(1) or read(*given))
    path.write_text(f"<!DOCTYPE r SYSTEM 'r.dtd'><r>{'<a/>' * 2000}</r>")
    query = spex.compile("sum(//@d)", threads=3)
    for default in (1, 2):
        path.with_name("r.dtd").write_text(f"<!ATTLIST a d CDATA '{default}'>")
        assert (query.evaluate(path), len(reads)) == (2000 * default, default)


def test_a_part_with_too_many_results_stops_short(path, monkeypatch):
    monkeypatch.setattr("spex.driver.ahead.MOST_HELD_BYTES", 1)
    monkeypatch.setattr(splitting, "BATCH_BYTES", 100)
    path.write_bytes(document(RECORDS[:3] * 100) + b"<")
    assert outcome("//a", path, 3) == outcome("//a", path, 1)


@pytest.mark.parametrize("options", [[], ["--json"], ["-c"], ["-t", "-H"]])
def test_the_command_line_prints_the_same(path, options):
    path.write_bytes(document(RECORDS[:3] * 100)[:-3])
    one, three = (command("--threads", count, *options, "//a", path) for count in (1, 3))
    assert three == one
    assert "truncated" in three.err


def test_latin1_gives_the_offsets_of_utf8(path):
    records = ["<a>x</a>"] * 200 + ["<a>é</a>"] * 200
    path.write_bytes(
        f"<?xml version='1.0' encoding='latin-1'?><r>{''.join(records)}</r>".encode("latin-1")
    )
    assert outcome("//a", path, 3) == outcome("//a", path, 1)
