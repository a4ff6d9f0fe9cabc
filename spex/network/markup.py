"""`markup`: a node as XML, in the spelling that results have."""

from __future__ import annotations

from dataclasses import dataclass, field

from spex.network.base import Node, NodeStream, Transducer
from spex.network.futures import Annotation, Future
from spex.network.kinds import KINDS
from spex.output.markup import leaf_xml
from spex.plan import transducers as specs
from spex.plan.nodes import KIND_NAMES


@dataclass(slots=True)
class Copy:
    node: Node
    answer: Future
    pieces: list[str] = field(default_factory=list)
    in_start_tag: bool = False  # the ">" waits, since it may become "/>"


class Markup(Transducer):
    def __init__(self, stream: NodeStream, spec: specs.Transducer) -> None:
        super().__init__(stream, spec)
        self.copies: list[Copy] = []

    def annotate(self, node: Node) -> Annotation:
        if node.value is not None:
            return leaf_xml(KIND_NAMES[node.kind], node.name, node.value)
        self.copies.append(Copy(node, Future(self.runtime)))
        self.stream.recorders[self] = None
        self.stream.notify_at_end(self, node.depth)
        return self.copies[-1].answer

    def end(self, depth: int) -> None:
        copy = self.copies.pop()
        copy.answer.settle(xml := "".join(copy.pieces))
        self.runtime.held_bytes -= len(xml)
        if not self.copies:
            del self.stream.recorders[self]

    def record_start_tag(self, node: Node, inherited: str, rest: str) -> None:
        for copy in self.copies:
            self._append(copy, f"<{node.name}{inherited * (copy.node is node)}{rest}")
            copy.in_start_tag = True

    def record_end_tag(self, name: str) -> None:
        for copy in self.copies:
            is_empty, copy.in_start_tag = copy.in_start_tag, False
            self._append(copy, "/>" if is_empty else f"</{name}>")

    def record(self, xml: str, value: str = "") -> None:
        for copy in self.copies:
            self._append(copy, xml)

    def _append(self, copy: Copy, xml: str) -> None:
        copy.pieces.append(">" * copy.in_start_tag + xml)
        copy.in_start_tag = False
        self.runtime.held_bytes += len(copy.pieces[-1])


KINDS["markup"] = Markup
