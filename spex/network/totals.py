"""What `out` does in the format "total": it folds the numbers of the selected nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from spex.engine import Total
from spex.network.base import Node, NodeStream, Transducer
from spex.network.futures import Annotation, Edge, Future, Listener, resolve
from spex.network.text import Reader
from spex.plan import transducers as specs
from spex.plan.sums import exactly

if TYPE_CHECKING:
    from spex.plan import Compiled


class Tally(Listener):
    """Adds up the decided totals, and keeps one more total for each open condition."""

    decided = Total()

    def add(self, condition: Annotation, part: Total) -> None:
        condition = resolve(condition)
        if isinstance(condition, Future):
            mine = (edge for edge, listener in condition.recent_listeners() if listener is self)
            edge = next(mine, None) or self.listen(condition)
            edge.payload = part.merged(edge.payload or Total())
        elif condition:
            self.decided = self.decided.merged(part)

    def hear(self, edge: Edge) -> None:
        self.add(edge.source, edge.payload)


class Totals(Transducer):
    def __init__(self, stream: NodeStream, out: specs.Transducer) -> None:
        super().__init__(stream, out)
        is_strict = cast("Compiled", stream.compiled).is_strict
        self._reader = Reader(stream, specs.Read("strict-number" if is_strict else "number"))
        self._tally = Tally(self.runtime)
        self._open: list[tuple[Annotation, Annotation]] = []  # conditions and numbers
        self._taken_nodes = 0

    def add(self, node: Node, condition: Annotation) -> None:
        # The reader asks later, and so hears of the end first.
        self.stream.notify_at_end(self, node.depth)
        self._open.append((condition, self._reader.annotate(node)))

    def end(self, depth: int) -> None:
        condition, number = map(resolve, self._open.pop())
        exact = exactly(number)
        self._tally.add(condition, Total(1, exact.units, exact.special, number, number))

    def is_decided(self) -> bool:
        return not (self._open or self._tally.inputs)

    def nodes(self) -> int:
        return self._taken_nodes + self._tally.decided.nodes

    def take(self) -> Total:
        self._taken_nodes = self.nodes()
        total, self._tally.decided = self._tally.decided, Total()
        return total
