"""Each subcommand beside that of the release."""

import re
from collections.abc import Callable
from pathlib import Path

from benchmarks import tables, targets, tools
from benchmarks.bench import Bench
from benchmarks.process import Command
from benchmarks.suites import core, creeks, flow
from benchmarks.suites.report import Report
from benchmarks.suites.tables import EVERY_RECORD, rows_words

_Words = Callable[[Path], list[str | Path]]


def commands(bench: Bench) -> Report:
    """The other subcommands on a third of the size, beside the release."""
    cases = _cases(bench.datasets.folder)
    rows = []
    for label, shape in bench.chosen({label: [shape] for label, (shape, _) in cases.items()}):
        path = bench.datasets.generated(shape, bench.size // 3)
        to_answer = flow.rounded if shape == "ticks" else _without_lines
        both = {
            name: Command([program, *cases[label][1](path)], to_answer=to_answer)
            for name, program in (("spex", bench.spex), ("release", bench.release))
        }
        rows.append(bench.compare(label, tools.Job(shape, path), both))
    least = targets.speedup("Subcommands, the least beside the release", rows, "release", 1, min)
    return Report(rows, tables.comparison(rows, with_queries=False), [least])


def _without_lines(output: bytes) -> bytes:
    """The release's JSON has no key `line`."""
    return re.sub(rb', "line": \d+', b"", output)


def _cases(folder: Path) -> dict[str, tuple[str, _Words]]:
    queries, route = folder / "commands.tsv", folder / "commands.sql"
    selective = (query for query in core.QUERIES["bibliography"] if "[" in query)
    queries.write_text("\n".join(selective))
    route.write_text(creeks.ROUTES["receipts of a till"])
    return {
        "rows": ("bibliography", lambda path: [*rows_words(*EVERY_RECORD), path]),
        "paths": ("bibliography", lambda path: ["paths", path]),
        "match": ("bibliography", lambda path: ["match", queries, path]),
        "creek": ("receipts", lambda path: ["creek", "-e", creeks.EXPRESSIONS["items"], path]),
        "run, a window": ("ticks", lambda path: ["run", flow.HOURLY, f"--input=trades={path}"]),
        "run, a route": (
            "receipts",
            lambda path: ["run", route, f"--input=s={path}", "--output=t=-"],
        ),
    }


SUITES = {"commands": commands}
