"""`lookup`: which of many constants a string or a number satisfies, as a set of their numbers."""

from __future__ import annotations

from dataclasses import dataclass

from spex.network.base import Node, NodeStream, Transducer
from spex.network.conditions import when_known
from spex.network.folds import Fold
from spex.network.futures import Annotation
from spex.network.kinds import KINDS
from spex.network.sets import extended
from spex.plan.transducers import FoldSpec, sets


@dataclass(slots=True)
class Frame:
    depth: int
    found: Fold
    kept: str = ""


class Lookup(Transducer):
    """Without an input it reads the node's text, and keeps no more than the longest constant."""

    spec: sets.Lookup

    def __init__(self, stream: NodeStream, spec: sets.Lookup) -> None:
        super().__init__(stream, spec)
        self.places = {constant: str(place) for place, constant in enumerate(spec.constants)}
        self.sizes = sorted({len(each) for each in spec.constants if isinstance(each, str)})
        self.stack: list[Frame] = []

    def find(self, key: str | float) -> Annotation:
        sought = [key]
        if isinstance(key, str) and self.spec.comparison != "=":
            starts = range(len(key) if self.spec.comparison == "contains" else 1)
            sought = [key[start : start + size] for start in starts for size in self.sizes]
        found = None
        for each in sought:
            found = extended(self.runtime, found, self.places.get(each))
        return found

    def annotate(self, node: Node) -> Annotation:
        if self.spec.keys:
            return when_known(self.find, self.read(self.spec.keys[0], node))
        if node.value is not None:
            return self.find(node.value)
        self.stack.append(Frame(node.depth, self.new_fold(FoldSpec("set"))))
        self.stream.notify_at_end(self, node.depth)
        self.stream.want_text(self, True)
        return self.stack[-1].found

    def text(self, piece: str) -> None:
        longest = self.sizes[-1]
        for frame in self.stack:
            frame.kept += piece
            if self.spec.comparison != "=" or len(frame.kept) > longest:
                frame.found.add(True, self.find(frame.kept))
            if self.spec.comparison == "contains":
                frame.kept = frame.kept[-longest:]
            elif len(frame.kept) > longest:
                frame.found.close()
        self.stack = [frame for frame in self.stack if not frame.found.settled]
        self.stream.want_text(self, bool(self.stack))

    def end(self, depth: int) -> None:
        if self.stack and self.stack[-1].depth == depth:
            frame = self.stack.pop()
            frame.found.add(True, self.find(frame.kept))
            frame.found.close()
            self.stream.want_text(self, bool(self.stack))


KINDS["lookup"] = Lookup
