"""Which operator runs next. That decides memory and latency, and never an answer."""

from __future__ import annotations

from collections.abc import Sequence

from spex.flow.box import Box

MAX_WAIT = 1.0
_STEPS_BETWEEN_RANKINGS = 32
_LEAST_COST = 1e-9
_GUEST_REST = 3  # times as long as its step, so guests take at most a quarter of a busy processor
_GUEST_LAG_SECONDS = 1.0


class Scheduler:
    def choose(self, ready: Sequence[Box], now: float) -> Box:
        raise NotImplementedError


class Fifo(Scheduler):
    """Each batch goes all the way through the graph before the next one starts."""

    def choose(self, ready: Sequence[Box], now: float) -> Box:
        return min(ready, key=_age)


class Chain(Scheduler):
    """First the operator that frees queue memory fastest, alone or with those that follow it.

    An operator that has waited for `max_wait` seconds runs next, whatever its rank.
    """

    def __init__(self, max_wait: float = MAX_WAIT) -> None:
        self._max_wait = max_wait
        self._slopes: dict[Box, float] = {}
        self._steps = 0

    def choose(self, ready: Sequence[Box], now: float) -> Box:
        self._steps += 1
        if self._steps < _STEPS_BETWEEN_RANKINGS or self._steps % _STEPS_BETWEEN_RANKINGS == 0:
            self._slopes.clear()  # at first each step teaches something
        starved = min(ready, key=_waiting_since)
        if now - _waiting_since(starved) >= self._max_wait:
            return starved
        return min(ready, key=lambda box: (-self._slope(box), _age(box)))

    def _slope(self, box: Box) -> float:
        if box not in self._slopes:
            path = _path_through(box)
            chart = [(each.measures.cost, _selectivity(each)) for each in path]
            self._slopes[box] = envelope_slopes(chart)[path.index(box)]
        return self._slopes[box]


class GuestsLast(Scheduler):
    """Guests get the time that the others leave, and a share of theirs for as long as they keep up.

    Among guests, the one that has rested longest runs, so that a slow one holds up no other.
    """

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._turn: tuple[Box, float] | None = None  # a guest's last step ahead of the others
        self._next_turn = 0.0

    def choose(self, ready: Sequence[Box], now: float) -> Box:
        if self._turn:
            (box, started), self._turn = self._turn, None
            self._next_turn = box.last_run + _GUEST_REST * (box.last_run - started)
        hosts = [box for box in ready if not box.is_guest]
        if not hosts:
            return min(ready, key=_last_run)
        if len(hosts) < len(ready) and now >= self._next_turn:
            guests = [box for box in ready if box.is_guest and _keeps_up(box, now)]
            if guests:
                self._turn = min(guests, key=_last_run), now
                return self._turn[0]
        return self._scheduler.choose(hosts, now) if len(hosts) > 1 else hosts[0]


def _last_run(box: Box) -> float:
    return box.last_run


def _keeps_up(box: Box, now: float) -> bool:
    queue = box.oldest()
    return queue is None or now - queue.messages[0].queued < _GUEST_LAG_SECONDS


def envelope_slopes(operators: Sequence[tuple[float, float]]) -> list[float]:
    """For each cost and selectivity on a path, how steeply its part of the lower envelope falls.

    The progress chart plots what is left of a tuple against the time spent on it. Here the second
    operator frees nothing, but shares a segment with the third, to which it opens the way:

    >>> envelope_slopes([(1, 0.5), (1, 1), (1, 0.5), (16, 0)])
    [0.5, 0.25, 0.25, 0.0625]
    """
    points = [(0.0, 1.0)]
    for cost, selectivity in operators:
        time, size = points[-1]
        points.append((time + max(cost * size, _LEAST_COST), size * selectivity))
    slopes: list[float] = []
    while (start := len(slopes)) < len(operators):
        time, size = points[start]
        slope, length = max(
            ((size - left) / (later - time), length)
            for length, (later, left) in enumerate(points[start + 1 :], 1)
        )
        slopes += [slope] * length
    return slopes


def _path_through(box: Box) -> list[Box]:
    """From a source to an output, along the busiest queues."""
    path = [box]
    while path[0].inputs:
        path.insert(0, max(path[0].inputs, key=lambda queue: queue.passed).producer)
    while path[-1].outputs:
        path.append(max(path[-1].outputs, key=lambda queue: queue.passed).consumer)
    return path


def _selectivity(box: Box) -> float:
    return box.measures.selectivity if box.outputs else 0.0


def _age(box: Box) -> tuple[float, int]:
    queue = None if box.is_paused else box.oldest()
    return queue.messages[0].arrival if queue else box.operator.arrival, -box.number


def _waiting_since(box: Box) -> float:
    queue = None if box.is_paused else box.oldest()
    return max(box.last_run, queue.messages[0].queued) if queue else box.last_run


def scheduler_named(name: str, max_wait: float = MAX_WAIT) -> Scheduler:
    if name not in ("fifo", "chain"):
        raise ValueError(f'scheduling is "fifo" or "chain", not {name!r}')
    return Chain(max_wait) if name == "chain" else Fifo()
