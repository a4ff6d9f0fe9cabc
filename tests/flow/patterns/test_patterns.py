"""When matches are given, what they cost, and what is refused."""

import pytest

import spex
from spex.errors import ConversionError, LimitError, ScriptError
from tests.flow.running import STREAM, Simulation, answers


def query(clauses):
    return f"SELECT * FROM s MATCH_RECOGNIZE ({clauses})"


def started(clauses):
    return Simulation(STREAM.format("s", "") + query(clauses))


def series(*values):
    return [("x", value, time) for time, value in enumerate(values)]


@pytest.mark.parametrize(
    ("pattern", "lengths"),
    [
        ("A | A B", [1, 1, 1, 1]),
        ("A B | A", [2, 2]),
        ("A+ B", [4]),
        ("A+? B", [2, 2]),
        ("A{3} B??", [3]),
        ("(A | B B){1,2} ()", [2, 2]),
        ("(A?){40} B", [4]),
    ],
)
def test_the_preferred_match_wins(pattern, lengths):
    found = answers(query(f"MEASURES COUNT(*) PATTERN ({pattern})"), s=series(1, 2, 3, 4))
    assert [length for _, length in found] == lengths


def test_permute_and_the_functions_of_a_match():
    clauses = """MEASURES MATCH_NUMBER() n, CLASSIFIER() AS one, FINAL LAST(s.v) AS after
        PATTERN (PERMUTE(low, high)) DEFINE LOW AS RUNNING LAST(v) = 0, high AS v = 1"""
    found = answers(query(clauses), s=series(0, 1, 1, 1, 0))
    assert found == [(1, 1, "high", 1), (4, 2, "low", 0)]


@pytest.mark.parametrize(("empty", "count"), [("", 3), ("OMIT EMPTY MATCHES", 2)])
def test_all_rows_per_match(empty, count):
    clauses = f"""ORDER BY ts MEASURES SUM(v) AS so_far, FINAL SUM(v) AS total, CLASSIFIER()
        ALL ROWS PER MATCH {empty} PATTERN (A* B?) DEFINE A AS v = 1, B AS v = 2"""
    rows = [(1, 0, 1, 3, "A", "x", 1), (1, 10**6, 3, 3, "B", "x", 2)]
    rows += [(2, 2 * 10**6, None, None, None, "x", 5)]
    assert answers(query(clauses), s=series(1, 2, 5)) == rows[:count]


@pytest.mark.parametrize("function", ["SUM", "AVG", "VARIANCE"])
def test_aggregates_are_those_of_select(function):
    total = f"{function}(v / 10.0)"
    (*_, (_, selected)) = answers(f"SELECT RSTREAM({total}) FROM s", s=series(1, 2, 3))
    assert answers(query(f"MEASURES {total} PATTERN (A+)"), s=series(1, 2, 3)) == [(2, selected)]
    assert function != "SUM" or selected == 0.6


def test_a_match_comes_when_it_is_decided():
    run = started(
        "PARTITION BY k MEASURES COUNT(*) PATTERN (A+) WITHIN INTERVAL '10' SECOND "
        "DEFINE A AS v > 0"
    )
    run.push("s", ("x", 1, 0), ("x", 1, 1), ("y", 1, 2))
    assert run.results == [[]]
    run.push("s", ("x", 0, 3))
    assert run.results == [[(3, "x", 2)]]
    run.push("s", ("z", 1, 20))
    assert run.results[0][1:] == [(12, "y", 1)]
    run.end()
    assert run.results[0][2:] == [(20, "z", 1)]


def test_matches_are_a_stream_like_any_other():
    script = """SELECT RSTREAM(SUM(m.n)) FROM (SELECT v FROM s WHERE v > 0) AS t
        MATCH_RECOGNIZE (MEASURES SUM(t.v) AS n PATTERN (A B+)) [RANGE 10 SLIDE 10] AS m"""
    assert answers(script, s=series(1, 0, 2, 3)) == [(10, 6)]


