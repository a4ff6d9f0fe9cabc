"""Where tuples may be dropped: only where every query that would miss them declares a quality."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from spex.flow.box import Box, reachable
from spex.flow.operators.timeline import Timeline
from spex.flow.plan import Plan
from spex.flow.queues import Queue
from spex.flow.shedding.arrivals import Arrivals
from spex.flow.shedding.drops import Drop, RandomDrop, SemanticDrop, WindowDrop, Witness
from spex.flow.shedding.effects import TIME_ONLY, Effect
from spex.flow.shedding.gauge import Gauge, RatedOutput

_RECENT_VALUES = 512
_Effects: TypeAlias = set[tuple[RatedOutput, Effect]]
_Edge: TypeAlias = tuple[Plan, Queue, Effect]


class DropPoint:
    """An edge, with the kind of drop that suits the outputs behind it."""

    def __init__(self, name: str, queues: Sequence[Queue], effects: _Effects) -> None:
        self.name, self.queues = name, queues
        # Several edges may each drop the same tuple, so each has a count of its own.
        self.edge_names = [name] if len(queues) == 1 else list(map(_name_of, queues))
        self.recent: deque[float] = deque(maxlen=_RECENT_VALUES)  # the utilities of its tuples
        self._reaches: dict[Gauge, int] = {}
        for output, effect in effects:
            if effect.distorts or (output.quality.whole_windows and effect.reach):
                self._reaches[output.gauge] = max(effect.lasts, self._reaches.get(output.gauge, 0))
        self.windows = {gauge.windows for gauge in self._reaches if gauge.quality.whole_windows}
        values = {(effect.column, output.quality.values) for output, effect in effects}
        column, curve = values.pop() if len(values) == 1 else (None, None)
        self.new_drop: Callable[[Witness], Drop]
        if windows := next(iter(self.windows), None):
            self.kind, self.new_drop = WindowDrop.kind, partial(WindowDrop, windows=windows)
        elif column is not None and curve:
            self.kind = SemanticDrop.kind
            self.new_drop = partial(SemanticDrop, column=column, values=curve, recent=self.recent)
        else:
            self.kind, self.new_drop = RandomDrop.kind, RandomDrop

    def spoil(self, first: int, last: int) -> None:
        for gauge, reach in self._reaches.items():
            gauge.spoil(first, last, reach)


class SourcePlace(DropPoint):
    """All edges that leave a stream, so that its reader can skip records."""

    def __init__(self, arrivals: Arrivals, head: Box, effects: _Effects) -> None:
        queues = [each for each in head.outputs if not _only_tells_time(each)]
        blind = {(output, effect._replace(column=None)) for output, effect in effects}
        super().__init__(f"at source {arrivals.inlet.name}", queues, blind)
        self.arrivals, self.head = arrivals, head
        self._slack = head.operator.timing.slack if isinstance(head.operator, Timeline) else 0
        self._skipped = arrivals.tally.skipped
        # Until the head has taken so many tuples, it may pass the time of a skipped one.
        self._suspects = 0
        self._clean_until = head.promised[0]

    def succeed(self, other: SourcePlace) -> None:
        """Take over from the place that this source had before the graph changed."""
        self._skipped, self._suspects = other._skipped, other._suspects
        self._clean_until = other._clean_until

    def follow_skips(self) -> None:
        """A skipped record's time is unknown, but lies between those of the tuples around it."""
        skipped, tally = self.arrivals.skipped, self.arrivals.tally
        has_skipped = skipped != self._skipped
        if tally.skipped != self._skipped:
            self._skipped, self._suspects = tally.skipped, tally.read + self._slack + 1
        if has_skipped or self._suspects:
            self.spoil(self._clean_until, self.head.promised[0])
            if self.head.measures.tuples_in >= self._suspects and not self.head.is_paused:
                self._suspects = 0
        self._clean_until = self.head.promised[0]


def find_places(
    boxes: Sequence[Box], outputs: Sequence[RatedOutput], sources: Mapping[Box, Arrivals]
) -> list[DropPoint]:
    """The places for drops, as early as sharing allows. `boxes` has inputs first, and no drops."""
    effects = _effects(outputs)
    may_lose = {output.sink for output in outputs}
    for box in reversed(boxes):
        fully_rated = box.outputs and all(queue.consumer in may_lose for queue in box.outputs)
        if fully_rated and not box.operator.permanent:
            may_lose.add(box)
    live = {box for box, arrivals in sources.items() if arrivals.is_live}
    for box in boxes:
        if any(queue.producer in live for queue in box.inputs):
            live.add(box)
    edges = {
        queue: DropPoint(_name_of(queue), [queue], effects[queue])
        for box in boxes
        for queue in box.inputs
        if queue in effects and box in may_lose and queue.producer in live
        if not _only_tells_time(queue)
    }
    edges = {queue: place for queue, place in edges.items() if len(place.windows) < 2}
    places: list[DropPoint] = list(_source_places(sources, edges, effects))
    covered = {each.queues[0] for each in places if len(each.queues) == 1}
    for queue, place in edges.items():
        earlier = _kinds_before(queue, edges) | ({RandomDrop.kind} if queue in covered else set())
        if place.kind not in earlier:
            places.append(place)
    return places


def _kinds_before(queue: Queue, edges: Mapping[Queue, DropPoint]) -> set[str]:
    """The kinds of the nearest drops that could stand earlier, and touch no other query."""
    kinds: set[str] = set()
    for earlier in queue.producer.inputs if len(queue.producer.outputs) == 1 else ():
        kinds |= {edges[earlier].kind} if earlier in edges else _kinds_before(earlier, edges)
    return kinds | {RandomDrop.kind} if WindowDrop.kind in kinds else kinds


def _source_places(
    sources: Mapping[Box, Arrivals],
    edges: Mapping[Queue, DropPoint],
    effects: Mapping[Queue, _Effects],
) -> Iterator[SourcePlace]:
    for head, arrivals in sources.items():
        if len(head.outputs) == 1 and isinstance(head.outputs[0].consumer.operator, Timeline):
            head = head.outputs[0].consumer
        if isinstance(head.operator, Timeline) and head.operator.timing.keep:
            continue  # a history has no gaps
        queues = [each for each in head.outputs if not _only_tells_time(each)]
        if (
            arrivals.can_skip
            and queues
            and all(q in edges and not edges[q].windows for q in queues)
        ):
            yield SourcePlace(arrivals, head, set().union(*(effects[each] for each in queues)))


def _effects(outputs: Sequence[RatedOutput]) -> dict[Queue, _Effects]:
    """The effects of a drop on each edge with a stream. A relation's exits need their entries."""
    found: dict[Queue, _Effects] = defaultdict(set)
    for output in outputs:
        last = output.plan.inputs[0], output.gauge_box.inputs[0], Effect(output.quality.column)
        for plan, queue, effect in reachable([last], _edges_before):
            if plan.is_unbounded and not plan.deletes:
                found[queue].add((output, effect))
    return dict(found)


def _edges_before(edge: _Edge) -> Iterator[_Edge]:
    plan, queue, effect = edge
    for port, each in enumerate(() if queue.producer.operator.permanent else plan.inputs):
        if each.kind not in TIME_ONLY:
            yield each, queue.producer.inputs[port], effect.before(plan, port)


def _only_tells_time(queue: Queue) -> bool:
    return isinstance(queue.consumer.operator, TIME_ONLY)


def _name_of(queue: Queue) -> str:
    box = queue.consumer
    return f"before operator {box.number} ({box.operator.label().partition(' ')[0]})"
