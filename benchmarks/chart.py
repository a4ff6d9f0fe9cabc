"""The README's chart: throughput of each tool on each shape, as SVG."""

from collections.abc import Sequence
from statistics import geometric_mean

from benchmarks.bench import Row
from benchmarks.process import Measurement

_WIDTH, _LABEL_WIDTH, _LONGEST_BAR, _LINE_HEIGHT = 640, 90, 370, 20
# Colours that can be read on light and on dark pages.
_TEXT, _OURS, _THEIRS = "#768390", "#2f81f7", "#9aa4af"


def svg(rows: Sequence[Row]) -> str:
    groups = {
        label: _figures([row for row in rows if row.label == label])
        for label in dict.fromkeys(row.label for row in rows)
    }
    fastest = max((speed for group in groups.values() for speed, _ in group.values()), default=1)
    title = "Throughput on one core (geometric mean of the queries), and peak memory"
    y = _LINE_HEIGHT
    parts = [f"<title>{title}</title>", f'<text x="4" y="{y}">{title}</text>']
    for label, group in groups.items():
        y += _LINE_HEIGHT + 10
        parts.append(f'<text x="4" y="{y}" font-weight="bold">{label}</text>')
        for name, (speed, peak) in group.items():
            y += _LINE_HEIGHT
            length = max(1, round(_LONGEST_BAR * speed / fastest))
            parts += [
                f'<text x="{_LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect x="{_LABEL_WIDTH}" y="{y - 12}" width="{length}" height="14"'
                f' fill="{_OURS if name == "spex" else _THEIRS}"/>',
                f'<text x="{_LABEL_WIDTH + length + 6}" y="{y}">'
                f"{speed:,.0f} MB/s in {peak:,.0f} MB</text>",
            ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + 12}"'
        f' viewBox="0 0 {_WIDTH} {y + 12}" font-family="sans-serif" font-size="13" fill="{_TEXT}">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def _figures(rows: Sequence[Row]) -> dict[str, tuple[float, float]]:
    """MB/s and peak MB of each tool that answered every one of these queries."""
    figures = {}
    for name in rows[0].outcomes:
        runs = [run for row in rows if isinstance(run := row.outcomes.get(name), Measurement)]
        if len(runs) == len(rows):
            speed = rows[0].size / geometric_mean(run.seconds for run in runs)
            figures[name] = (speed / 1e6, max(run.peak_bytes for run in runs) / 1e6)
    return figures
