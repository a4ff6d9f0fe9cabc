"""Queries of boxes and arrows: their errors, their results, and the Python that they become."""

import ast
import builtins
from random import Random

import pytest

import spex
from spex.api.diagram import Diagrams
from spex.errors import ScriptError
from spex.flow.ad_hoc import AdHocQueries
from spex.flow.times import to_datetime

# What would end a string of Python, if it were not escaped.
QUOTES = '"""\'\'\'\\"""); print("run") #\\\r\u2028\0'
SCRIPT = f"""-- {QUOTES}
CREATE STREAM s (k TEXT, v INTEGER, ts TIMESTAMP) ORDER BY ts;
CREATE STREAM r (k TEXT, w INTEGER, ts TIMESTAMP) ORDER BY ts;
CREATE VIEW big AS SELECT * FROM s WHERE v > 4;
CREATE VIEW total AS SELECT SUM(v) AS t FROM s -- \\"""


def box(kind, *inputs, **values):
    """An input is the number of a box, counted from 1, or that and one of its outputs."""
    arrows = [[each, 0] if isinstance(each, int) else each for each in inputs]
    return {"kind": kind, "inputs": arrows, "values": values}


def diagram(*boxes):
    """Box 1 is s, box 2 is r, and the last goes to the output."""
    boxes = [box("input", name="s"), box("input", name="r"), *boxes]
    if boxes[-1]["kind"] != "output":
        boxes.append(box("output", len(boxes)))
    return [each | {"number": number} for number, each in enumerate(boxes, 1)]


class Running:
    def __init__(self, folder):
        random, inputs = Random(1), {}
        for name, column in ("sv", "rw"):
            lines = [f"{random.choice('ab')},{random.randrange(10)},{t}" for t in range(40)]
            (path := folder / f"{name}.csv").write_text("\n".join([f"k,{column},ts", *lines]))
            inputs[name] = str(path)
        self.flow = spex.Flow()
        self.flow.execute(SCRIPT, inputs)
        self.diagrams = Diagrams(self.flow._program, SCRIPT, {"on_error": "null"})
        self.ad_hoc = AdHocQueries(self.flow._program)

    def check(self, boxes):
        return self.diagrams.check(boxes, self.ad_hoc.readable())

    def results(self, boxes):
        query = self.ad_hoc.add_relation(*self.diagrams.query(boxes, self.ad_hoc.readable()))
        names, results = [column.name for column in query.sink.columns], []
        query.sink.operator._deliver = lambda batch: results.extend(
            dict(zip(names, row, strict=True)) | {"_time": to_datetime(time)}
            for time, row, _ in batch
        )
        self.flow.run()
        assert query.failure is None
        return results


@pytest.fixture
def running(tmp_path):
    return Running(tmp_path)


def printed_by(python):
    printed = []
    exec(python, {"print": printed.append})
    return printed


def comparable(results):
    """The live view keeps timestamps as microseconds."""
    times = ("ts", "other_ts", "start")
    return [
        {n: to_datetime(v) if n in times and isinstance(v, int) else v for n, v in each.items()}
        for each in results
    ]


SUM = [["total", "SUM(w)"]]
QUERIES = {
    "view": [box("input", name="big")],
    "rest of a filter": [box("filter", 1, predicates=["v < 2", "k = 'a'"]), box("output", [3, 2])],
    "map": [box("map", 1, kept=["k"], computed=[["twice", "v * 2"], ["", ""]])],
    "union": [box("filter", 1, predicates=["v < 2", "v > 7"]), box("union", [3, 0], None, [3, 1])],
    "bsort": [box("bsort", 1, order=["v", "3", ["k"]])],
    "aggregate": [
        box("aggregate", 1, size="10", advance="2.5", group_by=["k"], functions=[["m", "MAX(v)"]])
    ],
    "band join": [box("join", 1, 2, band="2", on=["k"], where="v < w")],
    "window join": [box("join", 1, 2, window="3", on=["k"], order=["", "", []])],
    "resample": [box("resample", 1, 2, band="3", functions=SUM)],
    "odd names": [
        box(
            "map",
            1,
            computed=[[n, "v"] for n in ("class", "__debug__", "a b", "\ufb01", "fi", QUOTES)],
        )
    ],
    "odd text": [box("map", 1, computed=[["t", "k || '{}'".format(QUOTES.replace("'", "''"))]])],
}


@pytest.mark.parametrize("name", QUERIES)
def test_the_python_gives_the_results_of_the_boxes(running, name):
    boxes = diagram(*QUERIES[name])
    python = running.check(boxes)["python"]
    results = comparable(running.results(boxes))
    assert len(results) > 5
    assert printed_by(python) == results
    assert ast.parse(python).body[1].value.value == f"{SCRIPT}\n"


