"""The command `python -m benchmarks [SUITE...]`."""

import argparse
import inspect
import os
import platform
import re
import sys
from pathlib import Path

from benchmarks import chart, tables, targets, tools
from benchmarks.bench import Bench
from benchmarks.datasets import Datasets
from benchmarks.suites import NEED_SHARED_DATA, SUITES, WITH_TARGETS
from corpora import parse_size

_ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    options = _options()
    bench = Bench(
        Datasets(options.data, options.shared),
        options.size,
        options.repeat,
        options.timeout,
        options.peers,
        spex_name=options.spex,
        release_name=options.release,
        only=options.only.pattern,
    )
    try:
        tools.require(options.peers, bench.datasets.folder)
    except tools.MissingToolError as error:
        print(f"{error}; --peers chooses the peers", file=sys.stderr)
        return 2
    try:
        _report(bench, options.suites, options.chart)
    except tools.MissingToolError as error:
        bench.problems.append(str(error))
    for problem in bench.problems:
        print(f"PROBLEM {problem}", file=sys.stderr)
    return 1 if bench.problems else 0


def _report(bench: Bench, suites: list[str], chart_path: Path) -> None:
    print(
        f"{_processor()}, Python {platform.python_version()}. Inputs of"
        f" {tables.megabytes(bench.size)}. Cells give the median wall time of {bench.repeat}, the"
        " peak resident memory, and the time as a multiple of spex's."
    )
    reached: list[targets.Target] = []
    for name in suites:
        report = SUITES[name](bench)
        reached += report.targets
        print(f"\n## {name}\n\n{inspect.getdoc(SUITES[name])}\n\n{report.markdown}", flush=True)
        if name == "real" and not bench.problems and not bench.only:
            chart_path.parent.mkdir(parents=True, exist_ok=True)
            chart_path.write_text(chart.svg(report.rows, _processor()), encoding="utf-8")
            print(f"drew {chart_path}", file=sys.stderr)
    if reached and not bench.only:  # A target is for all of its cases.
        print(f"\n## Targets\n\n{targets.markdown(reached)}")


def _options() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "spex-benchmarks")
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure spex beside other tools, and check that their answers agree.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add(
        "suites",
        nargs="*",
        default=list(SUITES),
        metavar="SUITE",
        help="or targets, for those with one",
    )
    add("--size", type=parse_size, default="300MB", help="of each input")
    add("--repeat", type=int, default=3, metavar="N", help="runs of each command")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="for one run")
    add("--peers", default=",".join(tools.DEFAULT_PEERS), help=f"among {','.join(tools.PEERS)}")
    add("--spex", default=Bench.spex_name, help="a program, or a revision to build")
    add("--release", default=Bench.release_name, help="the same, for what spex is compared to")
    add("--only", type=_pattern, default="", metavar="REGEX", help='to find in "CASE: QUERY"')
    data = os.environ.get("SPEX_BENCH_DATA", cache)
    add("--data", type=Path, default=data, help="where inputs are kept; also $SPEX_BENCH_DATA")
    add("--shared", type=Path, default=_ROOT.parent / "shared", help="the public test data")
    add("--chart", type=Path, default=_ROOT / "build/benchmark.svg", help="the real suite's chart")
    options = parser.parse_args()

    groups = (WITH_TARGETS if name == "targets" else [name] for name in options.suites)
    options.suites = list(dict.fromkeys(name for group in groups for name in group))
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


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text}: {error}") from None


def _processor() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


if __name__ == "__main__":
    sys.exit(main())
