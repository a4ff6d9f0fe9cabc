"""`--analyze` on both engines."""

import json

import pytest

import spex
from tests.cli import helpers
from tests.cli.helpers import BOOKS
from tests.viewer.queries import JOIN, QUERIES, SEQUENCES


def loads(xpath, document, **options):
    found = spex.explain(xpath, analyze=document, **options).to_dict()
    return found["analysis"], found["network"]["transducers"]


def test_what_a_branch_sees_and_holds(engine):
    analysis, transducers = loads("//a[b]", b"<a><a><a>xyz<b/></a></a><c/></a>", engine=engine)
    named = {each["label"]: each for each in transducers}
    assert (analysis["tokens"], named["in"]["tokens"], analysis["results"]) == (11, 11, 1)
    assert named["scope"]["tokens"] == {"python": 3, "native": 0}[engine]  # It has a shortcut.
    branch = named["child::b"]  # the start and end of each `a`, and the start of `b`
    assert (branch["tokens"], branch["peak_stack_depth"], analysis["engine"]) == (7, 3, engine)
    one = loads("//a[b]", b"<a>xyz<b/></a>", engine=engine)[1][branch["id"]]
    assert branch["peak_held_bytes"] == 3 * one["peak_held_bytes"] > 0


def test_the_side_of_a_join_that_grows_is_blamed(engine):
    books = "".join(f"<book><author>{n}</author><author>x</author></book>" for n in range(200))
    explained = spex.explain(JOIN, analyze=f"<r>{books}</r>".encode(), engine=engine)
    transducers = explained.to_dict()["network"]["transducers"]
    worst = max(transducers, key=lambda each: each["peak_held_bytes"])
    assert worst["label"] == "preceding::book (set)"
    assert worst["peak_held_bytes"] > 200 * 20
    assert f"holding most: {worst['id']} preceding::book (set);" in str(explained)


@pytest.mark.parametrize("xpath", QUERIES + SEQUENCES)
def test_every_byte_has_its_holder(xpath):
    """One that was freed on another's account would add up from document to document."""
    once, transducers = loads(xpath, BOOKS)
    peaks = [each["peak_held_bytes"] for each in transducers]
    assert max(peaks) <= once["peak_held_bytes"] <= sum(peaks)
    assert once["results"] == loads(xpath, BOOKS, engine="python")[0]["results"]
    twice, often = (loads(xpath, [BOOKS] * times)[1] for times in (2, 5))
    assert [t["peak_held_bytes"] for t in often] == [t["peak_held_bytes"] for t in twice]
    assert [t["tokens"] for t in often] == [5 * t["tokens"] for t in transducers]


def test_the_command_line_chooses_the_engine(engine):
    words = ("explain", JOIN, "--analyze", BOOKS, "--format=json", f"--engine={engine}")
    assert json.loads(helpers.spex(*words).out)["analysis"]["engine"] == engine
