"""What a schema changes in a plan, and when answers come."""

import pickle

import pytest

import spex
from spex.options import Delivery, Reading
from spex.plan import compile_query
from spex.plan.schema.assumptions import assumptions
from tests.cli.helpers import BOOKS
from tests.engines.running import ENGINES, finish, take_all

DTD = BOOKS.with_suffix(".dtd")
BOOK = "<library><shelf><book id='1'><title>T</title>"


def start(engine, xpath, schema=DTD):
    return ENGINES[engine](compile_query(xpath, schema=schema)).start(Reading(), Delivery(), print)


def statements(xpath, schema=DTD):
    network = compile_query(xpath, schema=schema).network
    return [each.rpartition(": ")[0] for each in assumptions(network)]


# A query, all that it assumes, and a document that breaks the last of that.
ASSUMED = [
    (
        "/library/shelf/book/title",
        ["/library//title occurs only as /library/shelf/book/title"],
        "<library><shelf><title/></shelf></library>",
    ),
    (
        "//shelf[@topic]/book/note",
        ["//shelf holds no other shelf", "//shelf//note occurs only as //shelf/book/note"],
        "<shelf><note/></shelf>",
    ),
    ("//book[title]", ["every //book has a child title"], "<book><author/></book>"),
    ("//book[.//em]/@id", [], None),
    ("//shelf//book", ["//shelf holds book only as a child"], "<shelf><a><book/></a></shelf>"),
    ("//em[1]", ["no element but note has a child em"], "<title><em/></title>"),
    ("//*[em]", ["no element but note has a child em"], "<title><em/></title>"),
    (
        "//book[not(price)]",
        ["in //book, no price comes after note"],
        "<book><note/><price/></book>",
    ),
    ("//book[title = 'x']", ["//book has at most one title"], "<book><title/><title/></book>"),
    (
        "//book/author[last()]",
        ["in //book, no author comes after price or note"],
        "<book><price/><author/></book>",
    ),
    ("//book[string(title)]", [], None),
    ("//title", [], None),
    ("/library/shelf", [], None),
]


@pytest.mark.parametrize(("xpath", "expected", "broken"), ASSUMED)
def test_each_assumption_is_listed_and_checked(engine, xpath, expected, broken):
    assert statements(xpath) == expected
    options = {"schema": DTD, "engine": engine}
    assert spex.evaluate(xpath, BOOKS, **options) == spex.evaluate(xpath, BOOKS)
    if broken:
        with pytest.raises(spex.SchemaError, match="Earlier results may be wrong") as raised:
            spex.evaluate(xpath, broken.encode(), **options)
        assert f": {expected[-1]}." in raised.value.reason


def test_explain_lists_them():
    assert "assumptions\n  every //book has" in str(spex.explain("//book[title]", schema=DTD))
    assert "assumptions\n  none" in str(spex.explain("//title", schema=DTD))
    assert "assumptions" not in str(spex.explain("//book[title]"))


def test_nothing_else_is_checked(engine):
    invalid = b"<x><book id='1'><author/><y/><author/><price/><price/></book><book id='2'/></x>"
    found = spex.evaluate("//book[not(price)]/@id", invalid, schema=DTD, engine=engine)
    assert [match.value for match in found] == ["2"]


def test_the_error_has_the_place(engine):
    with pytest.raises(spex.SchemaError) as raised:
        spex.evaluate("//book[title]", b"<a>\n<book k='>'/></a>", schema=DTD, engine=engine)
    assert (raised.value.line, raised.value.column, raised.value.offset) == (2, 14, 17)


