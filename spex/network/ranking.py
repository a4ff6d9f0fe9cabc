"""Positions: numbering the nodes of an axis, as seen from one context node."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from spex.network.base import Place, Transducer
from spex.network.conditions import both
from spex.network.folds import Count, Entry, Feeder, Fold
from spex.network.futures import Annotation, Edge, Future, resolve
from spex.plan.transducers import Choose, FoldSpec, Stage


class Choice(Entry):
    """A node that some context may still choose. When the last one lets go, that is decided."""

    def __init__(self, ordinal: int, slots: list[Annotation], chosen: Fold) -> None:
        super().__init__(ordinal, slots)
        self.chosen = chosen

    def __del__(self) -> None:
        self.chosen.close()


class Ranking(Feeder):
    """Takes nodes in axis order, waits until each is known to pass the filter or not, and tests
    the ones that do against one stage. The next stage is another ranking.

    After the last stage, a branch adds the node's condition and value (its first two slots) to
    `target`, a fold. A selection adds `target`, the context's condition, to the node's `Choice`.
    """

    def __init__(self, owner: Transducer, stages: Sequence[Stage], target: Annotation) -> None:
        super().__init__(owner.runtime)
        self.owner, self.stage, self.target = owner, stages[0], target
        self.choosing = isinstance(owner.spec, Choose)
        self.next = Ranking(owner, stages[1:], target) if stages[1:] else None
        self.queue: deque[tuple[Annotation, Entry]] = deque()
        self.position = 0.0
        self.last = Count(self.runtime, FoldSpec("count")) if self.stage.needs_last else None
        self.closed = self.done = False

    def is_wanted(self) -> bool:
        if self.done:
            return False
        if self.next is not None:
            return self.next.is_wanted()
        return resolve(self.target) is not False if self.choosing else not self.target.settled

    def is_fresh(self) -> bool:
        return not (self.done or self.next or self.position or self.queue)

    def offer(self, condition: Annotation, entry: Entry) -> None:
        if not self.done and condition is not False:
            self.queue.append((condition, entry))
            self._advance()

    def close(self) -> None:
        self.closed = True
        self._advance()

    def hear(self, edge: Edge) -> None:
        self._advance()

    def _advance(self) -> None:
        self.stop_waiting()
        while self.queue and self.is_wanted():
            condition = resolve(self.queue[0][0])
            if isinstance(condition, Future):
                self.wait(condition)
                return
            entry = self.queue.popleft()[1]
            if condition:
                self._place(entry)
        if self.closed or not self.is_wanted():
            self._finish()

    def _place(self, entry: Entry) -> None:
        self.position += 1
        if self.last is not None:
            self.last.add(True, 1.0)
        slots = entry.slots if self.choosing else entry.slots[2:]
        passes = self.owner.read(self.stage.predicate, Place(slots, self.position, self.last))
        if self.next is not None:
            self.next.offer(passes, entry)
        elif isinstance(entry, Choice):
            entry.chosen.add(passes, self.target)
        else:
            self.target.add(both(passes, entry.slots[0]), entry.slots[1], entry.ordinal)
        if self.position == self.stage.limit:
            self._finish()

    def _finish(self) -> None:
        if self.done:
            return
        self.done = True
        self.queue.clear()
        if self.last is not None:
            self.last.close()
        if self.next is not None:
            self.next.close()
        elif not self.choosing:
            self.target.close()
