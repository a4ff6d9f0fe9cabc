"""Cases small enough to check by eye."""

import re

import pytest

import corpora
import spex
from spex.creeks.program import compile_creeks
from tests.cli.helpers import ROOT

PAPER = b'<A><B y="5"><C x="1"><D/></C><C x="2"/></B><B y="6"><C x="4"/></B><E y="5"/></A><A/>'
DTD = ROOT / "corpora/shop.dtd"


def run(expressions, xml, **options):
    return b"".join(spex.creek(expressions, xml, **options)).decode()


def test_the_selection_of_the_paper(engine):
    assert run("| * | B.y = 5 | + | + |", PAPER, engine=engine) == (
        '<A><B y="5"><C x="1"><D/></C><C x="2"/></B></A>\n<A/>\n'
    )


def test_the_aggregation_of_the_paper(engine):
    assert run("| * | - | sum(C.x) | * |", PAPER, engine=engine) == (
        '<A><B y="5"><C x="1"><D/></C><C x="2"/><sum of="C.x">3</sum></B>'
        '<B y="6"><C x="4"/><sum of="C.x">4</sum></B><E y="5"><sum of="C.x">0</sum></E></A>\n<A/>\n'
    )


@pytest.mark.parametrize(
    ("expressions", "xml", "expected"),
    [
        ("*|b", "<a><b/><c/></a>", "<a><b/></a>"),
        ("| 3 < a.n OR a.@n == 1 |", '<a n="1"/><a n="2"/><a n="4"/>', '<a n="1"/> <a n="4"/>'),
        ("| a.n >= '10' |", '<a n="9"/><a n="10.0"/>', '<a n="10.0"/>'),
        ("| a.s = '|' |", '<a s="|"/><a/>', '<a s="|"/>'),
        (
            "| * | p.ns = 0 |",
            "<w><p><ns>1</ns></p><p><t/><ns>0</ns>x</p></w>",
            "<w><p><t/><ns>0</ns>x</p></w>",
        ),
        ("| a.n = 2 |", '<a><n>1</n><n>2</n></a><a n="1"><n>2</n></a>', "<a><n>1</n><n>2</n></a>"),
        ("| a.@n = 2 |", '<a><n>2</n></a><a n="2"/>', '<a n="2"/>'),
        ("| a.n = 2 | t |", "<a><t/><n>2</n></a>", "<a><t/></a>"),
        (["| * | t |", "| a.n = 2 |"], '<a><t/><n>2</n></a><a n="2"/>', '<a n="2"/>'),
        ("| - | b.n > a.n |", '<a><b n="1"/><b n="3"/><n>2</n></a>', '<a><b n="3"/></a>'),
        ("| sum(a.n) |", "<a><n>2</n></a>", '<a><n>2</n></a> <sum of="a.n">2</sum>'),
        ("| a.b |", '<a.b/><a b=""/><a/>', '<a.b/> <a b=""/>'),
        (r"| a.b.c\.d = 1 |", '<a.b c.d="1"/><a/>', '<a.b c.d="1"/>'),
        ("| größe.नाम = 1 |", '<größe नाम="1"/><a/>', '<größe नाम="1"/>'),
        (
            "| sum | not | left |",
            "<sum><not><left/><a/></not></sum>",
            "<sum><not><left/></not></sum>",
        ),
        ("| * |", "<?p?><!--c--><a><![CDATA[<]]></a> <b/>", "<?p?> <!--c--> <a>&lt;</a> <b/>"),
        ("| * |", '<!DOCTYPE a [<!ENTITY e "x">]><a k="&e;&#10;"/>', '<a k="x&#10;"/>'),
        (["| b |", "| count(*) |", "| count |"], "<a/>", '<count of="*">0</count>'),
        (
            "| * | count(b) | count(c) |",
            "<a><b/></a>",
            '<a><b><count of="c">0</count></b><count of="b">1</count></a>',
        ),
        (
            "| * | p:b.p:k = 1 |",
            '<a xmlns="d" xmlns:p="u"><p:b p:k="1"/><p:b k="1"/></a>',
            '<a xmlns="d" xmlns:p="u"><p:b p:k="1"/></a>',
        ),
    ],
)
def test_cases(engine, expressions, xml, expected):
    assert run(expressions, xml.encode(), engine=engine).replace("\n", " ").strip() == expected


