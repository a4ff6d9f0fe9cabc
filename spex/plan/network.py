"""The network: the data that both engines run. `spex.plan.transducers` has its parts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from spex.plan.patterns import Pattern
from spex.plan.transducers import ALWAYS, Output, Transducer
from spex.tuples import NamedTuple

if TYPE_CHECKING:
    from spex.plan.tape import TapePlan


class Network(NamedTuple):
    transducers: tuple[Transducer, ...]  # `in` is the first, and the last is the output
    patterns: tuple[Pattern, ...]
    result_kinds: int  # 0 for a query that is no node-set
    watched_kinds: int  # the kinds of nodes that can wake a transducer
    tape: TapePlan | None = None  # a second way to the same results, which an engine may take

    @property
    def output(self) -> Output:
        return cast(Output, self.transducers[-1])

    @property
    def heads(self) -> tuple[int, ...]:
        return self.output.heads(self.transducers)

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
