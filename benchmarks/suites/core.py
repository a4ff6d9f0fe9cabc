"""Everyday queries on the three commonest shapes of large files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import tables, targets, tools
from benchmarks.bench import Bench
from benchmarks.datasets import repeated
from benchmarks.suites.report import Report, side_by_side

# Each answer is decided within one record. programs/lxml_iterparse.py has a loop for each query.
QUERIES = {
    "bibliography": [
        "/bib/article/title",
        "/bib/article[year > 2020]/title",
        "//year[. = 2015]/preceding-sibling::author",
        "//publisher/parent::book/@key",
        "count(//author)",
    ],
    "encyclopedia": [
        "/encyclopedia/page/title",
        "//page[ns = 10]/revision/timestamp",
        "//redirect/preceding-sibling::title",
        "count(//revision[comment])",
        "//page[contains(revision/text, 'the harbour')]/title",
    ],
    "map": [
        "/map/node/@id",
        "/map/node[@lat > 48.9]/@user",
        "//tag[@v = 'cafe']/../@id",
        "count(//nd)",
    ],
}


def speed(bench: Bench) -> Report:
    """Plain paths, predicates, reverse axes, counts, and `contains` on long texts."""
    return side_by_side([bench.beside_peers(shape, job) for shape, job in _jobs(bench)])


def generated(bench: Bench) -> Report:
    """The queries of `core`, beside the release."""
    rows = [
        bench.compare(
            shape, job, {"spex": bench.query(job), "release": tools.spex(job, bench.release)}
        )
        for shape, job in _jobs(bench)
    ]
    case = "Generated corpora, one core, beside the release"
    return side_by_side(rows, targets.speedup(case, rows, "release", 1.6))


def ceiling(bench: Bench) -> Report:
    """Counting the elements of one name, beside a bare vector scanner that checks only nesting."""
    rows = []
    for shape, name in (("bibliography", "author"), ("encyclopedia", "revision"), ("map", "nd")):
        job = tools.Job(f"count(//{name})", bench.datasets.generated(shape, bench.size))
        commands = {
            "spex": bench.query(job),
            "bare scanner": tools.bare_scanner(name, job.path, bench.datasets.folder),
            **bench.peer_commands(job, ["pugixml"]),
        }
        rows.append(bench.compare(shape, job, commands))
    return side_by_side(rows)


def memory(bench: Bench) -> Report:
    """Peak memory of spex on a file, and on its records ten times over through a pipe."""
    once = replace(bench, repeat=1, timeout=10 * bench.timeout)
    rows, lines = [], []
    for shape, job in _jobs(bench):
        from_file = bench.query(job)._replace(to_answer=partial(_tenfold, job.query))
        from_pipe = bench.query(job._replace(path=Path("-")))._replace(
            stdin=partial(repeated, job.path.read_bytes(), 10)
        )
        row = once.compare(shape, job, {"spex": from_file, "spex, piped": from_pipe})
        rows.append(row)
        lines.append(
            [shape, f"`{job.query}`", *map(tables.peak, row.outcomes.values()), row.verdict]
        )
    sizes = [tables.megabytes(bench.size), f"{tables.megabytes(10 * bench.size)}, piped"]
    return Report(rows, tables.markdown(["Case", "Query", *sizes, "Answers"], lines))


def _jobs(bench: Bench) -> list[tuple[str, tools.Job]]:
    return [
        (shape, tools.Job(query, bench.datasets.generated(shape, bench.size)))
        for shape, query in bench.chosen(QUERIES)
    ]


def _tenfold(query: str, output: bytes) -> bytes:
    """What the same records must give when they come ten times."""
    return b"%d\n" % (10 * int(output)) if query.startswith("count(") else 10 * output


SUITES = {
    "core": speed,
    "generated": generated,
    "ceiling": ceiling,
    "memory": memory,
}
