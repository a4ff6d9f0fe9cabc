"""Records to tables."""

import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from benchmarks import tables, targets, tools
from benchmarks.bench import Bench, Row
from benchmarks.datasets import repeated
from benchmarks.process import Command
from benchmarks.suites.report import Report, side_by_side

EVERY_RECORD = ("/bib/*", ("key=@key", "author=author[1]", "title=title", "year:int=year", "ee=ee"))
# The other two peers read neither mixed content nor the first of several.
_PLAIN_LEAVES = (
    "/bib/article",
    ("key=@key", "mdate=@mdate", "journal=journal", "year:int=year", "pages=pages"),
)
_TIMES_THROUGH_A_PIPE = 10


def rows_words(record: str, columns: Sequence[str]) -> list[str]:
    return ["rows", record, *(word for column in columns for word in ("-f", column))]


def _beside(
    bench: Bench, table: tuple[str, Sequence[str]], size: int, peers: Sequence[str], label: str
) -> Row:
    record, columns = table
    job = tools.Job(record, bench.datasets.generated("bibliography", size))
    commands = {"spex": Command([bench.spex, *rows_words(record, columns), job.path])}
    for peer in peers:
        commands[peer] = tools.python_program("to_table", peer, record, job.path, *columns)
    return bench.compare(f"{label}, {tables.megabytes(size)}", job, commands)


def rows(bench: Bench) -> Report:
    """Five columns of a bibliography as CSV, beside an lxml `iterparse` loop."""
    measured = [
        _beside(bench, EVERY_RECORD, bench.size, ["iterparse"], "every record"),
        _beside(bench, _PLAIN_LEAVES, bench.size, ["iterparse"], "articles"),
    ]
    return side_by_side(
        measured,
        targets.speedup("`spex rows`, beside an `iterparse` loop", measured, "iterparse", 28),
        targets.memory("`spex rows`", measured, threads=1),
    )


def rows_beside_libraries(bench: Bench) -> Report:
    """Five columns of the articles as CSV, beside xml2arrow, and `pandas.read_xml`, which loads
    the whole file and so gets a tenth of the size."""
    measured = []
    if find_spec("xml2arrow"):
        measured.append(_beside(bench, _PLAIN_LEAVES, bench.size, ["xml2arrow"], "articles"))
    else:
        print("left out xml2arrow: pip install xml2arrow", file=sys.stderr)
    measured.append(_beside(bench, _PLAIN_LEAVES, bench.size // 10, ["read_xml"], "articles"))
    return side_by_side(measured)


def parquet(bench: Bench) -> Report:
    """The same five columns as Parquet: from a file, and its records ten times through a pipe."""
    record, columns = EVERY_RECORD
    job = tools.Job(record, bench.datasets.generated("bibliography", bench.size))

    def longer() -> Iterator[bytes]:
        return repeated(job.path.read_bytes(), _TIMES_THROUGH_A_PIPE)

    from_pipe = Command(
        [tools.INSTALLED_SPEX, *rows_words(record, columns), "--format=parquet"], to_answer=None
    )
    commands = {
        "spex": from_pipe._replace(arguments=[*from_pipe.arguments, job.path]),
        "spex, ten times the input": from_pipe._replace(stdin=longer),
    }
    row = bench.compare("Parquet", job, commands)
    lines = [[name, tables.peak(outcome)] for name, outcome in row.outcomes.items()]
    return Report([row], tables.markdown(["Run", "Peak memory"], lines))


SUITES = {"rows": rows, "rows-libraries": rows_beside_libraries, "parquet": parquet}
