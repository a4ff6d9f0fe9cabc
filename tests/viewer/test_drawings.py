"""`spex explain` as pictures and as JSON."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from lxml import etree

import spex
from spex.options import STAGES
from spex_viewer.drawing import COLORS, Drawing, label, new_graph, text
from spex_viewer.page import view_data
from tests.cli import helpers
from tests.cli.helpers import BOOKS
from tests.viewer.queries import CHEAP, HOSTILE, JOIN, LARGE, QUERIES

SVG = {"s": "http://www.w3.org/2000/svg"}


@pytest.fixture(params=["dot", "pygraphviz"])
def renderer(request, monkeypatch):
    if request.param == "pygraphviz":
        monkeypatch.setenv("PATH", "")
    elif not shutil.which("dot"):
        pytest.skip("needs Graphviz's dot")


def picture(xpath, **keywords):
    return etree.fromstring(spex.explain(xpath, **keywords).render("svg"))


def words(element):
    return element.xpath(".//s:text/text()", namespaces=SVG)


def nodes(svg):
    return svg.xpath("//s:g[@class='node']", namespaces=SVG)


@pytest.mark.parametrize(
    ("format", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_formats(renderer, format, start, tmp_path):
    path = tmp_path / f"plan.{format}"
    assert helpers.spex("explain", CHEAP, "-o", path).status == 0
    assert path.read_bytes().startswith(start)


def test_without_graphviz(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert helpers.spex("explain", CHEAP, "--format", "dot").out.startswith("digraph")
    assert "pip install '.[viewer]'" in helpers.spex("explain", CHEAP, "--format", "svg").err


@pytest.mark.parametrize("xpath", [LARGE, JOIN, "count(//a[@x = //b/@y])", "name(/*)"])
def test_a_network_runs_from_in_to_out(xpath):
    def left(node):
        return float(node.xpath("s:text/@x", namespaces=SVG)[0])

    drawn = sorted(nodes(picture(xpath)), key=left)
    assert len(drawn) == len(spex.explain(xpath).to_dict()["network"]["transducers"])
    assert (words(drawn[0]), words(drawn[-1])) == (["in"], ["out"])
    fills = {node.xpath("*/@fill")[0]: words(node) for node in drawn}
    assert fills[COLORS["blue-soft"]] == ["out"]
    assert fills[COLORS["yellow-soft"]][-1] == "head"


def test_branches_sharing_legend_and_analysis():
    svg = picture(LARGE, analyze=BOOKS)
    assert len(svg.xpath("//s:g[@class='cluster']", namespaces=SVG)) == 2
    assert "Legend" in words(svg)
    assert ["number(.)", "shared by 2"] in [words(node)[:2] for node in nodes(svg)]
    assert ["in", "117 tokens", "peak stack 0", "peak held 0 B"] in map(words, nodes(svg))


def test_rewriting_names_each_rule_and_marks_its_change():
    xpath = "/a/b/parent::a/c"
    svg = picture(xpath, stage="rewrite")
    for step in spex.explain(xpath).to_dict()["rewrite"]["steps"]:
        assert step["rule"] in " ".join(words(svg))
        assert step["why"] in " ".join(words(svg))
    underlined = svg.xpath("//s:text[@text-decoration='underline']/text()", namespaces=SVG)
    assert underlined[0] == "self::a[child::b]"


def test_any_text_stays_text(renderer):
    samples = [
        '"]; a -> b',
        "<b>x</b>",
        "&lt;&x;&#65;",
        "\\N\\G\\l\\",
        "]",
        "]]>",
        "{a|b}",
        "é名😀",
    ]
    graph = new_graph("samples")
    graph.node("n", label(*map(text, samples), text("x" * 20_000)))
    assert words(etree.fromstring(Drawing(graph).svg()))[:-1] == samples
    for stage in STAGES:
        assert any("</script>" in line for line in words(picture(HOSTILE, stage=stage)))


def test_json_numbers_transducers_as_the_text_does():
    found = json.loads(helpers.spex("explain", JOIN, "--format", "json").out)
    assert found["version"] == 1
    assert [stage for stage in found if stage in STAGES] == list(STAGES)
    printed = re.findall(r"(\d+) +(\S.*?)(?:  .*)?\n", f"{spex.explain(JOIN, stage='network')}\n")
    assert [(str(t["id"]), t["label"]) for t in found["network"]["transducers"]] == printed
    assert [t["label"] for t in found["network"]["transducers"] if t["shared"]] == ["string(.)"]


def test_a_step_is_followed_through_every_stage():
    view = view_data(spex.trace("//b[b]/parent::a[lang('de')]/b", b"<a/>"))
    steps = [(piece.text, piece.place) for piece in view["query"] if piece.place is not None]
    assert steps == [("//", 0), ("b", 2), ("b", 4), ("parent::a", 7), ("b", 29)]

    def transducers(place):
        links = [view["links"][f"t{index}"] for index in range(len(view["transducers"]))]
        return [index for index, keys in enumerate(links) if f"p{place}" in keys]

    found = [transducers(place) for place in (2, 4, 29)]
    assert [[view["transducers"][n][0] for n in each] for each in found] == [["child::b"]] * 3
    assert len({each[0] for each in found}) == 3


def test_every_stage_of_every_query_can_be_written():
    for xpath in QUERIES:
        assert json.loads(spex.explain(xpath).render("json"))["xpath"] == xpath
        for stage in STAGES:
            assert spex.explain(xpath, stage=stage).render("dot").startswith(b"digraph")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["-o", "plan.gif"], "choose with --format"),
        (["--analyze", BOOKS, "--stage", "syntax"], "measures the network"),
        (["--analyze", "missing.xml"], "missing.xml"),
        (["-o", "no/such/folder.svg"], "cannot write"),
    ],
)
def test_mistakes(options, complaint):
    status, _, err = helpers.spex("explain", "//a", *options)
    assert status == 2
    assert complaint in err


def test_a_set_of_queries_has_a_head_for_each_lane(tmp_path):
    queries = {"titles": "//book/title", "prices": "//book/price", "n": "count(//em)"}
    (path := tmp_path / "queries.tsv").write_text(
        "".join(f"{n}\t{q}\n" for n, q in queries.items())
    )
    svg = helpers.spex("explain", path, "--format", "svg").out
    assert svg == helpers.spex("match", "--explain", path, "--format", "svg").out
    assert sum("head" in words(node) for node in nodes(etree.fromstring(svg.encode()))) == 3
    found = spex.explain(spex.QuerySet(queries), analyze=BOOKS).to_dict()
    assert found["queries"] == queries
    assert found["analysis"]["results"] == 6 + 5 + 1


def test_json_keeps_its_form():
    stored = json.loads((Path(__file__).parent / "explanation-v1.json").read_text())
    found = spex.explain(stored["xpath"]).to_dict()
    assert {key: found[key] for key in stored} == stored
