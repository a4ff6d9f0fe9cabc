"""The edges of windows and instants, and the end of the input. Results start with their time."""

import pytest

from tests.flow.running import STREAM, Simulation, answers

S = [("a", 1, 0), ("b", 2, 5), ("a", 3, 10), ("a", 4, 31)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT v FROM s WHERE k = 'a'", [(0, 1), (10, 3), (31, 4)]),
        ("SELECT DISTINCT k FROM s", [(0, "a"), (5, "b")]),
        ("SELECT DSTREAM(v) FROM s [RANGE 10 SECONDS]", [(10, 1), (15, 2), (20, 3)]),
        ("SELECT ISTREAM(k) FROM s [RANGE 10 SECONDS]", [(0, "a"), (5, "b"), (31, "a")]),
        (
            "SELECT RSTREAM(SUM(v)) FROM s [RANGE 10 SECONDS]",
            [(0, 1), (5, 3), (10, 5), (15, 3), (20, None), (31, 4)],
        ),
        (
            "SELECT RSTREAM(COUNT(*)) FROM s [RANGE 10 SECONDS SLIDE 10 SECONDS]",
            [(10, 2), (20, 1), (30, 0), (40, 1)],
        ),
        (
            "SELECT RSTREAM(v) FROM s [RANGE 20 SECONDS SLIDE 10 SECONDS] WHERE v > 2",
            [(20, 3), (30, 3), (40, 4), (50, 4)],
        ),
        ("SELECT RSTREAM(COUNT(*)) FROM s [NOW] WHERE v > 2", [(0, 0), (5, 0), (10, 1), (31, 1)]),
        (
            "SELECT v FROM s [PARTITION BY k ROWS 1] WHERE k = 'a'",
            [(0, 1, "+"), (10, 1, "-"), (10, 3, "+"), (31, 3, "-"), (31, 4, "+")],
        ),
        ("SELECT ISTREAM(MIN(v)) FROM s [ROWS 2]", [(0, 1), (10, 2), (31, 3)]),
        (
            "SELECT ISTREAM(k) FROM s UNION SELECT DSTREAM(k || '!') FROM s [ROWS 2]",
            [(0, "a"), (5, "b"), (31, "b!")],
        ),
        (
            "ISTREAM(SELECT k FROM s EXCEPT ALL SELECT k FROM s WHERE v = 1)",
            [(5, "b"), (10, "a"), (31, "a")],
        ),
        (
            "SELECT x.v, y.v FROM s x JOIN s y ON x.k = y.k AND y.ts - x.ts = INTERVAL 10 SECONDS",
            [(10, 1, 3)],
        ),
        (
            "SELECT ISTREAM(k AS key, COUNT(*) n) FROM s GROUP BY 1 HAVING n > 1",
            [(10, "a", 2), (31, "a", 3)],
        ),
    ],
)
def test_query(query, expected):
    assert answers(query, s=S) == expected


def test_many_panes_give_what_few_give():
    query = "SELECT DSTREAM(MAX(v)) FROM s [RANGE 10 SECONDS SLIDE {}]"
    assert answers(query.format("1 SECOND"), s=S)[:3] == [(6, 1), (11, 2), (21, 3)]
    assert answers(query.format("100 MILLISECONDS"), s=S)[:3] == [(5.1, 1), (10.1, 2), (20.1, 3)]


def test_a_huge_value_leaves_no_trace_in_a_sum():
    run = Simulation(
        "CREATE STREAM s (x DOUBLE, ts TIMESTAMP) ORDER BY ts;"
        "SELECT RSTREAM(SUM(x), STDDEV(x)) FROM s [ROWS 2]"
    )
    run.push("s", (1e100, 0), ("inf", 1), (0.5, 2), (1.5, 3))
    run.end()
    assert run.results[0][1:] == [
        (1, float("inf"), None),
        (2, float("inf"), None),
        (3, 2.0, 0.5**0.5),
    ]


def test_time_goes_on_for_a_view_while_another_stream_of_the_query_does():
    query = """CREATE VIEW gone AS SELECT DSTREAM(v) FROM r [RANGE 5 SECONDS];
        SELECT v FROM gone UNION ALL SELECT v FROM s"""
    assert answers(query, r=[("a", 1, 0), ("a", 2, 4)], s=[("a", 9, 7)]) == [(5, 1), (7, 9)]


def test_a_gap_of_decades_costs_nothing_while_the_relation_is_empty():
    query = "SELECT RSTREAM(k, COUNT(*)) FROM s [RANGE 1 SECOND SLIDE 1 SECOND] GROUP BY k"
    assert answers(query, s=[("a", 1, 0), ("b", 1, 10**9)]) == [(1, "a", 1), (10**9 + 1, "b", 1)]


