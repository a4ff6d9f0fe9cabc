"""Times that leap, input that is mostly late, and sources that fail."""

import json

import pytest

from tests.cli.helpers import spex
from tests.flow.running import STREAM, Simulation

HOUR, DAY = 3600, 86400
FUTURE = 300_000 * DAY
HOURLY = "SELECT RSTREAM(COUNT(*)) FROM s [RANGE 1 HOUR SLIDE 1 HOUR];"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def at(*times):
    return [("a", number, time) for number, time in enumerate(times)]


@pytest.mark.parametrize("batch_size", [1, 100])
@pytest.mark.parametrize(
    ("times", "counted", "aside"),
    [
        ((1, 400 * DAY, 2, 3), [0, 2, 3], [1]),
        ((1, 300 * DAY, 2), [0, 1], [2]),
        ((1, 400 * DAY, 401 * DAY), [0, 1, 2], []),
        ((1, 400 * DAY, 800 * DAY, 1200 * DAY), [0, 1, 2, 3], []),
        ((1, 400 * DAY, 9000 * DAY, 401 * DAY), [0, 1, 3], [2]),
        ((1, 400 * DAY, None, 2), [0, 3], [2, 1]),
        ((FUTURE, 1, 400 * DAY, 2), [1, 3], [0, 2]),
        ((FUTURE, FUTURE + 1), [0, 1], []),
        ((FUTURE,), [0], []),
    ],
)
def test_a_leap_waits_for_the_next_tuple(times, counted, aside, batch_size):
    script = STREAM.format("s", "LATE INTO late") + "SELECT v FROM s; SELECT v FROM late"
    run = Simulation(script, batch_size=batch_size)
    run.push("s", *at(*times))
    run.end()
    assert [[v for _, v in each] for each in run.results] == [counted, aside]


def test_ten_thousand_windows_are_a_leap_too():
    run = Simulation(STREAM.format("s", "") + HOURLY.replace("HOUR", "SECOND"))
    run.push("s", *at(0, 10_001, 1))
    run.end()
    assert run.results == [[(1, 1), (2, 1)]]
    assert "a tuple leapt to 1970-01-01T02:46:41Z" in run.warnings[0]


def test_a_heartbeat_lets_a_leap_count():
    run = Simulation(STREAM.format("s", "HEARTBEAT 1 SECOND") + "SELECT v FROM s")
    run.push("s", *at(1, 400 * DAY))
    assert run.results == [[(1, 0)]]
    run.wait(2)
    assert run.results == [[(1, 0), (400 * DAY, 1)]]


@pytest.mark.parametrize("runs", [((1, 400 * DAY), (2, 3)), ((FUTURE,), (1, 2, 3))])
def test_a_last_leap_spoils_no_later_run(runs):
    for times in runs:
        run = Simulation(STREAM.format("s", "KEEP 1 HOUR") + "SELECT v FROM s", history="H")
        run.push("s", *at(*times))
        run.end()
    assert [time for time, _ in run.results[0]] == [1, 2, 3]


@pytest.mark.parametrize(
    ("clause", "times", "cause"),
    [
        ("", (5, 4, 3, 2), "3 of 4 tuples came late and did not count: the input has the newest"),
        ("SLACK 1", (8, 9, 2, 4, 3), "is not in the order of ts; sort it, or raise the SLACK"),
        ("LATE INTO late", (5, 4, 3, 2), None),
        ("", (5, 6, 1, 2), None),
        (
            "",
            (9, 1, 2),
            "a tuple of 1970-01-01T00:00:01Z came late, at 1970-01-01T00:00:09Z",
        ),
    ],
)
def test_a_run_that_drops_most_tuples_fails(tmp_path, clause, times, cause):
    (tmp_path / "script").write_text(STREAM.format("s", clause) + "SELECT v FROM s")
    data = "k,v,ts\n" + "".join(f"a,1,{time}\n" for time in times)
    outcome = spex("run", "script", stdin=data.encode())
    assert outcome.status == (2 if cause else 0)
    assert (cause or "came late") in outcome.err


@pytest.mark.parametrize(("times", "status", "lines"), [((2, 1, 3), 0, 3), ((3, 1, 2), 2, 1)])
def test_results_replace_a_file_only_if_most_tuples_counted(tmp_path, times, status, lines):
    (tmp_path / "script").write_text(STREAM.format("s", "") + "SELECT v FROM s")
    (tmp_path / "s").write_text("k,v,ts\n" + "".join(f"a,1,{time}\n" for time in times))
    (tmp_path / "out.csv").write_text("old\n")
    assert spex("run", "script", "--input=s=s", "-o", "out.csv").status == status
    assert len((tmp_path / "out.csv").read_text().splitlines()) == lines


def test_a_route_that_drops_a_node_advises_only_what_it_has(tmp_path):
    route = "return $a >> o from a << s as $a from b << s as $b within 5 on @t"
    (tmp_path / "script").write_text(route)
    outcome = spex("run", "script", stdin=b'<a t="2"/><a t="1"/><b t="2"/>')
    assert (outcome.status, outcome.out) == (0, '<a t="2"/>\n')
    assert "a larger SLACK waits longer\n" in outcome.err
    assert "LATE INTO" not in outcome.err


def test_a_source_that_fails_takes_only_its_own_queries(tmp_path):
    streams = STREAM.format("s", "") + STREAM.format("bad", "SLACK 9")
    queries = """SELECT RSTREAM(COUNT(*) AS whole) FROM s [RANGE 1 DAY SLIDE 1 DAY];
        SELECT RSTREAM(COUNT(*) AS broken) FROM bad [RANGE 1 HOUR SLIDE 1 HOUR];
        SELECT s.v AS joined FROM s, bad WHERE s.v = bad.v"""
    (tmp_path / "script").write_text(streams + queries)
    (tmp_path / "s").write_text("k,v,ts\n" + "".join(f"a,{n},{n}\n" for n in range(30_000)))
    (tmp_path / "bad").write_text("k,v,ts\na,7,1\na,25000,26000\na,1,26001\nbroken\n")
    outcome = spex("run", "script", "--input=s=s", "--input=bad=bad")
    results = [next(iter(json.loads(line).items())) for line in outcome.out.splitlines()]
    assert [v for name, v in results if name == "whole"] == [30_000]
    assert [v for name, v in results if name == "broken"] == [1, 0, 0, 0, 0, 0, 0]
    assert [v for name, v in results if name == "joined"][:2] == [7, 25_000]
    assert (outcome.status, outcome.err) == (
        2,
        "spex: bad: line 5 has 1 fields, but the header has 3\n",
    )
