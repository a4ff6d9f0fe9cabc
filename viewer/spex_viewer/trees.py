"""The syntax tree and the logical plan as flat lists of nodes, for drawings and JSON alike."""

from __future__ import annotations

from typing import NamedTuple

from spex.plan import logical
from spex_rewriter import Expr, syntax
from spex_rewriter.tree import parts


class TreeNode(NamedTuple):
    """The root comes first."""

    kind: str
    label: str
    operands: list[int]
    subject: object


def syntax_tree(query: Expr) -> list[TreeNode]:
    subjects: list[Expr | syntax.Step] = [query]
    nodes = []
    for subject in subjects:
        operands = list(range(len(subjects), len(subjects) + len(parts(subject))))
        subjects += parts(subject)
        nodes.append(TreeNode(type(subject).__name__.lower(), _caption(subject), operands, subject))
    return nodes


def _caption(subject: Expr | syntax.Step) -> str:
    match subject:
        case syntax.Step():
            return f"{subject.axis}::{subject.test}"
        case syntax.Path():
            return "path"
        case syntax.Filter():
            return "filter"
        case syntax.Sequence():
            return "sequence"
        case syntax.Binding():
            return f"{subject.keyword} ${subject.name}"
        case syntax.Cast():
            return f"{subject.operator} as {subject.type}"
        case syntax.Binary() | syntax.Each():
            return subject.operator
        case syntax.Call():
            return f"{subject.name}()"
        case syntax.Negate():
            return "-"
    return str(subject)


def logical_tree(plan: logical.Operator) -> list[TreeNode]:
    """A shared operator comes once, but a leaf as often as it is used."""
    subjects, numbers, nodes = [plan], {plan: 0}, []
    for subject in subjects:
        operands = []
        for operand in subject.operands():
            if operand not in numbers or not operand.operands():
                numbers[operand] = len(subjects)
                subjects.append(operand)
            operands.append(numbers[operand])
        kind = "nodes" if isinstance(subject, logical.Nodes) else "value"
        nodes.append(TreeNode(kind, subject.caption(), operands, subject))
    return nodes