def test_bound_prefixes_and_variables():
    xml = b'<a xmlns="u" n="2"/><a xmlns="v" n="2"/><a xmlns="u" n="1"/>'
    found = run("| p:a.n > $n |", xml, namespaces={"p": "u"}, variables={"n": 1})
    assert found == '<a xmlns="u" n="2"/>\n'


def test_partners_keep_their_namespaces(engine):
    ours = b'<r xmlns="d"><a k="1"/></r>'
    theirs = b'<r xmlns:p="u"><b k="1" p:x="y"/></r><r xmlns="e"><b k="1"/></r>'
    assert run("| * | join(a.k = b.k) within 1 |", ours, join=theirs, engine=engine) == (
        '<r xmlns="d"><a k="1"><b xmlns:p="u" xmlns="" k="1" p:x="y"/>'
        '<b xmlns="e" k="1"/></a></r>\n'
    )


def test_a_window_of_time_includes_both_ends(engine):
    times = ("09:58:59Z", "09:59:00", "11:01:00+01:00", "10:01:00Z", "10:01:01Z")
    theirs = "".join(f'<b k="" t="2025-01-01T{time}"/>' for time in times).encode()
    ours = b'<a k="" t="2025-01-01T10:00:00Z"/>'
    found = run("| join(a.k = b.k) within 1 minute on a.t, b.t |", ours, join=theirs, engine=engine)
    assert re.findall('<b k="" t=".{11}(.*?)"', found) == list(times[1:4])


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (b'<b t="2"/><b t="1"/>', "element 2 .* second .* in order"),
        (b"<b/>", "b.t = '' is no number"),
    ],
)
def test_times_must_be_times_in_order(theirs, message):
    with pytest.raises(spex.ConversionError, match=message):
        run("| join(a.k = b.k) within 5 on a.t, b.t |", b'<a t="1"/>', join=theirs)


def endless(element):
    number = 0
    while True:
        number += 1
        yield element % number


def test_endless_streams_are_joined_in_bounded_memory(engine):
    ours, theirs = endless(b'<a k="%d"/>'), endless(b'<b k="%d"/>')
    pieces = spex.creek(
        "| join(a.k = b.k) within 2 |", ours, join=theirs, max_memory="10KB", engine=engine
    )
    for number in range(1, 200):
        assert next(pieces) == b'<a k="%d"><b k="%d"/></a>\n' % (number, number)


@pytest.mark.parametrize(
    ("expression", "options", "cause"),
    [
        ("| count(a) by a.k |", {}, "count.a. by a.k"),
        ("| * |", {"sync_every": 10**9}, "--sync-every"),
        ("| join(a.k = b.k) within 1e9 |", {"join": b'<b k=""/>' * 999}, "window"),
    ],
)
def test_the_memory_limit(engine, expression, options, cause):
    with pytest.raises(spex.LimitError, match=cause):
        run(expression, endless(b'<a k="%d"/>'), max_memory="10KB", engine=engine, **options)


@pytest.mark.parametrize(
    ("sync_every", "expected"),
    [
        (1, ['<r><a x="1"/><sum of="a.x">1</sum></r>\n', "<r", '><sum of="a.x">0</sum></r>\n']),
        (3, ['<r><a x="1"/>', '<sum of="a.x">1</sum></r>\n<r><sum of="a.x">0</sum></r>\n']),
    ],
)
def test_output_waits_only_for_the_next_message(engine, sync_every, expected):
    chunks = iter([b'<r><a x="1"/></r>', b"<r>", b"</r>"])
    pieces = spex.creek("| - | sum(a.x) |", chunks, sync_every=sync_every, engine=engine)
    assert [piece.decode() for piece in pieces] == expected


