"""The picture of a network."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from spex.plan import transducers as t
from spex.plan.network import Network
from spex.plan.transducers import Transducer
from spex_viewer.drawing import (
    COLORS,
    Drawing,
    cluster_style,
    label,
    new_graph,
    step_lines,
    text,
    tinted,
    titled,
)
from spex_viewer.topology import DETERMINERS, Topology

if TYPE_CHECKING:
    from spex_viewer.analysis import Load

_ONE_LINE_CHARACTERS = 18
_STACK_ROW_POINTS, _CHARACTER_POINTS = 17, 7.4  # as static/network.js draws stacks


class StackRoom(NamedTuple):
    rows: int
    characters: int


def draw_network(network: Network, loads: Sequence[Load] | None = None) -> Drawing:
    topology = Topology(network)

    def look(index: int) -> tuple[list[str], dict[str, str]]:
        lines = _name_lines(network.transducers[index])
        notes = ["head"] * (index in topology.heads)
        notes += [f"shared by {len(topology.readers[index])}"] * topology.is_shared(index)
        lines += [_note(", ".join(notes))] * bool(notes)
        return lines + [
            text(each, size=11) for each in (loads[index].phrases() if loads else ())
        ], {}

    graph = _graph(topology, look)
    graph.attr(label=_legend(), labelloc="b")
    return Drawing(graph)


def draw_network_for_run(network: Network, rooms: Mapping[int, StackRoom]) -> Drawing:
    """Flatter, and with room for the page to write annotations on edges and stacks under names."""
    topology = Topology(network)

    def look(index: int) -> tuple[list[str], dict[str, str]]:
        transducer = network.transducers[index]
        lines = _name_lines(transducer)
        if transducer.step and len(transducer.label) <= _ONE_LINE_CHARACTERS:
            lines = ["".join(lines)]
        lines += [_note("head")] * (index in topology.heads)
        if index not in rooms:
            return lines, {"height": "0.33"}
        rows, characters = rooms[index]
        height = 13 * len(lines) + 12 + _STACK_ROW_POINTS * rows
        width = min(max(_CHARACTER_POINTS * characters + 26, 90), 180)
        return lines, {
            "labelloc": "t",
            "height": f"{height / 72:.2f}",
            "width": f"{width / 72:.2f}",
        }

    graph = _graph(topology, look)
    graph.attr(ranksep="0.56", nodesep="0.11", pad="0.05")
    return Drawing(graph)


def _graph(topology: Topology, look: Callable[[int], tuple[list[str], dict[str, str]]]) -> Any:
    """The nodes are named t0, t1 and so on, after their places in the network."""
    network, graph = topology.network, new_graph("network", newrank="true")

    def add(to: Any, index: int, **attributes: str) -> None:
        lines, size = look(index)
        to.node(
            f"t{index}",
            label(*lines),
            id=f"t{index}",
            **attributes | _style(topology, index) | size,
        )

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
    return "predicate" if isinstance(network.transducers[reader], t.Scope | t.Choose) else "values"


def _note(words: str) -> str:
    return text(words, color="muted", size=11)


def _name_lines(transducer: Transducer) -> list[str]:
    match transducer:
        case t.Gather(step="", fold=fold):
            return titled("over the document", fold.name)
        case t.Once():
            return titled("at the root", "once")
        case t.Read(function=function, literal=literal) if literal:
            return titled(f"text {function}", repr(literal))
    return step_lines(transducer.label)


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
        return f"<td {look}>{text(f'{words}  ', size=10)}</td>"

    cells = (
        f"<td>{text('Legend', size=10, color='muted')}</td>",
        cell("in, out: the two ends", "blue-soft"),
        cell("head: gives the answer", "yellow-soft"),
        cell("dashed box: a predicate", "shade", "dashed"),
        cell("octagon: a determiner", "paper"),
        cell("double border: shared", "paper"),
    )
    return f'<<table border="0" cellspacing="5" cellpadding="5"><tr>{"".join(cells)}</tr></table>>'
