"""What `spex explain` gives: the stages of a query as text, as JSON or as a picture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from spex.plan import Compiled
from spex_rewriter import deep_recursion, unparse
from spex_viewer.drawing import Drawing
from spex_viewer.network_drawing import draw_network
from spex_viewer.rendering import Renderable
from spex_viewer.stage_drawings import draw_logical, draw_rewrite, draw_syntax
from spex_viewer.text import as_text, reverse_axis_methods, sections, set_sections
from spex_viewer.topology import Topology
from spex_viewer.trees import TreeNode, logical_tree, syntax_tree

if TYPE_CHECKING:
    from spex.matching.plan import SetPlan
    from spex_viewer.analysis import Analysis

_RANKED_HOLDERS = 3
_SECTIONS = {
    "syntax": ("syntax",),
    "rewrite": ("rewriting", "forward form", "reverse axes"),
    "logical": ("logical plan",),
    "network": ("network",),
}


class Explanation(Renderable):
    """Without a stage, text and JSON have all of them, and a picture has the network."""

    def __init__(
        self,
        compiled: Compiled | SetPlan,
        stage: str | None = None,
        analysis: Analysis | None = None,
    ) -> None:
        self._compiled, self._stage, self._analysis = compiled, stage, analysis

    def _content(self) -> dict[str, Any]:
        plan = self._compiled
        whole: dict[str, Any] = {}
        stages = {"network": {"transducers": self._transducers()}}
        if isinstance(plan, Compiled):
            whole |= {"xpath": plan.xpath, "type": plan.result_type}
            stages = _stages_before_network(plan) | stages
        else:
            whole["queries"] = dict(zip(plan.names, plan.xpaths, strict=True))
        if self._stage:
            whole[self._stage] = stages[self._stage]
        else:
            whole |= stages
            whole |= {
                title.replace(" ", "_"): words
                for title, words in self._sections().items()
                if title not in (*whole, "rewriting", "forward form", "logical plan")
            }
            if isinstance(plan, Compiled):
                whole["reverse_axes"] = ", ".join(reverse_axis_methods(plan))
            whole["memory_class"] = plan.memory.name
        if analysis := self._analysis:
            whole["analysis"] = {
                "tokens": analysis.loads[0].tokens,
                "results": analysis.results,
                "peak_held_bytes": analysis.peak_held_bytes,
                "engine": analysis.engine,
            }
        return whole

    def _transducers(self) -> list[dict[str, Any]]:
        network = self._compiled.network
        topology = Topology(network)
        with deep_recursion():
            order = [index for index, _ in network.reading_order()]
        # The checks of a schema come last, since nothing reads them.
        order += sorted(set(range(len(network.transducers))) - set(order))
        numbers = {index: number for number, index in enumerate(order)}
        return [
            {
                "id": number,
                "kind": network.transducers[index].kind,
                "label": network.transducers[index].label,
                "inputs": [numbers[edge] for edge in network.transducers[index].edges()],
                "head": index in topology.heads,
                "shared": topology.is_shared(index),
                "branch_of": numbers.get(topology.branch_of.get(index, -1)),
                **(self._analysis.loads[index]._asdict() if self._analysis else {}),
            }
            for index, number in numbers.items()
        ]

    def _drawing(self) -> Drawing:
        compiled = self._compiled
        match self._stage, compiled:
            case "syntax", Compiled(rewrite=rewrite):
                return draw_syntax(rewrite.original)
            case "rewrite", Compiled(rewrite=rewrite):
                return draw_rewrite(rewrite)
            case "logical", Compiled(logical=logical):
                return draw_logical(logical)
        return draw_network(compiled.network, self._analysis.loads if self._analysis else None)

    def _analysis_table(self) -> str:
        rows = self._transducers()
        width = min(max(len(row["label"]) for row in rows), 60)
        lines = [f"{'':{width + 5}}  {'tokens':>11}  {'peak stack':>10}  {'peak held bytes':>15}"]
        lines += (
            f"{row['id']:>3}  {row['label']:<{width}}  {row['tokens']:>11,}  "
            f"{row['peak_stack_depth']:>10,}  {row['peak_held_bytes']:>15,}"
            for row in rows
        )
        holders = sorted(rows, key=lambda row: -row["peak_held_bytes"])[:_RANKED_HOLDERS]
        ranked = [f"{row['id']} {row['label']}" for row in holders if row["peak_held_bytes"]]
        lines += [f"holding most: {'; '.join(ranked)}"] * bool(ranked)
        return "\n".join([*lines, str(self._analysis)])

    def _sections(self) -> dict[str, str]:
        plan = self._compiled
        return sections(plan) if isinstance(plan, Compiled) else set_sections(plan)

    def __repr__(self) -> str:
        words = self._sections()
        if self._stage:
            words = {title: words[title] for title in _SECTIONS[self._stage]}
        if self._analysis:
            words["analysis"] = self._analysis_table()
        return as_text(words).rstrip("\n")


def _stages_before_network(compiled: Compiled) -> dict[str, Any]:
    rewrite = compiled.rewrite
    steps = [
        {"rule": each.rule, "why": each.why}
        | {part: unparse(getattr(each, part)) for part in ("before", "after", "old", "new")}
        for each in rewrite.trace
    ]
    nodes = _listed(syntax_tree(rewrite.original))
    return {
        "syntax": {"text": unparse(rewrite.original), "nodes": nodes},
        "rewrite": {"steps": steps, "forward": unparse(rewrite.forward)},
        "logical": {"operators": _listed(logical_tree(compiled.logical))},
    }


def _listed(nodes: list[TreeNode]) -> list[dict[str, Any]]:
    return [
        {"id": number, "kind": node.kind, "label": node.label, "operands": node.operands}
        for number, node in enumerate(nodes)
    ]
