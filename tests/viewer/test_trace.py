"""Traces and analyses, against runs that nobody watches."""

import itertools
import json
import random

import pytest

import spex
from tests import strategies
from tests.cli import helpers
from tests.cli.helpers import BOOKS
from tests.engines.agreement import random_stateful_query
from tests.viewer.queries import CHEAP, QUERIES


@pytest.mark.parametrize("xpath", QUERIES)
def test_watching_changes_nothing(xpath):
    trace = spex.trace(xpath, BOOKS)
    answer = spex.evaluate(xpath, BOOKS)
    assert trace.results == (answer if isinstance(answer, list) else [answer])

    plain = json.loads(helpers.spex("--engine=python", "--stats", xpath, BOOKS).err)
    assert [frame.token.number for frame in trace] == list(range(plain["tokens"] + 2))
    assert max(frame.held_bytes for frame in trace) == plain["peak_held_bytes"]
    for frame in trace:
        assert sum(size for _, size in frame.held_by) == frame.held_bytes
        assert all(size > 0 for _, size in frame.held_by)
    assert trace[-1].held_candidates == 0


def test_results_appear_at_the_token_that_decides_them():
    tokens = ["<a>", "<c>", "</c>", "<b>", "</b>", "<c>", "</c>", "</a>"]
    run = spex.compile("//a[b]/c").start()
    fed = [tuple(run.feed(token.encode())) for token in tokens]
    trace = spex.trace("//a[b]/c", "".join(tokens).encode())
    assert [(frame.token.text, frame.results) for frame in trace][1:-1] == list(
        zip(tokens, fed, strict=True)
    )


def test_stacks_conditions_and_candidates():
    trace = spex.trace("//a[b]/c", b"<a><c/><a><c/></a><b/></a>")
    inner_c = trace[5]
    assert [(stack.depth, stack.top) for stack in inner_c.stacks] == [
        (1, (("/", "true"),)),
        (2, (("<a>", "c2"), ("<a>", "c1"))),
        (2, (("<a>", "c2"), ("<a>", "c1"))),
    ]
    assert [(c.name, c.question, c.token) for c in inner_c.conditions] == [
        ("c1", "does <a> have any child::b?", 1),
        ("c2", "does <a> have any child::b?", 4),
    ]
    assert [[(c.token, c.state) for c in frame.candidates] for frame in trace[6:9]] == [
        [(2, "waiting"), (5, "waiting")],
        [(2, "waiting"), (5, "dropped")],
        [(2, "accepted")],
    ]
    assert trace[7].sentence == "</a> makes c2 false and drops the candidate <c>."


def test_a_text_in_pieces_is_one_token():
    trace = spex.trace("//a[. = 'x&y']", b"<a>x&amp;<![CDATA[y]]></a>")
    assert [frame.token.text for frame in trace] == ["", "<a>", "x&y", "</a>", ""]


def test_a_window_has_the_frames_of_the_whole_run():
    whole, window = spex.trace(CHEAP, BOOKS), spex.trace(CHEAP, BOOKS, from_=24, tokens=20)
    assert window.frames == whole.frames[24:44]
    assert window.ancestors == ["library", "shelf", "book", "title"]
    assert (window.earlier_results, window.has_more, whole.has_more) == (1, True, False)


def test_reading_stops_after_the_window():
    endless = itertools.chain([b"<r>"], itertools.repeat(b"<a/>" * 100))
    assert spex.trace("//a", endless)[-1].token.number == 2000
    assert spex.trace("//a", b"<r><a/><b></c>", tokens=3).has_more


def test_much_that_waits_is_counted_but_not_listed():
    frame = spex.trace("//a[@k = following::b/@k]", b"<r>%s</r>" % (b'<a k="1"/>' * 300))[-3]
    assert (frame.held_candidates, len(frame.candidates)) == (300, 24)


@pytest.mark.parametrize(
    ("xpath", "document", "token", "sentence"),
    [
        ("//a", b"<a>x</a>", 3, "</a> is copied into a held candidate and releases result 1."),
        (
            "//a[. = 'y']",
            b"<a>x</a>",
            2,
            "The text “x” makes c1 false and drops the candidate <a>.",
        ),
        ("count(//a[b])", b"<a></a>", 2, "</a> pops the stack of child::b and makes c1 false."),
    ],
)
def test_a_sentence_has_causes_before_their_effects(xpath, document, token, sentence):
    assert spex.trace(xpath, document)[token].sentence == sentence


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: spex.trace("//a", b"<a/>", from_=3), spex.SourceError, "has only 2 tokens"),
        (lambda: spex.trace("//a", b"<a><b></a>"), spex.XMLError, "does not match"),
        (lambda: spex.trace("//a", b"<a/>", tokens=0), ValueError, "at least 1"),
        (lambda: spex.trace("//a", b"<a/>", at_result=2), spex.SourceError, "only 1 result in"),
        (lambda: spex.trace("//a", b"<a/>", at_result=1, from_=2), ValueError, "exclude"),
        (lambda: spex.view("//a", "missing.xml"), spex.SourceError, "missing.xml"),
        (lambda: spex.explain("//a", stage="plan"), ValueError, "syntax, rewrite"),
        (lambda: spex.explain("//a").render("gif"), ValueError, "text, json"),
    ],
)
def test_mistakes(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_display_in_jupyter():
    assert "price" in spex.compile(CHEAP)._repr_svg_()
    assert "where" in spex.explain(spex.compile(CHEAP), stage="logical")._repr_svg_()
    table = spex.trace("//a", b"<a>&lt;b&gt;</a>")._repr_html_()
    assert "&lt;b&gt;" in table
    assert "<b>" not in table


def test_random_queries_give_the_same_results_under_a_trace():
    rng = random.Random(6)
    for _ in range(60):
        document = strategies.random_document(rng, elements=8)
        query = spex.compile(random_stateful_query(rng), engine="python")
        answer = query.evaluate(document)
        expected = answer if isinstance(answer, list) else [answer]
        assert spex.trace(query, document).results == expected, query
