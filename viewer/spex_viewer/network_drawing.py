"""The picture of a network."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from spex.plan.network import Network, Transducer
from spex_viewer.drawing import COLORS, Drawing, cluster_style, label, new_graph, step_lines, text, tinted, titled
from spex_viewer.topology import DETERMINERS, Topology

if TYPE_CHECKING:
    from spex_viewer.analysis import Load

_STACK_ROW_POINTS = 17  # static/network.js draws rows of this height


def draw_network(network: Network, loads: Sequence[Load] | None = None) -> Drawing:
    graph = network_graph(network, loads)
    graph.attr(label=_legend(), labelloc="b")
    return Drawing(graph)


def draw_network_for_run(network: Network, stack_rows: Mapping[int, int]) -> Drawing:
    """With room for the page to write annotations on the edges, and stacks under the names."""
    graph = network_graph(network, stack_rows=stack_rows)
    graph.attr(ranksep="0.56", nodesep="0.14", pad="0.05")
    return Drawing(graph)


def network_graph(
    network: Network,
    loads: Sequence[Load] | None = None,
    stack_rows: Mapping[int, int] | None = None,
) -> Any:
    """The nodes are named t0, t1 and so on, after their places in the network."""
    topology = Topology(network)
    graph = new_graph("network", newrank="true")

    def add(to: Any, index: int, **attributes: str) -> None:
        lines = _lines(topology, index) + (_load_lines(loads[index]) if loads else [])
        attributes |= _style(topology, index)
        if rows := (stack_rows or {}).get(index):
            height = (15 * len(lines) + 14 + _STACK_ROW_POINTS * rows) / 72
            attributes |= {"labelloc": "t", "height": f"{height:.2f}", "width": "1.45"}
        to.node(f"t{index}", label(*lines), id=f"t{index}", **attributes)

    for index in range(len(network.transducers)):
        if index not in topology.branch_of:
            add(graph, index, group="main")
    for reader, members in topology.branches().items():
        with graph.subgraph(name=f"cluster_{reader}") as cluster:
            cluster.attr(**cluster_style(_branch_title(network, reader)))
            for index in members:
                add(cluster, index)
    for source, readers in sorted(topology.readers.items()):
        for reader in readers:
            is_main = topology.main_line.issuperset((source, reader))
            style = {"weight": "8", "penwidth": "1.8"} if is_main else {}
            graph.edge(f"t{source}", f"t{reader}", id=f"e{source}-{reader}", **style)
    # Every transducer sees the tokens, so `in` comes before those that read nothing.
    if farthest := topology.farthest_from_output():
        graph.edge("t0", f"t{farthest}", style="invis" if topology.readers[0] else "dotted")
    return graph


def _branch_title(network: Network, reader: int) -> str:
    return "predicate" if network.transducers[reader].kind in ("scope", "choose") else "values"


def _lines(topology: Topology, index: int) -> list[str]:
    lines = _name_lines(topology.network.transducers[index])
    notes = ["head"] * (index in topology.heads)
    notes += [f"shared by {len(topology.readers[index])}"] * topology.is_shared(index)
    return lines + [text(", ".join(notes), color="muted", size=11)] * bool(notes)


def _name_lines(transducer: Transducer) -> list[str]:
    words = transducer.label or transducer.kind
    if found := re.fullmatch(r"(\w+),? (over the document|at the root)", words):
        return titled(found[2], found[1])
    if transducer.kind == "read" and (found := re.fullmatch(r"([a-z-]+)\(\., (.*)\)", words)):
        return titled(f"text {found[1]}", found[2])
    return step_lines(words)


def _load_lines(load: Load) -> list[str]:
    return [text(line, size=11) for line in load.phrases()]


def _style(topology: Topology, index: int) -> dict[str, str]:
    style = {"width": "0.45"}
    if topology.network.transducers[index].kind in DETERMINERS:
        style |= {"shape": "octagon", "style": "filled", "margin": "0.03,0.02"}
    if index in (0, topology.output):
        style |= tinted("blue") | {"penwidth": "2"}
    elif index in topology.heads:
        style |= tinted("yellow") | {"penwidth": "2"}
    if topology.is_shared(index):
        style["peripheries"] = "2"
    return style


def _legend() -> str:
    def cell(words: str, fill: str, style: str = "rounded") -> str:
        look = f'border="1" style="{style}" color="{COLORS["line"]}" bgcolor="{COLORS[fill]}"'
        return f"<td {look}>{text(words, size=10)}</td>"

    cells = (
        f"<td>{text('Legend', size=10, color='muted')}</td>",
        cell("in, out: the two ends", "blue-soft"),
        cell("head: gives the answer", "yellow-soft"),
        cell("dashed box: a predicate", "shade", "dashed"),
        cell("octagon: a determiner", "paper"),
        cell("double border: shared", "paper"),
    )
    return f'<<table border="0" cellspacing="5" cellpadding="4"><tr>{"".join(cells)}</tr></table>>'
