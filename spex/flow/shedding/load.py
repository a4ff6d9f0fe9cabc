"""The load of a graph, from measured costs, selectivities and rates. One processor is 1."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import exp, inf, prod
from typing import TypeAlias

from spex.flow.box import Box
from spex.flow.operators.stateless import Union
from spex.flow.queues import Queue
from spex.flow.shedding.arrivals import Arrivals
from spex.flow.shedding.effects import TIME_ONLY
from spex.flow.shedding.places import DropPoint, SourcePlace

# Where a tuple can be: yet to be read, on an edge ahead of its drops, or about to enter a box.
Spot: TypeAlias = Arrivals | Queue | Box
Amounts: TypeAlias = dict[Spot, float]
Keeps: TypeAlias = Mapping[DropPoint, float]  # the share that each place lets pass

_REMEMBERED_SECONDS = 1.0


class _Ratio:
    """The ratio of two totals, in which what was added lately counts most."""

    def __init__(self, value: float) -> None:
        self.value = value
        self._totals = self._recent = (0.0, 0.0)

    def update(self, top: float, bottom: float, kept: float) -> None:
        if bottom > self._totals[1]:
            self._recent = (
                self._recent[0] * kept + top - self._totals[0],
                self._recent[1] * kept + bottom - self._totals[1],
            )
            self._totals = top, bottom
            self.value = self._recent[0] / self._recent[1]


class LoadModel:
    """The costs and rates of the graph as it is without drops. `boxes` has inputs first."""

    def __init__(self, boxes: Sequence[Box], sources: Sequence[Arrivals]) -> None:
        self._boxes, self.sources = boxes, sources
        self._inputs = {box: box.inputs for box in boxes}
        self._consumers = {queue: box for box in boxes for queue in box.inputs}
        self._outputs = {box: [q for q in box.outputs if q in self._consumers] for box in boxes}
        self._costs = {spot: _Ratio(0) for spot in (*boxes, *sources)}
        self._selectivities = {queue: _Ratio(1) for queue in self._consumers}
        self._flows: dict[Queue, float] = {}  # tuples a second, if none were dropped

    def measure(self, now: float, elapsed: float, span: float) -> None:
        kept = exp(-elapsed / _REMEMBERED_SECONDS)
        for source in self.sources:
            source.measure(now, span)
            self._costs[source].update(source.tally.seconds, source.tally.read, kept)
        rates = {source.box: source.rate for source in self.sources}
        for box in self._boxes:
            taken = box.measures.tuples_in
            # A paused box has not paid for its last batch yet, but a slow guest is always paused.
            is_measured = not box.is_paused or box.is_guest
            if is_measured:
                self._costs[box].update(box.measures.seconds, taken, kept)
            rate = rates.get(box, 0) + sum(self._flows[queue] for queue in self._inputs[box])
            for queue in self._outputs[box]:
                if is_measured:
                    self._selectivities[queue].update(queue.passed + queue.length, taken, kept)
                self._flows[queue] = rate * self._selectivities[queue].value

    def costs(self, keeps: Keeps, *, with_guests: bool = True) -> Amounts:
        """The seconds of work that one tuple at each spot will cause, under these drops."""
        passing = _on_edges(keeps)
        unskipped: Amounts = {}
        for place, keep in keeps.items():
            if isinstance(place, SourcePlace):
                unskipped |= dict.fromkeys((place.arrivals, place.arrivals.box, place.head), keep)
        costs: Amounts = {}
        for box in reversed(self._boxes):
            cost = self._costs[box].value * unskipped.get(box, 1)
            cost *= with_guests or not box.is_guest
            for queue in self._outputs[box]:
                costs[queue] = passing.get(queue, 1) * costs[self._consumers[queue]]
                cost += self._selectivities[queue].value * costs[queue]
            costs[box] = cost
        for source in self.sources:
            reading = self._costs[source].value * unskipped.get(source, 1)
            costs[source] = reading + costs[source.box]
        return costs

    def shares(self, keeps: Keeps) -> dict[Box, float]:
        """How much of its input each box still gets."""
        passing = _on_edges(keeps)
        shares: dict[Box, float] = {}
        for box in self._boxes:
            inputs = [
                q for q in self._inputs[box] if not isinstance(q.producer.operator, TIME_ONLY)
            ]
            parts = [shares[queue.producer] * passing.get(queue, 1) for queue in inputs]
            weights = [self._flows.get(queue, 0) for queue in inputs]
            if isinstance(box.operator, Union) and any(weights):
                from statistics import fmean

                shares[box] = fmean(parts, weights)
            else:
                shares[box] = prod(parts)
        return shares

    def rates(self) -> Amounts:
        return {source: source.rate for source in self.sources if source.is_live}

    def waiting(self, skipping: Mapping[SourcePlace, float]) -> tuple[Amounts, float]:
        """The tuples that have been read and wait, and when the oldest of them arrived.

        Those that a skipping reader has thinned count as the records that they were taken from.
        """
        amounts: Amounts = {each.box: each.inlet.length for each in self.sources if each.is_live}
        oldest = min((each.inlet.oldest for each in self.sources if each.is_live), default=inf)
        patient = {each.box for each in self.sources if not each.is_live}
        for box in self._boxes:
            if self._inputs[box] and all(queue.producer in patient for queue in self._inputs[box]):
                patient.add(box)
            for queue in self._outputs[box] if box not in patient else ():
                spot: Spot = queue
                while True:  # through the drops on this edge
                    if queue.length:
                        amounts[spot] = amounts.get(spot, 0) + queue.length
                        oldest = min(oldest, queue.messages[0].arrival)
                    if queue.consumer in self._outputs:
                        break
                    spot = self._consumers[spot] if isinstance(spot, Queue) else spot
                    (queue,) = queue.consumer.outputs
        for place, share in skipping.items():
            source = place.arrivals.box
            thinned: set[Spot] = {source, *self._outputs[source], *place.queues}
            for spot in thinned:
                amounts[spot] = amounts.get(spot, 0) / (1 - share)
        return amounts, oldest


def work(amounts: Amounts, costs: Amounts) -> float:
    return sum(amount * costs[spot] for spot, amount in amounts.items())


def _on_edges(keeps: Keeps) -> dict[Queue, float]:
    passing: dict[Queue, float] = {}
    for place, keep in keeps.items():
        for queue in place.queues:
            passing[queue] = passing.get(queue, 1) * keep
    return passing
