"""What a second core gains on one large file."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import tools
from benchmarks.bench import Bench
from benchmarks.datasets import repeated
from benchmarks.process import Command
from benchmarks.suites.report import Report, two_cores_beside_one

_SECTION = re.compile(
    rb"(?s)(<(africa|asia|australia|europe|namerica|samerica|categories|catgraph|people"
    rb"|open_auctions|closed_auctions)>)(.*?)(?=</\2>)"
)
_GENERATED_BYTES = 10**7  # Repeating is far quicker than generating.


def _map(bench: Bench, size: int) -> Path:
    """Nodes, ways and relations, in turns."""
    return bench.datasets.real("osm-austin.osm.gz", size)


def _sections(bench: Bench, size: int) -> Path:
    """XMark, in which each section comes once and grows in its place."""

    def chunks() -> Iterator[bytes]:
        xml, done = bench.datasets.real_bytes("xmark-2mb.xml.gz"), 0
        for section in _SECTION.finditer(xml):
            yield xml[done : section.start(3)]
            yield from [section[3]] * max(1, round(size / len(xml)))
            done = section.end()
        yield xml[done:]

    return bench.datasets.cached(f"sections-{size}.xml", chunks)


def _generated(shape: str, bench: Bench, size: int, *, has_root: bool = True) -> Path:
    def chunks() -> list[bytes]:
        xml = bench.datasets.generated(shape, min(size, _GENERATED_BYTES)).read_bytes()
        pieces = list(repeated(xml, max(1, round(size / len(xml)))))
        return pieces if has_root else pieces[1:-1]

    return bench.datasets.cached(f"{shape}-{'repeated' if has_root else 'log'}-{size}.xml", chunks)


_PATHS = "paths"
_CASES: dict[str, tuple[Callable[[Bench, int], Path], str]] = {
    "several record names": (_map, "/osm/*[tag/@k = 'name']/@id"),
    "sections": (_sections, "//*[self::item or self::person][starts-with(name, 'a')]/@id"),
    "one section of several": (_sections, "//open_auction[current > 2 * initial]/@id"),
    "sum": (_map, "sum(//node/@lat)"),
    "min": (_map, "min(//node/@lon)"),
    "max": (_sections, "max(//bidder/increase)"),
    "avg": (_sections, "avg(//closed_auction/price)"),
    "Latin-1": (partial(_generated, "bibliography-latin1"), "/bib/article[year > 2020]/title"),
    "a log without a root": (
        partial(_generated, "ticks", has_root=False),
        "/trade[price > 400]/@id",
    ),
    "an outline": (_map, _PATHS),
}


def threads(bench: Bench) -> Report:
    """Two cores beside one, on files of 3.3 times the size."""
    cases = []
    for label, query in bench.chosen({label: [query] for label, (_, query) in _CASES.items()}):
        job = tools.Job(query, _CASES[label][0](bench, bench.size * 10 // 3))
        command = Command([bench.spex, _PATHS, job.path]) if query == _PATHS else bench.query(job)
        cases.append((label, job, command))
    return two_cores_beside_one(bench, "One large file", cases)


SUITES = {"threads": threads}
NEEDS_SHARED_DATA = True
