"""Late windows, against traces of the whole run."""

import gzip
import itertools
import random
import re

import pytest

import spex
from spex.network.observed import ObservedMachine
from spex_viewer import rereading, seeking
from tests import strategies
from tests.cli import helpers
from tests.cli.helpers import BOOKS
from tests.viewer.queries import CHEAP, JOIN, SEQUENCES
from tests.viewer.test_command import run_in

RECORDS = "".join(
    f"\n<book n='{n}'><title>é{n}</title><author>{n % 7}</author>"
    f"{'<note>long</note>' * 6 * (n == 21)}<price>{n % 5 * 4}.1</price></book>"
    for n in range(30)
)
SHELF = f"<r xmlns:p='urn:p' k='1'><shelf>{RECORDS}</shelf></r>"
CAN_BE_CUT = [CHEAP, "//@*", "//book[price < 10]", "count(//*)", "avg(//price)", "max(//@n)"]
CAN_BE_CUT += SEQUENCES[:2]
CANNOT = [JOIN, "//title/..", "//book[last()]", "//book[3]", "string(//book[@n = 25])"]
CANNOT += SEQUENCES[2:]


@pytest.fixture(autouse=True)
def started_at(monkeypatch):
    """Small documents get many cuts. It lists the tokens after which the Python engine began."""
    monkeypatch.setattr(seeking, "STRIDE_BYTES", 150)
    monkeypatch.setattr(seeking, "NEAR_TOKENS", 1)
    starts, count_on_from = [], ObservedMachine.count_on_from

    def note(stream, tokens, total):
        starts.append(tokens)
        count_on_from(stream, tokens, total)

    monkeypatch.setattr(ObservedMachine, "count_on_from", note)
    return starts


def essence(frames):
    """Conditions and nodes are numbered from where the Python engine began."""
    plain = (
        frame._replace(
            candidates=[each[1:] for each in frame.candidates if each.is_held],
            conditions=[each[:-1] for each in frame.conditions],
            results=[(r, getattr(r, "line", 0), getattr(r, "offset", 0)) for r in frame.results],
        )
        for frame in frames
    )
    return [re.sub(r"\b([cv])\d+", r"\1", repr(tuple(frame))) for frame in plain]


def outline(frames):
    """Without the conditions, some of which are listed only once a frame has shown them."""
    return essence(f._replace(sentence="", conditions=(), open_conditions=0) for f in frames)


def assert_is_part_of(window, whole, essence=essence):
    first, tags = window[0].token.number, []
    assert essence(window) == essence(whole[first : first + len(window)])
    assert window.earlier_results == sum(len(frame.results) for frame in whole[:first])
    assert window.has_more == (first + len(window) < len(whole))
    for token in (frame.token for frame in whole[:first]):
        tags = {"start": [*tags, token.name], "end": tags[:-1]}.get(token.kind, tags)
    assert window.ancestors == tags


@pytest.mark.parametrize("xpath", CAN_BE_CUT + CANNOT)
def test_a_window_is_that_of_the_whole_run(xpath, started_at):
    document = SHELF.encode()
    whole = spex.trace(xpath, document)
    late = spex.trace(xpath, document, from_=len(whole) - 20, tokens=30)
    assert_is_part_of(late, whole)
    assert len(late) == 20
    assert (max(started_at, default=0) > len(whole) - 90) == (xpath in CAN_BE_CUT)

    number = len(whole.results) * 2 // 3 + 1
    found = spex.trace(xpath, document, at_result=number, tokens=20)
    assert_is_part_of(found, whole)
    releases = [frame.token.number for frame in whole for _ in frame.results]
    assert (found.goal, found.total_results) == (releases[number - 1], len(releases))
    assert found[0].token.number == found.goal - 5


@pytest.mark.parametrize("xpath", ["//book[price < 10]", JOIN, "//title/.."])
def test_the_peak_is_that_of_the_whole_run(xpath):
    document = SHELF.replace("</title><author>", "</title><author>x", 20).encode()
    whole, found = spex.trace(xpath, document), spex.trace(xpath, document, at_peak=True, tokens=12)
    assert_is_part_of(found, whole)
    assert whole[found.goal].held_bytes == max(frame.held_bytes for frame in whole)