def test_a_long_run_is_one_partial_match():
    run = started("MEASURES SUM(A.v) PATTERN (A+ B) DEFINE A AS v = 1, B AS v = 2")
    run.push("s", *series(*[1] * 5000))
    assert run.state() == 2  # with its partition
    run.push("s", ("x", 2, 5000))
    assert (run.results, run.state()) == ([[(5000, 5000)]], 0)


def test_the_limit_is_an_error_after_the_matches_so_far():
    flow = spex.Flow(max_partial_matches=5)
    flow.stream("s", series(1, 2, *[1] * 6), columns=["k", "v:int", "ts:int"])
    clauses = """PARTITION BY k MEASURES COUNT(*) n AFTER MATCH SKIP TO NEXT ROW
        PATTERN (A+ B) DEFINE A AS v = 1, B AS v = 2"""
    results = flow.execute(query(clauses))[0].collect()
    with pytest.raises(LimitError, match=r"more than 5 partial .* partition 'x'.*--max-partial"):
        flow.run()
    assert [result["n"] for result in results] == [2]


def test_rows_out_of_order_are_an_error():
    with pytest.raises(ConversionError, match="ordered by v, but row 3 is out of that order"):
        answers(query("ORDER BY v ASC MEASURES v PATTERN (A)"), s=series(1, 2, 0))


def test_within_needs_the_time_that_the_pattern_is_ordered_by():
    with pytest.raises(ScriptError, match="declare the stream with ORDER BY ts"):
        Simulation(
            "CREATE STREAM s (ts TIMESTAMP);"
            + query("ORDER BY ts MEASURES ts PATTERN (A) WITHIN 1")
        )


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        ("MEASURES v ALL ROWS PER MATCH PATTERN (A)", "another column v"),
        ("ALL ROWS PER MATCH WITH UNMATCHED ROWS PATTERN (A)", "not supported"),
        ("MEASURES v PATTERN (A {- B -})", "measure CLASSIFIER"),
        ("ORDER BY ts DESC MEASURES v PATTERN (A)", "backwards"),
        ("MEASURES v PATTERN (A) DEFINE A AS NEXT(v) > 1", "NEXT is not supported"),
        ("MEASURES v PATTERN (A{3,2})", "at least 3"),
        ("MEASURES v PATTERN (A) DEFINE B AS v > 1", "no variable B; it has A"),
        ("MEASURES dwn.v PATTERN (down)", "no variable dwn.*down"),
        ("MEASURES v PATTERN (A) DEFINE A AS v > 1, a AS v > 2", "defined twice"),
        ("MEASURES v PATTERN (A) DEFINE A AS v", "BOOLEAN is needed"),
        ("MEASURES SUM(A.v + B.v) PATTERN (A B)", "of one variable"),
        ("MEASURES SUM(PREV(v)) PATTERN (A)", "do not nest"),
        ("MEASURES PREV(v, v) PATTERN (A)", "a number of rows"),
        ("MEASURES v PATTERN (A) DEFINE A AS SUM(DISTINCT v) > 1", "aggregates of DEFINE"),
        ("MEASURES A.v, B.v PATTERN (A B)", "another column v"),
        ("MEASURES v AS w PATTERN A B", "stands in parentheses"),
        ("MEASURES v", "needs a PATTERN"),
        ("PATTERN (A)", "add MEASURES"),
        ("MEASURES v PATTERN (A) PATTERN (B)", "twice"),
    ],
)
def test_refusals_have_a_place_and_a_reason(clauses, message):
    with pytest.raises(ScriptError, match=rf"line 1, column \d+: .*{message}"):
        started(clauses)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("SELECT * FROM s [ROWS 2] MATCH_RECOGNIZE (MEASURES v PATTERN (A))", "reads no window"),
        ("SELECT * FROM s MATCH_RECOGNISE (PATTERN (A))", "did you mean MATCH_RECOGNIZE"),
        ("SELECT COUNT(s.*) FROM s", "only in MEASURES or DEFINE"),
    ],
)
def test_misplaced_parts(script, message):
    with pytest.raises(ScriptError, match=message):
        answers(script, s=[])
