import pickle

import pytest

import spex

DOCUMENT = (
    b'<r xmlns:p="u"><p:e p:a="&lt;&amp;lt;&#9;>" b=\'"\'>t<i j="1"/></p:e><!--c--><?n d?></r>'
)


@pytest.fixture
def first(engine):
    return lambda xpath: next(spex.select(xpath, DOCUMENT, engine=engine))


def test_attrib_agrees_with_lxml(first):
    match = first("//p:e")
    assert match.attrib == {"p:a": "<&lt;\t>", "b": '"'}
    assert dict(match.to_lxml().attrib) == {"{u}a": "<&lt;\t>", "b": '"'}
    assert first("//@b").attrib == {}


def test_to_lxml_of_every_kind(first):
    assert first("/").to_lxml().getroot().tag == "r"
    assert first("//p:e").to_lxml().tag == "{u}e"
    assert first("//comment()").to_lxml().text == "c"
    assert first("//processing-instruction()").to_lxml().target == "n"
    assert first("//@b").to_lxml() == '"'
    assert first("//text()").to_lxml() == "t"
    assert first("/r/namespace::p").to_lxml() == ("p", "u")


def test_lxml_cannot_hold_two_roots():
    with pytest.raises(spex.SpexError, match="lxml cannot hold the document"):
        next(spex.select("/", b"<a/><a/>")).to_lxml()


def test_a_match_is_a_value(first):
    match = first("//comment()")
    offset = DOCUMENT.index(b"<!--")
    assert match == spex.Match("comment", "", "c", offset, "<!--c-->") != first("//text()")
    assert {pickle.loads(pickle.dumps(match))} == {match}
    assert repr(match) == f"<Match comment at byte {offset}: '<!--c-->'>"
