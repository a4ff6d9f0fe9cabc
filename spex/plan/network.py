"""The network: the data that both engines run. `docs/internals/architecture.md` has every kind.

A transducer gives each node an *annotation*: a condition or a value, which may still be open. It
reads the annotations that its inputs give to the same token. Inputs come first in the list.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from spex.plan.patterns import NOWHERE, Pattern
from spex.plan.values import Scalar

ALWAYS = -1  # the input that is always true


class FoldSpec(NamedTuple):
    """How a transducer reduces many annotations to one."""

    name: str = "any"  # any, count, sum, max, min, first, set or timeline
    cap: int = 0  # a count or a set settles at this size
    rising: bool = False  # bounds are passed on while the parts are still open
    forward: bool = False  # no part can offer a node before the one that it comes from


class Stage(NamedTuple):
    predicate: int
    limit: int  # the highest position that can pass, or 0
    needs_last: bool
    from_far_end: bool = False  # `preceding::x[last()]` counts from the start of the document


class Transducer(NamedTuple):
    kind: str
    inputs: tuple[int, ...] = ()
    name: str = ""  # its relation, function or operator
    constant: Scalar | None = None
    fold: FoldSpec = FoldSpec()
    watch: int = NOWHERE  # the nodes whose tokens it needs
    guard: int = NOWHERE  # the nodes that its axis can select
    own: int = NOWHERE  # the nodes that count for themselves, on an or-self axis
    context: int = NOWHERE  # the nodes that a `choose` counts from
    stages: tuple[Stage, ...] = ()
    # Names alone decide a step, or the start tag alone answers for the attributes. An engine
    # may then skip the stack.
    instant: bool = False
    label: str = ""
    parameters: tuple[Scalar | None, ...] = ()  # whatever else its kind needs

    def edges(self) -> tuple[int, ...]:
        predicates = (stage.predicate for stage in self.stages)
        return tuple(index for index in (*self.inputs, *predicates) if index != ALWAYS)

    def main_line_inputs(self) -> tuple[int, ...]:
        """The inputs that come before it on the way from `in` to the output; the others branch."""
        if self.label == "union" or self.kind == "outputs":
            return self.inputs
        return self.inputs[: self.kind in ("step", "scope", "choose", "out", "lane")]


class Network(NamedTuple):
    transducers: tuple[Transducer, ...]  # `in` is the first, and the last is the output
    patterns: tuple[Pattern, ...]
    result_kinds: int  # 0 for a query that is no node-set
    watched_kinds: int  # the kinds of nodes that can wake a transducer

    @property
    def heads(self) -> tuple[int, ...]:
        """The transducers whose annotations are answers: one for each query."""
        output = self.transducers[-1]
        ends = [self.transducers[n] for n in output.edges()] if output.kind == "outputs" else []
        return tuple(head for end in ends or [output] for head in end.edges()[:1])

    def __str__(self) -> str:
        """The main line from `in` to `out`, with each branch indented under its reader."""
        order = self.reading_order()[1:]
        numbers = {index: number for number, (index, _) in enumerate([(0, 0), *order])}
        rows, heads = [("0", "in", "")], set(self.heads)
        for index, depth in order:
            transducer = self.transducers[index]
            edges = ", ".join(str(numbers[edge]) for edge in transducer.edges())
            notes = [f"reads {edges}"] * bool(edges) + ["head"] * (index in heads)
            rows.append((str(numbers[index]), "  " * depth + transducer.label, "; ".join(notes)))
        width = min(max(len(label) for _, label, _ in rows), 60)
        return "\n".join(f"{n:>3}  {label:<{width}}  {notes}".rstrip() for n, label, notes in rows)

    def reading_order(self) -> list[tuple[int, int]]:
        """Each transducer's index and indentation, as the network prints itself."""
        return [(0, 0), *self._in_reading_order(len(self.transducers) - 1, 0, {0})]

    def _in_reading_order(
        self, index: int, depth: int, seen: set[int]
    ) -> Iterator[tuple[int, int]]:
        if index in seen:
            return
        seen.add(index)
        transducer = self.transducers[index]
        for edge in transducer.main_line_inputs():
            if edge != ALWAYS:
                yield from self._in_reading_order(edge, depth, seen)
        yield index, depth
        for edge in transducer.edges():
            yield from self._in_reading_order(edge, depth + 1, seen)
