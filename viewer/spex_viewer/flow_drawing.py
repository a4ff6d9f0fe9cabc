"""The graph of standing queries: operators as boxes, queues as arrows, synopses as stores."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spex_viewer.drawing import Drawing, label, new_graph, text, tinted

if TYPE_CHECKING:
    from spex.flow.description import Description, OperatorView

_LONGEST, _LONGEST_LIVE, _SHORT_LABEL = 48, 24, 17
_COLORS = {"source": "blue", "output": "green", "quality": "violet", "drop": "red"}


def draw_flow(description: Description) -> Drawing:
    graph = new_graph("flow", "TB")
    for operator in description.operators:
        node = str(operator.number)
        graph.node(node, _label(operator), id=f"operator-{node}", **_colors(operator))
        for index, synopsis in enumerate(operator.synopses):
            store = f"{node}_{index}"
            with graph.subgraph() as row:
                row.attr(rank="same")
                title = label(text(synopsis.name, size=11))
                row.node(
                    store, title, shape="cylinder", **tinted("red" if operator.caveat else "yellow")
                )
                row.edge(node, store, style="dotted", arrowhead="none")
    for queue in description.queues:
        port = {"label": label(text(f"output {queue.output}"))} if queue.output else {}
        graph.edge(str(queue.producer), str(queue.consumer), **port)
    return Drawing(graph)


def draw_live_flow(description: Description) -> Drawing:
    """Lines of zeros keep room for the figures that a page writes into each box and arrow."""
    graph = new_graph("flow", "TB", ranksep="0.08", nodesep="0.12")
    for operator in description.operators:
        node = str(operator.number)
        kind, _, parameters = operator.label.partition(" ")
        lines = [text(f"{node}  {kind} {parameters}".strip(), bold=True, size=12)]
        if len(operator.label) > _SHORT_LABEL:
            lines = [
                text(f"{node}  {kind}", bold=True, size=12),
                text(parameters, size=11, longest=_LONGEST_LIVE),
            ]
        room = [text("0" * 20, size=11)] * (1 + bool(operator.synopses))
        graph.node(
            node,
            label(*lines, *_warnings(operator), *room),
            id=f"operator-{node}",
            margin="0.06,0.05",
            **_colors(operator),
        )
    for index, queue in enumerate(description.queues):
        ends = str(queue.producer), str(queue.consumer)
        graph.edge(*ends, label(text("0" * 15)), id=f"queue-{index}")
    return Drawing(graph)


def _label(operator: OperatorView) -> str:
    kind, _, parameters = operator.label.partition(" ")
    lines = [text(f"{operator.number}  {kind}", bold=True)]
    if parameters:
        lines.append(text(parameters, size=11, longest=_LONGEST))
    return label(*lines, *_warnings(operator))


def _warnings(operator: OperatorView) -> list[str]:
    lines = []
    if operator.caveat:
        lines.append(text("grows without bound", color="red", size=11))
    if operator.error:
        lines.append(text("approximate", color="orange", size=11))
    return lines


def _colors(operator: OperatorView) -> dict[str, str]:
    color = _COLORS.get(operator.label.partition(" ")[0])
    return tinted(color) if color else {}