def test_a_slide_closes_with_the_first_tuple_beyond_it():
    run = Simulation(STREAM.format("s", "") + "SELECT RSTREAM(SUM(v)) FROM s [RANGE 10 SLIDE 10]")
    run.push("s", *S[:2])
    assert run.results == [[]]
    run.push("s", S[2])
    assert run.results == [[(10, 3)]]


def test_late_tuples_are_counted_and_routed():
    run = Simulation(
        STREAM.format("s", "SLACK 1 LATE INTO stragglers")
        + "SELECT v FROM s; SELECT v FROM stragglers"
    )
    run.push("s", *(("a", v, ts) for v, ts in enumerate([None, 5, 4, 6, 7, 5, None, 6])))
    run.end()
    assert run.results == [[(4, 2), (5, 1), (6, 3), (6, 7), (7, 4)], [(4, 0), (6, 5), (6, 6)]]
    assert run.warnings == ["s: 1 tuple came late", "s: 2 tuples had no time"]


@pytest.mark.parametrize(
    ("clause", "expected"), [("", []), ("HEARTBEAT 2 SECONDS", [(10, 3), (20, None)])]
)
def test_event_time_moves_on_an_idle_input_only_with_a_heartbeat(clause, expected):
    run = Simulation(
        STREAM.format("s", f"SLACK 5 {clause}")
        + "SELECT RSTREAM(SUM(v)) FROM s [RANGE 10 SLIDE 10]"
    )
    run.push("s", *S[:2])
    run.wait(5)
    assert run.results == [[]]
    run.wait(12)
    assert run.results == [expected]


def test_a_heartbeat_frees_a_union_from_a_stream_that_never_spoke():
    run = Simulation(
        STREAM.format("r", "")
        + STREAM.format("s", "HEARTBEAT 1 SECOND")
        + "SELECT v FROM s UNION ALL SELECT v FROM r"
    )
    run.push("r", ("a", 1, 100))
    for _ in range(4):
        run.wait(1)
    assert run.results == [[(100, 1)]]


def test_without_an_order_time_is_the_time_of_arrival():
    run = Simulation("CREATE STREAM s (v INTEGER); SELECT v FROM s [RANGE 3 SECONDS]")
    run.wait(100)
    run.push("s", (1,), (2,))
    assert run.results == [[(100, 1, "+"), (100.000001, 2, "+")]]
    run.wait(4)
    assert run.results[0][2:] == [(103, 1, "-"), (103.000001, 2, "-")]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT RSTREAM(k, AVG(v)) FROM s [RANGE 10 SLIDE 5] GROUP BY k",
        "SELECT DISTINCT k FROM s [RANGE 10]",
        "SELECT k, MAX(v) FROM s [ROWS 10] GROUP BY k",
        "SELECT x.v FROM s [RANGE 10] x, s [ROWS 3] y WHERE x.k = y.k",
        "SELECT s.v FROM s, t WHERE s.v = t.v",
    ],
)
def test_state_does_not_grow_with_the_stream(query):
    run = Simulation(STREAM.format("s", "SLACK 2") + f"CREATE TABLE t (v INTEGER); {query}")
    run.offer("t", (1,))
    run.program.input_named("t").inlet.close()
    run.push("s", *[("first", 0, -1)] * 3)
    sizes = []
    for start in (0, 200, 400):
        run.push("s", *((f"k{n}", n, n) for n in range(start, start + 200)))
        sizes.append(run.state())
    assert sizes[0] == sizes[2] < 60
    assert run.graph.describe().warnings == []


def test_closing_a_slide_window_expires_nothing_in_a_range_window():
    both = "SELECT v FROM s [RANGE 3] UNION ALL SELECT COUNT(*) FROM s [RANGE 10 SLIDE 10]"
    assert answers(both, s=[("a", 7, 1), ("a", 8, 5)]) == [
        (1, 0, "+"),
        (1, 7, "+"),
        (4, 7, "-"),
        (5, 8, "+"),
        (10, 0, "-"),
        (10, 2, "+"),
    ]
    joined = "SELECT RSTREAM(s.v, r.v) FROM s [RANGE 20 SLIDE 20], r [RANGE 10]"
    assert answers(joined, s=[("a", 1, 12)], r=[("a", 2, 1), ("a", 3, 4)]) == [(20, 1, 3)]


def test_a_range_window_over_closed_slide_windows_moves_on_with_them():
    query = """SELECT RSTREAM(SUM(n))
        FROM (SELECT RSTREAM(SUM(v) AS n) FROM s [RANGE 10 SLIDE 10]) [RANGE 20]"""
    assert answers(query, s=[("a", 1, 1), ("a", 2, 11), ("a", 4, 21)]) == [
        (10, 1),
        (20, 3),
        (30, 6),
    ]
