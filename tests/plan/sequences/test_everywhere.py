"""XPath 3.1 in each place that takes an XPath."""

import json

import pytest

import spex
from spex.errors import ConversionError, EvaluationError, QueryError
from spex.native import NativeEngine
from spex.options import Delivery, Reading
from spex.plan import compile_query
from tests.cli import helpers
from tests.driver.test_documents import Inline

DOCUMENT = b'<r><a k="1" t="x y"><b>3</b><b>1</b></a><a k="2" d="2024-02-29"><b>1</b></a></r>'


def run(*words):
    return helpers.spex(*words, stdin=DOCUMENT)


@pytest.mark.parametrize(
    ("words", "status", "out"),
    [
        (["//a/(@k || count(b))"], 0, "12\n21\n"),
        (["//a ! (b[1], 1.50, @k = 1)"], 0, "<b>3</b>\n1.5\ntrue\n<b>1</b>\n1.5\nfalse\n"),
        (["//a/string(@t)"], 0, "x y\n\n"),
        (["//a/concat('\"', @k)"], 0, '"1\n"2\n'),
        (["-t", "-0", "reverse(//b)"], 0, "1\x001\x003\x00"),
        (["-c", "distinct-values(//b)"], 0, "2\n"),
        (["-m", "1", "//a/xs:integer((@d, @k)[1])"], 0, "1\n"),
        (["//z/string()"], 1, ""),
        (["//a/xs:integer((@d, @k)[1])"], 2, "1\n"),
        (["sum(//b/xs:decimal(.))"], 0, "5\n"),
        (["-q", "(//b)[1] eq '3'"], 0, ""),
        (["-q", "(//b)[1] eq '4'"], 1, ""),
        (["--arg", "n", "2", "(1 to xs:integer($n)) ! (. || $n)"], 0, "12\n22\n"),
        (["--pretty", "reverse(//a)[1]"], 0, '<a k="2" d="2024-02-29">\n  <b>1</b>\n</a>\n'),
        (["--to-json", "reverse(//b)"], 0, '"1"\n"1"\n"3"\n'),
        (["--to-json", "//b, 1"], 2, ""),
        (["--color=always", "reverse(//b)[1]"], 0, "\x1b[34m<b>\x1b[0m1\x1b[34m</b>\x1b[0m\n"),
        (["--strict", "//a/string()"], 2, ""),
    ],
)
def test_the_command_line(words, status, out, engine):
    assert run(*words, "--engine", engine)[:2] == (status, out)


def test_json_names_the_kind_of_each_item():
    lines = run("--json", "//a[@d] ! (@k, xs:date(@d), 1, 'x')").out.splitlines()
    assert [json.loads(line)["kind"] for line in lines] == ["attribute", "date", "number", "string"]


def test_columns(engine):
    columns = {
        "words:list": "tokenize(@t)",
        "either": "if (@t) then @t else 'none'",
        "day:date": "@d ! (xs:date(.) + xs:dayTimeDuration('P1D'))",
        "n:int": "(position() to 9)[1]",
        "b:rows": "b[xs:integer(.) = 1]",
        "b.twice:list": "(., .)",
    }
    rows = [*spex.rows("/r/(a | z)", DOCUMENT, columns, engine=engine)]
    assert [[*map(str, row.values())] for row in rows] == [
        ["['x', 'y']", "x y", "None", "1", "[{'twice': ['1', '1']}]"],
        ["[]", "none", "2024-03-01", "2", "[{'twice': ['1', '1']}]"],
    ]


def test_a_column_takes_one_item_and_records_are_a_path():
    with pytest.raises(ConversionError, match="several"):
        list(spex.rows("//a", DOCUMENT, {"word": "tokenize(@t)"}))
    with pytest.raises(QueryError, match="gives a sequence"):
        spex.rows("reverse(//a)", DOCUMENT, {"k": "@k"})


def test_a_column_is_not_computed_for_a_record_that_fails(engine):
    pieces = [b"<r><a n='x'>", b"</a><a n='1'>", b"<ok/></a></r>"]
    rows = spex.rows("//a[ok]", pieces, {"n": "xs:integer(@n)"}, engine=engine)
    assert list(rows) == [{"n": "1"}]


def test_an_error_in_a_column_is_a_value_that_does_not_convert(engine):
    document = b"<r><a n='1'/><a n='x'/><a n='2'/></r>"
    columns = {"n": "xs:integer(@n)", "all:list": "xs:integer(@n), 0"}
    rows = spex.rows("//a", document, columns, engine=engine)
    assert next(rows) == {"n": "1", "all": ["1", "0"]}
    with pytest.raises(ConversionError, match=r"record 2 .* column n: .*'x'.*FORG0001"):
        next(rows)
    with pytest.warns(spex.SpexWarning, match="FORG0001"):
        rows = [*spex.rows("//a", document, columns, engine=engine, on_error="null")]
    assert rows[1:] == [{"n": None, "all": [None]}, {"n": "2", "all": ["2", "0"]}]


