"""Ad-hoc queries give way to the script's, and the measures that the live view shows of them."""

from itertools import pairwise
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spex.flow.ad_hoc import AdHocQueries
from spex.flow.backlog_meter import BacklogMeter
from spex.flow.batch import BATCH_BYTES, EMPTY
from spex.flow.box import Box
from spex.flow.measures import Rate
from spex.flow.operator import Operator
from spex.flow.relation import Relation
from spex.flow.shedding.gauge import rated
from spex.flow.shedding.quality import Quality, latency_curve
from spex.flow.times import SECOND
from tests.flow import scripts
from tests.flow.running import STREAM, Simulation
from tests.flow.shedding.overload import BOUND, Overload, p99

S = STREAM.format("s", "")


class Slow(Operator):
    """Takes simulated time for each tuple, and can be paused meanwhile."""

    def __init__(self, seconds):
        self._seconds = seconds

    def label(self):
        return "slow"

    def process(self, port, batch):
        pieces = max(10, round(50 * self._seconds))
        for _ in range(pieces * len(batch)):
            self.context.clock.advance(self._seconds / pieces)
            yield EMPTY
        yield batch


def add_slow(ad_hoc, program, seconds, name="s"):
    plan = program.find(name).plan.then(Slow, seconds)
    return ad_hoc.add_relation("slow", Relation.of_stream(plan))


def beside_a_script(seconds, **quality):
    """At 100 tuples a second, the script needs 40% of the processor."""
    run = Overload()
    script = run.costly(run.flow["s"], 0.004)
    run.results = run.collect(script.quality(**quality) if quality else script)
    run.ad_hoc, run.meter = AdHocQueries(run.flow._program), BacklogMeter(run.graph)
    run.query = add_slow(run.ad_hoc, run.flow._program, seconds)
    return run


def tuples(count):
    return [("a", n, n) for n in range(count)]


@pytest.mark.parametrize("quality", [{}, {"latency": BOUND}])
def test_the_script_is_neither_late_nor_thinned_beside_a_hopeless_query(quality):
    run = beside_a_script(0.02, **quality)
    run.play(10, 100)
    assert len(run.results) >= len(run.sent["s"]) - 10
    assert p99(run.results) < 0.15
    assert run.drops() == {}


@pytest.mark.parametrize("seconds", [0.02, 1])
def test_a_query_with_a_quality_loses_its_own_tuples_and_none_of_the_scripts(seconds):
    run = beside_a_script(0, latency=BOUND)
    slow = Relation.of_stream(run.flow._program.find("s").plan.then(Slow, seconds))
    run.ad_hoc.add_relation("rated", rated(slow, Quality(latency_curve([(0.01, 1), (1, 0)]))))
    run.play(10, 100)
    assert len(run.results) >= len(run.sent["s"]) - 10
    assert [place for (place, _), drop in run.drops().items() if drop["dropped"]] == [
        "before operator 7 (slow)"
    ]


def test_a_query_that_cannot_pause_takes_a_large_batch_in_slices():
    run = Overload()
    run.collect(run.flow["s"])
    costly = run.costly(run.flow["s"], 0.001)._relation
    query = AdHocQueries(run.flow._program).add_relation("costly", costly)
    run.play(0.02, 200_000)
    times = [run.clock.now()]
    while run.graph.step():
        times.append(run.clock.now())
    assert max(later - earlier for earlier, later in pairwise(times)) < 0.1
    assert query.sink.measures.tuples_in == 4000


@settings(max_examples=40)
@given(st.data(), scripts.records(), scripts.records(), st.lists(scripts.ROWS, max_size=4))
def test_slices_change_no_result(data, r, s, table):
    views = []
    query, _ = data.draw(scripts.queries(1, views))
    declared = S + STREAM.format("r", "") + "CREATE TABLE t (k TEXT, v INTEGER);"
    runs = [Simulation("\n".join([declared, *views, query])) for _ in range(2)]
    runs[1].graph.wiring.make_guest(runs[1].boxes[0])
    with mock.patch.object(Box, "_affordable", lambda box: 1):
        for run in runs:
            run.offer("t", *table)
            for name, records in (("r", r), ("s", s)):
                run.offer(name, *((*row, time / SECOND) for time, row in records))
            run.end()
    assert runs[0].results == runs[1].results


def test_a_query_leaves_at_once_with_its_backlog_and_holds_up_no_other():
    run = beside_a_script(0.02)
    run.play(10, 100)
    assert run.graph.wiring.load.now > 500
    before = run.clock.now()
    cheap = run.ad_hoc.add("SELECT n FROM s")
    assert run.clock.now() - before < 0.1
    run.play(1, 100)
    assert 90 <= cheap.sink.measures.tuples_in <= 100
    before = run.clock.now()
    assert run.ad_hoc.remove(run.query.sink.number)
    assert (run.clock.now(), "slow" in run.labels()) == (before, False)
    assert run.graph.wiring.load.now < 20


