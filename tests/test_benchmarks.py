"""The benchmark runs, and notices what would make its figures worthless."""

import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

import pytest
from lxml import etree

from benchmarks import builds, chart, tables, targets, tools
from benchmarks.bench import Bench, Row
from benchmarks.datasets import Datasets
from benchmarks.process import Command, Failure, Measurement, measure
from benchmarks.programs.lxml_iterparse import LOOPS
from benchmarks.suites import core, real
from tests.cli.helpers import ROOT, spex

pytestmark = pytest.mark.thorough

SHARED = ROOT.parent / "shared"
needs_real_files = pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="needs ../shared")
TINY_PROJECT = """
[build-system]
requires = ["scikit-build-core"]
build-backend = "scikit_build_core.build"
[project]
name = "tiny"
version = "1"
scripts = { spex = "tiny:main" }
[tool.scikit-build]
wheel.cmake = false
"""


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


def run_benchmarks(data, *words):
    options = [
        "--size",
        "200KB",
        "--repeat",
        "1",
        "--data",
        data,
        "--release",
        tools.INSTALLED_SPEX,
    ]
    run = subprocess.run(
        [sys.executable, "-m", "benchmarks", *options, *words],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert "failed" not in run.stdout, run.stderr
    return run.stdout


def test_a_small_run_agrees_with_every_peer(data):
    suites = ["core", "ceiling", "printing", "compressed", "spellings", "select", "messages"]
    assert run_benchmarks(data, *suites).count("| equal |") == 14 + 3 + 1 + 2 + 4 + 3 + 1


@needs_real_files
def test_the_suites_with_a_target_run(data):
    only = (
        "Hamlet.*text|/map/node/|sum|max|Latin|without|outline|gzip|^(rows|paths|match|creek|run)"
    )
    suites = ["real", "generated", "threads", "folders", "commands"]
    printed = run_benchmarks(data, *suites, "--only", only)
    assert printed.count("| equal |") == 2 + 1 + 5 + 1 + 6


@needs_real_files
def test_nested_parquet_agrees_with_a_loop(data):
    rows = run_benchmarks(data, "nested").splitlines()
    assert any("nested Parquet" in row and "| equal |" in row for row in rows)


@needs_real_files
def test_records_agree_with_xmltodict(data):
    rows = run_benchmarks(data, "records").splitlines()
    assert any("spex.records" in row and "| equal |" in row for row in rows)


@needs_real_files
def test_xpath_3_agrees_with_its_old_spelling_and_with_saxon(data):
    assert run_benchmarks(data, "language", "--only", "2008|Title|Initials").count("| equal |") == 3


def test_targets_end_the_report(data):
    *_, speed, memory = run_benchmarks(data, "rows").strip().splitlines()
    assert re.fullmatch(r".*`iterparse` loop \| at least 28x \| [\d.]+x \| MISSED \|", speed)
    assert re.fullmatch(r".*peak memory \| at most 64 MB \| [\d.]+ MB \| met \|", memory)


@needs_real_files
def test_every_real_query_finds_what_pugixml_finds(data):
    datasets = Datasets(data, SHARED)
    for label, queries in real.QUERIES.items():
        path = datasets.real(real.FILES[label], 1)
        for query in queries:
            pugixml = tools.peer("pugixml", tools.Job(query, path), data)
            theirs = subprocess.check_output(pugixml.arguments)
            assert theirs not in (b"", b"0\n"), query
            assert spex("--text", query, path).out == theirs.decode(), query


def test_a_revision_is_built_once_and_as_it_was_committed(tmp_path, capsys):
    (repository := tmp_path / "repository").mkdir()
    (repository / "pyproject.toml").write_text(TINY_PROJECT)
    (repository / "tiny").mkdir()
    (module := repository / "tiny/__init__.py").write_text("def main(): print('committed')")
    for words in ("init", "add .", "-c user.name=t -c user.email=t@example.org commit -m t"):
        subprocess.run(["git", *words.split()], cwd=repository, check=True, capture_output=True)
    module.write_text("def main(): print('changed')")
    (program,) = {builds.program("HEAD", tmp_path, repository) for _ in range(2)}
    assert subprocess.check_output([program]) == b"committed\n"
    assert capsys.readouterr().err.count("building") == 1
    with pytest.raises(tools.MissingToolError, match="v9 is neither a program nor a commit"):
        builds.program("v9", tmp_path, repository)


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
    return [Row("map", "/a", 400_000_000, {"spex": ours, "pugixml": p}, "equal") for p in peers]


def test_the_mean_is_geometric_and_leaves_out_timeouts():
    table = tables.comparison(rows_with_peer_times(2, 8, None))
    assert "| 1.000 s, 20 MB | 8.000 s, 900 MB, **8.00x** |" in table
    assert "| over 9 s |" in table
    assert "**4.00x** of 2, least 2.00x" in table


@pytest.mark.parametrize(
    ("times", "summary", "verdict"),
    [
        ((2, 8), geometric_mean, "met"),
        ((2, 8), min, "MISSED"),
        ((8, None), geometric_mean, "not measured"),
    ],
)
def test_a_target_is_met_only_by_all_of_its_cases(times, summary, verdict):
    rows = rows_with_peer_times(*times)
    assert targets.speedup("case", rows, "pugixml", 3, summary).verdict == verdict


def test_the_chart_names_the_processor_and_only_tools_that_answered_every_query():
    texts = list(etree.fromstring(chart.svg(rows_with_peer_times(2, 8), "A & B")).itertext())
    assert {"2 queries on one core: A & B", "pugixml, 100 MB/s in 900 MB"} <= set(texts)
    assert "pugixml" not in chart.svg(rows_with_peer_times(2, None), "A")
