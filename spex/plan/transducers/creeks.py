"""The output that copies a stream to outlets, and drops, totals and frames its elements."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Self

from spex.plan.transducers import ALWAYS, Input, Inputs, Nodes, Output


class CreekOperator(NamedTuple):
    role: str  # select, mark, count, sum, min, max or avg
    level: int  # of the elements that it applies to
    holds: Input
    value: Input = ALWAYS  # the number to total, or the time of a mark
    has_key: Input = ALWAYS
    key: Input = ALWAYS  # to group or to join by
    context: int = 0  # the level at whose end tags an aggregate is written
    attributes: str = ""  # of the element that holds an aggregate, as XML

    @property
    def inputs(self) -> Inputs:
        return self.holds, self.value, self.has_key, self.key

    def rewired(self, new: Callable[[int], int]) -> CreekOperator:
        holds, value, has_key, key = map(new, self.inputs)
        return self._replace(holds=holds, value=value, has_key=has_key, key=key)


class Creeks(Output):
    kind = "creeks"
    outlets: tuple[tuple[CreekOperator, ...], ...]
    top: int  # the depth of the node that stands for the stream
    sync_every: int
    creek_count: int
    watch: Nodes

    @property
    def inputs(self) -> Inputs:
        return tuple(index for outlet in self.outlets for each in outlet for index in each.inputs)

    def rewired(self, new: Callable[[int], int]) -> Self:
        outlets = (tuple(each.rewired(new) for each in outlet) for outlet in self.outlets)
        return self.replace(outlets=tuple(outlets))
