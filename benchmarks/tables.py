"""Results as Markdown."""

from collections.abc import Sequence
from statistics import geometric_mean

from benchmarks.bench import Row
from benchmarks.process import Failure, Measurement


def markdown(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    rows = [header, ["---"] * len(header), *lines]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


def comparison(rows: Sequence[Row], *, with_queries: bool = True) -> str:
    """Time and peak memory of each command, and each one's time as a multiple of spex's."""
    names = list(dict.fromkeys(name for row in rows for name in row.outcomes))
    lines = [
        [row.label, f"`{row.query}`", *(_cell(row, name) for name in names), row.verdict]
        for row in rows
    ]
    if len(rows) > 1:
        lines.append(["Geometric mean", "", "", *(_mean(rows, name) for name in names[1:]), ""])
    header = ["Case", "Query", *names, "Answers"]
    if not with_queries:
        for cells in (header, *lines):
            del cells[1]
    return markdown(header, lines)


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB" if count >= 1e7 else f"{count / 1e6:.2g} MB"


def peak(outcome: Measurement | Failure) -> str:
    return "failed" if isinstance(outcome, Failure) else megabytes(outcome.peak_bytes)


def _cell(row: Row, name: str) -> str:
    outcome = row.outcomes.get(name)
    if outcome is None:
        return "-"
    if isinstance(outcome, Failure):
        return outcome.reason if outcome.timed_out else "failed"
    figures = f"{outcome.seconds:.3f} s, {peak(outcome)}"
    speedup = None if name == "spex" else row.speedup(name)
    return f"{figures}, **{speedup:.2f}x**" if speedup else figures


def _mean(rows: Sequence[Row], name: str) -> str:
    speedups = [speedup for row in rows if (speedup := row.speedup(name))]
    if not speedups:
        return "-"
    return f"**{geometric_mean(speedups):.2f}x** of {len(speedups)}, least {min(speedups):.2f}x"