def test_a_record_whose_column_ends_the_run_gives_no_row(engine):
    words = "rows", "//a", "-f", "n=count(self::*[xs:integer(@n)])", "--engine", engine
    assert helpers.spex(*words, stdin=b"<r><a n='1'/><a n='x'/></r>")[:2] == (2, "n\n1\n")


def test_an_edit_whose_value_fails_changes_nothing(engine, tmp_path):
    (path := tmp_path / "r.xml").write_bytes(xml := b"<r><a>01</a><a>x</a></r>")
    ran = helpers.spex("edit", "--set-to", "//a", "xs:integer(.)", "-i", path, "--engine", engine)
    assert (ran.status, path.read_bytes()) == (2, xml)
    assert "FORG0001" in ran.err


def test_editing():
    words = "--delete", "//a[tokenize(@t) = 'y']/b", "--set-to", "//@k", "(tokenize(../@t), .)[1]"
    assert run("edit", *words).out == (
        '<r><a k="x" t="x y"></a><a k="2" d="2024-02-29"><b>1</b></a></r>'
    )


def test_sets(engine):
    queries = {f"k{k}": f"//a[@k = ('{k}', '7')]/@k" for k in (1, 2, 3)}
    queries |= {f"t{word}": f"//a[tokenize(@t) = '{word}']/@k" for word in "yz"}
    queries |= {"sum": "sum(//b/xs:decimal(.))", "n": "count(distinct-values(//b))"}
    found = spex.QuerySet(queries, engine=engine).select(DOCUMENT)
    assert {name: getattr(each, "value", each) for name, each in found} == {
        "k1": "1",
        "k2": "2",
        "ty": "1",
        "sum": "5",
        "n": 2.0,
    }


def test_a_set_whose_constant_is_used_twice():
    form = "let $k := '{}' return //a[@k = $k][b = concat($k, '')]/@k"
    found = spex.QuerySet({k: form.format(k) for k in "123"}).select(DOCUMENT)
    assert [(name, each.value) for name, each in found] == [("1", "1")]


def test_in_a_set_each_item_of_a_sequence_is_a_result(engine):
    mixed = "count(//a[1]), '', 'p q', 1 eq 2, -1 div 0, 0.5, 1234567890123456789, (//@k)[1]"
    xpaths = {"t": "//a/tokenize(@t)", "z": "//a/tokenize(@z)", "none": "xs:date(//@z)", "m": mixed}
    queries = spex.QuerySet(xpaths, engine=engine)
    assert list(queries.filter(DOCUMENT)) == [["t", "m"]]
    assert queries.count(DOCUMENT) == {"t": 2, "z": 0, "none": 0, "m": 8}
    items = [1.0, "", "p q", False, float("-inf"), "0.5", "1234567890123456789", "1"]
    found = sorted(queries.select(DOCUMENT), key=lambda pair: pair[0])
    assert repr(found) == repr([*(("m", item) for item in items), ("t", "x"), ("t", "y")])


@pytest.mark.parametrize("way", [{"threads": 3}, {"executor": Inline(), "split_bytes": 500}])
@pytest.mark.filterwarnings("ignore:.*is read by one task")
def test_a_file_in_parts(way, tmp_path, monkeypatch):
    monkeypatch.setattr("spex.driver.splitting.PART_BYTES", 500)
    xml = b"<r k='7'>%s</r>" % b"".join(b"<a k='%d'><b/></a>\n" % (n % 9) for n in range(300))
    (path := tmp_path / "r.xml").write_bytes(xml)
    for query in (
        *("//*/string(@k)", "//a ! (b, @k + 1)", "//a ! position()", "distinct-values(//@k)"),
        *("0, //a/string(@k)", "sum(//a/xs:integer(@k))", "//a[xs:integer(@k) = 1]/path()"),
        *("count(//a[xs:integer(@k) = 1])", "count(distinct-values(//@k))"),
    ):
        assert spex.evaluate(query, path, **way) == spex.evaluate(query, xml), query
    path.write_bytes(xml := xml.replace(b"</r>", b"<a k='x'/></r>"))
    with pytest.raises(EvaluationError, match=f"at byte {len(xml) - 14}:"):
        spex.evaluate("//a/xs:integer(@k)", path, **way)


def test_explaining_and_viewing(tmp_path):
    query = "for $a in /r/(a | z) return tokenize($a/@t)"
    assert "turn_for_into_map" in run("explain", query).out
    assert "2 results" in run("explain", "--analyze", "-", query).out
    trace = spex.trace(query, DOCUMENT)
    assert trace.results == ["x", "y"]
    assert "releases results 1 to 2" in str(trace)
    assert spex.trace("count(distinct-values(//b))", DOCUMENT).results == [2.0]
    assert run("view", query, "-", "-o", tmp_path / "page.html").status == 0


def test_the_native_engine_refuses_a_sequence_that_is_not_planned_as_tables():
    engine = NativeEngine(compile_query("//a ! (@k, 1)"))
    with pytest.raises(ValueError, match="needs `tables`"):
        engine.start(Reading(), Delivery(), print)
