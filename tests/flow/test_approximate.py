"""Sketches and samples keep within twice their stated errors, alone and merged from panes."""

import sys
from random import Random

import pytest

from spex import MissingExtraError
from tests.flow.running import STREAM, Simulation, answers

COUNT = 20_000
_random = Random(0)
TUPLES = [
    ("hot" if n % 10 == 0 else f"k{n}", _random.randrange(10_000), n / COUNT) for n in range(COUNT)
]
ALL = """APPROX_COUNT_DISTINCT(k), APPROX_QUANTILE(v, 0.9), APPROX_TOP_K(k, 1),
    RESERVOIR_SAMPLE(v, 400)"""


@pytest.mark.parametrize("slide", ["1 SECOND", "250 MILLISECONDS"])
def test_sketches(slide):
    results = answers(f"SELECT RSTREAM({ALL}) FROM s [RANGE 1 SECOND SLIDE {slide}]", s=TUPLES)
    ((_, distinct, quantile, top, sample),) = [each for each in results if each[0] == 1]
    assert distinct == pytest.approx(0.9 * COUNT, rel=0.066)
    assert sum(v <= quantile for _, v, _ in TUPLES) / COUNT == pytest.approx(0.9, abs=0.027)
    assert top[0][0] == "hot"
    assert 0.1 * COUNT <= top[0][1] <= 0.1035 * COUNT
    assert len(sample) == 400
    assert sum(v < 5000 for v in sample) / 400 == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("window", ["[RANGE 1 SLIDE 1]", "[RANGE 1 SLIDE 0.125]"])
@pytest.mark.parametrize("arranged", [list, sorted])
def test_quantiles_keep_their_bound_and_go_on_from_a_saved_state(window, arranged):
    numbers = arranged(2**62 + n for n in Random(1).sample(range(7001), 7001))
    tuples = [("k", v, at / 7001) for at, v in enumerate(numbers)]
    shares = [0, 0.01, 0.25, 0.5, 0.99, 1]
    items = ", ".join(f"APPROX_QUANTILE(v, {share})" for share in shares)
    query = f"SELECT RSTREAM({items}) FROM s {window}"
    run = Simulation(STREAM.format("s", "") + query)
    for start in range(0, len(tuples), 1500):
        run.offer("s", *tuples[start : start + 1500])
        run.reload()
    run.end()
    assert run.results == [answers(query, s=tuples)]
    (found,) = [row for time, *row in run.results[0] if time == 1]
    assert [(v - 2**62) / 7001 for v in found] == pytest.approx(shares, abs=0.0133)


def test_where_the_window_holds_the_tuples_answers_are_exact():
    tuples = [("x", 9, 0), ("a", 1, 1), ("b", 2, 2), ("a", 3, 3)]
    *exact, sample = answers(f"SELECT RSTREAM({ALL}) FROM s [ROWS 3]", s=tuples)[-1]
    assert (exact, sorted(sample)) == ([3, 2, 3, (("a", 2),)], [1, 2, 3])


@pytest.mark.parametrize("rare", [767, 768, 769, 1537])
def test_top_k_keeps_its_bound_when_a_pane_ends_at_a_purge(rare):
    tuples = [
        (k, 0, pane) for pane in range(5) for k in ("hot", *(f"{pane}-{n}" for n in range(rare)))
    ]
    tuples += [("hot", 0, 5)] * 20
    ((top,),) = [
        row
        for time, *row in answers(
            "SELECT RSTREAM(APPROX_TOP_K(k, 1)) FROM s [RANGE 6 SLIDE 1]", s=tuples
        )
        if time == 6
    ]
    assert top[0][0] == "hot"
    assert 25 <= top[0][1] <= 25 + 0.0035 * len(tuples)


@pytest.mark.parametrize("window", ["", "[RANGE 0.01]", "[RANGE 0.02 SLIDE 0.01]"])
def test_totals_go_on_from_their_saved_state(window):
    items = ALL.replace("400", "9") + ", STDDEV(DISTINCT v), MAX(k)"
    query, tuples = f"SELECT RSTREAM({items}) FROM s {window}", TUPLES[:1500:10]
    run = Simulation(STREAM.format("s", "") + query)
    for start in range(0, len(tuples), 35):
        run.offer("s", *tuples[start : start + 35])
        run.reload()
    run.end()
    assert run.results == [answers(query, s=tuples)]


def test_a_sample_of_a_stream():
    query = "SELECT RSTREAM(COUNT(*)) FROM s SAMPLE (10 PERCENT) [RANGE 1 SLIDE 1]"
    ((_, count),) = answers(query, s=TUPLES)
    assert count == pytest.approx(COUNT / 10, rel=4 * (0.9 / count) ** 0.5)


def test_each_error_is_stated_and_nothing_grows():
    script = STREAM.format("s", "") + f"SELECT {ALL} FROM s SAMPLE (10)"
    description = Simulation(script).graph.describe()
    assert description.warnings == []
    for stated in ("3.3%", "1.33%", "0.35%", "0.5 / sqrt(k)", "sqrt(0.9 / n)"):
        assert stated in str(description)


def test_the_extra_is_named_before_any_input_is_read(monkeypatch):
    monkeypatch.setitem(sys.modules, "datasketches", None)
    with pytest.raises(MissingExtraError, match=r"line 1, column .*\[sketches\]"):
        Simulation(STREAM.format("s", "") + "SELECT APPROX_COUNT_DISTINCT(k) FROM s")


def test_the_samples_of_two_streams_are_independent():
    rows = [("k", number, number) for number in range(2000)]
    query = "SELECT a.v FROM a SAMPLE (20 PERCENT), b SAMPLE (20 PERCENT) WHERE a.v = b.v"
    assert 50 < len(answers(query, a=rows, b=rows)) < 110
