"""Relations that look ahead. Each context node gets an open fold, which later nodes fill.

A node is added to one fold only, the newest that it belongs to. The older folds have the newer one
as a part, which keeps the cost per node constant however many contexts are open.
"""

from __future__ import annotations

from spex.network.base import Axis, Node, NodeStream
from spex.network.folds import Fold
from spex.network.futures import Annotation
from spex.network.sets import Bag, Tail
from spex.plan import transducers as specs
from spex.plan.nodes import CHILDREN, ELEMENT, PARENTS


class Gatherer(Axis):
    def __init__(self, stream: NodeStream, spec: specs.Axis) -> None:
        super().__init__(stream, spec)
        self.stack: list[tuple[int, Fold]] = []  # an open context node's depth and fold

    def push(self, node: Node) -> Fold:
        self.stack.append((node.depth, self.new_fold()))
        return self.stack[-1][1]

    def add(self, fold: Fold | None, node: Node) -> None:
        if fold is not None and not fold.settled:
            fold.add(*self.offer(node), node.ordinal)

    def end(self, depth: int) -> None:
        self.stack.pop()[1].close()

    def close_early(self, depth: int) -> bool:
        """A schema says that the open element at `depth` gets no further node that this watches.
        Returns whether anything still waited for one."""
        waiting = [fold for fold in self.folds_within(depth) if not fold.settled]
        for fold in waiting:
            fold.close()
        return bool(waiting)

    def folds_within(self, depth: int) -> list[Fold]:
        # The child that is starting may have a fold of its own on top.
        return [fold for its_depth, fold in self.stack[-2:] if its_depth == depth]


class Child(Gatherer):
    def start(self, node: Node) -> None:
        if self.stack and self.stack[-1][0] == node.depth - 1:
            self.add(self.stack[-1][1], node)

    def along(self, node: Node) -> Annotation:
        if not node.kind & PARENTS:
            return self.empty
        self.stream.notify_at_end(self, node.depth)
        return self.push(node)


class Attribute(Child):
    """Folds the attributes or namespace nodes of a context. A fold closes with the start tag."""

    def along(self, node: Node) -> Annotation:
        if node.kind != ELEMENT:
            return self.empty
        self.stream.notify_after_attributes(self)
        return self.push(node)


class Descendant(Child):
    def start(self, node: Node) -> None:
        if self.stack:
            self.add(self.stack[-1][1], node)

    def along(self, node: Node) -> Annotation:
        outer = self.stack[-1][1] if self.stack else None
        inner = super().along(node)
        if outer is not None:
            outer.add(True, inner, node.ordinal)
        return inner


class Following(Gatherer):
    """A context's fold starts to fill at its end token. On the sibling axis, each level of the
    document has a current fold of its own; otherwise there is one, which counts as level 1."""

    def __init__(self, stream: NodeStream, spec: specs.Axis) -> None:
        super().__init__(stream, spec)
        self.current: dict[int, Fold] = {}

    def level(self, depth: int) -> int:
        return depth if self.spec.relation == "following-sibling" else 1

    def has_none(self, node: Node) -> bool:
        siblings = self.spec.relation == "following-sibling"
        return not node.kind & CHILDREN if siblings else node.depth == 0

    def folds_within(self, depth: int) -> list[Fold]:
        current = self.current.get(depth + 1)
        return [*filter(None, [current]), *super().folds_within(depth + 1)]

    def start(self, node: Node) -> None:
        self.add(self.current.get(self.level(node.depth)), node)

    def along(self, node: Node) -> Annotation:
        if self.has_none(node):
            return self.empty
        self.stream.notify_at_end(self, node.depth)
        return self.push(node)

    def end(self, depth: int) -> None:
        if (finished := self.current.pop(depth + 1, None)) is not None:
            finished.close()
        if self.stack and self.stack[-1][0] == depth:
            self.activate(self.stack.pop()[1], self.level(depth))

    def activate(self, fold: Fold, level: int) -> None:
        older = self.current.get(level)
        if older is None:
            self.stream.notify_at_end(self, level - 1)
        elif older.is_untouched():
            fold.settle(older)  # Nothing came between the two, so they have the same future.
            return
        else:
            older.add(True, fold, self.stream.ordinal)
            older.close()
        self.current[level] = fold


class Timeline(Following):
    """A following axis on the hashed side of a join: all contexts share one set."""

    def __init__(self, stream: NodeStream, spec: specs.Axis) -> None:
        super().__init__(stream, spec)
        self.tails: list[tuple[int, Tail]] = []

    def along(self, node: Node) -> Annotation:
        if self.has_none(node):
            return self.empty
        level = self.level(node.depth)
        if level not in self.current:
            self.current[level] = self.new_fold()
            self.stream.notify_at_end(self, level - 1)
        timeline = self.current[level]
        assert isinstance(timeline, Bag)
        self.tails.append((node.depth, Tail(timeline)))
        self.stream.notify_at_end(self, node.depth)
        return self.tails[-1][1]

    def end(self, depth: int) -> None:
        super().end(depth)
        if self.tails and self.tails[-1][0] == depth:
            self.tails.pop()[1].start = self.stream.ordinal
