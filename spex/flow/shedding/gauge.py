"""An output that declares a quality: its last operator, and how it has fared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from math import ceil, log
from typing import Any, cast

from spex.flow.batch import Batch
from spex.flow.box import Box
from spex.flow.columns import NUMBERS, Column, Type
from spex.flow.operator import Operator, Results
from spex.flow.plan import Plan
from spex.flow.relation import Relation
from spex.flow.shedding.effects import Windows, can_be_distorted, windows_of
from spex.flow.shedding.quality import Quality

APPROXIMATE = Column("_approximate", Type.BOOLEAN)
_NUMERIC = (*NUMBERS, Type.ANY)
_BUCKET = 1.02  # percentiles are too high by at most this factor
_LEAST_LATENCY = 1e-6


def rated(relation: Relation, quality: Quality) -> Relation:
    """The same relation, which as an output has this quality."""
    result = relation.with_plan(relation.plan).to_stream("CHANGES")
    if (
        quality.column is not None
        and (column := result.columns[quality.column]).type not in _NUMERIC
    ):
        raise ValueError(f"{column.name} is {column.type}; a graph over values needs numbers")
    windows = windows_of(result)
    if quality.whole_windows and windows is None:
        raise ValueError(
            "whole windows need an RSTREAM over one SLIDE window, "
            "or an aggregate by the time of its stream and with no timeout"
        )
    marks = can_be_distorted(result) and not quality.whole_windows
    if marks and APPROXIMATE.name in (column.name for column in result.columns):
        raise ValueError(f"there would be two columns {APPROXIMATE.name}")
    columns = result.columns + (APPROXIMATE,) * marks
    output = Plan(Gauge, (quality, windows, marks), (result,), columns, result.deletes)
    return relation.replace(output=output)


class Gauge(Operator):
    """Adds up what results are worth, and marks or withholds those that a drop has changed."""

    looks_back = False
    saved = ("worth", "approximate", "withheld", "_spoiled")

    def __init__(self, quality: Quality, windows: Windows | None, marks: bool) -> None:
        self.quality, self.windows, self._marks = quality, windows, marks
        self.needs_order = marks or quality.whole_windows
        self.worth = 0.0  # of all results, by their values
        self.approximate = self.withheld = 0
        self.catch_up: Callable[[], None] = lambda: None  # calls `spoil` for what readers skipped
        self.on_close: Callable[[], None] = lambda: None
        self._spoiled: list[tuple[int, int]] = []  # times of results: closed, apart, in order

    def label(self) -> str:
        whole = ", whole windows" * self.quality.whole_windows
        return f"quality within {self.quality.bound:g} s{whole}"

    def spoil(self, first: int, last: int, reach: int) -> None:
        """Tuples were dropped between these times, and results remember them for `reach`."""
        new = (first + 1, last + self.windows.range) if self.windows else (first, last + reach)
        merged: list[tuple[int, int]] = []
        for start, end in sorted([*self._spoiled, new]):
            if merged and start <= merged[-1][1] + 1:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        self._spoiled = merged

    def process(self, port: int, batch: Batch) -> Results:
        if batch and self.needs_order:
            self.catch_up()
            batch = self._judged(batch)
        self._spoiled = [each for each in self._spoiled if each[1] >= self.frontiers[0]]
        if batch and self.quality.values and self.quality.column is not None:
            self.worth += sum(self.quality.values.over(batch.column(self.quality.column)))
        return (batch,)

    def _judged(self, batch: Batch) -> Batch:
        spoiled = {t for t in set(batch.times) for start, end in self._spoiled if start <= t <= end}
        flags = [time in spoiled for time in batch.times]
        if not self._marks:
            self.withheld += sum(flags)
            return batch.where([not flag for flag in flags])
        self.approximate += sum(flags)
        rows = [(*row, flag) for row, flag in zip(batch.rows, flags, strict=True)]
        return Batch(batch.times, rows, batch.signs)

    def close(self) -> None:
        self.on_close()

    def counters(self) -> dict[str, int]:
        if self.quality.whole_windows:
            return {"withheld": self.withheld}
        return {"approximate": self.approximate} if self._marks else {}


class RatedOutput:
    def __init__(self, name: str, plan: Plan, sink: Box) -> None:
        self.name, self.plan, self.sink = name, plan, sink
        self.gauge_box = sink.inputs[0].producer
        self.gauge = cast(Gauge, self.gauge_box.operator)
        self.quality = self.gauge.quality
        self.share = 1.0  # that the drops in force are expected to leave
        self._results = 0
        self._latencies: Counter[int] = Counter()
        self._longest = self._latency_utility = 0.0

    def observe(self) -> None:
        """Measures new results, after each step. A batch counts as late as its oldest tuple."""
        measures = self.sink.measures
        if count := measures.tuples_in - self._results:
            self._results += count
            self._latencies[ceil(log(max(measures.latency, _LEAST_LATENCY), _BUCKET))] += count
            self._longest = max(self._longest, measures.latency)
            if self.quality.latency:
                self._latency_utility += count * self.quality.latency.at(measures.latency)

    def figures(self) -> dict[str, Any]:
        """How the output has fared so far. Any thread may call this."""
        quality, results = self.quality, self._results
        return {
            "name": self.name,
            "results": results,
            "bound": quality.bound,
            "latency_median": self._percentile(0.5),
            "latency_p99": self._percentile(0.99),
            "latency_max": self._longest,
            "latency_utility": self._latency_utility / results
            if quality.latency and results
            else None,
            "value_utility": self.gauge.worth / results if quality.values and results else None,
            "delivered": self.share,
            **self.gauge.counters(),
        }

    def _percentile(self, share: float) -> float:
        counts = dict(self._latencies)
        rest = share * sum(counts.values())
        for bucket in sorted(counts):
            if (rest := rest - counts[bucket]) <= 0:
                return min(_BUCKET**bucket, self._longest)
        return 0.0
