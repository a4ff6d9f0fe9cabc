"""The graph of standing queries: operators as boxes, queues as arrows, synopses as stores."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spex_viewer.drawing import Drawing, label, new_graph, text, tinted

if TYPE_CHECKING:
    from spex.flow.description import Description, OperatorView

_LONGEST = 48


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


def _label(operator: OperatorView) -> str:
    kind, _, parameters = operator.label.partition(" ")
    lines = [text(f"{operator.number}  {kind}", bold=True)]
    if parameters:
        lines.append(text(parameters, size=11, longest=_LONGEST))
    if operator.caveat:
        lines.append(text("grows without bound", color="red", size=11))
    if operator.error:
        lines.append(text("approximate", color="orange", size=11))
    return label(*lines)


def _colors(operator: OperatorView) -> dict[str, str]:
    color = {"source": "blue", "output": "green"}.get(operator.label.partition(" ")[0])
    return tinted(color) if color else {}
