"""What the network alone shows that an engine can leave out: inputs that only pass another one
on, tests that must hold, and remembering an annotation that has one reader.

The Python engine takes none of these shortcuts, and so checks them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spex.plan.network import Network
from spex.plan.patterns import NOWHERE
from spex.plan.transducers import ALWAYS, Axis, Constant, Out, Scope, Step, Test, Transducer


class Shortcuts:
    def __init__(self, network: Network) -> None:
        self._network, self._transducers = network, network.transducers
        count = len(self._transducers)
        # For each transducer: what it reads in the place of its inputs, and of its stages.
        self.inputs: list[list[int]] = [[]] * count
        self.predicates: list[list[int]] = [[]] * count
        self._readings = [0] * count
        # Readers come after their inputs, so going back tells in time which scopes nobody reads.
        for index in reversed(range(count)):
            self._wire(index, self._transducers[index])
        # Whether its annotation is worth remembering until the token ends.
        self.is_shared = [
            readings > 1 and not (isinstance(each, Constant) or _is_test(each))
            for each, readings in zip(self._transducers, self._readings, strict=True)
        ]

    def _wire(self, index: int, reader: Transducer) -> None:
        inputs = list(reader.inputs)
        times = 2 if getattr(reader, "own", NOWHERE) else 1
        if isinstance(reader, Scope):
            times = min(self._readings[index], 1)
        elif isinstance(reader, Axis | Out):
            inputs[0] = self._without_sure_test(inputs[0], reader)
            times *= not _is_test(reader)
        self.inputs[index] = [self._read(each, times) for each in inputs]
        self.predicates[index] = [self._read(stage.predicate, 1) for stage in reader.stages]

    def _read(self, index: int, times: int) -> int:
        """The transducer behind `index`, if that is a scope which passes one input on."""
        while index != ALWAYS:
            scope = self._transducers[index]
            if not isinstance(scope, Scope) or ALWAYS not in (scope.subject, scope.predicate):
                self._readings[index] += times
                break
            index = max(scope.subject, scope.predicate)
        return index

    def _without_sure_test(self, condition: int, reader: Axis | Out) -> int:
        """A condition is asked only at watched nodes, so a test that they all pass can go."""
        asked = reader.watch, reader.own if isinstance(reader, Axis) else NOWHERE
        scope = None if condition == ALWAYS else self._transducers[condition]
        if isinstance(scope, Scope) and self._holds_at(scope.subject, asked):
            return scope.predicate
        return ALWAYS if self._holds_at(condition, asked) else condition

    def _holds_at(self, index: int, patterns: Sequence[int], depth: int = 3) -> bool:
        """Whether names alone show that a transducer is true at all nodes of these patterns."""
        if index == ALWAYS:
            return True
        test = self._transducers[index]
        sure = [NOWHERE]
        if isinstance(test, Test | Step) and _is_test(test):
            sure += test.guard, getattr(test, "own", NOWHERE)
        for kind, operands, _ in (self._network.patterns[n] for n in patterns if n not in sure):
            is_narrower = kind in ("test", "union") and depth > 0
            if not (is_narrower and self._holds_at(index, operands, depth - 1)):
                return False
        return True

    def lines(self) -> Iterator[str]:
        """A line for each transducer with a shortcut, numbered as the network prints itself."""
        order = [index for index, _ in self._network.reading_order()]
        numbers = {index: str(number) for number, index in enumerate(order)}
        for index in order[1:]:
            each, notes = self._transducers[index], []
            read = [n for n in (*self.inputs[index], *self.predicates[index]) if n != ALWAYS]
            if isinstance(each, Axis) and each.instant:
                notes.append(
                    "is decided by names alone" if _is_test(each) else "reads the start tag"
                )
            elif isinstance(each, Scope) and not self._readings[index]:
                notes.append("is passed over")
            elif tuple(read) != each.edges():
                notes.append(f"reads {', '.join(numbers[n] for n in read) or 'nothing'}")
            notes += ["is computed once for each node"] * self.is_shared[index]
            if notes:
                yield f"{numbers[index]:>3}  {each.label} {', and '.join(notes)}"


def _is_test(transducer: Transducer) -> bool:
    return isinstance(transducer, Test) or (isinstance(transducer, Step) and transducer.instant)
