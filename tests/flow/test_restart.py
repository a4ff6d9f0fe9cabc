"""Later runs with --history: a result is that of one unbroken run, or it is not given."""

import gzip
import json
import os
import random
import signal
from itertools import pairwise
from pathlib import Path

import pytest

import spex as library
from spex.flow.restarting import earliest_repeat
from spex.flow.times import SECOND
from tests.cli.helpers import read_until, spawned, spex
from tests.flow.running import STREAM, Simulation

TOTAL = "SELECT RSTREAM(SUM(v) AS total) FROM s [RANGE 1 HOUR SLIDE 1 HOUR]"
ORDERED = "CREATE STREAM s (ts TIMESTAMP, v INTEGER) ORDER BY ts {};"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(script, *words, rows=""):
    Path("script").write_text(script)
    return spex("run", "script", "--history=H", *words, stdin=f"ts,v\n{rows}".encode())


def totals(outcome):
    assert outcome.status == 0, outcome.err
    return [
        (each["_time"][11:13], each["total"]) for each in map(json.loads, outcome.out.splitlines())
    ]


def test_a_window_that_keep_has_cut_is_not_given():
    script = ORDERED.format("KEEP 1 HOUR") + TOTAL
    assert totals(run(script, rows="600,1\n3000,10\n5400,100\n")) == [("01", 11), ("02", 100)]
    assert totals(run(script, rows="6000,1000\n")) == [("02", 1100)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT v FROM s WHERE v > 2",
        "SELECT RSTREAM(k, SUM(v)) FROM s [RANGE 10 SECONDS SLIDE 5 SECONDS] GROUP BY k",
        "SELECT ISTREAM(SUM(v)) FROM s [RANGE 5 SECONDS SLIDE 5 SECONDS]",
        "SELECT SUM(v) FROM s [RANGE 10 SECONDS]",
        "SELECT DSTREAM(DISTINCT v) FROM s [RANGE 10 SECONDS]",
        "SELECT ISTREAM(b.v) FROM s [RANGE 4 SECONDS] a, s [RANGE 9 SECONDS] b WHERE a.k = b.k",
    ],
)
def test_each_run_gives_the_end_of_what_an_unbroken_one_would(query):
    draw = random.Random(query)
    script = STREAM.format("s", "SLACK 2 KEEP 10 SECONDS") + query
    rows = [(draw.choice("abc"), draw.randrange(9), n + draw.randrange(3)) for n in range(60)]

    def results(rows, history):
        simulation = Simulation(script, history=history)
        simulation.push("s", *rows)
        simulation.end()
        return sorted(simulation.results[0])

    cuts = [0, *sorted(draw.sample(range(5, 60), 4)), 60]
    for start, end in pairwise(cuts):
        given, unbroken = results(rows[start:end], "H"), results(rows[:end], None)
        assert given == [each for each in unbroken if given and each[0] >= given[0][0]]
        assert {each for each in unbroken if each[0] > start} <= set(given)


@pytest.mark.parametrize(
    ("keep", "query", "remedy"),
    [
        ("KEEP 40 MINUTES", TOTAL, "give them KEEP 1 HOUR, or use a checkpoint"),
        ("", TOTAL, "give them KEEP 1 HOUR"),
        ("KEEP 1 HOUR", TOTAL.replace("RSTREAM", "ISTREAM"), "give them KEEP 2 HOURS"),
        (
            "KEEP 1 HOUR",
            "SELECT SUM(v) FROM s",
            "any age; give it a RANGE window, or use a checkpoint",
        ),
        ("KEEP 1 HOUR", "SELECT v FROM s [ROWS 5]", "its window ROWS 5 may depend"),
    ],
)
def test_a_script_that_history_cannot_make_right_is_refused(keep, query, remedy):
    outcome = run(script := ORDERED.format(keep) + query, "-o", "out", rows="1,1\n")
    assert (outcome.status, os.listdir()) == (2, ["script"])
    assert remedy in outcome.err
    flow = library.Flow(history="H")
    flow.execute(script, {"s": [(1, 1)]})[0].collect()
    with pytest.raises(library.QueryError, match=remedy):
        flow.run()


@pytest.mark.parametrize("clauses", ["ORDER BY ts SLACK 20", "ORDER BY ts", ""])
def test_a_file_that_is_read_again_counts_once(clauses):
    script = f"CREATE STREAM s (ts TIMESTAMP, v INTEGER) {clauses} KEEP 1 HOUR; SELECT v FROM s"
    for count in (10, 10, 12):
        Path("in").write_text("ts,v\n" + "5,1\n" * count)
        outcome = run(script, "--input=s=in")
        assert (len(outcome.out.splitlines()), outcome.err) == (count, "")
    Path("in").write_text("ts,v\n6,2\n")
    assert len(run(script, "--input=s=in").out.splitlines()) == 13


