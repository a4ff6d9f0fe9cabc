"""Quality graphs in CQL and in the builder."""

from datetime import timedelta

import pytest

import spex
from spex.errors import ScriptError
from spex.flow.shedding.quality import Curve, Quality

STREAM = "CREATE STREAM s (k TEXT, v DOUBLE, ts TIMESTAMP) ORDER BY ts;\n"


def declared(flow, stream):
    stream.collect()
    return flow._program.shedder.outputs[-1].quality


def test_both_front_ends_declare_the_same():
    flow = spex.Flow()
    (query,) = flow.execute(
        STREAM + "select k, v from s quality latency (200 milliseconds: 1, 2: 0), "
        "delivered (0: 0, 50%: .8, 1: 1) value V (-5: 1, 0: 0, 5e1: 1)"
    )
    built = flow["s"].quality(
        latency={2: 0, timedelta(milliseconds=200): 1},
        delivered={0: 0, 0.5: 0.8, 1: 1},
        value=("v", {-5: 1, 0: 0, 50: 1}),
    )
    graphs = [((0.2, 1), (2, 0)), ((0, 0), (0.5, 0.8), (1, 1)), ((-5, 1), (0, 0), (50, 1))]
    assert declared(flow, query) == declared(flow, built) == Quality(*map(Curve, graphs), 1)


def test_a_views_quality_is_not_inherited():
    flow = spex.Flow()
    view = "CREATE VIEW w AS SELECT * FROM s QUALITY LATENCY (1: 1, 2: 0);"
    (query,) = flow.execute(STREAM + view + "SELECT * FROM w")
    query.to(print, "query")
    flow["w"].filter("v > 0")[0].to(print, "filtered")
    flow["w"].to(print, "view")
    assert [each["name"] for each in flow.shedding()["outputs"]] == ["view"]


def test_the_new_words_are_still_names():
    flow = spex.Flow()
    (query,) = flow.execute(
        "CREATE STREAM quality (quality INT, value INT, latency INT);"
        "SELECT quality, value AS quality2, latency FROM quality WHERE quality > 1 "
        "QUALITY VALUE quality (0: 0, 1: 1)"
    )
    assert declared(flow, query).column == 0


@pytest.mark.parametrize(
    ("points", "bound"),
    [({0: 1, 0.5: 1, 2: 0}, 0.5), ({0.3: 0.9, 1: 0}, 0.3), ({0: 1, 3: 0}, 1.5)],
)
def test_the_bound(points, bound):
    assert Quality(latency=Curve.of(points.items())).bound == bound


@pytest.mark.parametrize(
    ("clause", "column", "reason"),
    [
        ("LATENCY (1: 1)", 1, "at least two points"),
        ("LATENCY (1: 0, 2: 1)", 1, "cannot rise with latency"),
        ("LATENCY (2: 1, 1: 0)", 1, "1 follows 2"),
        ("LATENCY (1 SECND: 1, 2: 0)", 12, "did you mean SECOND"),
        ("LATENCI (1: 1, 2: 0)", 1, "did you mean LATENCY"),
        ("DELIVERED (0: 0, 100: 1)", 1, "between 0% and 100%"),
        ("DELIVERED (0: 1, 1: 0)", 1, "cannot fall"),
        ("VALUE v (0: 0, 1: 100)", 1, "between 0 and 1"),
        ("VALUE v (0: 0, 1e999: 1)", 1, "cannot lie at inf"),
        ("VALUE k (0: 0, 1: 1)", 1, "k is TEXT"),
        ("VALUE ts (0: 0, 1: 1)", 7, "no column ts"),
        ("WHOLE WINDOWS", 1, "need an RSTREAM over one SLIDE window"),
        ("VALUE v (0:0,1:1) VALUE v (0:0,1:1)", 19, "has this part already"),
    ],
)
def test_a_mistake_is_pointed_at(clause, column, reason):
    with pytest.raises(ScriptError, match=f"line 3, column {column}: .*{reason}"):
        spex.Flow().execute(f"{STREAM}SELECT k, v FROM s QUALITY\n{clause}")


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"latency": 0.5}, "is a dict"),
        ({"value": "v"}, "a column and its graph"),
        ({"value": ("w", {0: 0, 1: 1})}, "no column w"),
        ({"latency": {-1: 1, 1: 0}}, "cannot be negative"),
    ],
)
def test_a_mistake_in_the_builder(keywords, reason):
    with pytest.raises((TypeError, ValueError), match=reason):
        spex.Flow().stream("s", columns=["v:float"]).quality(**keywords)
