"""Collects the transducers of a network. Equal ones are built once and shared."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from spex.plan import transducers as t
from spex.plan.network import Network
from spex.plan.patterns import ROOT, Patterns
from spex.plan.transducers import ALWAYS, Transducer
from spex.plan.values import Scalar

if TYPE_CHECKING:
    from spex.plan.tape import TapePlan

IN = 0


class Wiring:
    def __init__(self) -> None:
        self.patterns = Patterns()
        self.transducers: list[Transducer] = []
        self._indexes: dict[tuple[object, ...], int] = {}
        self._positional: set[int] = set()
        self._stateless = {ALWAYS}
        self.add(t.In(ROOT))

    def add(self, transducer: Transducer) -> int:
        index = self._indexes.setdefault(transducer.identity(), len(self.transducers))
        if index == len(self.transducers):
            self.transducers.append(transducer)
            inputs = transducer.inputs
            if isinstance(transducer, t.Position | t.Last) or self._positional.intersection(inputs):
                self._positional.add(index)
            if isinstance(transducer, t.Once) or (
                transducer.is_stateless and self._stateless.issuperset(inputs)
            ):
                self._stateless.add(index)
        return index

    def stop_sharing(self) -> None:
        """What is added from now on has transducers of its own."""
        self._indexes.clear()

    def constant(self, value: Scalar) -> int:
        if value is True:
            return ALWAYS
        return self.add(t.Constant(value))

    def both(self, first: int, second: int) -> int:
        if ALWAYS in (first, second):
            return max(first, second)
        return self.add(t.And((first, second)))

    def scope(self, subject: int, predicate: int) -> int:
        return self.add(t.Scope(subject, predicate))

    def needs_no_context(self, index: int) -> bool:
        return index == ALWAYS or isinstance(self.transducers[index], t.Constant | t.Once)

    def is_stateless(self, *indexes: int) -> bool:
        return self._stateless.issuperset(indexes)

    def with_slots(self, index: int, slots: list[int]) -> int:
        """Splits a positional predicate in two, since a node's position is known only later.

        What depends on the node alone is appended to `slots`, and computed when the node passes.
        The transducer that is returned computes the rest from those slots.
        """
        if self.needs_no_context(index):
            return index
        if index not in self._positional:
            if index not in slots:
                slots.append(index)
            return self.add(t.Slot(slots.index(index)))
        transducer = self.transducers[index]
        if isinstance(transducer, t.ById):  # Its other inputs annotate the elements with IDs.
            return self.add(transducer.replace(tokens=self.with_slots(transducer.tokens, slots)))
        if isinstance(transducer, t.Members):  # Its stages have positions of their own.
            return self.add(transducer.replace(entries=self.with_slots(transducer.entries, slots)))
        return self.add(transducer.rewired(lambda each: self.with_slots(each, slots)))

    def finish(self, out: t.Output, result_kinds: int, tape: TapePlan | None = None) -> Network:
        """The transducers that `out` depends on, numbered without gaps."""
        transducers = [*self.transducers, out]
        used = {IN, len(self.transducers)}
        for index in reversed(range(len(transducers))):
            if index in used:
                used.update(transducers[index].edges())
        numbers = {ALWAYS: ALWAYS} | {old: new for new, old in enumerate(sorted(used))}
        kept = tuple(transducers[index].rewired(numbers.__getitem__) for index in sorted(used))
        watched_kinds = reduce(or_, (self.patterns.kinds(each.watch) for each in kept))
        tape = tape and tape.rewired(numbers.__getitem__)
        return Network(kept, tuple(self.patterns.table), result_kinds, watched_kinds, tape)
