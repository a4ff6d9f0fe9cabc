"""KEEP: late queries, and the stored format."""

import json
import signal
import sqlite3
import threading
from contextlib import chdir, closing

import pytest

import spex
from tests.cli.helpers import read_until, spawned
from tests.cli.helpers import spex as command
from tests.flow.running import STREAM, Simulation
from tests.release import stored_text

SCRIPT = STREAM.format("s", "SLACK 1 KEEP 10 SECONDS") + "SELECT v FROM s;"
FORMAT_1 = stored_text("history-1.sql")


def test_a_late_query_replays_what_is_kept():
    run = Simulation(SCRIPT)
    run.push("s", *(("a", n, n) for n in range(0, 31, 5)))
    (late,) = run.add("SELECT ISTREAM(COUNT(*)) FROM s [RANGE 1 HOUR] WHERE k = 'a'")
    run.push("s", ("a", 35, 35))
    run.end()
    assert late == [(20, 1), (25, 2), (30, 3), (35, 4)]


def test_queries_that_come_in_full_flow_have_no_gap_and_no_duplicate():
    halfway = threading.Event()

    def numbers():
        for n in range(3000):
            if n == 500:
                halfway.set()
            yield n, n

    flow = spex.Flow()
    stream = flow.stream("s", numbers(), columns=["n:int", "t:timestamp"], order="t", keep=1e6)
    lists = []
    stream.to(lambda result: result["n"] == 700 and lists.append(stream.collect()))
    with flow.start():
        assert halfway.wait(20)
        lists += [stream.filter("n >= 0")[0].collect() for _ in range(3)]
    assert [[result["n"] for result in each] for each in lists] == [list(range(3000))] * 4


def _store(folder, more=""):
    with closing(sqlite3.connect(folder / "s.sqlite")) as database:
        database.executescript(FORMAT_1 + more)


def test_format_1_is_read(tmp_path):
    _store(tmp_path)
    run = Simulation(SCRIPT, history=str(tmp_path))
    run.push("s", ("a", 0, 1), ("a", 3, 3))
    run.end()
    assert run.results == [[(1, 1), (2, 2), (3, 3), (4, 4)]]
    assert run.warnings[-1] == "s: 1 tuple came late"


def test_format_1_becomes_format_2_with_all_its_tuples(tmp_path):
    _store(tmp_path)
    for pushed in ([], [("a", 5, 5)], []):
        run = Simulation(SCRIPT, history=str(tmp_path))
        run.push("s", *pushed)
        run.end()
    assert run.results == [[(1, 1), (2, 2), (4, 4), (5, 5)]]
    with closing(sqlite3.connect(tmp_path / "s.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)


def test_format_2_is_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "s.sqlite")) as database:
        database.executescript(stored_text("history-2.sql"))
    (tmp_path / "script").write_text(SCRIPT)
    (tmp_path / "in.csv").write_text("k,v,ts\na,0,-20\na,1,1\n,2,2\na,4,4\na,9,2052-01-01\na,5,5\n")
    with chdir(tmp_path):
        outcome = command("run", "script", "--history", ".", "--input", "s=in.csv")
    assert [json.loads(line)["v"] for line in outcome.out.splitlines()] == [1, 2, 4, 5]
    assert outcome.err.endswith("s: 1 tuple leapt far ahead of the next, and did not count\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 3", "has format 3, but spex reads format 2"),
        ("PRAGMA application_id = 0", "no history of spex"),
        ("UPDATE layout SET columns = 'k TEXT'", r"has the columns \(k TEXT\)"),
    ],
)
def test_another_history_is_refused_and_left_alone(tmp_path, change, message):
    _store(tmp_path, change)
    (tmp_path / "s.sqlite").chmod(0o644)
    before = (tmp_path / "s.sqlite").read_bytes()
    with pytest.raises(spex.SourceError, match=message):
        Simulation(SCRIPT, history=str(tmp_path)).end()
    assert (tmp_path / "s.sqlite").read_bytes() == before
    assert (tmp_path / "s.sqlite").stat().st_mode & 0o777 == 0o644


def test_two_runs_cannot_share_a_history(tmp_path):
    first = Simulation(SCRIPT, history=str(tmp_path))
    first.graph.drain()
    with pytest.raises(spex.SourceError, match="another run is using it"):
        Simulation(SCRIPT, history=str(tmp_path)).end()
    first.end()


def test_history_and_slack_survive_kill_9(tmp_path):
    (tmp_path / "script").write_text(SCRIPT)
    words = ["run", tmp_path / "script", "--history", tmp_path / "kept"]
    with spawned(*words) as process:
        process.stdin.write(b"k,v,ts\na,1,1\na,2,2\na,3,3\n")
        read_until(process.stdout.fileno(), b'"v": 2')
        process.send_signal(signal.SIGKILL)
        process.wait()
    outcome = command(*words, stdin=b"k,v,ts\na,4,4\n")
    assert [json.loads(line)["v"] for line in outcome.out.splitlines()] == [1, 2, 3, 4]
