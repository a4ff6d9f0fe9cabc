"""The costs that Python adds: objects for matches, calls for messages, and imports."""

import venv
from dataclasses import replace

from benchmarks import tools
from benchmarks.bench import Bench
from benchmarks.process import Command
from benchmarks.suites.report import Report, side_by_side
from benchmarks.targets import Target


def select(bench: Bench) -> Report:
    """`spex.select` from Python, reading each `.value`, beside an lxml `iterparse` loop."""
    rows = []
    for shape, query in (
        ("bibliography", "/bib/article/title"),
        ("encyclopedia", "/encyclopedia/page/title"),
        ("map", "/map/node/@id"),
    ):
        job = tools.Job(query, bench.datasets.generated(shape, bench.size))
        commands = {
            "spex": tools.python_program("spex_select", query, job.path),
            "iterparse": tools.python_program("lxml_iterparse", query, job.path),
        }
        rows.append(bench.compare(shape, job, commands))
    return side_by_side(rows)


def messages(bench: Bench) -> Report:
    """A compiled query on messages of 1 KB, a third of the size in all, beside lxml's."""
    job = tools.Job("/bib/article[year > 2020]/@key", bench.datasets.messages(bench.size // 3))
    commands = {
        library: tools.python_program("messages", library, job.query, job.path)
        for library in ("spex", "lxml")
    }
    return side_by_side([bench.compare("1 KB messages", job, commands)])


def startup(bench: Bench) -> Report:
    """The command on a file of 1 KB, beside a Python that does nothing, and lxml."""
    job = tools.Job("/bib/*[year > 2000]/title", bench.datasets.generated("bibliography", 1000))
    # An editable install slows every start of its own Python, which would flatter spex.
    empty = bench.datasets.folder / "empty-environment"
    venv.create(empty, clear=True, symlinks=True)
    commands = {
        "spex": bench.query(job),
        "python -c pass": Command([empty / "bin/python", "-c", "pass"], to_answer=None),
        "lxml": tools.python_program("lxml_tree", job.query, job.path),
    }
    often = replace(bench, repeat=7 * bench.repeat)  # short runs vary more
    row = often.compare("1 KB file", job, commands)
    bare = row.speedup("python -c pass")
    case = "Start-up, as a multiple of `python -c pass`"
    return side_by_side([row], Target(case, 2.5, bare and 1 / bare, is_upper_bound=True))


SUITES = {"select": select, "messages": messages, "startup": startup}
