"""How far each operator is behind, and the load that is offered to it.

An operator has *reached* the time of arrival before which nothing waits for it. One that needs five
seconds to get one second further is offered a load of 5, though it is never more than 100% busy.
Unlike the shedder's model, this needs no cost for a tuple, which a flood of results keeps unknown.
"""

from __future__ import annotations

from collections import deque

from spex.flow.box import Box, upstream
from spex.flow.graph import Graph
from spex.flow.operators.sources import Source
from spex.flow.reading.replay import ReplayedFeed
from spex.flow.shedding.arrivals import Arrivals
from spex.tuples import NamedTuple

_PERIOD_SECONDS = 0.1
_REMEMBERED_SECONDS = 2.0
_OVERLOAD_SECONDS = 1.0
_LEAST_PROGRESS, _LEAST_SPAN = 1e-4, 0.02  # seconds of arrivals


class Pressure(NamedTuple):
    load: float = 0.0  # in processors
    behind: float = 0.0  # in seconds
    is_overloaded: bool = False  # A file can wait, so it overloads nothing but a guest.


class _Sample(NamedTuple):
    time: float
    reached: float
    worked: float  # seconds, in all


class BacklogMeter:
    def __init__(self, graph: Graph) -> None:
        self.pressures: dict[Box, Pressure] = {}  # replaced, not changed
        self._graph = graph
        self._samples: dict[Box, deque[_Sample]] = {}
        self._next = 0.0
        graph.watchers.append(self._measure)

    def _measure(self) -> None:
        now, boxes = self._graph.context.clock.now(), self._graph.wiring.boxes
        if now < self._next:
            return
        self._next = now + _PERIOD_SECONDS
        self._samples = {box: self._samples.get(box, deque()) for box in boxes}
        pressures: dict[Box, Pressure] = {}
        for box in boxes:
            self._add_pressure(box, now, pressures)
        self.pressures = pressures

    def _add_pressure(self, box: Box, now: float, known: dict[Box, Pressure]) -> Pressure:
        if box in known:
            return known[box]
        inputs = [self._add_pressure(queue.producer, now, known) for queue in box.inputs]
        arrivals = [queue.messages[0].arrival for queue in box.inputs if queue.messages]
        arrivals += [box.operator.arrival] * box.is_paused
        behind = max([0.0, *(now - each for each in arrivals), *(each.behind for each in inputs)])
        is_overloaded, worked = any(each.is_overloaded for each in inputs), box.measures.seconds
        if isinstance(box.operator, Source):
            source = Arrivals(box)
            unread = source.feed.lag(now) if isinstance(source.feed, ReplayedFeed) else 0.0
            behind = max(behind, unread, now - source.inlet.oldest)
            is_overloaded = source.is_live and not box.has_room
            worked += source.tally.seconds
        if behind > _OVERLOAD_SECONDS and not is_overloaded:
            is_overloaded = not box.holds_back or _reads_live(box)
        load = _load(self._samples[box], _Sample(now, now - behind, worked))
        known[box] = Pressure(load, behind, is_overloaded)
        return known[box]


def _reads_live(box: Box) -> bool:
    sources = (each for each in upstream([box]) if isinstance(each.operator, Source))
    return any(Arrivals(each).is_live for each in sources)


def _load(samples: deque[_Sample], latest: _Sample) -> float:
    """Seconds of work for each second of arrivals, over a span in which the operator got on."""
    if not samples or latest.reached > samples[-1].reached + _LEAST_PROGRESS:
        samples.append(latest)
    while len(samples) > 2 and latest.time - samples[1].time >= _REMEMBERED_SECONDS:
        samples.popleft()
    is_stuck = len(samples) == 1 or latest.time - samples[-1].time >= _REMEMBERED_SECONDS
    first, last = samples[0], latest if is_stuck else samples[-1]
    return (last.worked - first.worked) / max(last.reached - first.reached, _LEAST_SPAN)
