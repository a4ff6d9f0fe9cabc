"""The aggregate functions, by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from spex.flow.accumulators import exact, sketches
from spex.flow.accumulators.exact import Accumulator
from spex.flow.columns import NUMBERS, TIMES, Column, Type
from spex.flow.formula import Formula
from spex.tuples import NamedTuple
from spex_rewriter import Record

_LISTED = (*NUMBERS, Type.TEXT, Type.BOOLEAN)


class Function(NamedTuple):
    growing: Callable[[Call], Accumulator]  # for a relation that only grows
    changing: Callable[[Call], Accumulator] | None = None  # if others need another; it is exact
    result: Type | None = None  # by default that of the argument
    takes: tuple[Type, ...] = ()  # by default any
    parameter: Literal["share", "count"] | None = None
    error: str | None = None


class Call(Record, ignored=("text",)):
    function: Function
    argument: Formula  # TRUE for COUNT(*)
    distinct: bool = False
    parameter: Any = None
    text: str = ""

    def as_column(self, name: str) -> Column:
        result = self.function.result
        return Column(name, result) if result else self.argument.as_column(name)

    def accumulator(self, deletes: bool) -> Accumulator:
        accumulator = ((deletes and self.function.changing) or self.function.growing)(self)
        return exact.Distinct(accumulator) if self.distinct else accumulator


def _scale(call: Call) -> int | None:
    return call.argument.scale if call.argument.type is Type.DECIMAL else None


FUNCTIONS = {
    "COUNT": Function(lambda _: exact.Count(), result=Type.INTEGER),
    "SUM": Function(lambda call: exact.Sum(_scale(call)), takes=NUMBERS),
    "AVG": Function(lambda call: exact.Average(_scale(call)), None, Type.DOUBLE, NUMBERS),
    "MIN": Function(lambda _: exact.Extreme(min), lambda _: exact.Ranked(0)),
    "MAX": Function(lambda _: exact.Extreme(max), lambda _: exact.Ranked(1)),
    "VARIANCE": Function(
        lambda c: exact.Variance(exact.Sum(_scale(c))), None, Type.DOUBLE, NUMBERS
    ),
    "STDDEV": Function(lambda c: exact.Deviation(exact.Sum(_scale(c))), None, Type.DOUBLE, NUMBERS),
    "APPROX_COUNT_DISTINCT": Function(
        lambda _: sketches.DistinctSketch(),
        lambda _: exact.Distinct(exact.Count()),
        Type.INTEGER,
        error=sketches.DISTINCT_ERROR,
    ),
    "APPROX_QUANTILE": Function(
        lambda call: sketches.QuantileSketch(call.parameter),
        lambda call: exact.Ranked(call.parameter),
        takes=(*NUMBERS, *TIMES),
        parameter="share",
        error=sketches.QUANTILE_ERROR,
    ),
    "APPROX_TOP_K": Function(
        lambda call: sketches.FrequentSketch(call.parameter),
        lambda call: exact.Commonest(call.parameter),
        Type.LIST,
        _LISTED,
        "count",
        sketches.FREQUENT_ERROR,
    ),
    "RESERVOIR_SAMPLE": Function(
        lambda call: sketches.Reservoir(call.parameter),
        lambda call: sketches.ChangingReservoir(call.parameter),
        Type.LIST,
        _LISTED,
        "count",
        sketches.SAMPLE_ERROR,
    ),
}
