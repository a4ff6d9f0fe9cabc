"""What checkpoints cost a standing query."""

from benchmarks import tables, targets, tools
from benchmarks.bench import Bench
from benchmarks.process import Command
from benchmarks.suites.flow import HOURLY
from benchmarks.suites.joins import SIZE_FOR_A_RECORD, feeds, join_script
from benchmarks.suites.report import Report

_STREAM, _, _HOURLY_QUERY = HOURLY.read_text().partition(";")
_OF_TRADES = {
    "totals of each hour": _HOURLY_QUERY,
    "all tuples of a day": "SELECT DSTREAM(sym, price) FROM trades [RANGE 1 DAY]",
    "a self-join that keeps all": "SELECT a.price FROM trades a, trades b"
    " WHERE a.ts = b.ts AND a.sym = b.sym AND a.price = b.price",
}
_KEPT = "spex, --checkpoint"
_LIMITS = {"a join in memory": "8GB", "a join that spills": "100MB"}
# Each run must start without a checkpoint, and `cat` gives its answer.
_FRESH = (
    'folder=$1; shift; rm -rf "$folder"; mkdir "$folder"; "$@" -o "$folder/out"; cat "$folder/out"'
)


def _sorted(output: bytes) -> bytes:
    """Without a checkpoint, a join that has spilled gives its results in another order."""
    return b"".join(sorted(output.splitlines(keepends=True)))


def checkpoints(bench: Bench) -> Report:
    """A million trades, or the two streams of `joins`, into a file: with and without."""
    trades = bench.datasets.generated("ticks", round(bench.size * 0.417))
    a, b = feeds(bench, "uniform", bench.size // SIZE_FOR_A_RECORD)
    cases = {
        label: (f"{_STREAM};{query}", trades, [f"--input=trades={trades}"])
        for label, query in _OF_TRADES.items()
    } | {
        label: (join_script(), a, [f"--input=a={a}", f"--input=b={b}", f"--max-memory={limit}"])
        for label, limit in _LIMITS.items()
    }
    script, folder = (bench.datasets.folder / name for name in ("checkpoints.sql", "checkpoints"))
    rows = []
    for label, _ in bench.chosen({label: [""] for label in cases}):
        text, path, words = cases[label]
        script.write_text(text)
        run = ["sh", "-ec", _FRESH, "sh", str(folder), str(bench.spex), "run", str(script), *words]
        commands = {
            "spex": Command(run, to_answer=_sorted),
            _KEPT: Command([*run, "--checkpoint", str(folder / "state")], to_answer=_sorted),
        }
        rows.append(bench.compare(label, tools.Job(text.rpartition(";\n")[2], path), commands))
    costs = [
        targets.speedup(f"Time with a checkpoint: {row.label}", [row], _KEPT, 1.1) for row in rows
    ]
    upper_bounds = [each._replace(is_upper_bound=True) for each in costs]
    return Report(rows, tables.comparison(rows, with_queries=False), upper_bounds)


SUITES = {"checkpoints": checkpoints}
