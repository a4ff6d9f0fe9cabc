"""Standing queries: an hourly average over trades, and how time grows with a window."""

import json
import os
import pickle
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

import spex
from benchmarks import tables, targets, tools
from benchmarks.bench import Bench
from benchmarks.process import Command, Measurement
from benchmarks.suites.report import Report, side_by_side
from spex.flow.times import from_datetime

HOURLY = Path(__file__).parents[2] / "examples/hourly.sql"
_COLUMNS = {"sym": "@sym", "price:float": "price", "ts:timestamp": "@ts"}
_GROWING = {
    "APPROX_TOP_K": "SELECT RSTREAM(APPROX_TOP_K(v, 3)) FROM s [RANGE 1 WEEK]",
    "RESERVOIR_SAMPLE": "SELECT RSTREAM(RESERVOIR_SAMPLE(v, 3)) FROM s [RANGE 1 WEEK]",
    "a join between bounds": "SELECT a.v, b.v FROM s a, s b WHERE a.v > b.v AND a.v < b.v + 3",
}


def _trades(bench: Bench, share: float = 1) -> Path:
    """A million at the default size."""
    return bench.datasets.generated("ticks", round(bench.size * 0.417 * share))


def rounded(output: bytes) -> bytes:
    """Sums of floats differ in their last digits, and results within an hour in their order."""
    results = map(json.loads, output.splitlines())
    # The offset keeps means such as 10.015625 from lying right between two roundings.
    lines = (f"{r['_time']} {r['sym']} {r['mean'] + 1.234e-7:.5f}" for r in results)
    return "\n".join(sorted(lines)).encode()


def hourly(bench: Bench) -> Report:
    """`examples/hourly.sql` from XML to results, beside an lxml `iterparse` loop."""
    rows = []
    for path in (_trades(bench, 0.1), _trades(bench)):
        commands = {
            "spex": Command([bench.spex, "run", HOURLY, "--input", f"trades={path}"]),
            "iterparse": tools.python_program("lxml_hourly", path),
        }
        commands = {name: each._replace(to_answer=rounded) for name, each in commands.items()}
        label = f"{spex.evaluate('count(/feed/trade)', path):,.0f} trades"
        rows.append(bench.compare(label, tools.Job("hourly.sql", path), commands))
    text = tables.comparison(rows)
    if isinstance(whole := rows[-1].outcomes["spex"], Measurement):
        text += f"\n{_from_memory(bench, rows[-1].label, whole.seconds)}"
    return Report(rows, text, [targets.speedup("hourly.sql", rows[-1:], "iterparse", 12)])


def _from_memory(bench: Bench, label: str, seconds_from_xml: float) -> str:
    """The peers read no XML. They may lie apart, in the folder $SPEX_BENCH_PEERS."""
    symbols, prices, moments = zip(
        *(row.values() for row in spex.rows("/feed/trade", _trades(bench), columns=_COLUMNS)),
        strict=True,
    )
    path = bench.datasets.folder / "trades.pickle"
    path.write_bytes(pickle.dumps((symbols, prices, list(map(from_datetime, moments)))))
    environment = os.environ | {"PYTHONPATH": os.environ.get("SPEX_BENCH_PEERS", "")}
    seconds, answers = {"spex, from XML, the whole process": seconds_from_xml}, set()
    for library, given in (("spex", "a list"), ("bytewax", "a list"), ("csp", "NumPy arrays")):
        command = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
        command += map(str, tools.python_program("hourly_from_memory", library, path).arguments)
        runs = [
            subprocess.run(command, capture_output=True, env=environment)
            for _ in range(bench.repeat)
        ]
        last_words = [run.stderr.decode().strip().rpartition("\n")[2] for run in runs]
        if not any(run.returncode for run in runs):
            seconds[f"{library}, from {given}"] = statistics.median(map(float, last_words))
            answers.add(rounded(runs[0].stdout))
        elif library == "spex":
            bench.problems.append(f"hourly: {last_words[0]}")
        else:
            print(f"left out {library}: {last_words[0]}", file=sys.stderr)
    if len(answers) > 1:
        bench.problems.append("hourly: the libraries disagree")
    lines = [[name, f"{len(symbols) / each / 1e6:.2f}"] for name, each in seconds.items()]
    return tables.markdown([label, "Million tuples a second"], lines)


def window_growth(bench: Bench) -> Report:
    """Queries that hold all their tuples, on 8,000 of them and on ten times as many."""
    rows, reached = [], []
    for name, query in _GROWING.items():
        script = bench.datasets.folder / "growth.sql"
        script.write_text(f"CREATE STREAM s (v INT, ts INT) ORDER BY ts; {query}", encoding="utf-8")
        for count in (8000, 80_000):
            path = bench.datasets.cached(f"growth-{count}.csv", partial(_numbers, count))
            command = Command([bench.spex, "run", script, f"--input=s={path}"])
            rows.append(bench.compare(f"{count:,} rows", tools.Job(query, path), {"spex": command}))
        small, large = (row.outcomes["spex"] for row in rows[-2:])
        ratio = None
        if isinstance(small, Measurement) and isinstance(large, Measurement):
            ratio = large.seconds / small.seconds
        reached.append(
            targets.Target(f"{name}, ten times the rows", 12, ratio, is_upper_bound=True)
        )
    return side_by_side(rows, *reached)


def _numbers(count: int) -> Iterator[bytes]:
    random = Random(0)
    yield b"v,ts\n"
    yield from (b"%d,%d\n" % (random.randrange(count), second) for second in range(count))


SUITES = {"hourly": hourly, "window-growth": window_growth}
