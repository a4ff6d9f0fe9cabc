"""What sharing and a schema save, after Uchida, Matsuda and Fujita's experiment."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks import tables, tools
from benchmarks.bench import Bench
from benchmarks.process import Command, Measurement
from benchmarks.suites.report import Report

QUERIES = [
    "/SigmodRecord/issue/articles/article/title/text()",
    "/SigmodRecord/issue/articles/article/endPage/text()",
]
_PYTHON_ENGINE_BYTES = 1_500_000
_EARLY = {
    "xmark-1mb.xml.gz": ("auction.dtd", ["//item[location = 'Peru']", "//bidder[last()]"]),
    "SigmodRecord.xml.gz": ("SigmodRecord.dtd", ["//issue[volume = 11]", "//*[title]/initPage"]),
}


class Plan(NamedTuple):
    name: str
    shares: bool
    has_schema: bool
    operations_in_paper: int


class Count(NamedTuple):
    steps: int
    checks: int
    results: int


PLANS = (
    Plan("apart", False, False, 209_492),
    Plan("merged", True, False, 106_250),
    Plan("apart, with the schema", False, True, 69_384),
    Plan("merged, with the schema", True, True, 36_196),
)


def counts(document: Path, schema: Path, engine: str) -> list[Count]:
    """The figures of each of PLANS."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for plan in PLANS:
            words = [*_arguments(plan, document, schema, engine, Path(folder)), "--stats"]
            done = subprocess.run([tools.INSTALLED_SPEX, *words], check=True, capture_output=True)
            figures = json.loads(done.stderr.splitlines()[-1])
            keys = ("transducer_steps", "assumption_checks", "results")
            found.append(Count(*(figures[key] for key in keys)))
    return found


def _arguments(plan: Plan, document: Path, schema: Path, engine: str, folder: Path) -> list[str]:
    queries = folder / "sigmod-queries.tsv"
    queries.write_text("\n".join(QUERIES))
    options = ["--no-share"] * (not plan.shares) + ["--schema", str(schema)] * plan.has_schema
    return ["match", "--engine", engine, *options, str(queries), str(document)]


def experiment(bench: Bench) -> Report:
    """Two queries on SIGMOD Record. Counts are for the file itself, and times for its content
    repeated to the size, or to 1.5 MB at most on the Python engine."""
    folder = bench.datasets.shared / "data/real"
    schema = folder / "SigmodRecord.dtd"
    rows, lines = [], []
    for engine, size in (("python", min(bench.size, _PYTHON_ENGINE_BYTES)), ("native", bench.size)):
        job = tools.Job(" ; ".join(QUERIES), bench.datasets.real("SigmodRecord.xml.gz", size))
        names = ["spex", *(f"spex, {plan.name}" for plan in PLANS[1:])]
        commands = {
            name: Command(
                [bench.spex, *_arguments(plan, job.path, schema, engine, bench.datasets.folder)]
            )
            for name, plan in zip(names, PLANS, strict=True)
        }
        rows.append(row := bench.compare(engine, job, commands))
        counted = counts(folder / "SigmodRecord.xml.gz", schema, engine)
        for plan, count, outcome in zip(PLANS, counted, row.outcomes.values(), strict=True):
            figures = (plan.operations_in_paper, count.steps, count.checks)
            time = f"{outcome.seconds:.3f} s" if isinstance(outcome, Measurement) else "failed"
            lines.append([engine, plan.name, *(f"{n:,}" for n in figures), time, row.verdict])
    header = ["Engine", "Plan", "Paper's operations", "Steps", "Checks", "Time", "Answers"]
    return Report(rows, tables.markdown(header, lines))


def with_schema(bench: Bench) -> Report:
    """Queries with a schema beside the same without, on real documents repeated to the size."""
    rows = []
    for name, (schema, queries) in _EARLY.items():
        for query in queries:
            job = tools.Job(query, bench.datasets.real(name, bench.size))
            plain = bench.query(job)
            words = [*plain.arguments, "--schema", bench.datasets.folder / schema]
            commands = {"spex": plain._replace(arguments=words), "spex, no schema": plain}
            rows.append(bench.compare(name.partition(".")[0], job, commands))
    return Report(rows, tables.comparison(rows))


SUITES = {"sigmod": experiment, "schema": with_schema}
NEEDS_SHARED_DATA = True
