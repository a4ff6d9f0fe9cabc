"""Records as JSON, beside xmltodict."""

import gzip
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import xmltodict
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import spex
from spex.driver import reading, splitting
from tests import strategies
from tests.cli.helpers import spex as run

SPACE = "".join(c for c in map(chr, range(0x20, 0x3001)) if c.isspace())
NO_SPACE = "\u200b\u180e\ufeff\xa1\u2060\U00012000"
MANY = "".join(f"<n{number % 50}>{number}</n{number % 50}>" for number in range(120))
ELEMENTS = [
    "<a/>",
    "<a> \n\t</a>",
    '<a k=""/>',
    "<a><b/><c>1</c><b>2</b><c/><b k='3'/></a>",
    "<a> x <b/> <b/> y <!-- <c/> --><?p <d/>?>z\n</a>",
    "<a k='&quot;&lt;&gt;&amp;lt;&#9;&#10;&#13; \\ /'>&#13; \"\\&#13;&amp;amp;<![CDATA[<&>]]></a>",
    "<a><!--> <b/>--><b>&#13;</b></a>",
    '<p:a k="1" xmlns:p="u" p:k="2" xmlns="v"><b xmlns=""/><p:b/></p:a>',
    f"<a><b>{SPACE}x{SPACE}y{SPACE}</b><b>{SPACE}</b></a>",
    "<a>" + "".join(f"<b>{each}x{each}</b>" for each in NO_SPACE) + "</a>",
    f"<a>{MANY}<a>{MANY}</a></a>",
]


def at_depth(depth, data, **options):
    found = []
    xmltodict.parse(
        data, item_depth=depth, item_callback=lambda _, item: not found.append(item), **options
    )
    return found


@pytest.mark.parametrize("force_list", [(), ("b", "a", "#text")])
@pytest.mark.parametrize("element", ELEMENTS)
def test_an_element_has_the_value_of_xmltodict(element, force_list, engine):
    data = f'<r xmlns:q="w">{element}</r>'.encode()
    expected = at_depth(2, data, force_list=force_list)
    assert list(spex.records("/*/*", data, force_list=force_list, engine=engine)) == expected
    (match,) = spex.select("/*/*", data, engine=engine)
    assert [pickle.loads(pickle.dumps(match)).to_dict(force_list)] == expected


@settings(max_examples=30)
@given(strategies.documents(), st.sets(st.sampled_from("abc")))
def test_any_document_has_the_value_of_xmltodict(document, force_list):
    data = document.encode() if isinstance(document, str) else document
    options = {"force_list": force_list, "disable_entities": False}
    expected = {"/": [xmltodict.parse(data, **options)], "/*/*": at_depth(2, data, **options)}
    for engine in ("native", "python"):
        for xpath, values in expected.items():
            assert list(spex.records(xpath, data, force_list=force_list, engine=engine)) == values
        matches = spex.select("//node() | //@*", data, engine=engine)
        assert [each.to_dict(force_list) for each in matches] == list(
            spex.records("//node() | //@*", data, force_list=force_list)
        )


@pytest.mark.heavy
def test_every_real_file_has_the_value_of_xmltodict(shared):
    paths = [path for path in (shared / "data" / "real").iterdir() if path.suffix != ".dtd"]
    assert len(paths) > 20
    for path in paths:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if "dblp" in path.name or path.name.startswith(("pr-xml", "mondial", "Sigmod", "hamlet")):
            # xmltodict reads neither an external DTD nor a Japanese encoding.
            parser = etree.XMLParser(attribute_defaults=True, resolve_entities=True)
            data = etree.tostring(etree.fromstring(data, parser, base_url=str(path)))
        assert list(spex.records("/", path)) == [xmltodict.parse(data)], path.name


def test_both_engines_print_the_same_lines():
    data = f"<r>{''.join(ELEMENTS)}</r>".encode()
    words = ("--to-json", "-Hn", "--force-list", "c", "/ | //node() | //@* | /r/*/namespace::*")
    assert run(*words, stdin=data) == run(*words, "--engine=python", stdin=data)


def test_other_nodes_give_their_values(engine):
    data = b'<r k=" 1"> x<!-- c --><?p d?></r>'
    assert list(spex.records("/r/@k | /r/node()", data, engine=engine)) == [" 1", " x", " c ", "d"]


def test_the_command_can_name_places_and_stop(tmp_path, engine):
    (path := tmp_path / "a.xml").write_text('<r>\n<a k="é"><b/></a>\n<a>x</a><a/><broken</r>')
    words = ("--to-json", "//a", path, "-m2", "--engine", engine)
    assert run(*words) == (0, '{"@k": "é", "b": null}\n"x"\n', "")
    assert run(*words, "-n", "--force-list=b").out == (
        '{"line": 2, "record": {"@k": "é", "b": [null]}}\n{"line": 3, "record": "x"}\n'
    )
    assert json.loads(run(*words, "-H").out.splitlines()[1]) == {"file": str(path), "record": "x"}


def test_parts_give_the_records_of_one_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "SMALLEST_SPLIT_BYTES", 1)
    monkeypatch.setattr(splitting, "PART_BYTES", 4096)
    lines = (f'<a k="{number}"><b>x</b></a>\n' for number in range(2000))
    (path := tmp_path / "a.xml").write_text(f'<r xmlns:p="u">{"".join(lines)}</r>')
    expected = [{"line": n + 1, "record": {"@k": str(n), "b": ["x"]}} for n in range(2000)]
    outcome = run("--to-json", "-n", "--force-list=b", "--threads=2", "--stats", "//a", path)
    assert json.loads(outcome.err)["parts"] > 2
    assert list(map(json.loads, outcome.out.splitlines())) == expected
    with ThreadPoolExecutor(2) as pool:
        options = {"force_list": "b", "line_number": True, "split_bytes": 5000}
        assert list(spex.records("//a", path, executor=pool, **options)) == expected


def test_a_record_may_be_large_and_spilled():
    data = b"<r><a>" + b"<b>0123456789</b>" * 200_000 + b"</a><z/></r>"
    assert list(spex.records("/r[z]/a", data, max_memory="1MB")) == [
        {"b": ["0123456789"] * 200_000}
    ]


def test_a_record_may_be_deep(tmp_path):
    (path := tmp_path / "a.xml").write_text("<a>" * 90_000 + "</a>" * 90_000)
    assert run("--to-json", "/a", path).out == '{"a": ' * 89_999 + "null" + "}" * 89_999 + "\n"
    with pytest.raises(spex.LimitError, match="nested too deeply"):
        list(spex.records("/a", path))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--to-json", "count(/)"], "this query gives a number"),
        (["--to-json", "-t", "/"], "exclude each other"),
        (["--force-list", "a", "/"], "needs --to-json"),
    ],
)
def test_wrong_usage_is_named(words, message):
    outcome = run(*words)
    assert outcome.status == 2
    assert message in outcome.err


def test_wrong_arguments_are_refused_at_once():
    with pytest.raises(spex.QueryError, match="instead of records"):
        spex.records("count(/)", b"")
    with pytest.raises(TypeError, match="force_list"):
        spex.records("/", b"", force_list=True)
