"""An output that declares a quality, and how it has fared."""

from __future__ import annotations

from collections import Counter
from math import ceil, log
from typing import Any, cast

from spex.flow.box import Box
from spex.flow.plan import Plan
from spex.flow.shedding.gauge import Gauge

_BUCKET = 1.02  # percentiles are too high by at most this factor
_LEAST_LATENCY = 1e-6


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
