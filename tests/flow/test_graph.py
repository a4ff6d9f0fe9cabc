"""Sharing, changes while it runs, queues that push back, and the schedulers."""

from itertools import pairwise

import pytest

from spex.flow.batch import Batch
from spex.flow.operator import Operator
from spex.flow.schedulers import Chain, Fifo
from tests.flow.running import STREAM, Simulation

S = STREAM.format("s", "")


def _tuples(times):
    return [("a", time, time) for time in times]


def test_a_formula_gets_a_large_batch_a_piece_at_a_time():
    run, sizes = Simulation(S), []
    (query,) = run.program.execute("SELECT k || k FROM s")
    run.program.subscribe(
        "wide", query.to_stream("CHANGES"), lambda batch: sizes.append(len(batch))
    )
    run.push("s", *[("a", 1, 1)] * 10_000)
    run.end()
    assert sizes == [4096, 4096, 1808]


def test_queries_share_equal_parts_and_leave_with_their_own():
    run = Simulation(
        S + "SELECT SUM(v) AS a FROM s [ROWS 5] x WHERE x.v>0;"
        "select sum(V) as b from S [rows 5] where v > 0; SELECT MIN(v) FROM s [ROWS 5]"
    )

    def kinds():
        return [label.split()[0] for label in run.labels()]

    assert [kinds().count(kind) for kind in ("source", "window", "filter", "aggregate")] == [
        1,
        1,
        1,
        2,
    ]
    run.push("s", *_tuples([1, 2, 3]))
    run.graph.remove(run.boxes[0])
    run.graph.remove(run.boxes[2])
    assert kinds().count("aggregate") == 1
    run.push("s", *_tuples([4]))
    assert (run.results[0][-1], run.results[1][-1]) == ((2, 3, "+"), (3, 6, "+"))
    run.graph.remove(run.boxes[1])
    assert kinds() == ["source", "order"]


def test_a_late_query_sees_the_future_only():
    query = "SELECT ISTREAM(SUM(v)) FROM (SELECT v FROM s WHERE v > 0) [ROWS 9];"
    run = Simulation(S + query)
    run.offer("s", *_tuples([1, 2]))
    run.graph.step()
    (late,) = run.add(query)
    assert sum(label.startswith("filter") for label in run.labels()) == 1
    run.push("s", *_tuples([3, 4]))
    run.end()
    assert (run.results[0], late) == ([(1, 1), (2, 3), (3, 6), (4, 10)], [(3, 3), (4, 7)])


def test_a_late_query_has_the_whole_table():
    run = Simulation(S + "CREATE TABLE t (v INTEGER); SELECT v FROM s; SELECT v FROM t")
    run.offer("t", (1,), (3,))
    run.program.input_named("t").inlet.close()
    run.push("s", *_tuples([1, 2]))
    (late,) = run.add("SELECT s.v FROM s, t WHERE s.v = t.v")
    run.push("s", *_tuples([3, 4]))
    assert (late, run.results[1]) == ([(3, 3)], [(0, 1), (0, 3)])


def test_queues_stay_bounded_under_a_flood_of_results():
    run = Simulation(S + "SELECT RSTREAM(v) FROM s [ROWS 200]", Chain(), capacity=10)
    run.push("s", *_tuples(range(300)))
    run.end()
    assert len(run.results[0]) == sum(min(n, 200) for n in range(1, 301))
    assert max(queue.peak for queue in run.graph.describe().queues) <= 10 + 10 * 200


def test_a_source_that_runs_ahead_of_its_partner_is_held_back():
    run = Simulation(
        S + STREAM.format("r", "") + "SELECT v FROM r UNION ALL SELECT v FROM s", capacity=10
    )
    run.push("r", *_tuples(range(1000)))
    assert run.program.input_named("r").inlet.length > 900
    run.push("s", *_tuples([2000]))
    assert len(run.results[0]) == 1000


class Work(Operator):
    """Takes simulated time, and keeps every nth tuple."""

    def __init__(self, cost, every):
        self._cost, self._every = cost, every

    def label(self):
        return "work"

    def process(self, port, batch):
        self.context.clock.advance(self._cost * len(batch))
        yield Batch(batch.times, batch.rows).where([v % self._every == 0 for _, v, _ in batch.rows])


def _burst(scheduler):
    """Ten tuples each 20 ms. The cheap operator needs 10 ms for them, and the costly one 100."""
    run = Simulation(S, scheduler, batch_size=10)
    plan = run.program.catalog.find("s").plan.then(Work, 0.001, 10).then(Work, 0.1, 1)
    results = []
    run.program.subscribe("out", plan, lambda b: results.append((run.clock.now(), b.rows)))
    inlet, sent, peak = run.program.input_named("s").inlet, 0, 0
    while run.graph.step() or sent < 200:
        run.clock.advance(1e-4)
        while sent < min(run.clock.now() / 0.02, 200):
            run.offer("s", *_tuples(range(10 * sent, 10 * sent + 10)))
            sent += 1
        peak = max(peak, inlet.length + run.graph.wiring.load.now)
    return peak, results


def test_chain_needs_less_queue_memory_for_the_same_answers():
    (fifo, ours), (chain, theirs) = _burst(Fifo()), _burst(Chain(max_wait=1000))
    assert chain < fifo / 3
    assert [rows for _, rows in ours] == [rows for _, rows in theirs]


@pytest.mark.parametrize(("max_wait", "starves"), [(1000, True), (0.1, False)])
def test_chain_lets_no_operator_starve(max_wait, starves):
    run = Simulation(S, Chain(max_wait), batch_size=10)
    plan = run.program.catalog.find("s").plan.then(Work, 0.001, 10).then(Work, 0.02, 1)
    times = [0.0]
    run.program.subscribe("out", plan, lambda _: times.append(run.clock.now()))
    run.push("s", *_tuples(range(3000)))
    longest = max(later - earlier for earlier, later in pairwise(times))
    assert longest > 2 if starves else longest < 0.3


def test_an_operator_can_be_put_on_an_edge_and_taken_out():
    run = Simulation(S + "SELECT * FROM s")
    run.push("s", *_tuples([1]))
    box = run.graph.insert(run.boxes[0].inputs[0], Work(0, 2))
    run.push("s", *_tuples([2, 3]))
    run.offer("s", *_tuples([5]))
    run.graph.step()
    run.graph.bypass(box)
    run.end()
    assert [result[0] for result in run.results[0]] == [1, 2, 5]
