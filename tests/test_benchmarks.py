"""The benchmark runs, and notices what would make its figures worthless."""

import subprocess
import sys
from pathlib import Path

import pytest
from lxml import etree

from benchmarks import chart, tables, tools
from benchmarks.bench import Bench, Row
from benchmarks.datasets import Datasets
from benchmarks.process import Command, Failure, Measurement, measure
from benchmarks.programs.lxml_iterparse import LOOPS
from benchmarks.suites import core

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module", autouse=True)
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmarks")
    try:
        tools.require(list(tools.DEFAULT_PEERS), folder)
    except tools.MissingToolError as error:
        pytest.skip(str(error))
    return folder


def compare(data, **scripts):
    bench = Bench(Datasets(data, data), size=0, repeat=2, timeout=20, peers=[])
    commands = {name: Command(["sh", "-c", script]) for name, script in scripts.items()}
    return bench.compare("case", tools.Job("/a", Path(__file__)), commands), bench.problems


def test_a_small_run_agrees_with_every_peer_and_draws_the_chart(data):
    suites = [
        "core",
        "ceiling",
        "pipeline",
        "printing",
        "compressed",
        "spellings",
        "select",
        "messages",
    ]
    options = ["--size", "200KB", "--repeat", "1", "--data", data, "--chart", data / "chart.svg"]
    run = subprocess.run(
        [sys.executable, "-m", "benchmarks", *suites, *options],
        cwd=Path(__file__).parent.parent,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert "failed" not in run.stdout, run.stderr
    assert run.stdout.count("| equal |") == 14 + 3 + 3 + 1 + 2 + 4 + 3 + 1
    assert len(etree.parse(data / "chart.svg").findall("{*}rect")) == 3 * 5


def test_every_core_query_has_its_handwritten_loop():
    assert set(LOOPS) == {query for queries in core.QUERIES.values() for query in queries}


def test_different_answers_are_a_problem_and_give_no_ratio(data):
    row, problems = compare(data, spex="echo 1", right="echo 1", wrong="echo 2")
    assert problems == ["case: /a: spex and wrong disagree"]
    assert (row.verdict, row.speedup("wrong")) == ("DIFFERENT", None)


def test_a_failing_peer_leaves_the_answer_unchecked(data):
    row, problems = compare(data, spex="echo 1", peer="echo broken >&2; exit 3")
    assert (row.verdict, row.outcomes["peer"], problems) == (
        "unchecked",
        Failure("exit 3: broken"),
        [],
    )


def test_a_failure_of_spex_is_a_problem(data):
    assert compare(data, spex="echo broken >&2; exit 2")[1] == ["case: /a: spex: exit 2: broken"]


def test_a_slow_command_is_stopped():
    assert measure(Command(["sleep", "600"]), timeout=0.1) == Failure("over 0.1 s", timed_out=True)


def test_peak_memory_is_that_of_the_command_alone():
    small = measure(Command(["true"]), timeout=20)
    large = measure(Command([sys.executable, "-c", "b'x' * 100_000_000"]), timeout=20)
    assert small.peak_bytes < 10e6 < 100e6 < large.peak_bytes < 140e6


def test_commands_run_on_one_core():
    assert isinstance(measure(Command(["sh", "-c", "test $(nproc) = 1"]), 20), Measurement)


def rows_with_peer_times(*times):
    ours = Measurement(1, 20_000_000, "")
    peers = [Measurement(t, 900_000_000, "") if t else Failure("over 9 s", True) for t in times]
    return [Row("map", "/a", 400_000_000, {"spex": ours, "peer": p}, "equal") for p in peers]


def test_the_mean_is_geometric_and_leaves_out_timeouts():
    table = tables.comparison(rows_with_peer_times(2, 8, None))
    assert "| 1.000 s, 20 MB | 8.000 s, 900 MB, **8.00x** |" in table
    assert "| over 9 s |" in table
    assert "**4.00x** of 2, least 2.00x" in table


def test_the_chart_shows_only_tools_that_answered_every_query():
    assert "100 MB/s in 900 MB" in chart.svg(rows_with_peer_times(2, 8))
    assert "peer" not in chart.svg(rows_with_peer_times(2, None))
