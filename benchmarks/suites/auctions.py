"""XPathMark's performance queries on generated auctions."""

from benchmarks import tables
from benchmarks.bench import Bench, Row
from benchmarks.process import Failure, Measurement
from benchmarks.suites.report import Report
from benchmarks.tools import Job
from benchmarks.xpathmark import performance_queries


def xpathmark(bench: Bench) -> Report:
    """XPathMark A to E at a tenth of the size and at the size. pugixml has no `id()`, so lxml
    takes those queries. A peer that runs out of time at a tenth is measured at a hundredth instead
    of the full size.
    """
    tiny, small, large = [], [], []
    for name, query in performance_queries(bench.datasets.shared).items():
        peer = "lxml" if "id(" in query else "pugixml"
        small.append(_run(bench, name, query, bench.size // 10, [peer]))
        outcome = small[-1].outcomes.get(peer)
        too_slow = isinstance(outcome, Failure) and outcome.timed_out
        if too_slow:
            tiny.append(_run(bench, name, query, bench.size // 100, [peer]))
        large.append(_run(bench, name, query, bench.size, [] if too_slow else [peer]))

    sections = [
        f"### {tables.megabytes(rows[0].size)}\n\n{tables.comparison(rows, with_queries=False)}"
        for rows in (tiny, small, large)
        if rows
    ]
    growth = [
        [before.label, *(_growth(before, after, name) for name in ("spex", "pugixml"))]
        for before, after in zip(small, large, strict=True)
    ]
    sections.append(
        "### Time at ten times the input\n\nLinear is 10x at most, and quadratic about 100x.\n\n"
        + tables.markdown(["Case", "spex", "pugixml"], growth)
    )
    return Report(tiny + small + large, "\n".join(sections))


def _run(bench: Bench, name: str, query: str, size: int, peers: list[str]) -> Row:
    prints_leaves = query.startswith("count(") or query.endswith(("/name", "/date"))
    reads_descriptions = name in ("E6", "E7", "E8")
    job = Job(
        f"/{query}" if query.startswith("site") else query,  # lxml starts at the root element
        bench.datasets.generated("auctions", size),
        needs_whitespace=reads_descriptions or not prints_leaves,
    )
    return bench.beside_peers(name, job, peers)


def _growth(small: Row, large: Row, name: str) -> str:
    before, after = small.outcomes.get(name), large.outcomes.get(name)
    if isinstance(before, Measurement) and isinstance(after, Measurement):
        return f"{after.seconds / before.seconds:.1f}x"
    timed_out = any(isinstance(run, Failure) and run.timed_out for run in (before, after))
    return "out of time" if timed_out else "-"


SUITES = {"xpathmark": xpathmark}
NEEDS_SHARED_DATA = True
