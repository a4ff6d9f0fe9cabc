"""The aggregate functions, by name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal, NamedTuple

from spex.flow.accumulators import exact, sketches
from spex.flow.accumulators.exact import Accumulator
from spex.flow.columns import Type
from spex.flow.formula import Formula

_NUMBERS = (Type.INTEGER, Type.DOUBLE)


class Function(NamedTuple):
    growing: Callable[[Call], Accumulator]  # for a relation that only grows
    changing: Callable[[Call], Accumulator] | None = None  # if others need another; it is exact
    result: Type | None = None  # by default that of the argument
    takes: tuple[Type, ...] = ()  # by default any
    parameter: Literal["share", "count"] | None = None
    error: str | None = None


@dataclass(frozen=True)
class Call:
    function: Function
    argument: Formula | None  # None for COUNT(*)
    distinct: bool = False
    parameter: Any = None
    text: str = field(default="", compare=False)

    @property
    def argument_type(self) -> Type:
        return self.argument.type if self.argument else Type.ANY

    @property
    def type(self) -> Type:
        return self.function.result or self.argument_type

    def start(self, deletes: bool) -> Accumulator:
        accumulator = ((deletes and self.function.changing) or self.function.growing)(self)
        return exact.Distinct(accumulator) if self.distinct else accumulator


def _sample_of_all(call: Call) -> Accumulator:
    def draw(counts: Any) -> tuple[Any, ...]:
        size = min(call.parameter, counts.total())
        return tuple(_RANDOM.sample(list(counts), size, counts=counts.values())) if size else ()

    return exact.Counted(draw)


_RANDOM = Random()
FUNCTIONS = {
    "COUNT": Function(lambda _: exact.Count(), result=Type.INTEGER),
    "SUM": Function(lambda _: exact.Sum(), takes=_NUMBERS),
    "AVG": Function(lambda _: exact.Average(), result=Type.DOUBLE, takes=_NUMBERS),
    "MIN": Function(lambda _: exact.Extreme(min), lambda _: exact.Ranked(0)),
    "MAX": Function(lambda _: exact.Extreme(max), lambda _: exact.Ranked(1)),
    "VARIANCE": Function(lambda _: exact.Variance(), result=Type.DOUBLE, takes=_NUMBERS),
    "STDDEV": Function(lambda _: exact.Deviation(), result=Type.DOUBLE, takes=_NUMBERS),
    "APPROX_COUNT_DISTINCT": Function(
        lambda _: sketches.DistinctSketch(),
        lambda _: exact.Counted(len),
        Type.INTEGER,
        error=sketches.DISTINCT_ERROR,
    ),
    "APPROX_QUANTILE": Function(
        lambda call: sketches.QuantileSketch(call.parameter, call.argument_type),
        lambda call: exact.Ranked(call.parameter),
        takes=(*_NUMBERS, Type.TIMESTAMP),
        parameter="share",
        error=sketches.QUANTILE_ERROR,
    ),
    "APPROX_TOP_K": Function(
        lambda call: sketches.FrequentSketch(call.parameter),
        lambda call: exact.Counted(lambda all: sketches.most_frequent(all.items(), call.parameter)),
        Type.LIST,
        (*_NUMBERS, Type.TEXT, Type.BOOLEAN),
        "count",
        sketches.FREQUENT_ERROR,
    ),
    "RESERVOIR_SAMPLE": Function(
        lambda call: sketches.Reservoir(call.parameter, _RANDOM),
        _sample_of_all,
        Type.LIST,
        (*_NUMBERS, Type.TEXT, Type.BOOLEAN),
        "count",
        sketches.SAMPLE_ERROR,
    ),
}
