"""`path`: the steps from the root to a node, as `path()` spells them."""

from __future__ import annotations

from collections import Counter

from spex.network.base import Node, NodeStream, Transducer
from spex.network.futures import Annotation
from spex.network.kinds import KINDS
from spex.network.values import split_name
from spex.plan import nodes as kind
from spex.plan import transducers as specs

_DEFAULT_NAMESPACE = '*[Q{http://www.w3.org/2005/xpath-functions}local-name()=""]'


class Path(Transducer):
    def __init__(self, stream: NodeStream, spec: specs.Transducer) -> None:
        super().__init__(stream, spec)
        self.levels: list[tuple[str, Counter[str]]] = []  # a step, and the tests of its children

    def start(self, node: Node) -> None:
        del self.levels[node.depth :]
        step = _test(node)
        if node.kind & kind.CHILDREN:
            self.levels[-1][1][step] += 1
            step += f"[{self.levels[-1][1][step]}]"
        self.levels.append((step, Counter()))

    def annotate(self, node: Node) -> Annotation:
        return "/".join(step for step, _ in self.levels[: node.depth + 1]) or "/"


def _test(node: Node) -> str:
    expanded = f"Q{{{node.uri}}}{split_name(node.name)[1]}"
    return {
        kind.DOCUMENT: "",
        kind.ELEMENT: expanded,
        kind.ATTRIBUTE: f"@{expanded if node.uri else node.name}",
        kind.NAMESPACE: f"namespace::{node.name or _DEFAULT_NAMESPACE}",
        kind.TEXT: "text()",
        kind.COMMENT: "comment()",
        kind.INSTRUCTION: f"processing-instruction({node.name})",
    }[node.kind]


KINDS["path"] = Path
