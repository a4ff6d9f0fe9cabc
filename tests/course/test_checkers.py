"""Every checker refuses wrong answers. `test_notebooks` gives them the right ones."""

import json
import re
from functools import cache
from importlib import import_module

import pytest

from spex.network.base import Transducer
from spex.network.conditions import either
from tests.cli.helpers import ROOT

FOLDER = ROOT / "notebooks"


@pytest.fixture
def course(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return import_module("course")


def code_of(notebook, tag=None):
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    tagged = (cell for cell in cells if not tag or tag in cell["metadata"].get("tags", ()))
    return "\n".join("".join(cell["source"]) for cell in tagged if cell["cell_type"] == "code")


MACHINE = code_of(FOLDER / "05-a-whole-spex.ipynb", "machine")


@cache
def machine():
    exec(MACHINE, names := {})
    return names


def counter(opened, closed, found):
    def count_inside(tokens):
        open_a = count = 0
        for token in tokens:
            if token.name == "a":
                open_a = (opened if token.kind == "start" else closed)(open_a)
            elif token.name == "b" and token.kind == "start":
                count += found(open_a)
        return count

    return count_inside


def descendant(entries, combine=either, tests=True):
    class Descendant(Transducer):
        def __init__(self, stream, spec):
            super().__init__(stream, spec)
            self.stack = []

        def start(self, node):
            self.stack.append((node.depth, self.read(self.spec.condition, node)))
            self.stream.notify_at_end(self, node.depth)

        def end(self, depth):
            self.stack.pop()

        def annotate(self, node):
            selected = False
            for _, annotation in entries(self.stack, node.depth):
                selected = combine(selected, annotation)
            return selected if self.spec.guard in node.patterns or not tests else False

    return Descendant


def above(stack, depth):
    return [entry for entry in stack if entry[0] < depth]


def following(combine, at_start=False):
    class Following(machine()["Step"]):
        ended = False

        def start(self, name, selected):
            self.stack.append(selected)
            before = self.ended
            self.ended = combine(before, selected) if at_start else before
            return before

        def end(self):
            self.ended = combine(self.ended, self.stack.pop())

    return Following


def reverse(*names):
    axes = ["parent", "ancestor", "preceding-sibling"]
    return {axis: machine()[name] for axis, name in zip(axes, names, strict=False)}


SELECT, EITHER = machine()["select"], machine()["either"]
PAID = "SELECT ISTREAM(o.id) FROM orders {} o, payments {} p WHERE o.id = p.id"
ROUTE = "return //item >> t from //receipt << shop where item/@group = 'dairy'"
PIECES = ["<book>", "<title>T</title>", "<author>A</author>", "<price>", "9</price>", "</book>"]

# For each exercise, what else its checker takes, and wrong answers.
WRONG = {
    "1.1": ([b"<a><c><a><a><b/></a></a></c></a>"], [4, 5, "3"]),
    "1.2": (
        [],
        [
            counter(lambda n: 1, lambda n: 0, bool),
            counter(lambda n: n + 1, lambda n: n - 1, int),
            counter(lambda n: n + 1, lambda n: n, bool),
            7,
        ],
    ),
    "2.1": (
        [],
        [
            "//shelf[*]",
            "//shelf[author]",
            "//shelf[author or */author]",
            "//*[.//author]",
            "/*//shelf[.//author]",
            "//author/ancestor::shelf",
            "//shelf[",
            "count(//shelf)",
            1,
        ],
    ),
    "2.2": (
        [],
        [
            "//title[following::price]",
            "//title[following-sibling::*]",
            "//title[following-sibling::*[1][self::price]]",
            "//book/title[following-sibling::price]",
        ],
    ),
    "2.3": (
        [],
        [
            "//price/following::title",
            "//price/following-sibling::*",
            "//*[price]/price/following-sibling::title",
        ],
    ),
    "3.1": ([], [5, 7]),
    "3.2": (
        [],
        [
            descendant(lambda stack, depth: stack),
            descendant(lambda stack, depth: above(stack, depth)[-1:]),
            descendant(lambda stack, depth: above(stack, depth)[:1]),
            descendant(above, combine=lambda x, y: x or y),
            descendant(above, combine=lambda x, y: True),
            "Child",
        ],
    ),
    "3.3": ([b"<r><a><b/></a><a><a/></a></r>"], [1, 3]),
    "4.1": ([b"<r><a><c/><d/></a></r>"], [4, 8]),
    "4.2": ([], ["//book", "//title/..", "//*[title]", "//book[*]", "/shelf[not(x)]/book[title]"]),
    "4.3": ([b"<a><c/><a><b/><c/></a><b/><c/></a>"], [[10, 8, 13], [8, 10, 13], 10]),
    "4.4": ([["//a/@k", "//a[b]/c"]], [["depth only", "one parent"], ["depth only"], "one record"]),
    "5.1": (
        [SELECT],
        [
            following(EITHER, at_start=True),
            following(lambda x, y: x or y),
            following(lambda x, y: y),
            machine()["FollowingSibling"],
        ],
    ),
    "5.2": (
        [SELECT],
        [
            reverse("Child", "Descendant", "FollowingSibling"),
            reverse("HasChild", "HasChild", "HasFollowingSibling"),
            reverse("HasChild", "HasDescendant"),
        ],
    ),
    "6.1": (
        [],
        [
            {"key": "@key", "first_page:int": "substring(pages, 1, 3)"},
            {"key": "@key", "first_page:float": "substring-before(pages, '-')"},
            {"key": "'k'", "first_page:int": "736"},
        ],
    ),
    "6.2": ([], ["count(/bib/article[count(author) = 1])", "count(/bib/*[not(author[2])])", "1"]),
    "7.1": ([PIECES], ["</book>", "<author>A</author>"]),
    "7.2": ([], [b"<book><price/><price/></book>", b"<book>", "book.xml"]),
    "8.1": (
        [],
        [
            "SELECT DSTREAM(price) FROM trades [ROWS 2]",
            "SELECT DSTREAM(price) FROM trades [RANGE 9 SECONDS]",
            "SELECT ISTREAM(price) FROM trades [PARTITION BY sym ROWS 1]",
        ],
    ),
    "8.2": (
        [],
        [
            "SELECT DSTREAM(sym) FROM trades [RANGE 8 SECONDS]",
            "SELECT DSTREAM(DISTINCT sym) FROM trades [RANGE 7 SECONDS]",
        ],
    ),
    "9.1": (
        [],
        [
            lambda first, second, probes: second[0] < first[1],
            lambda first, second, probes: second[0] < first[1] or max([0, *probes]) > second[0],
            lambda first, second, probes: (
                second[0] < first[1] or second[0] < max([0, *probes]) < second[1]
            ),
        ],
    ),
    "9.2": (
        [],
        [
            PAID.format("", ""),
            PAID.format("[RANGE 10 SECONDS]", "[RANGE 6 SECONDS]"),
            PAID.format("[RANGE 10 SECONDS]", "[RANGE 11 SECONDS]"),
        ],
    ),
    "10.1": ([], ["| * | - | + | min(item.price) |", "| * | * | - | max(item.price) |", "max"]),
    "10.2": ([], [ROUTE, f"{ROUTE} and count(item) > 1", f"{ROUTE} and item/@group = 'bakery'"]),
}


@pytest.mark.thorough
@pytest.mark.parametrize("exercise", WRONG)
def test_a_checker_refuses_wrong_answers(course, capsys, exercise):
    needed, answers = WRONG[exercise]
    for number, answer in enumerate(answers):
        course.check(exercise, answer, *needed)
        assert capsys.readouterr().out.startswith("✗ Not yet."), (number, answer)


def test_every_exercise_has_a_checker_and_wrong_answers(course):
    code = "\n".join(map(code_of, sorted(FOLDER.glob("*.ipynb"))))
    exercises = re.findall(r'check\("([\d.]+)"', code)
    assert exercises == list(import_module("checkers").CHECKERS) == list(WRONG)


def test_a_counterexample_is_as_small_as_it_can_be(course, capsys):
    course.check("2.1", "//shelf[author or */author]")
    said = capsys.readouterr().out.splitlines()
    assert re.fullmatch(r".*found: <shelf><\w+><\w+><author/></\w+></\w+></shelf>", said[1])
    assert "['<shelf> at byte 0']" in said[3] and "byte 0" not in said[2]


def test_swapping_a_step_that_is_not_there_is_an_error(course):
    with pytest.raises(ValueError, match="no step child::a, only descendant::a, child::b"):
        course.swapped("//a/b", "child::a", Transducer)


def test_the_whole_spex_has_about_100_lines():
    assert 90 <= sum(bool(line.strip()) for line in MACHINE.splitlines()) <= 125


@pytest.mark.parametrize(
    "xpath",
    [
        "/descendant::*[not(child::*[descendant::z])]/following-sibling::z",
        "/descendant::*[child::a[not(following-sibling::z[child::b])]]/descendant::*",
        "/descendant::a[following-sibling::a[not(following-sibling::z)]]/following-sibling::*",
    ],
)
def test_the_network_of_the_whole_spex_does_not_grow_with_the_document(xpath):
    def size(value):
        if isinstance(value, (list, tuple, frozenset)):
            return 1 + sum(map(size, value))
        return 1 + sum(map(size, getattr(value, "__dict__", {}).values()))

    def after(records):
        network = machine()["network_of"](xpath)
        for kind, name, _ in [*machine()["tokens"](f"<r>{'<a><b/></a>' * records}")][:-1]:
            network.start(name, name is None) if kind == "start" else network.end()
        return size(network)

    assert after(10) == after(40)
