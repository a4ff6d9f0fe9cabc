"""Standing queries: an hourly average over trades."""

import json
import os
import pickle
import statistics
import subprocess
import sys
from pathlib import Path

import spex
from benchmarks import tables, tools
from benchmarks.bench import Bench
from benchmarks.process import Command, Measurement
from benchmarks.suites.report import Report
from spex.flow.times import from_datetime

HOURLY = Path(__file__).parents[2] / "examples/hourly.sql"
_COLUMNS = {"sym": "@sym", "price:float": "price", "ts:timestamp": "@ts"}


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
    return Report(rows, text)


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


SUITES = {"hourly": hourly}
