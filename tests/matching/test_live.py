"""Queries that come and go while a set runs."""

import pickle

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import spex
from spex.matching.live import LiveEngine

XPATHS = ("//b", "/r/a[b = 1]/@n", "//a[not(b)]", "//a[../@v = 'é']/b/text()", "//p:c")
PROLOG = '<!DOCTYPE r [<!ENTITY one "1">]><r v="é" xmlns:p="urn:p">'.encode()
BODIES = (b"<b>&one;</b>", b"<b>2</b><b>1</b>", b"", b"<![CDATA[<a>]]><p:c/>")


def values(named):
    return [(name, match.value) for name, match in named]


@settings(max_examples=60)
@example(bodies=[BODIES[0]] * 3, steps=[(1, "//b"), (34, "//b")])
@given(
    st.lists(st.sampled_from(BODIES), min_size=1, max_size=12),
    st.lists(st.tuples(st.integers(1, 40), st.sampled_from(XPATHS)), max_size=14),
)
def test_a_query_sees_the_records_between_its_coming_and_its_going(engine, bodies, steps):
    records = [b'<a n="%d">%s</a>\n' % pair for pair in enumerate(bodies)]
    document = PROLOG + b"".join(records) + b"</r>"
    starts = [match.offset for match in spex.select("/r/a", document)]
    tag_ends = [document.index(b">", start) + 1 for start in starts]
    queries = spex.QuerySet({"steady": "//a[preceding-sibling::a/b]/@n"}, engine=engine)
    run, found, spans = queries.start(), [], {xpath: [] for xpath in XPATHS}
    at = len(PROLOG)
    found += run.feed(PROLOG)
    for size, xpath in steps:
        found += run.feed(document[at : at + size])
        at += size
        unread = [start for start, end in zip(starts, tag_ends, strict=True) if end > at]
        spans[xpath].append(unread[0] if unread else len(document))
        queries.remove(xpath) if xpath in queries else queries.add(xpath, xpath)
    found += run.feed(document[at:]) + run.close()

    for xpath, changes in spans.items():
        expected = [
            match
            for match in spex.select(xpath, document)
            if sum(change <= match.offset for change in changes) % 2
        ]
        got = sorted((match for name, match in found if name == xpath), key=lambda m: m.offset)
        assert got == expected, xpath
    steady = [match for name, match in found if name == "steady"]
    assert steady == list(spex.select(queries["steady"], document))


def test_a_change_inside_a_loop_follows_the_match_at_hand(engine):
    queries = spex.QuerySet({"n": "//a/@n"}, engine=engine)
    found = []
    for name, match in queries.select(b'<r><a n="1">x</a><a n="2">y</a><a n="3">z</a></r>'):
        found.append((name, match.value))
        if match.value == "2":
            queries.remove("n")
            queries.add("text", "//a")
    assert found == [("n", "1"), ("n", "2"), ("text", "z")]


def test_later_messages_are_not_entered_half_way(engine):
    queries = spex.QuerySet(engine=engine)
    run = queries.start()
    run.feed(b"<m/><m><a/>")
    queries.add("lone", "/m[not(a)]/b")
    second = b'<!DOCTYPE m [<!ENTITY e "own">]><m><b>&e;</b></m>'
    assert values(run.feed(b"<b>no</b></m>" + second) + run.close()) == [("lone", "own")]


def test_record_depth_reaches_deeper_records(engine):
    queries = spex.QuerySet(record_depth=3, engine=engine)
    run = queries.start()
    run.feed(b'<feed><day n="1"><e>early</e>')
    queries.add("first day", "/feed/day[@n = 1]/e")
    assert values(run.feed(b"<e>late</e>")) == [("first day", "late")]


def test_many_single_additions_do_not_pile_up_passes(monkeypatch):
    passes = []
    start = LiveEngine.start
    monkeypatch.setattr(LiveEngine, "start", lambda *a: passes.append(start(*a)) or passes[-1])
    queries = spex.QuerySet()
    run, found = queries.start(), []
    run.feed(b"<r>")
    for number in range(60):
        queries.add(f"q{number}", f"/r/a[@k = {number}]/@k")
        found += run.feed(b'<a k="%d"/><a k="0"/>' % number)
    assert len(passes[0]._crews) <= 6
    assert sorted(values(found)) == sorted(
        [(f"q{n}", str(n)) for n in range(60)] + [("q0", "0")] * 60
    )


def test_an_error_has_its_true_place_after_a_change(engine):
    queries = spex.QuerySet(engine=engine)
    run = queries.start()
    run.feed(b"<r>\n<a/>\n")
    queries.add("a", "//a")
    assert values(run.feed(b"<a>1</a>\n<a></b>")) == [("a", "1")]
    with pytest.raises(spex.XMLError) as raised:
        run.close()
    assert raised.value.line == 4


def test_a_bad_change_leaves_the_set_as_it_was():
    queries = spex.QuerySet({"a": "//a"})
    with pytest.raises(spex.QueryError, match="query 'a': "):
        queries.add("a", "//a[")
    with pytest.raises(KeyError, match="no query named 'b'"):
        queries.remove("b")
    assert dict(pickle.loads(pickle.dumps(queries))) == {"a": "//a"}
