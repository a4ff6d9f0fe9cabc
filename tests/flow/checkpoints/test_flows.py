"""`Flow(checkpoint=...)`."""

import pytest

import spex
from tests.flow.checkpoints.cases import rows

COLUMNS = ["k", "v:int", "x:float", "ts:timestamp"]
pytestmark = pytest.mark.filterwarnings("ignore::spex.SpexWarning")


def build(flow):
    """The operators that only the builder has."""
    a = flow.stream("a", [*rows(600)], columns=COLUMNS, order=("ts", 3))
    b = flow.stream("b", [*rows(200, 1)], columns=COLUMNS, order=("ts", 3))
    streams = [
        a.bsort(("v", 4)),
        a.aggregate(size=20, advance=10, group_by="k", total="SUM(x)", own=len),
        a.aggregate(size=5, timeout=4, order=("ts", 9), top="MAX(x)"),
        a.join(b, band=2, on="k"),
        a.resample(b, band=3, mean="AVG(x)"),
        a.sample(0.5).quality(latency={100: 1, 200: 0}),
    ]
    return [each.collect() for each in streams]


def test_callbacks_get_each_result_and_only_the_last_ones_twice(crash):
    expected = build(flow := spex.Flow())
    flow.run()
    runs = []

    def run():
        runs.append(build(flow := spex.Flow(checkpoint="C", checkpoint_every=0)))
        flow.run()

    assert crash(run, after=9)  # more commits than b alone can cause
    run()
    for whole, first, second in zip(expected, *runs, strict=True):
        assert 0 < len(whole) <= len(first) + len(second)
        assert (first, second) == (whole[: len(first)], whole[len(whole) - len(second) :])
    assert 0 < len(runs[1][0]) < len(expected[0])


def total_after(*pushed, query="SELECT ISTREAM(SUM(v) AS total) FROM s"):
    flow = spex.Flow(checkpoint="C")
    results = flow.execute(f"CREATE STREAM s (v INTEGER, ts INTEGER) ORDER BY ts; {query}")[
        0
    ].collect()
    flow.push("s", pushed)
    flow.stop()
    return [each["total"] for each in results]


def test_stop_commits_what_was_pushed():
    assert total_after((1, 1), (2, 2)) == [1]
    assert total_after((4, 2), (8, 3)) == [7]
    with pytest.raises(spex.SourceError, match="the flow, at its operator 2, has changed"):
        total_after(query="SELECT ISTREAM(MAX(v) AS total) FROM s")


def test_another_list_is_refused():
    def run(records):
        flow = spex.Flow(checkpoint="C")
        results = flow.stream("s", records, columns=["v:int"]).collect()
        flow.run()
        return [each["v"] for each in results]

    assert (run([(1,)]), run([(1,), (2,)])) == ([1], [2])
    with pytest.raises(spex.SourceError, match="the list has been replaced"):
        run([(3,), (2,)])


def test_a_value_that_is_no_plain_data_is_named():
    flow = spex.Flow(checkpoint="C")
    stream = flow.stream("s", [(1,)], columns=["v:int"])
    stream.map("v", own=lambda row: object()).bsort(("v", 5)).collect()
    with pytest.raises(spex.ConversionError, match="cannot hold a value of the type object"):
        flow.run()
