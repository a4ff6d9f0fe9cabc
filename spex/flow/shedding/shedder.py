"""When to drop, and how much. It runs between the steps of the graph.

The graph's *allowance* is a quarter of the tightest latency bound. Dropping starts once more work
than that waits. From then on the shedder asks the road map for the fewest drops under which the
waiting work, and all that arrives in one more allowance, leave no more than an allowance waiting.
So an error in the measured costs moves the length of the queues, and never adds up.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import Any

from spex.flow.box import Box, upstream
from spex.flow.graph import Graph
from spex.flow.operators.sources import Source
from spex.flow.plan import Plan
from spex.flow.shedding.arrivals import Arrivals
from spex.flow.shedding.gauge import RatedOutput
from spex.flow.shedding.load import Amounts, Keeps, LoadModel, work
from spex.flow.shedding.placement import Ledger, Placement
from spex.flow.shedding.places import find_places
from spex.flow.shedding.road_map import RoadMap

_ALLOWANCE = 1 / 4  # of the latency bound, as are _PERIOD and _BATCH
_PERIOD = 1 / 20
_BATCH = 1 / 16  # the work that one batch may cause: nothing can be dropped from it once it runs
_SHORTEST_PERIOD, _LONGEST_PERIOD = 0.002, 0.1
_CALM_SECONDS = 1.0  # with nothing to drop, until the drops are taken out
_FIRST_BATCH = 8  # tuples, while their cost is unknown
_MAPPING_SHARE = 0.05  # of the time, at most, goes into road maps


class Shedder:
    def __init__(self, graph: Graph) -> None:
        self.may_drop = True  # if not, it only measures
        self.outputs: list[RatedOutput] = []
        self.load = 0.0  # as if nothing were dropped
        self.unheeded: set[Box] = set()  # guests with no quality: nothing is dropped for their sake
        self.road_map: RoadMap | None = None
        self._graph, self._clock, self._warn = graph, graph.context.clock, graph.context.warn
        self._ledger = Ledger(self._warn)
        self._placement = Placement(graph, self._ledger)
        self._sources: dict[Box, Arrivals] = {}
        self._model = LoadModel([], [])
        self._boxes: Sequence[Box] = ()  # as the graph had them when the shedder last looked
        self._largest_batch = graph.intake.batch_size
        self._bound = inf
        self._decided = self._map_expires = -inf
        self._last_needed: float | None = None  # while there is an overload
        self._is_overwhelmed = False

    def watch(self, name: str, plan: Plan, sink: Box) -> None:
        """Starts to look after an output whose plan ends in a gauge."""
        if self._step not in self._graph.watchers:
            self._graph.watchers.append(self._step)
        output = RatedOutput(name, plan, sink)
        output.gauge.catch_up, output.gauge.on_close = self._placement.follow_skips, self._close
        self.outputs = [*self.outputs, output]

    def drops(self) -> list[dict[str, Any]]:
        """The count of each drop. Any thread may call this, and `figures`."""
        return self._ledger.figures()

    def figures(self) -> dict[str, Any]:
        drops = self.drops()
        steps = [
            {
                "place": entry.place.name,
                "kind": entry.place.kind,
                "share": round(1 - entry.keeps[entry.place], 3),
                "load": round(entry.load, 4),
                "utility": round(entry.utility, 4),
            }
            for entry in (self.road_map.entries if self.road_map else ())
            if entry.place
        ]
        return {
            "load": self.load,
            "dropped": sum(each["dropped"] for each in drops),
            "drops": drops,
            "outputs": [output.figures() for output in self.outputs],
            "road_map": steps,
        }

    def _step(self) -> None:
        self._observe()
        if self._graph.wiring.boxes is not self._boxes:
            self._survey()
        now = self._clock.now()
        period = min(max(self._bound * _PERIOD, _SHORTEST_PERIOD), _LONGEST_PERIOD)
        if self.outputs and now - self._decided >= period:
            self._model.measure(now, now - self._decided, self._bound * _ALLOWANCE)
            self._decided = now
            self._decide(now)
        self._boxes = self._graph.wiring.boxes

    def _observe(self) -> None:
        self._placement.follow_skips()
        for output in self.outputs:
            output.observe()

    def _close(self) -> None:
        self._observe()
        self._ledger.report("")

    def _survey(self) -> None:
        """Finds the sources and the places for drops anew, after a query has come or gone."""
        self._placement.clear()
        boxes = self._graph.wiring.boxes
        self.outputs = [output for output in self.outputs if output.sink in boxes]
        binding = [output for output in self.outputs if not output.sink.is_guest] or self.outputs
        self._bound = min((output.quality.bound for output in binding), default=inf)
        is_first = not self._sources
        for box in boxes:
            if isinstance(box.operator, Source) and box not in self._sources:
                self._sources[box] = Arrivals(box)
        sources = list(self._sources.values())
        if is_first and self.may_drop and not any(each.is_live for each in sources):
            self._warn(
                "a file can wait, so nothing is dropped; --replay SPEED plays it in real time"
            )
        rated = upstream(output.sink for output in self.outputs)
        self.unheeded = set(self._graph.wiring.guests) - rated
        self._model = LoadModel([box for box in boxes if box not in self.unheeded], sources)
        places = find_places(boxes, self.outputs, self._sources) if self.may_drop else []
        self._placement.places = places
        self._graph.intake.batch_size = _FIRST_BATCH if places else self._largest_batch
        self._decided = self._map_expires = -inf

    def _decide(self, now: float) -> None:
        model, allowance = self._model, self._bound * _ALLOWANCE
        costs, rates = model.costs({}), model.rates()
        self.load = work(rates, costs)
        if not self._placement.places:
            return
        unread: Amounts = {each: each.unread for each in model.sources}
        waiting, oldest = model.waiting(self._placement.skipping)
        is_behind = now - oldest >= allowance / 4 and work(waiting | unread, costs) > allowance
        keeps: Keeps = {}
        keeps_unread: Keeps = {}
        if is_behind or self._last_needed is not None:
            coming: Amounts = {
                each: rate * allowance + unread[each] for each, rate in rates.items()
            }
            road_map = self._current_map(now, waiting | coming)
            # The tail of a burst grows old while it is worked off, and so gets less time.
            budget = min(max(3 * allowance - (now - oldest), allowance / 2), 2 * allowance)
            keeps = road_map.look_up(waiting | coming, budget)
            keeps_unread = road_map.look_up(coming, allowance)
            self._admit_defeat(work(rates, road_map.entries[-1].costs), now - oldest)
        self._enforce(now, keeps, keeps_unread)
        self._size_batches(model.costs(keeps) if keeps else costs)

    def _current_map(self, now: float, demand: Amounts) -> RoadMap:
        if self.road_map is None or now >= self._map_expires:
            self.road_map = RoadMap(self._model, self._placement.places, self.outputs, demand)
            spent = self._clock.now() - now
            self._map_expires = now + max(self._bound * _ALLOWANCE, spent / _MAPPING_SHARE)
        return self.road_map

    def _enforce(self, now: float, keeps: Keeps, keeps_unread: Keeps) -> None:
        if keeps:
            self._last_needed = now
        if self._last_needed is None:
            return
        self._placement.apply(keeps, keeps_unread)
        shares = self._model.shares(keeps)
        for output in self.outputs:
            output.share = shares[output.sink]
        if now - self._last_needed >= _CALM_SECONDS:
            self._placement.clear()
            self._last_needed, self._is_overwhelmed = None, False
            self._ledger.report("the overload has passed; ")

    def _admit_defeat(self, least_load: float, delay: float) -> None:
        if least_load > 1 and delay > self._bound and not self._is_overwhelmed:
            self._is_overwhelmed = True
            self._warn(
                f"even with every drop the load is {least_load:.1f} times capacity, so results are "
                "late; a query that declares no quality loses nothing"
            )

    def _size_batches(self, costs: Amounts) -> None:
        """Keeps batches within the bound, and no larger than all that has been measured so far."""
        sources = [each for each in self._model.sources if each.is_live]
        skipping = {place.arrivals: share for place, share in self._placement.skipping.items()}
        cost = max(costs[each.box] / (1 - skipping.get(each, 0)) for each in sources)
        measured = sum(queue.passed for each in sources for queue in each.box.outputs)
        affordable = self._bound * _BATCH / cost if cost else inf
        size = min(affordable, _FIRST_BATCH + measured, self._largest_batch)
        self._graph.intake.batch_size = max(int(size), 1)
