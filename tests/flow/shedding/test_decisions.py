"""When, where and how much the shedder drops, on a simulated clock."""

from collections import Counter
from statistics import mean

import pytest

from tests.flow.shedding.overload import BOUND, Overload, p99

COST = 0.004  # so the capacity is 250 tuples a second
PRICEY = ("v", {0: 0, 100: 1})


def overloaded(rate, *, options=None, seconds=8, **quality):
    run = Overload(**options or {})
    stream = run.costly(run.flow["s"], COST)
    results = run.collect(stream.quality(**quality) if quality else stream)
    run.play(1, 100)
    run.play(seconds, rate)
    return run, results


@pytest.mark.parametrize("arguments", [{}, {"latency": BOUND, "options": {"shedding": False}}])
def test_unless_asked_nothing_is_lost_and_latency_grows(arguments):
    run, results = overloaded(500, **arguments)
    run.flow.run()
    assert [each["n"] for each in results] == list(range(len(run.sent["s"])))
    assert p99(results) > 7
    assert run.warnings == []


def test_nothing_is_dropped_below_capacity_nor_in_a_short_burst():
    run, results = overloaded(200, latency=BOUND)
    assert run.flow.shedding()["load"] == pytest.approx(0.8, abs=0.1)
    run.play(0.1, 500)
    run.play(2, 100)
    run.flow.run()
    assert len(results) == len(run.sent["s"])


@pytest.mark.parametrize("scheduler", ["fifo", "chain"])
@pytest.mark.parametrize("times", [2, 5, 20])
def test_it_drops_just_the_excess_and_keeps_the_bound(times, scheduler):
    run, results = overloaded(250 * times, latency=BOUND, options={"scheduling": scheduler})
    assert run.flow.shedding()["load"] == pytest.approx(times, rel=0.15)
    (drop,) = run.drops().values()
    assert drop["dropped"] / (8 * 250 * times) == pytest.approx(1 - 1 / times, abs=0.05)
    run.flow.run()
    assert p99(results) < 1
    assert len(results) - 100 > 0.95 * 250 * 8
    figures = run.flow.shedding()
    assert figures["dropped"] == len(run.sent["s"]) - len(results)
    assert figures["outputs"][0]["latency_p99"] == pytest.approx(p99(results), abs=0.15)


def test_drops_are_taken_out_when_the_load_falls():
    run, results = overloaded(1250, latency=BOUND)
    assert "drop random" in run.labels()
    run.play(0.6, 100)
    calm = len(run.sent["s"])
    run.play(3, 100)
    assert "drop random" not in run.labels()
    run.flow.run()
    assert [each["n"] for each in results if each["n"] >= calm] == list(range(calm, calm + 300))
    started, ended = run.warnings
    assert started == "overload: starting a random drop before operator 2 (filter)"
    lost = len(run.sent["s"]) - len(results)
    assert ended.startswith(f"the overload has passed; tuples dropped: {lost:,} by the random")


def test_semantic_drops_take_the_least_valuable_tuples():
    _, blind = overloaded(1250, latency=BOUND)
    run, chosen = overloaded(1250, latency=BOUND, value=PRICEY)
    assert list(run.drops()) == [("before operator 2 (filter)", "semantic")]
    assert mean(each["v"] for each in blind[300:]) == pytest.approx(50, abs=5)
    assert mean(each["v"] for each in chosen[300:]) == pytest.approx(90, abs=3)
    assert p99(chosen) < 1


def test_tuples_of_equal_value_are_dropped_only_as_far_as_needed():
    run, results = overloaded(500, latency=BOUND, value=("v", {89.999: 0.2, 90: 1}))
    run.flow.run()
    assert sum(each["v"] >= 90 for each in results) == sum(v >= 90 for _, v, _ in run.sent["s"])
    assert len(results) == pytest.approx(100 + 250 * 8, rel=0.1)


def test_a_value_is_followed_back_through_a_map_but_not_through_arithmetic():
    for expression, kind in (("v", "semantic"), ("100 - v", "random")):
        run = Overload()
        renamed = run.costly(run.flow["s"], COST).map("ts", worth=expression)
        run.collect(renamed.quality(value=("worth", PRICEY[1])))
        run.play(3, 1000)
        assert list(run.drops()) == [("before operator 2 (filter)", kind)]