def test_common_operators_are_built_once():
    def kinds(queries):
        return [each.kind for each in compile_creeks(queries).first.network.transducers]

    common = "| a.x > 1 |"
    both = kinds({"one": [common, "| * | b |"], "two": [common, "| * | c |"]})
    assert both.count("compare") == kinds({"one": [common]}).count("compare") == 1


def test_the_shop_agrees_with_xpath():
    xml = b"".join(corpora.generate("receipts", 30_000))
    groups = spex.creek("| - | + | + | sum(item.price) by item.group |", xml, schema=DTD)
    totals = {re.search('key="(.*?)"', m.xml)[1]: m.value for m in spex.select("//sum", groups)}
    assert len(totals) == 8
    for group, total in totals.items():
        assert float(total) == spex.evaluate(f"sum(//item[@group = '{group}']/@price)", xml)


@pytest.mark.parametrize(
    ("expression", "message", "column"),
    [
        ("", "empty", 0),
        ("| a | | b |", "empty", 6),
        ("| a.x = b |", "in quotes: 'b'", 8),
        ("| a > 1 |", "name the attribute", 2),
        ("| a.x = 'b |", "closing quote", 8),
        ("| a.x = |", "a name such as", 8),
        ("| a.x = 1 and b.x = 1 |", "both names", 10),
        ("| * | a.x = b.x |", "mark the level of b", 12),
        ("| summ(a.x) |", "did you mean sum", 2),
        ("| sum(a) |", "as in a.x", 6),
        ("| a b |", "should end here", 4),
        ("/a/b", "no paths", 0),
        ("| a.x = $v |", "--arg v", 8),
        ("| join(a.k = b.k) |", "needs a window", 18),
        ("| join(a.k = b.k) within 5 hours |", "name the time", 33),
        ("| a.x = '\udcff' |", "UTF-8", 9),
    ],
)
def test_mistakes_are_pointed_at(expression, message, column):
    with pytest.raises(spex.QueryError, match=message) as caught:
        spex.creek(expression, b"<a/>")
    assert str(caught.value).splitlines()[-1].index("^") - 2 == column


@pytest.mark.parametrize(
    ("expressions", "message"),
    [
        ("| * | receipt |", "level 2 has no element receipt; there can be day"),
        ("| * | * | receipt.til = 1 |", "no attribute or child til; did you mean till"),
        ("| * | * | * | * | count(*) |", "level 5 has no element"),
        ("| * | * | - | count(item) by till.id |", "level 4 or above has no element till"),
        (["| * | * | * | payment |", "| * | * | - | sum(item.price) |"], "no element item"),
        (["| - | count(day) |", "| * | count.key = 1 |"], "no attribute or child key"),
    ],
)
def test_what_cannot_fit_the_schema_is_refused(expressions, message):
    with pytest.raises(spex.QueryError, match=message):
        spex.creek(expressions, "missing.xml", schema=DTD)


@pytest.mark.parametrize(
    "expressions",
    [
        "| receipt | item.price > 1 or payment |",
        ["| * | - | + | count(item) by receipt.till |", "| * | * | count.key = 1 |"],
    ],
)
def test_what_fits_the_schema_runs_as_without_it(expressions):
    shop = ROOT / "corpora/shop.xml"
    assert run(expressions, shop, schema=DTD) == run(expressions, shop)


def test_an_element_that_waits_for_a_child_is_held_within_the_limit(engine):
    xml = b"<a>" + b"<b>text</b>" * 5000 + b"</a>"
    with pytest.raises(spex.LimitError, match=r"a\.@n never does"):
        run("| a.n = 1 |", xml, engine=engine, max_memory=20_000)
    assert run("| a.@n = 1 |", xml, engine=engine, max_memory=20_000) == ""
