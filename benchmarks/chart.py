"""The README's chart: the throughput of spex and pugixml on each real file, as SVG."""

from collections.abc import Sequence
from html import escape
from statistics import geometric_mean

from benchmarks import tables
from benchmarks.bench import Row
from benchmarks.process import Measurement

_WIDTH, _LABEL_WIDTH, _LONGEST_BAR, _LINE_HEIGHT = 740, 132, 370, 18
# Colours that can be read on light and on dark pages.
_TEXT, _BARS = "#768390", {"spex": "#2f81f7", "pugixml": "#9aa4af"}


def svg(rows: Sequence[Row], processor: str) -> str:
    groups = {
        label: _figures([row for row in rows if row.label == label])
        for label in dict.fromkeys(row.label for row in rows)
    }
    fastest = max((speed for group in groups.values() for speed, _ in group.values()), default=1)
    size = tables.megabytes(round(geometric_mean(row.size for row in rows), -7) or rows[0].size)
    title = (
        f"Real files repeated to {size}: throughput (geometric mean of the queries) and peak memory"
    )
    y = 2 * _LINE_HEIGHT
    parts = [
        f"<title>{title}</title>",
        f'<text x="4" y="{_LINE_HEIGHT}">{title}</text>',
        f'<text x="4" y="{y}">{len(rows)} queries on one core: {escape(processor)}</text>',
    ]
    for label, group in groups.items():
        y += 10
        parts.append(f'<text x="4" y="{y + _LINE_HEIGHT}" font-weight="bold">{label}</text>')
        for name, (speed, peak) in group.items():
            y += _LINE_HEIGHT
            length = max(1, round(_LONGEST_BAR * speed / fastest))
            parts += [
                f'<rect x="{_LABEL_WIDTH}" y="{y - 12}" width="{length}" height="14"'
                f' fill="{_BARS[name]}"/>',
                f'<text x="{_LABEL_WIDTH + length + 6}" y="{y}">'
                f"{name}, {speed:,.0f} MB/s in {peak:,.0f} MB</text>",
            ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + 12}"'
        f' viewBox="0 0 {_WIDTH} {y + 12}" font-family="sans-serif" font-size="13" fill="{_TEXT}">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def _figures(rows: Sequence[Row]) -> dict[str, tuple[float, float]]:
    """MB/s and peak MB of each tool that answered every one of these queries."""
    figures = {}
    for name in _BARS:
        runs = [run for row in rows if isinstance(run := row.outcomes.get(name), Measurement)]
        if len(runs) == len(rows):
            speed = rows[0].size / geometric_mean(run.seconds for run in runs)
            figures[name] = (speed / 1e6, max(run.peak_bytes for run in runs) / 1e6)
    return figures