def test_the_python_is_what_one_would_write(running):
    boxes = diagram(box("filter", 1, predicates=["v > 8"]), box("map", [3, 1], kept=["k"]))
    assert running.check(boxes)["python"].replace(
        repr(running.flow._program.feeds[0].source), "PATH"
    ).splitlines()[-7:] == [
        "flow = spex.Flow(on_error='null')",
        "flow.execute(SCRIPT, {'s': PATH})",
        "box1 = flow['s']",
        "box3 = box1.filter('v > 8')",
        "box4 = box3[1].map('k')",
        "box4.to(print)",
        "flow.run()",
    ]


def test_what_is_typed_stays_text(running):
    text = "__import__('builtins').__setattr__('has_run', 1)"
    typed = [text, f"v + {text}", f"'a' + str({text})", f"lambda r: {text}"]
    for each in typed:
        for wrong in (
            box("filter", 1, predicates=[each]),
            box("map", 1, computed=[["x", each]]),
            box("aggregate", 1, size=each, functions=[["x", "MAX(v)"]]),
            box("aggregate", 1, size="1", functions=[["x", each]]),
            box("join", 1, 2, band="1", where=each),
        ):
            assert running.check(diagram(wrong))["boxes"][3]["error"]
    quoted = "'{}'".format(f"'+{text}+'\"+{text}+\"".replace("'", "''"))
    results = running.results(diagram(box("map", 1, computed=[["x", quoted]])))
    assert results[0]["x"] == f"'+{text}+'\"+{text}+\""
    assert not hasattr(builtins, "has_run")


@pytest.mark.parametrize(
    ("wrong", "error"),
    [
        (box("input", name="total"), "this run has no stream total"),
        (box("filter", 1, predicates=[""]), "give a condition"),
        (box("filter", 1, predicates=["v > 1", " "]), "Conditions: number 2 is empty"),
        (box("filter", 1, predicates=["w > 1"]), "there is no column w"),
        (box("filter", 1, predicates="v"), "Conditions: this must be a list"),
        (box("filter", None, predicates=["v > 1"]), "its input is not wired"),
        (box("filter", [1, 1], predicates=["v > 1"]), "box 1 has no output 2"),
        (box("filter", 3, predicates=["v > 1"]), "the arrow from box 3 closes a circle"),
        (box("map", 1), "a stream needs a column"),
        (box("map", 1, computed=[["", "v"]]), "Compute: v needs a name"),
        (box("map", 1, computed=[["x", "v"], ["x", "k"]]), "the name x is taken"),
        (box("map", 1, computed=[["self", "v"]]), "the name self is taken"),
        (box("union", 1), "input 2 is not wired"),
        (box("union", 1, 2), "a union needs the same columns"),
        (box("bsort", 1), "choose a column to sort by"),
        (box("bsort", 1, order=["v", "1.5", []]), "slack counts tuples"),
        (box("aggregate", 1, size="1,5", functions=SUM), "Size: 1,5 is no number"),
        (box("aggregate", 1, size="nan", functions=SUM), "Size: nan is no finite number"),
        (box("aggregate", 2, size="0", functions=SUM), "size must be positive"),
        (box("aggregate", 2, size="1", functions=[["timeout", "SUM(w)"]]), "timeout is taken"),
        (box("aggregate", 2, size="60", advance="0.001", functions=SUM), "at most 1,000 times"),
        (box("join", 1, 2), "a join needs"),
        (box("resample", 1, 2, functions=SUM), "give a band"),
    ],
)
def test_an_error_is_shown_at_its_box_alone(running, wrong, error):
    boxes = diagram(wrong, box("map", 3, kept=["k"]))
    checked = running.check(boxes)
    errors = {number: each["error"] for number, each in checked["boxes"].items() if each["error"]}
    assert (list(errors), checked["python"]) == ([3], None)
    assert error in errors[3]
    with pytest.raises(ScriptError, match=f"^box 3, {wrong['kind']}: "):
        running.results(boxes)


def test_a_box_offers_the_columns_of_its_inputs_before_it_is_complete(running):
    offers = running.check(diagram(box("join", 1, 2)))["boxes"][3]["offers"]
    assert {key: " ".join(name for name, _ in each) for key, each in offers.items()} == {
        "first": "k v ts",
        "second": "k w ts",
        "common": "k ts",
        "joined": "k v ts other_k w other_ts",
    }


def test_a_wrong_box_beside_the_query_does_not_stop_it(running):
    assert len(running.results(diagram(box("bsort"), box("output", 1)))) == 40


@pytest.mark.parametrize(
    "boxes",
    [
        None,
        [],
        [3],
        diagram(box("to", 1)),
        diagram(box("map", 9)),
        diagram(box("map", [1, "0]; x"])),
        diagram(box("output", 1), box("output", 1)),
        [box("output") | {"number": "1 = x"}],
        diagram(*[box("union", 1, 1)] * 70),
    ],
)
def test_what_the_page_would_not_send_is_refused(running, boxes):
    with pytest.raises(ScriptError, match=r"no boxes and arrows|at most 64"):
        running.check(boxes)
