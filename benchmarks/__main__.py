"""The command `python -m benchmarks [SUITE...]`."""

import argparse
import inspect
import os
import platform
import re
import sys
from pathlib import Path

from benchmarks import chart, tables, tools
from benchmarks.bench import Bench
from benchmarks.datasets import Datasets
from benchmarks.suites import NEED_SHARED_DATA, SUITES
from corpora import parse_size

_ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    options = _options()
    datasets = Datasets(options.data, options.shared)
    try:
        tools.require(options.peers, datasets.folder)
    except tools.MissingToolError as error:
        print(f"{error}; --peers chooses the peers", file=sys.stderr)
        return 2

    bench = Bench(datasets, options.size, options.repeat, options.timeout, options.peers)
    print(
        f"{_processor()}, Python {platform.python_version()}. Inputs of"
        f" {tables.megabytes(bench.size)}. Cells give the median wall time of {bench.repeat}, the"
        " peak resident memory, and the time as a multiple of spex's."
    )
    for name in options.suites:
        report = SUITES[name](bench)
        print(f"\n## {name}\n\n{inspect.getdoc(SUITES[name])}\n\n{report.markdown}", flush=True)
        if name == "core" and not bench.problems:
            options.chart.parent.mkdir(parents=True, exist_ok=True)
            options.chart.write_text(chart.svg(report.rows), encoding="utf-8")
            print(f"drew {options.chart}", file=sys.stderr)
    for problem in bench.problems:
        print(f"PROBLEM {problem}", file=sys.stderr)
    return 1 if bench.problems else 0


def _options() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "spex-benchmarks")
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure spex beside other tools, and check that their answers agree.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", default=list(SUITES), metavar="SUITE", help="what to measure")
    add("--size", type=parse_size, default="300MB", help="of each input")
    add("--repeat", type=int, default=3, metavar="N", help="runs of each command")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="for one run")
    add("--peers", default=",".join(tools.DEFAULT_PEERS), help=f"among {','.join(tools.PEERS)}")
    data = os.environ.get("SPEX_BENCH_DATA", cache)
    add("--data", type=Path, default=data, help="where inputs are kept; also $SPEX_BENCH_DATA")
    add("--shared", type=Path, default=_ROOT.parent / "shared", help="the public test data")
    add("--chart", type=Path, default=_ROOT / "build/benchmark.svg", help="the core suite's chart")
    options = parser.parse_args()

    options.peers = [name for name in options.peers.split(",") if name]
    for chosen, known in ((options.suites, SUITES), (options.peers, tools.PEERS)):
        if unknown := [name for name in chosen if name not in known]:
            parser.error(f"{unknown[0]} is not among {', '.join(known)}")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    if not (options.shared / "data").is_dir():
        for name in sorted(NEED_SHARED_DATA.intersection(options.suites)):
            print(f"left out {name}: no test data in {options.shared}", file=sys.stderr)
            options.suites.remove(name)
    return options


def _processor() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


if __name__ == "__main__":
    sys.exit(main())
