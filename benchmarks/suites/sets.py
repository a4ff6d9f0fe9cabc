"""Many selective queries in one pass."""

import re
import statistics
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from random import Random

from benchmarks import tables, tools
from benchmarks.bench import Bench, Row
from benchmarks.plots import plot
from benchmarks.suites.report import Report

_SIZES = (1, 10, 100, 1000, 10_000, 100_000)
_MOST_FOR_LXML = 1000
_FIELDS = ("author", "title", "year", "pages", "journal", "volume", "ee", "booktitle")


def by_constants(sample: str, rng: Random) -> Iterator[str]:
    """Five shapes. A third of the constants are from the file, and the rest near misses."""
    keys, authors, titles = (
        re.findall(pattern, sample)
        for pattern in ('key="(.*?)"', "<author>([^<']*)<", "<title>([^<&']*)<")
    )
    for number in count():
        miss = "" if number % 3 == 0 else str(number)
        volume = rng.randrange(80_000) / 1000
        yield f"/bib/*[@key = '{rng.choice(keys)}{miss}']/title"
        yield f"//article[author = '{rng.choice(authors)}{miss}']/@key"
        yield f"/bib/article[volume > {volume}][volume < {volume + 0.001:.3f}]/pages"
        yield f"//*[author = '{rng.choice(authors)}{miss}' and year > {rng.randint(1990, 2025)}]/ee"
        yield f"/bib/inproceedings[title = '{rng.choice(titles)}{miss}']"


def by_names(sample: str, rng: Random) -> Iterator[str]:
    """No two have the same shape. Most ask for an element that the file does not have."""
    for number in count():
        record, field = rng.choice(("article", "inproceedings", "book")), rng.choice(_FIELDS)
        yield f"/bib/{record}/{field}/n{number}"
        yield f"//{record}//n{number}[@k]/{field}"
        yield f"/bib/n{number}[{field} = 'x']/title"
        yield f"//book[year < 1961]/{field}" if number < 8 else f"//{field}/@a{number}"


Workload = Callable[[str, Random], Iterator[str]]


def _measure(
    bench: Bench, workload: Workload, size: int, path: Path, libraries: list[str]
) -> tuple[Row, dict[str, tuple[float, float]]]:
    """Also the median seconds of compiling and of running."""
    with path.open(encoding="utf-8") as file:
        candidates, xpaths = workload(file.read(3_000_000), Random(0)), dict[str, None]()
    while len(xpaths) < size:
        xpaths |= dict.fromkeys(islice(candidates, size - len(xpaths)))
    queries = bench.datasets.folder / "queries.txt"
    queries.write_text("\n".join(xpaths), encoding="utf-8")
    notes = {library: bench.datasets.folder / f"{library}-times.txt" for library in libraries}
    for note in notes.values():
        note.write_text("")
    commands = {
        library: tools.python_program("many_queries", library, queries, path, note)
        for library, note in notes.items()
    }
    row = bench.compare(f"{size:,}", tools.Job(workload.__name__, path), commands)
    times = {}
    for library, note in notes.items():
        if runs := [list(map(float, line.split())) for line in note.read_text().splitlines()]:
            compiling, running = map(statistics.median, zip(*runs, strict=True))
            times[library] = compiling, running
    return row, times


def sets(bench: Bench) -> Report:
    """`QuerySet.select` on the bibliography: queries that differ in constants, and in names."""
    path = bench.datasets.generated("bibliography", bench.size)
    rows, lines = [], []
    for workload, sizes in ((by_constants, _SIZES[1::3] + _SIZES[-1:]), (by_names, _SIZES[1::3])):
        measured = [_measure(bench, workload, size, path, ["spex"]) for size in sizes]
        for row, times in measured:
            rows.append(row)
            compiling, running = times["spex"]
            ratio = running / measured[0][1]["spex"][1]
            seconds = [f"{compiling:.2f} s", f"{running:.2f} s", f"{ratio:.2f}x"]
            differ = workload.__name__.removeprefix("by_")
            lines.append([differ, row.label, *seconds, tables.peak(row.outcomes["spex"])])
    header = ["Differ in", "Queries", "Compiling", "Streaming", "Against 10", "Peak memory"]
    return Report(rows, tables.markdown(header, lines))


def sets_beside_lxml(bench: Bench) -> Report:
    """1 to 100,000 queries on a hundredth of the size, beside lxml one by one. It draws a chart."""
    path = bench.datasets.generated("bibliography", bench.size // 100)
    rows, curves = [], dict[str, dict[int, float]]()
    for size in _SIZES:
        libraries = ["spex", "lxml"] if size <= _MOST_FOR_LXML else ["spex"]
        row, times = _measure(bench, by_constants, size, path, libraries)
        rows.append(row)
        for library, (_, running) in times.items():
            curves.setdefault(library, {})[size] = running
    with plot("many-queries.svg") as axes:
        for library, curve in curves.items():
            label = "spex, one pass" if library == "spex" else "lxml, one by one"
            axes.plot(list(curve), list(curve.values()), marker="o", label=label)
        title = f"{tables.megabytes(path.stat().st_size)} of bibliography, compiling aside"
        axes.set(xscale="log", yscale="log", xlabel="queries", ylabel="seconds", title=title)
        axes.legend()
    return Report(rows, tables.comparison(rows, with_queries=False))


SUITES = {"sets": sets, "sets-lxml": sets_beside_lxml}
