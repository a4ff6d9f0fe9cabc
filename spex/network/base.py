"""What every transducer of the Python engine has in common."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, cast

from spex.network.conditions import either, gate
from spex.network.folds import Any, Count, First, Fold, Greatest, Least, Max, Min, Sum
from spex.network.futures import Annotation, Runtime, resolve
from spex.network.sets import Bag
from spex.plan import transducers as specs
from spex.plan.transducers import FoldSpec

if TYPE_CHECKING:
    from collections.abc import Callable

    from spex.engine import Plan
    from spex.network.tokens import Tag
    from spex.options import Delivery
    from spex.plan.network import Network

FOLDS: dict[str, type[Fold]] = {
    "any": Any,
    "count": Count,
    "sum": Sum,
    "max": Max,
    "min": Min,
    "greatest": Greatest,
    "least": Least,
    "first": First,
    "set": Bag,
    "timeline": Bag,
}


@dataclass(slots=True, eq=False)
class Node:
    """The token that starts a node. Attributes and namespace nodes lie one level below their
    element, and end before its first child starts."""

    kind: int
    depth: int
    ordinal: int  # its place in document order
    patterns: frozenset[int]  # the ones that it matches
    name: str = ""
    uri: str = ""
    value: str | None = None  # None where the text follows in pieces
    offset: int = 0
    ids: tuple[str, ...] = ()
    tag: Tag | None = None  # of an element, while its start tag is the current token


@dataclass(slots=True, eq=False)
class Place:
    """The focus of a positional predicate: a node's slots, seen from one context node."""

    slots: list[Annotation]
    position: float
    last: Annotation


Focus = Node | Place


class Recorder(Protocol):
    """Copies tokens. It sees the start tag of the element at which it started to record, and an
    end tag before any transducer hears of that end."""

    def record_start_tag(self, node: Node, inherited: str, rest: str) -> None:
        """`inherited` declares the namespaces that the element needs to stand on its own, and
        `rest` has its own declarations and attributes."""

    def record_end_tag(self, name: str) -> None: ...

    def record(self, xml: str, value: str = "") -> None:
        """A piece of text, a comment or an instruction, and its share of the string value."""


class NodeStream(Protocol):
    """What a transducer may ask of the engine."""

    compiled: Plan
    network: Network
    delivery: Delivery
    warn: Callable[[str], None]
    recorders: dict[Recorder, None]
    steps: int
    # Checks of a schema are no steps. While one is unconfirmed, `max_count` does not stop a pass.
    assumption_checks: int
    unconfirmed_assumptions: int
    runtime: Runtime
    ordinal: int  # of the node that started last
    annotations: dict[Transducer, Annotation]  # for the current token
    transducers: list[Transducer]

    def call(self, function: str, text: str, *others: str) -> Annotation: ...
    def line_of(self, node: Node) -> int:
        """The line on which the current token's node starts."""

    def notify_at_end(self, transducer: Transducer, depth: int) -> None: ...

    def notify_after_attributes(self, transducer: Transducer) -> None: ...

    def want_text(self, transducer: Transducer, wanted: bool) -> None: ...


class Transducer:
    """`start` sees the nodes that match `spec.watch`. `annotate` is called at most once for a
    node, after `start`, and only if another transducer reads the annotation."""

    def __init__(self, stream: NodeStream, spec: specs.Transducer) -> None:
        self.stream, self.spec = stream, spec
        self.runtime = stream.runtime
        self.empty = FOLDS[spec.fold.name].empty

    def start(self, node: Node) -> None:
        pass

    def end(self, depth: int) -> None:
        pass

    def text(self, piece: str) -> None:
        pass

    def annotate(self, node: Node) -> Annotation:
        raise NotImplementedError

    def annotate_place(self, place: Place) -> Annotation:
        """Only the transducers that look at no token can be part of a positional predicate."""
        raise NotImplementedError

    def read(self, index: int, focus: Focus) -> Annotation:
        if index == specs.ALWAYS:
            return True
        source = self.stream.transducers[index]
        if isinstance(focus, Place):
            return resolve(source.annotate_place(focus))
        annotations = self.stream.annotations
        if source not in annotations:
            annotations[source] = source.annotate(focus)
        return resolve(annotations[source])

    def new_fold(self, spec: FoldSpec | None = None) -> Fold:
        spec = spec or self.spec.fold
        return FOLDS[spec.name](self.runtime, spec)

    def offer(self, node: Focus) -> tuple[Annotation, Annotation]:
        """The condition and the value that a transducer with these two inputs has for a node."""
        spec = cast("specs.Axis | specs.ById | specs.Gate", self.spec)
        condition = self.read(spec.condition, node)
        return condition, self.empty if condition is False else self.read(spec.value, node)

    def part(self, node: Focus) -> Annotation:
        return gate(*self.offer(node), self.empty)

    def merged(self, *parts: Annotation) -> Annotation:
        present = [part for part in map(resolve, parts) if part is not self.empty]
        if len(present) < 2:
            return present[0] if present else self.empty
        if self.empty is False and len(present) == 2:
            return either(*present)
        fold = self.new_fold(self.spec.fold._replace(forward=False))
        for part in present:
            fold.add(True, part)
        fold.close()
        return resolve(fold)


class Axis(Transducer):
    """Folds the annotations of the nodes that stand in one relation to a node.

    As a `step` of a selection, it folds the context nodes along the *inverse* axis with `or`. As a
    `gather` of a branch, it folds along the axis itself.
    """

    spec: specs.Axis

    def annotate(self, node: Node) -> Annotation:
        own = self.part(node) if self.spec.own in node.patterns else self.empty
        if isinstance(self.spec, specs.Step) and self.spec.guard not in node.patterns:
            return own
        return self.merged(own, self.along(node))

    def along(self, node: Node) -> Annotation:
        return self.empty
