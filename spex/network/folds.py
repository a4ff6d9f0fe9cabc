"""Folds: futures that reduce the annotations of many nodes to one.

A fold takes parts, each under a condition, until it is closed. It settles when it is closed and
no part is open, or sooner if no further part could change it.
"""

from __future__ import annotations

import heapq
import math
from itertools import count
from typing import ClassVar
from weakref import ref

from spex.network.conditions import both, gate
from spex.network.futures import Annotation, Edge, Future, Listener, Runtime, resolve
from spex.plan import sums
from spex.plan.ordering import halves
from spex.plan.transducers import FoldSpec

_tickets = count()


class Fold(Future):
    empty: ClassVar[Annotation] = None

    def __init__(self, runtime: Runtime, spec: FoldSpec) -> None:
        super().__init__(runtime)
        self.spec = spec
        self.total: Annotation = self.empty
        self.closed = False

    def combine(self, left: Annotation, right: Annotation) -> Annotation:
        raise NotImplementedError

    def is_decided(self) -> bool:
        return False

    def add(self, condition: Annotation, value: Annotation, ordinal: int = 0) -> None:
        condition, value = resolve(condition), resolve(value)
        if self.settled or condition is False:
            return
        if condition is True and isinstance(value, Future):
            self.wait_for_part(value, ordinal)
        elif condition is True:
            self.take(value, ordinal)
        elif value is not self.empty:
            self.wait_for_condition(condition, value, ordinal)
        self.check()

    def take(self, value: Annotation, ordinal: int) -> None:
        self.total = self.combine(self.total, value)

    def wait_for_part(self, part: Future, ordinal: int) -> None:
        self.listen(part).ordinal = ordinal

    def wait_for_condition(self, condition: Future, value: Annotation, ordinal: int) -> None:
        if isinstance(value, Future):
            self.wait_for_part(gate(condition, value, self.empty), ordinal)
            return
        for edge, listener in condition.recent_listeners():
            if listener is self and edge.payload is not None:
                # A count keeps a multiplicity, not a list.
                edge.payload = self.combine(edge.payload, value)
                edge.ordinal = min(edge.ordinal, ordinal)
                return
        edge = self.listen(condition)
        edge.payload, edge.ordinal = value, ordinal

    def hear(self, edge: Edge) -> None:
        if edge.payload is None:
            self.add(True, edge.source, edge.ordinal)
        else:
            self.add(edge.source, edge.payload, edge.ordinal)
        self.check()

    def close(self) -> None:
        self.closed = True
        self.check()

    def is_untouched(self) -> bool:
        return not self.settled and not self.inputs and self.total is self.empty

    def check(self) -> None:
        if self.settled:
            return
        if self.is_decided() or (self.closed and not self.inputs):
            self.settle(self.total)
        elif self.closed and len(self.inputs) == 1:
            (edge,) = self.inputs
            if edge.payload is None and self.equals_part(edge):
                self.merge_into(edge.source)

    def equals_part(self, edge: Edge) -> bool:
        """Whether the only open part is all that matters."""
        return self.total is self.empty


class Any(Fold):
    empty = False

    def combine(self, left: bool, right: bool) -> bool:
        return left or right

    def is_decided(self) -> bool:
        return bool(self.total)

    def wait_for_part(self, part: Future, ordinal: int) -> None:
        if all(listener is not self for _, listener in part.recent_listeners()):
            self.listen(part)

    def wait_for_condition(self, condition: Future, value: Annotation, ordinal: int) -> None:
        self.wait_for_part(both(condition, value), ordinal)


class Entry:
    """What is kept of a node: its place in document order, and the annotations asked of it."""

    def __init__(self, ordinal: int, slots: list[Annotation]) -> None:
        self.ordinal, self.slots = ordinal, slots


class First(Fold):
    """The entry that comes first in document order."""

    def combine(self, left: Entry | None, right: Entry | None) -> Entry | None:
        return right if left is None or (right and right.ordinal < left.ordinal) else left

    def is_decided(self) -> bool:
        if self.total is None or not self.spec.forward:
            return False
        return all(edge.ordinal > self.total.ordinal for edge in self.inputs)