@pytest.mark.parametrize("clauses", ["SLACK 20 KEEP 1 HOUR", "SLACK 2 KEEP 1 HOUR", "KEEP 1 HOUR"])
def test_a_pipe_that_starts_over_counts_once(clauses):
    rows = "".join(f"{3600 * (n // 5) + n},1\n" for n in range(15))
    for more, total in (("", 5), ("", 5), ("7300,1\n", 6)):
        outcome = run(ORDERED.format(clauses) + TOTAL, rows=rows + more)
        assert totals(outcome)[-1] == ("03", total)
    assert "15 tuples had been read by an earlier run" in outcome.err


def test_an_equal_tuple_at_the_newest_time_is_a_new_one():
    script = ORDERED.format("KEEP 1 HOUR") + TOTAL
    assert [totals(run(script, rows="5,1\n")) for _ in "ab"] == [[("01", 1)], [("01", 2)]]


def test_a_file_counts_once_however_it_is_named(monkeypatch):
    script = "CREATE STREAM s (ts TIMESTAMP, v INTEGER) KEEP 1 HOUR; SELECT v FROM s"
    os.mkdir("first")
    monkeypatch.chdir("first")
    Path("in").write_text("ts,v\n5,1\n")
    for name in ("in", os.path.abspath("in"), "../first/in"):
        assert len(run(script, f"--input=s={name}").out.splitlines()) == 1
    monkeypatch.chdir("..")
    os.rename("first", "moved")
    monkeypatch.chdir("moved")
    assert len(run(script, "--input=s=in").out.splitlines()) == 1


def test_a_folder_gains_a_file():
    script = "CREATE STREAM s FROM '//v' COLUMNS (v INTEGER PATH '.') KEEP 1 DAY; SELECT v FROM s"
    os.mkdir("in")
    for count, name in enumerate("bca", 1):
        Path(f"in/{name}.xml").write_text("<a><v>1</v><v>1</v></a>")
        assert len(run(script, "--input=s=in").out.splitlines()) == 2 * count


@pytest.mark.posix
@pytest.mark.thorough
def test_a_followed_file_counts_once_after_kill_9():
    Path("script").write_text(ORDERED.format("SLACK 1 KEEP 1 HOUR") + "SELECT v FROM s")
    for count in (5, 9):
        Path("in").write_text("ts,v\n" + "".join(f"{n},{n}\n" for n in range(count + 1)))
        with spawned("run", "script", "--history=H", "--input=s=in", "-F") as process:
            out = read_until(process.stdout.fileno(), b'"v": %d' % (count - 1))
            process.send_signal(signal.SIGKILL)
        assert [json.loads(line)["v"] for line in out.splitlines()] == list(range(count))


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.tsv.gz"])
def test_the_file_is_continued_and_has_no_result_twice(name):
    script = ORDERED.format("KEEP 2 HOURS") + TOTAL.replace("AS total", "AS total, 'a\nb' AS text")
    read = gzip.decompress if name.endswith("gz") else bytes
    before = b""
    for rows in ("600,1\n5400,10\n", "", "6000,100\n", "9000,1000\n"):
        assert run(script, "-o", name, rows=rows)[::2] == (0, "")
        content = read(Path(name).read_bytes())
        assert content.startswith(before)
        before = content
        with open(name, "ab") as file:  # as a crash leaves it
            file.write(
                gzip.compress(b"5")[:12]
                if name.endswith("gz")
                else b'5,"a\n'[: -1 if "j" in name else None]
            )
    lines = [line for line in content.splitlines() if not line.startswith(b'b"')]
    numbers = [
        int(line.strip(b'{"total: ').replace(b"\t", b",").split(b",")[0])
        for line in lines["j" not in name :]
    ]
    assert numbers == [1, 10, 110, 1000]


def test_new_tuples_do_not_move_the_earliest_result_that_may_repeat():
    """A file is read when its first result comes, which may wait for a slow table."""
    for times in (10, 11), (500, 501):
        run = Simulation(STREAM.format("s", "KEEP 1 MINUTE") + "SELECT v FROM s", history="H")
        run.push("s", *(("a", 0, time) for time in times))
        earliest = earliest_repeat(run.boxes[0])
        run.end()
    assert earliest == run.results[0][0][0] * SECOND == 10 * SECOND


def test_a_file_that_cannot_be_continued_is_left_alone():
    script = ORDERED.format("KEEP 1 HOUR") + "SELECT v FROM s"
    assert run(script, "-o", "a.csv", rows="1,1\n").status == 0
    Path("a.parquet").write_text("earlier")
    before = Path("a.csv").read_text()
    assert "it has other columns" in run(script.replace("T v F", "T v w F"), "-o", "a.csv").err
    assert "cannot continue a.parquet" in run(script, "-o", "a.parquet").err
    assert (Path("a.csv").read_text(), Path("a.parquet").read_text()) == (before, "earlier")
