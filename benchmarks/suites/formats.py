"""What it costs to print markup, and to read other forms of the same data."""

from benchmarks import tools
from benchmarks.bench import Bench
from benchmarks.process import Command
from benchmarks.suites.report import Report, side_by_side

_QUERY = "/bib/article[year > 2020]/title"
_PREFIXED_QUERY = "/bib/article[pub:year > 2020]/dc:title"


def printing(bench: Bench) -> Report:
    """Printing whole elements that make up about half of the file."""
    path = bench.datasets.generated("bibliography", bench.size)
    job = tools.Job("/bib/article", path, as_xml=True, needs_whitespace=True)
    return side_by_side([bench.beside_peers("bibliography", job, ["pugixml", "lxml"])])


def compressed(bench: Bench) -> Report:
    """Compressed input on two cores, beside decompressing alone: ISA-L for gzip, and `bzcat`."""
    plain = tools.Job(_QUERY, bench.datasets.generated("bibliography", bench.size))
    gzipped, bzipped = (bench.datasets.compressed(plain.path, end) for end in (".gz", ".bz2"))
    rows = []
    for label, path, alone in (
        ("gzip", gzipped, tools.python_program("gunzip", gzipped)),
        ("bzip2", bzipped, Command(["bzcat", bzipped])),
    ):
        job = plain._replace(path=path)
        commands = {
            "spex": bench.query(job)._replace(cores=2),
            "decompressing alone": alone._replace(cores=2, to_answer=None),
            "spex, uncompressed": bench.query(plain),
        }
        rows.append(bench.compare(label, job, commands))
    return side_by_side(rows)


def spellings(bench: Bench) -> Report:
    """The same records in Latin-1 with entities, and with namespaces, beside plain UTF-8."""
    plain = tools.Job(_QUERY, bench.datasets.generated("bibliography", bench.size))
    rows = []
    for shape, query, plain_query in (
        ("bibliography-latin1", _QUERY, _QUERY),
        ("bibliography-latin1", "//author", "//author"),  # where the entities are
        ("bibliography-namespaces", _PREFIXED_QUERY, _QUERY),
        ("bibliography-namespaces", "//dc:author", "//author"),
    ):
        job = tools.Job(query, bench.datasets.generated(shape, bench.size))
        commands = {
            "spex": bench.query(job),
            "spex, plain UTF-8": bench.query(plain._replace(query=plain_query)),
        }
        rows.append(bench.compare(shape, job, commands))
    return side_by_side(rows)


SUITES = {"printing": printing, "compressed": compressed, "spellings": spellings}
