"""`id()`: an axis that leads from strings to elements, before or after the current token."""

from __future__ import annotations

from spex.network.base import Focus, Node, NodeStream, Transducer
from spex.network.futures import Annotation, Future
from spex.network.sets import Members, Spread, Table, members_of
from spex.network.values import Pure
from spex.plan import transducers as specs
from spex.plan.functions import words
from spex.plan.nodes import ELEMENT


class Identifiers(Transducer):
    """The IDs that an element is the first to bear."""

    spec: specs.Identifiers

    def __init__(self, stream: NodeStream, spec: specs.Identifiers) -> None:
        super().__init__(stream, spec)
        self.wanted = None if spec.wanted is None else set(words(spec.wanted))
        self.seen = Table(self.runtime)

    def start(self, node: Node) -> None:
        own = Table(self.runtime)
        for name in node.ids:
            if name not in self.seen.places and (self.wanted is None or name in self.wanted):
                self.seen.insert(name)
                own.insert(name)
        self.stream.annotations[self] = Members(own) if own.members else None

    def annotate(self, node: Node) -> Annotation:
        assert node.kind != ELEMENT  # `start` has annotated every element.
        return None


class ById(Pure):
    """Keeps what the rest of the path gives at each element that has an ID."""

    spec: specs.ById

    def __init__(self, stream: NodeStream, spec: specs.ById) -> None:
        super().__init__(stream, spec)
        self.parts: dict[str, Future] = {}
        self.complete = False
        stream.notify_at_end(self, 0)

    def start(self, node: Node) -> None:
        for name in members_of(self.read(self.spec.identifiers, node)):
            self._part(str(name)).settle(self.part(node))

    def end(self, depth: int) -> None:
        self.complete = True
        for part in self.parts.values():
            if not part.settled:
                part.settle(self.empty)

    def _part(self, name: str) -> Future:
        if name not in self.parts:
            self.parts[name] = Future(self.runtime)
            if self.complete:
                self.parts[name].settle(self.empty)
        return self.parts[name]

    def compute(self, focus: Focus) -> Annotation:
        fold = self.new_fold()
        Spread(self.read(self.spec.tokens, focus), fold, self._part)
        return fold