def test_a_query_without_a_quality_loses_nothing_to_one_that_shares_its_work():
    run = Overload()
    shared = run.costly(run.flow["s"], COST / 10)
    exact = run.collect(shared, "exact")
    rated = run.collect(run.costly(shared, COST).quality(latency=BOUND))
    run.play(6, 1000)
    (drop,) = run.drops().values()
    assert drop["place"] == "before operator 4 (filter)"
    assert drop["share"] == pytest.approx(0.85, abs=0.05)
    run.flow.run()
    assert len(exact) == 6000
    assert len(rated) == 6000 - run.flow.shedding()["dropped"]
    assert p99(exact) < 1


def test_shared_work_is_dropped_ahead_of_the_split():
    run = Overload()
    shared = run.costly(run.flow["s"], COST)
    for name in "ab":
        run.collect(shared.map("ts", **{name: "v"}).quality(latency=BOUND), name)
    run.play(3, 1000)
    assert list(run.drops()) == [("before operator 2 (filter)", "random")]


def test_the_road_map_goes_by_loss_over_gain():
    run = Overload()
    tolerant = run.costly(run.flow["s"], COST).quality(delivered={0: 0, 0.3: 0.95, 1: 1})
    strict = run.costly(run.flow["s"], COST).quality(delivered={0: 0, 1: 1})
    few, most = run.collect(tolerant, "tolerant"), run.collect(strict, "strict")
    run.play(8, 250)
    steps = run.flow.shedding()["road_map"]
    first, second = "before operator 2 (filter)", "before operator 5 (filter)"
    assert [step["place"] for step in steps[:8]] == [first] * 7 + [second]
    assert [step["load"] for step in steps[:3]] == pytest.approx([0.95, 0.9, 0.85], abs=0.01)
    assert len(few) / 2000 == pytest.approx(0.3, abs=0.07)
    assert len(most) / 2000 == pytest.approx(0.7, abs=0.07)


def test_of_two_sources_the_costly_one_is_thinned():
    run = Overload("cheap", "dear")
    cheap = run.collect(run.costly(run.flow["cheap"], COST / 8).quality(latency=BOUND))
    dear = run.collect(run.costly(run.flow["dear"], COST).quality(latency=BOUND))
    run.play(6, 500)
    run.flow.run()
    assert len(cheap) == 3000
    assert len(dear) == pytest.approx(6 * 0.75 / COST, rel=0.15)


def test_queries_come_and_go_in_an_overload():
    run, results = overloaded(1000, latency=BOUND, seconds=3)
    late, first = [], len(run.sent["s"])
    subscription = run.flow["s"].to(late.append)
    run.play(3, 1000)
    subscription.remove()
    assert [each["n"] for each in late] == list(range(first, first + 3000))
    run.play(3, 1000)
    run.flow.run()
    assert run.flow.shedding()["dropped"] == len(run.sent["s"]) - len(results)
    assert p99(results) < 1


def test_it_says_so_when_no_drop_is_enough():
    run = Overload()
    run.collect(run.costly(run.flow["s"], COST), "exact")
    run.collect(run.costly(run.flow["s"], COST).quality(latency=BOUND))
    run.play(4, 500)
    assert sum("even with every drop the load is 2." in each for each in run.warnings) == 1


