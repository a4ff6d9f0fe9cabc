"""Everyday queries on the three commonest shapes of large files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import tables, tools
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


def ceiling(bench: Bench) -> Report:
    """Counting the elements of one name, beside a bare vector scanner that checks only nesting."""
    rows = []
    for shape, name in (("bibliography", "author"), ("encyclopedia", "revision"), ("map", "nd")):
        job = tools.Job(f"count(//{name})", bench.datasets.generated(shape, bench.size))
        commands = {
            "spex": tools.spex(job),
            "bare scanner": tools.bare_scanner(name, job.path, bench.datasets.folder),
        }
        if "pugixml" in bench.peers:
            commands["pugixml"] = tools.peer("pugixml", job, bench.datasets.folder)
        rows.append(bench.compare(shape, job, commands))
    return side_by_side(rows)


def memory(bench: Bench) -> Report:
    """Peak memory of spex on a file, and on its records ten times over through a pipe."""
    once = replace(bench, repeat=1, timeout=10 * bench.timeout)
    rows, lines = [], []
    for shape, job in _jobs(bench):
        from_file = tools.spex(job)._replace(to_answer=partial(_tenfold, job.query))
        from_pipe = tools.spex(job._replace(path=Path("-")))._replace(
            stdin=partial(repeated, job.path.read_bytes(), 10)
        )
        row = once.compare(shape, job, {"spex": from_file, "spex, piped": from_pipe})
        rows.append(row)
        lines.append(
            [shape, f"`{job.query}`", *map(tables.peak, row.outcomes.values()), row.verdict]
        )
    sizes = [tables.megabytes(bench.size), f"{tables.megabytes(10 * bench.size)}, piped"]
    return Report(rows, tables.markdown(["Case", "Query", *sizes, "Answers"], lines))


def threads(bench: Bench) -> Report:
    """Two cores beside one, on a bibliography of 3.3 times the size."""
    path = bench.datasets.generated("bibliography", bench.size * 10 // 3)
    rows = []
    for job in (tools.Job(query, path) for query in QUERIES["bibliography"]):
        commands = {"spex": tools.spex(job)._replace(cores=2), "spex, one core": tools.spex(job)}
        rows.append(bench.compare("bibliography", job, commands))
    return side_by_side(rows)


def pipeline(bench: Bench) -> Report:
    """Two cores beside one, where a file cannot be split and is read by a second thread."""
    rows = []
    for shape, query in (
        ("bibliography", "sum(//year)"),
        ("encyclopedia", "//page[not(preceding::redirect)]/title"),
        ("bibliography-latin1", "/bib/article[year > 2020]/title"),
    ):
        job = tools.Job(query, bench.datasets.generated(shape, bench.size))
        commands = {"spex": tools.spex(job)._replace(cores=2), "spex, one core": tools.spex(job)}
        rows.append(bench.compare(shape, job, commands))
    return side_by_side(rows)


def _jobs(bench: Bench) -> list[tuple[str, tools.Job]]:
    return [
        (shape, tools.Job(query, bench.datasets.generated(shape, bench.size)))
        for shape, queries in QUERIES.items()
        for query in queries
    ]


def _tenfold(query: str, output: bytes) -> bytes:
    """What the same records must give when they come ten times."""
    return b"%d\n" % (10 * int(output)) if query.startswith("count(") else 10 * output


SUITES = {
    "core": speed,
    "ceiling": ceiling,
    "memory": memory,
    "threads": threads,
    "pipeline": pipeline,
}
