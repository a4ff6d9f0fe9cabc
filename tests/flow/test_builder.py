"""`spex.Flow`, and Aurora's operators beside their definitions."""

import threading
import warnings
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spex
from tests.cli.helpers import ROOT

COLUMNS = ["k", "v:int", "t:timestamp"]
PAIRS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(-3, 9)), max_size=12)
SLACKS = st.integers(0, 3)
few = settings(max_examples=settings.default.max_examples // 2)


def _stream(flow, pairs, name="s", **options):
    """Tuple n comes at second n."""
    records = [(*pair, time) for time, pair in enumerate(pairs)]
    return flow.stream(name, records, columns=COLUMNS, order="t", **options)


def _values(results, *names):
    def plain(value):
        return value.timestamp() if isinstance(value, datetime) else value

    return [tuple(plain(result[name]) for name in names) for result in results]


def _run_quietly(flow):
    with warnings.catch_warnings(action="ignore", category=spex.SpexWarning):
        flow.run()


def _on_time(pairs, slack, grouped):
    """Those that are in order, and those that are late."""
    kept, late = [], []
    for k, v in pairs:
        overtaken = sum(other > v and (key == k or not grouped) for key, other in kept)
        (late if overtaken > slack else kept).append((k, v))
    return kept, late


def test_xml_to_hourly_averages(engine):
    flow = spex.Flow(engine=engine)
    columns = {"sym": "@sym", "price:float": "price", "ts:timestamp": "@ts"}
    trades = flow.stream(
        "trades", ROOT / "examples/trades.xml", record="//trade", columns=columns, order=("ts", 5)
    )
    hourly = trades.aggregate(size=timedelta(hours=1), group_by="sym", mean="AVG(price)", n=len)
    results = hourly.collect()
    flow.run()
    start, end = (datetime(2025, 1, 6, hour, tzinfo=UTC) for hour in (9, 10))
    assert results[0] == {"start": start, "sym": "ABC", "mean": 11.0, "n": 2, "_time": end}
    assert [(each["mean"], each["_time"].hour) for each in results[1:]] == [
        (50, 10),
        (14, 11),
        (47, 11),
    ]


def test_filter_map_and_union():
    flow = spex.Flow()
    large, odd, rest = _stream(flow, [("a", 1), ("a", 7), ("a", None), ("a", 2)]).filter(
        "v > 5", lambda row: row["t"].second < 2
    )
    outputs = [each.collect() for each in (large, odd, rest)]
    both = large.union(odd).map("k", twice="2 * v", text=lambda row: f"<{row['v']}>").collect()
    flow.run()
    assert [_values(each, "v") for each in outputs] == [[(7,)], [(1,)], [(None,), (2,)]]
    assert _values(both, "k", "twice", "text") == [("a", 2, "<1>"), ("a", 14, "<7>")]


@few
@given(PAIRS, SLACKS)
def test_bsort_is_as_many_passes_of_bubble_sort_in_each_group(pairs, slack):
    flow = spex.Flow()
    results = _stream(flow, pairs).bsort(("v", slack, "k")).collect()
    flow.run()
    for key in "ab":
        values = [v for k, v in pairs if k == key]
        for at in list(range(len(values) - 1)) * slack:
            values[at : at + 2] = sorted(values[at : at + 2])
        assert [each["v"] for each in results if each["k"] == key] == values


@few
@given(PAIRS, SLACKS, st.booleans(), st.integers(1, 4), st.integers(1, 4))
def test_aggregate(pairs, slack, grouped, size, advance):
    flow = spex.Flow()
    order = spex.Order("v", slack, ["k"] * grouped)
    sums = _stream(flow, pairs).aggregate(
        size=size, advance=advance, order=order, group_by="k", total="SUM(v)"
    )
    results, late = sums.collect(), sums.late().collect()
    _run_quietly(flow)
    kept, dropped = _on_time(pairs, slack, grouped)
    expected = defaultdict(int)
    for k, v in kept:
        for start in range(-12 * advance, 10, advance):
            if start <= v < start + size:
                expected[start, k] += v
    assert sorted(_values(results, "start", "k", "total")) == sorted(
        (*w, n) for w, n in expected.items()
    )
    assert _values(late, "k", "v") == dropped


def test_a_function_gets_the_tuples_of_overlapping_windows_in_order_of_arrival():
    flow, values = spex.Flow(), [1, 6, 2, 11, 7, 3]
    stream = _stream(flow, [("a", v) for v in values])
    results = stream.aggregate(
        size=10, advance=5, order=("v", 9), seen=lambda tuples: [each["v"] for each in tuples]
    ).collect()
    flow.run()
    expected = [(n, [v for v in values if n <= v < n + 10]) for n in (-5, 0, 5, 10)]
    assert _values(results, "start", "seen") == expected


def test_a_timeout_closes_a_window_and_what_misses_it_is_late():
    flow = spex.Flow()
    sums = _stream(flow, [("a", 1), ("a", 2), ("a", 3), ("a", 11)]).aggregate(
        size=10, order=("v", 5), timeout=1.5, total="SUM(v)"
    )
    results, late = sums.collect(), sums.late().collect()
    with pytest.warns(spex.SpexWarning, match="1 tuple came late"):
        flow.run()
    assert _values(results, "start", "total", "_time") == [(0, 3, 1.5), (10, 11, 3)]
    assert _values(late, "v") == [(3,)]


@few
@given(PAIRS, PAIRS, SLACKS, st.booleans(), st.integers(0, 2))
def test_join_and_resample_within_a_band(left, right, slack, grouped, band):
    flow = spex.Flow()
    ours, theirs = _stream(flow, left), _stream(flow, right, "r")
    options = {"band": band, "order": ("v", slack, ["k"] * grouped), "on": ["k"] * (not grouped)}
    joined = ours.join(theirs, where="v <> 5", **options)
    pairs, late = joined.collect(), joined.late("other").collect()
    samples = ours.resample(theirs, n="COUNT(*)", **options).collect()
    _run_quietly(flow)
    (left, _), (right, dropped) = (_on_time(each, slack, grouped) for each in (left, right))
    near = [((k, v), [w for j, w in right if j == k and abs(v - w) <= band]) for k, v in left]
    expected = [(k, v, w) for (k, v), found in near for w in found if v != 5]
    assert Counter(_values(pairs, "k", "v", "other_v")) == Counter(expected)
    assert Counter(_values(samples, "k", "v", "n")) == Counter(
        (*t, len(found)) for t, found in near
    )
    assert _values(late, "k", "v") == dropped


def test_resample_interpolates_in_time_and_forgets():
    def between(tick, readings):
        return sum(each["v"] for each in readings) / len(readings) + tick["v"]

    flow = spex.Flow()
    ticks, readings = (
        flow.stream(name, columns=COLUMNS, order="t") for name in ("ticks", "readings")
    )
    results = ticks.resample(readings, band=1, value=between).collect()
    flow.push("ticks", [("a", 100, t) for t in range(1, 200, 2)])
    flow.push("readings", [("a", t, t) for t in range(0, 201, 2)])
    assert _values(results[:2], "value", "_time") == [(101, 2.000001), (103, 4.000001)]
    assert sum(s.size for each in flow.explain().operators for s in each.synopses) < 6
    flow.run()
    assert len(results) == 100


def test_an_order_within_groups_is_the_default_of_the_operators():
    flow = spex.Flow()
    records = [("a", 1, 100), ("b", 2, 0), ("a", 4, 110), ("b", 8, 5)]
    stream = flow.stream("s", records, columns=COLUMNS, order=("t", 0, "k"))
    results = stream.filter("v > 0")[0].aggregate(size=10, total="SUM(v)").collect()
    flow.run()
    assert _values(results, "start", "k", "total") == [(100, "a", 1), (110, "a", 4), (0, "b", 10)]


def test_the_builder_and_cql_read_each_other():
    flow = spex.Flow()
    flow.view("large", _stream(flow, [("a", 1), ("a", 7), ("b", 8)]).filter("v > 5")[0])
    flow.table("names", [{"k": "b", "name": "bee"}], columns=["k", "name"])
    (changes,) = flow.execute(
        "CREATE VIEW named AS SELECT name, v FROM large, names WHERE large.k = names.k;"
        "SELECT v FROM large [ROWS 1]"
    )
    named, changed = flow["named"].map(loud="UPPER(name)").collect(), changes.collect()
    assert sum(each.label.startswith("filter") for each in flow.explain().operators) == 1
    flow.run()
    assert _values(named, "loud") == [("BEE",)]
    assert _values(changed, "v", "_op") == [(7, "+"), (7, "-"), (8, "+")]


def test_queries_come_and_go_in_the_background():
    flow, seen, arrived = spex.Flow(), [], threading.Event()
    with flow.start():
        stream = flow.stream("s", columns=["n:int"])
        query = stream.to(lambda result: (seen.append(result["n"]), arrived.set()))
        flow.push("s", [{"n": 1}])
        assert arrived.wait(20)
        later = stream.collect()
        flow.push("s", [(2,)])
        query.remove()
        flow.push("s", [(3,)])
    assert (seen, _values(later, "n")) == ([1, 2], [(2,), (3,)])


def test_a_slow_query_pushes_back_on_an_endless_source_and_can_stop_it():
    flow, numbers = spex.Flow(), count()
    flow.stream("s", ((n,) for n in numbers), columns=["n:int"]).to(
        lambda result: result["n"] == 100 and flow.stop()
    )
    flow.run()
    assert next(numbers) < 100_000


def test_the_first_result_waits_for_one_small_batch_of_calls():
    flow, seen = spex.Flow(), []
    passed, _ = flow.stream("s", columns=["n:int"]).filter(lambda row: not seen.append(row))
    passed.to(lambda _: flow.stop())
    flow.push("s", [(n,) for n in range(10_000)])
    flow.run()
    assert len(seen) == 4096


def test_an_error_in_the_background_reaches_the_caller():
    flow = spex.Flow()
    flow.stream("s", [(0,)], columns=["n:int"]).map(x=lambda row: 1 / row["n"]).collect()
    with pytest.raises(ZeroDivisionError):
        flow.start().wait()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda s: s.map("vv"), "no column vv; there are k, v, t"),
        (lambda s: s.map("v", v="1"), "two columns v"),
        (lambda s: s.filter("v >"), "line 1, column 4"),
        (lambda s: s.union(s.map("v")), "same columns"),
        (lambda s: s.aggregate(size=0), "size must be positive"),
        (lambda s: s.aggregate(size=1, order="k"), "needs numbers or times"),
        (lambda s: s.aggregate(size=1, x="v + 1"), "one aggregate"),
        (lambda s: s.join(s, band=1, order="v", other_order="t"), "do not compare"),
        (lambda s: s.bsort(("v", -1)), "slack counts tuples"),
        (lambda s: s.bsort(("v", 1)).late(), "nothing is late"),
    ],
)
def test_mistakes_are_refused_at_once(build, message):
    with pytest.raises((ValueError, spex.ScriptError), match=message):
        build(_stream(spex.Flow(), []))
