"""Collects the transducers of a network. Equal ones are built once and shared."""

from __future__ import annotations

from functools import reduce
from operator import or_

from spex.plan.logical import constant_text
from spex.plan.network import ALWAYS, Network, Transducer
from spex.plan.patterns import ROOT, Patterns
from spex.plan.values import Scalar

IN = 0

# These need no token but the one that they are asked about.
_STATELESS = frozenset(
    {"constant", "and", "or", "not", "scope", "call", "compare", "gate", "entry", "read", "name"}
    | {"test", "once", "merge", "join", "lookup"}
)


class Wiring:
    def __init__(self) -> None:
        self.patterns = Patterns()
        self.transducers: list[Transducer] = []
        self._indexes: dict[tuple[Transducer, str], int] = {}
        self._positional: set[int] = set()
        self._stateless = {ALWAYS}
        self.add(Transducer("in", guard=ROOT, label="in"))

    def add(self, transducer: Transducer) -> int:
        # repr tells 0 from -0 and 1 from True, and makes NaN equal itself.
        key = transducer._replace(constant=None, label=""), repr(transducer.constant)
        if key not in self._indexes:
            index = self._indexes[key] = len(self.transducers)
            self.transducers.append(transducer)
            inputs = set(transducer.inputs)
            if transducer.kind in ("position", "last") or inputs & self._positional:
                self._positional.add(index)
            if transducer.kind == "once" or (
                transducer.kind in _STATELESS and inputs <= self._stateless
            ):
                self._stateless.add(index)
        return self._indexes[key]

    def stop_sharing(self) -> None:
        """What is added from now on has transducers of its own."""
        self._indexes.clear()

    def plain(self, kind: str, *inputs: int, name: str = "") -> int:
        return self.add(Transducer(kind, inputs, name, label=name or kind))

    def constant(self, value: Scalar) -> int:
        if value is True:
            return ALWAYS
        return self.add(Transducer("constant", constant=value, label=constant_text(value)))

    def both(self, first: int, second: int) -> int:
        if ALWAYS in (first, second):
            return max(first, second)
        return self.plain("and", first, second)

    def is_stateless(self, *indexes: int) -> bool:
        return self._stateless.issuperset(indexes)

    def with_slots(self, index: int, slots: list[int]) -> int:
        """Splits a positional predicate in two, since a node's position is known only later.

        What depends on the node alone is appended to `slots`, and computed when the node passes.
        The transducer that is returned computes the rest from those slots.
        """
        if index == ALWAYS or self.transducers[index].kind in ("constant", "once"):
            return index
        if index not in self._positional:
            if index not in slots:
                slots.append(index)
            slot = slots.index(index)
            return self.add(Transducer("slot", constant=float(slot), label=f"slot {slot}"))
        transducer = self.transducers[index]
        kept = 3 if transducer.kind == "id" else 0  # These annotate the elements with IDs.
        inputs = (self.with_slots(each, slots) for each in transducer.inputs[kept:])
        return self.add(transducer._replace(inputs=(*transducer.inputs[:kept], *inputs)))

    def finish(self, out: Transducer, result_kinds: int) -> Network:
        """The transducers that `out` depends on, numbered without gaps."""
        transducers = [*self.transducers, out]
        used = {IN, len(self.transducers)}
        for index in reversed(range(len(transducers))):
            if index in used:
                used.update(transducers[index].edges())
        numbers = {ALWAYS: ALWAYS} | {old: new for new, old in enumerate(sorted(used))}

        def renumbered(transducer: Transducer) -> Transducer:
            return transducer._replace(
                inputs=tuple(numbers[index] for index in transducer.inputs),
                stages=tuple(s._replace(predicate=numbers[s.predicate]) for s in transducer.stages),
            )

        kept = tuple(renumbered(transducers[index]) for index in sorted(used))
        watched_kinds = reduce(or_, (self.patterns.kinds(each.watch) for each in kept))
        return Network(kept, tuple(self.patterns.table), result_kinds, watched_kinds)