class Bounded(Fold):
    """A number that only moves in one direction, so that its total so far is a bound."""

    sign: ClassVar[int] = 1

    def __init__(self, runtime: Runtime, spec: FoldSpec) -> None:
        super().__init__(runtime, spec)
        self.alarms: list[tuple[float, int, ref[Edge]]] = []

    def take(self, value: float, ordinal: int) -> None:
        before = self.total
        super().take(value, ordinal)
        if self.total != before and (self.followers or self.alarms):
            self.runtime.agenda.append((self, False))

    def set_alarm(self, edge: Edge, threshold: float) -> None:
        """Reports progress on `edge` once, when the bound has reached `threshold`."""
        heapq.heappush(self.alarms, (self.sign * threshold, next(_tickets), ref(edge)))

    def announce_progress(self) -> None:
        super().announce_progress()
        due = []
        while self.alarms and self.alarms[0][0] <= self.sign * self.total:
            due.append(heapq.heappop(self.alarms)[2]())
        for edge in filter(None, due):
            listener = edge.listener()
            if listener is not None and edge in listener.inputs:
                listener.hear_progress(edge)


class Extreme(Bounded):
    """The largest or smallest number. NaN stands for none."""

    empty = math.nan

    def combine(self, left: float, right: float) -> float:
        if math.isnan(right):
            return left
        choose = max if self.sign > 0 else min
        return right if math.isnan(left) else choose(left, right, key=sums.rank)

    def wait_for_part(self, part: Future, ordinal: int) -> None:
        follows = self.spec.rising and type(part) is type(self)
        edge = self.listen(part, follows)
        if follows:
            self.hear_progress(edge)

    def hear_progress(self, edge: Edge) -> None:
        assert isinstance(edge.source, Extreme)
        self.add(True, edge.source.total)

    def equals_part(self, edge: Edge) -> bool:
        part = edge.source
        return self.total is self.empty or (
            isinstance(part, type(self)) and sums.rank(part.total) == sums.rank(self.total)
        )


class Max(Extreme):
    pass


class Min(Extreme):
    sign = -1


class Greatest(Fold):
    """The greatest key of a date and the greatest of a number; see `spex.plan.ordering`."""

    empty = math.nan
    choose = staticmethod(max)

    def combine(self, left: str | float, right: str | float) -> str | float:
        if not isinstance(left, str) or not isinstance(right, str):
            return left if isinstance(left, str) else right
        pairs = zip(halves(left), halves(right), strict=True)
        return "".join(self.choose(a, b) if a and b else a or b for a, b in pairs)


class Least(Greatest):
    choose = staticmethod(min)


class Sum(Fold):
    """An exact sum. The planner puts a function after it that rounds it."""

    empty = 0.0

    def combine(self, left: Annotation, right: Annotation) -> Annotation:
        return sums.add(left, right)

    def wait_for_condition(self, condition: Future, value: Annotation, ordinal: int) -> None:
        if isinstance(value, Future):
            self.listen(Term(self, condition, value))
        else:
            super().wait_for_condition(condition, value, ordinal)

    def equals_part(self, edge: Edge) -> bool:
        return self.total is self.empty and not isinstance(edge.source, Term)


class Term(Future):
    """A part of a sum whose condition and value are both open. It goes back to the sum when
    either is known, so that it can merge there with others under the same condition."""

    def __init__(self, owner: Sum, condition: Future, value: Future) -> None:
        super().__init__(owner.runtime)
        self.owner = ref(owner)
        self.listen(condition)
        self.listen(value)
        self.operands = condition, value

    def hear(self, edge: Edge) -> None:
        if (owner := self.owner()) is not None:
            owner.add(*self.operands)
        del self.operands
        self.settle(0.0)


class Count(Sum, Bounded):
    def combine(self, left: float, right: float) -> float:
        return left + right

    def is_decided(self) -> bool:
        return bool(self.spec.cap and self.total >= self.spec.cap)

    def wait_for_part(self, part: Future, ordinal: int) -> None:
        follows = self.spec.rising and isinstance(part, Count)
        edge = self.listen(part, follows)
        if follows:
            self.hear_progress(edge)

    def hear_progress(self, edge: Edge) -> None:
        assert isinstance(edge.source, Count)
        news, edge.seen = edge.source.total - edge.seen, edge.source.total
        if news:
            self.add(True, news)

    def hear(self, edge: Edge) -> None:
        if edge.seen:
            self.total -= edge.seen  # The whole part is added next.
        super().hear(edge)


class Feeder(Listener):
    """Work that adds to a fold over time. It keeps itself alive while it waits."""

    def wait(self, source: Future, to_progress: bool = False) -> None:
        self.runtime.pinned.add(self)
        self.listen(source, to_progress)

    def stop_waiting(self) -> None:
        self.unlisten_all()
        self.runtime.pinned.discard(self)