def counts_per_window(run, size, advance):
    starts = Counter()
    for _, _, time in run.sent["s"]:
        starts.update(range((time - size) // advance + 1, time // advance + 1))
    return {number * advance: count for number, count in starts.items()}


def aggregated(size, advance, **quality):
    run = Overload()
    totals = run.costly(run.flow["s"], COST).aggregate(size=size, advance=advance, n="COUNT(*)")
    results = run.collect(totals.quality(latency=BOUND, **quality))
    for seconds, rate in ((2, 100), (5, 750), (4, 100)):
        run.play(seconds, rate)
    run.flow.run()
    truth = counts_per_window(run, round(size * 1e6), round(advance * 1e6))
    for each in results:
        each["truth"] = truth[round(each["start"].timestamp() * 1e6)]
    return run, results, truth


@pytest.mark.parametrize(("size", "advance"), [(0.5, 0.5), (0.6, 0.2)])
def test_just_the_results_that_a_drop_has_changed_are_marked(size, advance):
    _, results, truth = aggregated(size, advance)
    assert len(results) == len(truth)
    assert [each["_approximate"] for each in results] == [e["n"] < e["truth"] for e in results]
    assert {each["_approximate"] for each in results} == {True, False}


@pytest.mark.parametrize(("size", "advance"), [(0.1, 0.1), (0.12, 0.04), (0.06, 0.1)])
def test_whole_windows_are_exact_or_absent(size, advance):
    run, results, truth = aggregated(size, advance, whole_windows=True)
    assert [kind for _, kind in run.drops()] == ["window"]
    assert all(each["n"] == each["truth"] and "_approximate" not in each for each in results)
    assert sum(2 < each["start"].timestamp() < 7 for each in results) > 0.1 * 5 / advance
    assert len(results) < len(truth) - 0.4 * 5 / advance
    assert run.flow.shedding()["outputs"][0]["latency_p99"] < 1


def in_cql(query):
    run = Overload()
    run.flow.view("slow", run.costly(run.flow["s"], COST))
    results = run.collect(run.flow.execute(query)[0])
    for seconds, rate in ((1, 100), (3, 750), (4, 100)):
        run.play(seconds, rate)
    run.flow.run()
    return results


@pytest.mark.parametrize(
    ("query", "recovers"),
    [
        ("SELECT RSTREAM(COUNT(*) AS c) FROM slow [RANGE 1 SECOND SLIDE 0.5 SECONDS]", True),
        ("SELECT RSTREAM(COUNT(*) AS c) FROM slow [RANGE 1 SECOND]", True),
        ("SELECT RSTREAM(SUM(n) AS c) FROM slow [ROWS 50]", False),
        ("SELECT RSTREAM(COUNT(*) AS c) FROM slow", False),
    ],
)
def test_a_result_of_cql_without_the_mark_is_exact(query, recovers):
    truth = {each["_time"]: each["c"] for each in in_cql(query)}
    results = in_cql(f"{query} QUALITY LATENCY (1 SECOND: 1, 2 SECONDS: 0)")
    assert all(each["_approximate"] or each["c"] == truth[each["_time"]] for each in results)
    assert any(each["c"] != truth[each["_time"]] for each in results)
    assert not results[0]["_approximate"]
    assert results[-1]["_approximate"] != recovers


def test_a_dropped_window_of_cql_gives_no_count_of_zero():
    query = "SELECT RSTREAM(COUNT(*) AS c) FROM slow [RANGE 0.1 SECONDS SLIDE 0.1 SECONDS]"
    truth, results = in_cql(query), in_cql(f"{query} QUALITY WHOLE WINDOWS")
    assert all(each in truth for each in results)
    assert len(truth) - 25 < len(results) < len(truth) - 12


def test_a_value_is_followed_to_its_side_of_a_join():
    run = Overload()
    run.flow.view("slow", run.costly(run.flow["s"], COST))
    run.flow.table("t", [(1,), (2,)], columns=["m:int"])
    (pairs,) = run.flow.execute("SELECT m, v FROM t, slow QUALITY VALUE v (0: 0, 100: 1)")
    results = run.collect(pairs)
    while len(run.graph.intake.sources) != 1:  # a thread reads the table
        run.graph.step()
    run.play(3, 1000)
    assert [(kind, "(filter)" in place) for place, kind in run.drops()] == [("semantic", True)]
    run.flow.run()
    assert len(results) == 2 * (3000 - run.flow.shedding()["dropped"])


@pytest.mark.parametrize("clause", ["DELIVERED (0: 0, 1: 1)", "WHOLE WINDOWS"])
def test_finished_aggregates_are_not_dropped_where_their_input_can_be(clause):
    run = Overload()
    query = f"SELECT RSTREAM(COUNT(*) AS c) FROM s [RANGE 1 SECOND SLIDE 1 SECOND] QUALITY {clause}"
    run.collect(run.flow.execute(query)[0])
    run.play(0.1, 100)
    places = run.flow._program.shedder._placement.places
    assert [place.name for place in places] == ["before operator 2 (aggregate)"]
