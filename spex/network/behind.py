"""Relations that look back. What they need has passed, so they keep it in registers.

These four also run the forward steps of a selection: a node is a `child` of a selected node if its
parent is selected, a `descendant` if an ancestor is, and so on.
"""

from __future__ import annotations

from spex.network.base import Axis, Node, NodeStream
from spex.network.futures import Annotation, is_open
from spex.network.sets import union_when_known
from spex.plan import transducers as specs
from spex.plan.nodes import CHILDREN


class Register(Axis):
    def __init__(self, stream: NodeStream, spec: specs.Axis) -> None:
        super().__init__(stream, spec)
        self.stack: list[tuple[int, Annotation]] = []  # an open node's depth and annotation

    def push(self, node: Node, annotation: Annotation) -> None:
        if annotation is not self.empty:
            self.stack.append((node.depth, annotation))
            self.stream.notify_at_end(self, node.depth)

    def end(self, depth: int) -> None:
        self.stack.pop()

    def above(self, node: Node) -> tuple[int, Annotation]:
        """The nearest entry that belongs to an ancestor."""
        entries = (entry for entry in reversed(self.stack) if entry[0] < node.depth)
        return next(entries, (-1, self.empty))

    def grown(self, register: Annotation, part: Annotation, may_wait: bool = True) -> Annotation:
        """A register with one more part. Successive sets share one table instead of copying."""
        keeps_set = self.spec.fold.name == "set" and not self.spec.fold.cap
        if keeps_set and (may_wait or not (is_open(register) or is_open(part))):
            return union_when_known(self.runtime, register, part)
        return self.merged(register, part)


class Parent(Register):
    """Passes on the parent's annotation."""

    def start(self, node: Node) -> None:
        self.push(node, self.part(node))

    def along(self, node: Node) -> Annotation:
        depth, annotation = self.above(node)
        return annotation if depth == node.depth - 1 else self.empty


class Ancestor(Register):
    """Each entry of the stack folds in the one below it."""

    def start(self, node: Node) -> None:
        if (part := self.part(node)) is not self.empty:
            self.push(node, self.grown(self.along(node), part, may_wait=False))

    def along(self, node: Node) -> Annotation:
        return self.above(node)[1]


class Preceding(Register):
    """One accumulator. A node joins it at its end token."""

    def __init__(self, stream: NodeStream, spec: specs.Axis) -> None:
        super().__init__(stream, spec)
        self.ended = self.empty

    def start(self, node: Node) -> None:
        self.push(node, self.part(node))

    def end(self, depth: int) -> None:
        self.ended = self.grown(self.ended, self.stack.pop()[1])

    def along(self, node: Node) -> Annotation:
        return self.ended


class PrecedingSibling(Register):
    """One accumulator for the children of each open element."""

    def __init__(self, stream: NodeStream, spec: specs.Axis) -> None:
        super().__init__(stream, spec)
        self.levels: dict[int, Annotation] = {}

    def start(self, node: Node) -> None:
        self.push(node, self.part(node))

    def end(self, depth: int) -> None:
        # A node may be told of its end twice: as a sibling, and as the parent of some.
        self.levels.pop(depth + 1, None)
        if self.stack and self.stack[-1][0] == depth:
            if depth not in self.levels:
                self.stream.notify_at_end(self, depth - 1)
            self.levels[depth] = self.grown(self.levels.get(depth, self.empty), self.stack.pop()[1])

    def along(self, node: Node) -> Annotation:
        return self.levels.get(node.depth, self.empty) if node.kind & CHILDREN else self.empty