def test_a_cheap_query_keeps_up_while_the_script_leaves_no_time():
    run = beside_a_script(0.0001)
    run.graph.intake.batch_size = 10
    run.play(5, 500)
    assert run.query.sink.measures.tuples_in > 0.9 * len(run.results) > 1000


@pytest.mark.parametrize(("seconds", "load"), [(0.001, 0.5), (0.02, 2.4), (0.2, 20.4)])
def test_the_load_is_what_is_offered(seconds, load):
    run = beside_a_script(seconds)
    run.play(10, 100)
    pressures = run.meter.pressures
    assert sum(each.load for each in pressures.values()) == pytest.approx(load, rel=0.25)
    overloaded = [box.operator.label() for box, each in pressures.items() if each.is_overloaded]
    assert overloaded == ["slow", "output ad hoc 1"] * (load > 1)


def test_a_script_with_no_quality_is_overloaded_too():
    run = beside_a_script(0)
    run.graph.intake.batch_size = 15
    run.play(6, 750)
    pressures = run.meter.pressures.values()
    assert sum(each.load for each in pressures) == pytest.approx(3, rel=0.25)
    assert max(each.behind for each in pressures if each.is_overloaded) > 3


@pytest.mark.parametrize(("script", "is_stopped"), [("SELECT v FROM s", True), ("", False)])
def test_a_query_that_falls_far_behind_is_stopped_unless_nobody_would_wait(script, is_stopped):
    run = Simulation(S + script, capacity=10)
    run.program.bind("s", None)
    query = add_slow(AdHocQueries(run.program), run.program, 1)
    run.offer("s", *tuples(200))
    run.end()
    assert [len(each) for each in run.results] == [200] * is_stopped
    assert query.failure == ("it fell 90 tuples behind" if is_stopped else None)
    assert is_stopped or query.sink.measures.tuples_in == 200


def test_wide_rows_count_by_their_bytes():
    run = Simulation(S + "SELECT v FROM s", max_memory=1)
    ad_hoc = AdHocQueries(run.program)
    quick = ad_hoc.add("SELECT k FROM s")
    run.push("s", *[("a" * (9000 if n < 50 else 1), n, n) for n in range(400)])
    assert [queue.excess for box in run.graph.wiring.boxes for queue in box.inputs] == [0] * 5
    assert ad_hoc.remove(quick.sink.number)
    slow, wide = add_slow(ad_hoc, run.program, 1), "a" * (BATCH_BYTES // 4)
    run.push("s", *[(wide, n, n) for n in range(400, 500)])
    assert ("tuples behind" in slow.failure, len(run.results[0])) == (True, 500)


def test_a_query_on_two_streams_holds_neither_back():
    run = Simulation(S + STREAM.format("r", "") + "SELECT v FROM r; SELECT v FROM s", capacity=10)
    query = AdHocQueries(run.program).add("SELECT v FROM r UNION ALL SELECT v FROM s")
    run.push("r", *tuples(1000))
    assert len(run.results[0]) == 1000
    assert "tuples behind" in query.failure


def test_the_run_does_not_wait_for_a_backlog():
    run = Simulation(S + "SELECT v FROM s")
    ad_hoc = AdHocQueries(run.program)
    slow, quick = add_slow(ad_hoc, run.program, 0.1), ad_hoc.add("SELECT COUNT(*) FROM s")
    run.offer("s", *tuples(1000))
    run.graph.step()
    run.graph.flush()  # as after Ctrl-C
    assert (len(run.results[0]), run.clock.now() < 0.5) == (1000, True)
    run.end()
    assert (slow.failure, quick.failure) == ("the run ended before it had caught up", None)
    assert run.clock.now() < 3


def test_a_long_history_reaches_a_quick_query_and_is_no_excuse_for_a_slow_one():
    run = Simulation(STREAM.format("s", "KEEP 1 DAY") + "SELECT v FROM s", capacity=1000)
    ad_hoc = AdHocQueries(run.program)
    run.push("s", *tuples(20_000))
    quick = ad_hoc.add("SELECT v FROM s")
    run.graph.drain()
    slow = add_slow(ad_hoc, run.program, 0.1)
    run.graph.drain()
    assert (quick.failure, quick.sink.measures.tuples_in) == (None, 20_000)
    assert ("tuples behind" in slow.failure, run.clock.now() < 1) == (True, True)


@pytest.mark.parametrize(("gap", "count"), [(60, 1), (5, 1), (5, 100), (0.3, 1), (0.001, 7)])
def test_a_steady_stream_has_a_steady_rate_until_it_stops(gap, count):
    rate, seen = Rate(), []
    for n in range(3000):
        rate.add(count, n * gap)
        seen += [rate.at((n + part) * gap) for part in (0, 0.5, 0.99) if n * gap > max(2, gap)]
    assert (min(seen), max(seen)) == pytest.approx((count / gap, count / gap))
    assert rate.at(3002 * gap + 1) == 0