@pytest.mark.parametrize(
    ("xpath", "stream", "expected"),
    [
        ("//book[not(price)]/@id", f"{BOOK}<author/><note>", "1"),
        ("//book/author[last()]", f"{BOOK}<author>A</author><author>B</author><price>", "B"),
        ("//book/title[last()]", BOOK, "T"),
        ("//book[not(title = 'x')]/@id", BOOK.removesuffix("T</title>") + "</title>", "1"),
        ("//book[count(author) = 1]/@id", f"{BOOK}<author/><price>", "1"),
        ("//book[author[last()] = 'A']/@id", f"{BOOK}<author>A</author><note>", "1"),
        ("//book/*[not(following-sibling::author)]", f"{BOOK}<author>A</author><price>", "A"),
        ("//book[not(.//price)]/@id", f"{BOOK}<author/><note>", "1"),
        ("//book[author]/@id", "<library><shelf><book id='1'>", "1"),
        ("//*[em]", f"{BOOK}<author/><note><em>E</em></note>", "E"),
    ],
)
def test_the_answer_comes_with_the_last_tag_and_not_without_a_schema(
    engine, xpath, stream, expected
):
    data, last_tag = stream.encode(), stream.rindex("<")
    informed, plain = start(engine, xpath), start(engine, xpath, schema=None)
    informed.feed(data[:last_tag])
    assert take_all(informed) == []
    informed.feed(data[last_tag:])
    assert [match.value for match in take_all(informed)] == [expected]
    plain.feed(data)
    assert take_all(plain) == []


def test_a_search_of_descendants_ends_with_the_last_branch_that_can_hold_them(engine, tmp_path):
    schema = tmp_path / "site.dtd"
    schema.write_text(
        "<!ELEMENT site (people, sales)> <!ELEMENT people (name*)> <!ELEMENT sales (sale*)>"
        "<!ELEMENT name EMPTY> <!ELEMENT sale EMPTY>"
    )
    run = start(engine, "/site[not(.//name)]/sales/sale", schema)
    run.feed(b"<site><people/><sales><sale/>")
    assert len(take_all(run)) == 1
    with pytest.raises(spex.SchemaError, match="no name comes at any depth once sales has"):
        run.feed(b"<sale><name/>")


def test_less_is_held(engine):
    document = f"{BOOK}<note>{'x' * 2_000_000}</note></book></shelf></library>".encode()
    peaks = []
    for schema in (None, DTD):
        run = start(engine, "//book[title = 'other']", schema)
        assert finish(run, document) == []
        peaks.append(run.statistics()["peak_held_bytes"])
    assert peaks[0] > 1_000_000 > 100 * peaks[1]


def test_checks_are_counted_apart_from_steps(engine):
    figures = []
    for xpath, schema in (("/library/shelf/book/title", DTD), ("/library//title", None)):
        # No element comes whole, so both plans run on the network and neither on the tape.
        finish(run := start(engine, xpath, schema), *(bytes([byte]) for byte in BOOKS.read_bytes()))
        figures.append(run.statistics())
    assert [each["assumption_checks"] for each in figures] == [6, 0]
    assert figures[0]["transducer_steps"] == figures[1]["transducer_steps"]


@pytest.mark.parametrize(
    ("xpath", "words"),
    [
        ("//book/titel", "the step titel can never match .*; did you mean title\\?"),
        ("//book[@yaer > 1]", "@yaer .*did you mean @year\\?"),
        ("count(//TITLE/x/y)", "TITLE .*did you mean title\\?"),
        ("//shelf/author", "it occurs in book; there can be book"),
        ("/shelf/book", "at the top of a document; it occurs in library"),
        ("//em/ancestor::boook", "did you mean book\\?"),
        ("//book/title | //zzzz", "zzzz .*there can be author, book"),
        ("//p:title", "did you mean title\\?"),
        ("//book[titel]/string()", "did you mean title\\?"),
        ("//book ! (1, titel cast as xs:date)", "did you mean title\\?"),
        ("for $b in //book return $b/titel", "did you mean title\\?"),
    ],
)
def test_a_step_that_can_never_match_gets_one_warning(xpath, words):
    with pytest.warns(spex.SpexWarning, match=words) as caught:
        spex.compile(xpath, schema=DTD)
    assert len(caught) == 1


@pytest.mark.parametrize(
    "xpath",
    [
        "//em/ancestor::book",
        "//title/following::em[last()]",
        "id('a')/title",
        "//*[lang('de')]",
        "(//em, head(//book))/title",
        "for $b in //book return (for $b in //note return $b/em, $b/title)",
    ],
)
def test_other_steps_get_none(xpath):
    assert compile_query(xpath, schema=DTD).warnings == ()


def test_a_query_keeps_its_schema_in_a_pickle():
    query = pickle.loads(pickle.dumps(spex.compile("//book[title]", schema=DTD)))
    with pytest.raises(spex.SchemaError):
        query.evaluate(b"<book/>")
