"""The road map: ever more drops, each losing the least utility for the work that it saves."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import accumulate, pairwise

from spex.flow.shedding.drops import SemanticDrop
from spex.flow.shedding.gauge import RatedOutput
from spex.flow.shedding.load import Amounts, Keeps, LoadModel, work
from spex.flow.shedding.places import DropPoint
from spex.tuples import NamedTuple

_LEVELS = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.03, 0.01, 0.001)  # of what is kept
_NEXT_LEVEL = dict(pairwise(_LEVELS))
_WORTHWHILE = 0.02  # of an output's part of the load: a place that saves less only loses


class Entry(NamedTuple):
    place: DropPoint | None  # where it drops more than the entry before
    keeps: Keeps
    costs: Amounts
    load: float  # as a share of that with no drops
    utility: float  # summed over the outputs


class RoadMap:
    def __init__(
        self,
        model: LoadModel,
        places: Sequence[DropPoint],
        outputs: Sequence[RatedOutput],
        demand: Amounts,
    ) -> None:
        self._model, self._outputs, self._demand = model, outputs, demand
        self._worth = {place: _worth_kept(place) for place in places}
        self._whole = work(demand, model.costs({})) or 1.0
        self._with_guests = True
        self.entries = [self._entry(None, {})]
        if any(output.sink.is_guest for output in outputs):
            # Guests lose first. What they still cost then is no reason for the others to lose.
            own = [each for each in places if all(q.consumer.is_guest for q in each.queues)]
            self._extend(own)
            places, self._with_guests = [each for each in places if each not in own], False
            self.entries.append(self._entry(None, self.entries[-1].keeps))
        self._extend(places)

    def look_up(self, demand: Amounts, capacity: float) -> Keeps:
        """The fewest drops under which the demand fits, or all if it never does."""
        entries = self.entries
        index = bisect_left(entries, True, key=lambda entry: work(demand, entry.costs) <= capacity)
        if index in (0, len(entries)):
            return entries[min(index, len(entries) - 1)].keeps
        before, after = entries[index - 1 : index + 1]
        over, under = work(demand, before.costs), work(demand, after.costs)
        way = (over - capacity) / (over - under)
        return {
            place: keep * way + before.keeps.get(place, 1) * (1 - way)
            for place, keep in after.keeps.items()
        }

    def _extend(self, places: Sequence[DropPoint]) -> None:
        """A step seldom makes another one better, so only the best of the rest is weighed anew."""
        least_gain = _WORTHWHILE / len(self._outputs) * (1 - _LEVELS[1]) * self.entries[-1].load
        steps = [(0.0, number) for number in range(len(places))]
        while steps:
            _, number = heappop(steps)
            place, last = places[number], self.entries[-1]
            keep = last.keeps.get(place, 1)
            entry = self._entry(place, {**last.keeps, place: _NEXT_LEVEL[keep]})
            gain = last.load - entry.load
            if gain <= (least_gain if keep == 1 else 0):
                continue
            ratio = round((last.utility - entry.utility) / gain, 9)
            if not steps or ratio <= steps[0][0]:
                self.entries.append(entry)
                if _NEXT_LEVEL[keep] == _LEVELS[-1]:
                    continue
            heappush(steps, (ratio, number))

    def _entry(self, place: DropPoint | None, keeps: Keeps) -> Entry:
        costs = self._model.costs(keeps, with_guests=self._with_guests)
        shares = self._model.shares({each: self._worth[each](keep) for each, keep in keeps.items()})
        utility = sum(each.quality.utility_of(shares[each.sink]) for each in self._outputs)
        return Entry(place, keeps, costs, work(self._demand, costs) / self._whole, utility)


def _worth_kept(place: DropPoint) -> Callable[[float], float]:
    """From the share of the tuples that a place keeps to their share of the value."""
    if place.kind != SemanticDrop.kind:
        return lambda keep: keep
    if not place.recent:  # until it has seen some, take utilities to be spread evenly
        return lambda keep: 1 - (1 - keep) ** 2
    ranked = sorted(place.recent, reverse=True)
    sums = [0.0, *accumulate(ranked)]

    def worth(keep: float) -> float:
        whole, part = divmod(keep * len(ranked), 1)
        best = sums[int(whole)] + (part and part * ranked[int(whole)])
        return best / sums[-1] if sums[-1] else keep

    return worth
