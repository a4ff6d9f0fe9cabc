import tomllib
from pathlib import Path

import pytest

from tests.engines.running import finish, start
from tests.oracle import same_value

SUITES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))
CASES = [(name, xpath) for name, suite in SUITES.items() for xpath in suite["answers"]]


@pytest.mark.parametrize(("name", "xpath"), CASES)
def test_answer_whole_and_bytewise(engine, name, xpath):
    suite = SUITES[name]
    document, expected = suite["document"].encode(), suite["answers"][xpath]
    if suite.get("numbered"):
        xpath, expected = f"({xpath})/@n", list(map(str, expected))
    for chunks in ([document], [bytes([byte]) for byte in document]):
        answer = finish(start(engine, xpath), *chunks)
        if isinstance(answer, list):
            answer = [match.value for match in answer]
        assert same_value(answer, expected)


def test_elements_stand_on_their_own(engine):
    document = b"<r xmlns='u' xmlns:p='v'><a xmlns:p='w' k='&#9;\"'><p:b></p:b>&gt;&#13;</a></r>"
    assert [match.xml for match in finish(start(engine, "/r//*"), document)] == [
        '<a xmlns="u" xmlns:p="w" k="&#9;&quot;"><p:b/>&gt;&#13;</a>',
        '<p:b xmlns="u" xmlns:p="w"/>',
    ]


def test_text_is_taken_past_markup_that_looks_like_its_end(engine):
    (match,) = finish(start(engine, "/a"), b"<a>1<!-->&<-->2<?t ?x>?>3&amp;lt;<b k='>'/>4</a>")
    assert match.value == "123&lt;4"


@pytest.mark.parametrize("cut", range(12))
def test_a_literal_is_found_across_pieces(engine, cut):
    text = "xabcabcabdx"
    document = f"<r><a>{text[:cut]}<b>{text[cut:]}</b></a><a>abcab</a><a>d</a></r>".encode()
    found = finish(start(engine, "//*[contains(., 'abcabd')]"), document)
    assert [match.name for match in found] == ["r", "a", "b"][: 3 if cut <= 4 else 2]


def test_more_states_than_the_automaton_keeps(engine):
    """Which of the last 13 ancestors are `a` makes 8,192 states."""
    names = format(3**12000, "b")[: 19_000 if engine == "native" else 500].translate(
        {48: "a", 49: "b"}
    )
    document = "".join(f"<{n}>" for n in names) + "".join(f"</{n}>" for n in reversed(names))
    answer = finish(start(engine, "count(//a" + "/*" * 13 + ")"), document.encode())
    assert answer == names[:-13].count("a")


def test_a_long_chain_of_futures_settles_without_recursion(engine):
    depth = 50_000 if engine == "native" else 3_000
    document = b"<a>" * depth + b"<b/>" + b"</a>" * depth
    assert finish(start(engine, "count(//a[.//b])"), document) == depth
    abandoned = start(engine, "count(//a[.//c])")
    abandoned.feed(b"<a>" * depth)
    assert abandoned.value() is None


def test_long_and_deep_queries(engine):
    document = b"<a><a><a k='7'/></a></a>"
    assert finish(start(engine, "+".join(["count(//a)"] * 1000)), document) == 3000
    assert finish(start(engine, "count(" + "|".join(["//a[a]"] * 500) + ")"), document) == 2
    nested = "count(//a" + "[self::a" * 190 + "[@k]" + "]" * 190 + ")"
    assert finish(start(engine, nested), document) == 1
    assert finish(start(engine, "count(//a" + "/../a" * 30 + "/ancestor::a)"), document) == 2
