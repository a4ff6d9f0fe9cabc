"""Pictures of the stages before the network."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import wrap
from typing import Any

from spex.plan.logical import Operator
from spex_rewriter import Expr, Rewrite
from spex_viewer.drawing import COLORS, Drawing, label, new_graph, step_lines, text, tinted
from spex_viewer.pieces import Piece, changes, spelt_out
from spex_viewer.trees import TreeNode, logical_tree, syntax_tree

NOTHING_TO_REWRITE = "No rule applies: the query has no reverse axis that a rule can remove."
_LINE_CHARACTERS = 84
_CARD_POINTS = 600


def draw_syntax(query: Expr) -> Drawing:
    graph = new_graph("syntax", "TB", ordering="out", ranksep="0.22", nodesep="0.14")
    nodes = syntax_tree(query)
    for number, node in enumerate(nodes):
        _add(graph, f"s{number}", node, is_boxed=node.kind == "step")
        for operand in node.operands:
            style = {"style": "dashed"} if node.kind == "step" else {}
            graph.edge(f"s{number}", f"s{operand}", arrowhead="none", **style)
    return Drawing(graph)


def draw_logical(plan: Operator) -> Drawing:
    graph = new_graph("logical", ranksep="0.24", nodesep="0.16")
    nodes = logical_tree(plan)
    for number, node in enumerate(nodes):
        _add(graph, f"o{number}", node, is_boxed=node.kind == "nodes")
        for operand in node.operands:
            is_value = nodes[operand].kind == "value"
            style = {"style": "dashed"} if is_value else {"weight": "4"}
            graph.edge(f"o{operand}", f"o{number}", **style)
    return Drawing(graph)


def _add(graph: Any, name: str, node: TreeNode, is_boxed: bool) -> None:
    if is_boxed:
        graph.node(name, label(*step_lines(node.label)), id=name, width="0.4", margin="0.09,0.04")
    else:
        look = {"color": COLORS["rule"], "fillcolor": COLORS["shade"], "style": "filled"}
        size = {"width": "0.35", "height": "0.3", "margin": "0.07,0.03"}
        graph.node(name, label(text(node.label, longest=40)), id=name, **look, **size)


def draw_rewrite(rewrite: Rewrite) -> Drawing:
    graph = new_graph("rewrite", "TB", ranksep="0.25")
    applications = changes(rewrite)
    start = [text("the query", bold=True, size=11), *_query_lines(spelt_out(rewrite.original))]
    if not applications:
        start.append(text(NOTHING_TO_REWRITE, color="muted", size=11))
    graph.node("r0", _left_aligned(start), margin="0.16,0.1")
    for number, application in enumerate(applications, 1):
        is_last = number == len(applications)
        title = f"{number}. {application.rule}" + " gives the forward form" * is_last
        why = wrap(application.why, _LINE_CHARACTERS + 14)
        lines = [
            text(title, bold=True, size=11),
            *(text(line, color="muted", size=11) for line in why),
            *_query_lines(application.after),
        ]
        style = tinted("blue") if is_last else {}
        graph.node(f"r{number}", _left_aligned(lines), margin="0.16,0.1", **style)
        graph.edge(f"r{number - 1}", f"r{number}")
    if applications:
        graph.attr(label=label(text("What a rule changed is underlined.", color="muted", size=11)))
    return Drawing(graph)


def _left_aligned(lines: Sequence[str]) -> str:
    rows = "".join(
        f'<tr><td align="left" width="{_CARD_POINTS}">{line}</td></tr>' for line in lines
    )
    return label(f'<table border="0" cellspacing="0" cellpadding="2">{rows}</table>')


def _query_lines(pieces: Sequence[Piece]) -> Iterator[str]:
    lines: list[list[Piece]] = [[]]
    for piece in pieces:
        if lines[-1] and sum(len(p.text) for p in (*lines[-1], piece)) > _LINE_CHARACTERS:
            lines.append([])
        lines[-1].append(piece)
    for line in lines:
        runs = groupby(line, key=lambda piece: piece.is_changed)
        yield "".join(_run("".join(p.text for p in run), is_changed) for is_changed, run in runs)


def _run(words: str, is_changed: bool) -> str:
    return f"<u>{text(words, color='orange')}</u>" if is_changed else text(words)