@pytest.mark.parametrize(
    ("document", "is_cut"),
    [
        (gzip.compress(SHELF.encode()), True),
        (b"<?xml version='1.0' encoding='latin1'?>" + SHELF.encode("latin1"), True),
        (b"<!DOCTYPE r [<!ENTITY e '<i/>'>]>" + SHELF.replace("é", "&e;").encode(), True),
        (SHELF.replace("<price>", "<!-- <a><b> --><![CDATA[</b><c>]]><price>").encode(), True),
        (RECORDS.encode(), True),
        (SHELF.encode("utf-8-sig"), True),
        (SHELF.encode("utf-16"), False),
    ],
)
def test_any_kind_of_document(document, is_cut, started_at, tmp_path, monkeypatch):
    monkeypatch.setattr(rereading, "MOST_IN_MEMORY", 100)
    (path := tmp_path / "shelf.xml").write_bytes(document)
    whole = spex.trace(CHEAP, document)
    for source in (path, iter([document[:999], document[999:]])):
        assert_is_part_of(spex.trace(CHEAP, source, at_result=15, tokens=16), whole)
    assert len(started_at) == 2 * is_cut


def test_random_queries_and_windows(started_at, monkeypatch):
    monkeypatch.setattr(seeking, "STRIDE_BYTES", 60)
    rng = random.Random(23)
    for _ in range(60):
        records = (strategies.random_document(rng, elements=3, namespaces=False) for _ in range(6))
        document = b"<r>%s</r>" % b"".join(records)
        query = spex.compile(strategies.random_node_set_query(rng, depth=1))
        whole = spex.trace(query, document)
        found = spex.trace(query, document, from_=rng.randrange(10, len(whole) - 1), tokens=4)
        assert_is_part_of(found, whole, outline)
        if whole.results:
            found = spex.trace(query, document, at_result=len(whole.results), tokens=4)
            assert_is_part_of(found, whole, outline)
            assert whole[found.goal].results[-1] == whole.results[-1]
    assert len(started_at) > 10


def test_an_endless_stream_is_read_only_to_the_window():
    endless = itertools.chain([b"<r>"], itertools.repeat(b"<a/>" * 100))
    found = spex.trace("//a", endless, from_=3000, tokens=2)
    assert (found.earlier_results, found.total_results) == (1499, None)


def test_an_error_counts_only_before_the_end_of_the_window():
    document = SHELF.replace("<book n='28'>", "<book n='28'></oops>").encode()
    with pytest.warns(spex.SpexWarning, match="ended early.*oops"):
        found = spex.trace(CHEAP, document, at_result=9, tokens=8)
    assert (found.earlier_results, found.total_results) == (8, None)
    for window in ({"at_result": 18}, {"at_result": 17, "tokens": 99}, {"from_": 9999}):
        with pytest.raises(spex.XMLError, match="oops") as raised:
            spex.trace(CHEAP, document, **window)
        assert raised.value.line == 30


def test_the_command_line():
    run = run_in(helpers.spex("view", "//title", BOOKS, "--at-result=5", "--tokens=8", "-o-").out)
    (frame,) = [each for each in run["frames"] if each["number"] == run["goal"]]
    assert frame["results"] == [list(spex.select("//title", BOOKS))[4].xml]
    assert (frame["firstListed"], run["totalResults"]) == (5, 6)
    assert "only 6 results" in helpers.spex("view", "//title", BOOKS, "--at-result=7").err
    assert "only 117 tokens" in helpers.spex("view", "//title", BOOKS, "--from=118").err
    assert "exclude" in helpers.spex("view", "//title", BOOKS, "--at-peak", "--from=2").err


def test_a_result_among_thousands_of_one_token_is_listed():
    document = b"<r>%s<z/></r>" % b"".join(b"<a k='%d'/>" % n for n in range(1, 1201))
    run = run_in(spex.view("/r[z]/a/@k", document, at_result=1100, tokens=1).html)
    (frame,) = run["frames"]
    assert frame["results"][1100 - frame["firstListed"]] == 'k="1100"'
