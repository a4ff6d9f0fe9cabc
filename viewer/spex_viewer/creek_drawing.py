"""The creeks of a program, and the operators on them."""

from __future__ import annotations

from spex.creeks.explanation import Box, boxes_of, level_count
from spex.creeks.operators import Aggregation, Join
from spex.creeks.program import Program
from spex_viewer.drawing import COLORS, Drawing, label, new_graph, text, tinted


def draw_creeks(program: Program) -> Drawing:
    """A column for each operator, with a row for each level. Shared operators appear once."""
    graph = new_graph("creeks", splines="true", nodesep="0.4", ranksep="0.5")
    levels = range(1, level_count(program) + 1)
    boxes = boxes_of(program)

    def column(name: str, title: str, cells: list[str]) -> None:
        heading = f"<tr><td>{text(title, color='muted', size=11, longest=40)}</td></tr>"
        rows = "".join(
            f'<tr><td port="l{level}" height="30" {cell}</td></tr>'
            for level, cell in zip(levels, cells, strict=True)
        )
        table = f'<table border="0" cellspacing="0" cellpadding="5">{heading}{rows}</table>'
        graph.node(name, f"<{table}>", shape="plain", style="")

    column("n0", "split", [f">{text(f'level {level}')}" for level in levels])
    for box in boxes:
        title = f"({box.number})" + f" shared by {', '.join(box.queries)}" * bool(box.queries[1:])
        column(f"n{box.number}", title, [_cell(box, level) for level in levels])
        for level in levels:
            graph.edge(f"n{box.follows}:l{level}:e", f"n{box.number}:l{level}:w", arrowhead="none")
    for number, name in enumerate(program.queries):
        last = [0, *(box.number for box in boxes if name in box.queries)][-1]
        graph.node(f"q{number}", label(text(name or "output", bold=True)), **tinted("green"))
        for level in levels:
            graph.edge(f"n{last}:l{level}:e", f"q{number}")
    return Drawing(graph)


def _cell(box: Box, level: int) -> str:
    """The operator's cell on one level: what follows `<td`, up to the end tag."""
    if level not in box.marks:
        return f">{text('*', color='muted')}"
    color = {Aggregation: "yellow", Join: "violet"}.get(type(box.operator), "blue")
    words = text(box.marks[level], bold=level == box.operator.level, longest=60)
    return f'border="1" color="{COLORS[color]}" bgcolor="{COLORS[f"{color}-soft"]}">{words}'
