"""What checkpoints cost a standing query."""

from benchmarks import tables, tools
from benchmarks.bench import Bench
from benchmarks.process import Command
from benchmarks.suites.flow import HOURLY
from benchmarks.suites.report import Report

_STREAM, _, _HOURLY_QUERY = HOURLY.read_text().partition(";")
QUERIES = {
    "totals of each hour": _HOURLY_QUERY,
    "all tuples of a day": "SELECT DSTREAM(sym, price) FROM trades [RANGE 1 DAY]",
    "a join that keeps all": "SELECT a.price FROM trades a, trades b"
    " WHERE a.ts = b.ts AND a.sym = b.sym AND a.price = b.price",
}
# Each run must start without a checkpoint, and `cat` gives its answer.
_FRESH = (
    'folder=$1; shift; rm -rf "$folder"; mkdir "$folder"; "$@" -o "$folder/out"; cat "$folder/out"'
)


def _sorted(output: bytes) -> bytes:
    """Without a checkpoint, a join that has spilled gives its results in another order."""
    return b"".join(sorted(output.splitlines(keepends=True)))


def checkpoints(bench: Bench) -> Report:
    """A million trades into a file: without a checkpoint, with one, and with one each second."""
    path = bench.datasets.generated("ticks", round(bench.size * 0.417))
    script, folder = (bench.datasets.folder / name for name in ("checkpoints.sql", "checkpoints"))
    kept = ["--checkpoint", str(folder / "state")]
    variants = {
        "spex": [],
        "spex, --checkpoint": kept,
        "spex, each second": [*kept, "--checkpoint-every=1"],
    }
    rows = []
    for label, query in bench.chosen({label: [query] for label, query in QUERIES.items()}):
        script.write_text(f"{_STREAM};{query}")
        run = ["sh", "-ec", _FRESH, "sh", str(folder), str(bench.spex), "run", str(script)]
        commands = {
            name: Command([*run, f"--input=trades={path}", *words], to_answer=_sorted)
            for name, words in variants.items()
        }
        rows.append(bench.compare(label, tools.Job(query, path), commands))
    return Report(rows, tables.comparison(rows, with_queries=False))


SUITES = {"checkpoints": checkpoints}
