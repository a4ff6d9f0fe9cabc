"""An operator in its place in the graph, with its queues and its measures."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from math import inf
from typing import TypeVar

from spex.flow.batch import BATCH_ROWS, EMPTY, Batch
from spex.flow.columns import Columns
from spex.flow.measures import Measures
from spex.flow.operator import Operator, Results
from spex.flow.queues import Message, Queue
from spex.flow.times import BEGINNING, END

_GUEST_STEP_SECONDS = 0.02
_FIRST_SLICE = 32  # tuples
_T = TypeVar("_T")


class Box:
    def __init__(self, number: int, operator: Operator, columns: Columns, ports: int) -> None:
        self.number = number
        self.operator = operator
        self.columns = columns
        self.inputs: list[Queue] = []
        self.outputs: list[Queue] = []
        self.measures = Measures()
        self.last_run = 0.0
        self.is_open = self.has_failed = False
        self.is_guest = False  # whether only ad-hoc queries need it
        self.holds_back = True  # whether its backlog may pause the sources
        self.promised = [BEGINNING] * operator.outputs  # the frontier that each output was told
        operator.frontiers = self._frontiers = [BEGINNING] * max(ports, 1)
        self._horizons = [END] * max(ports, 1)
        self._work: Iterator[Batch | tuple[int, Batch]] | None = None  # paused by a full queue

    @property
    def is_paused(self) -> bool:
        return self._work is not None

    @property
    def has_room(self) -> bool:
        return not any(
            queue.is_full and (queue.consumer.holds_back or self.is_guest) for queue in self.outputs
        )

    @property
    def is_order_needed(self) -> bool:
        readers = (queue.consumer for queue in self.outputs)
        return any(box.operator.needs_order or box.is_order_needed for box in readers)

    @property
    def is_cut_at_horizon(self) -> bool:
        return bool(self.outputs) and all(
            box.operator.cuts_at_horizon() or (len(box.inputs) == 1 and box.is_cut_at_horizon)
            for box in (queue.consumer for queue in self.outputs)
        )

    @property
    def has_ended(self) -> bool:
        return min(self._frontiers) == END

    def is_stranded(self, stranded: Collection[Box]) -> bool:
        """Whether it has answered all that it ever can, as the `stranded` will give no more."""
        inputs = list(zip(self.inputs, self._frontiers, strict=False))
        stopped = [frontier for queue, frontier in inputs if queue.producer in stranded]
        if not stopped or min(stopped) == END:
            return False
        limit = min(stopped) if self.operator.awaits_all_inputs else END - 1
        return all(frontier > limit for queue, frontier in inputs if queue.producer not in stranded)

    def times(self) -> list[list[int]]:
        """How far its inputs and its outputs have come, for a checkpoint."""
        return [self._frontiers, self._horizons, self.promised, [self.operator.horizon]]

    def set_times(self, times: list[list[int]]) -> None:
        self._frontiers[:], self._horizons, self.promised, (self.operator.horizon,) = times

    def oldest(self) -> Queue | None:
        """The input whose first message came into the graph first."""
        filled = [queue for queue in self.inputs if queue.messages]
        return min(filled, key=lambda queue: queue.messages[0].arrival, default=None)

    def can_run(self) -> bool:
        has_work = self._work is not None or any(queue.messages for queue in self.inputs)
        return (has_work or self.operator.is_overdue()) and self.has_room and not self.has_failed

    def run(self) -> None:
        """Go on with the batch in hand, or take the next."""
        if self._work is None and self.operator.is_overdue():
            self.perform(self.operator.idle() or ())
        elif self._work is None and (queue := self.oldest()):
            queue.split_first(self._affordable() if self.is_guest else self.operator.most_tuples)
            self.accept(self.inputs.index(queue), queue.take())
        else:
            self._resume(0)

    def _affordable(self) -> int:
        """The tuples for one step of a guest: no more than have been measured so far."""
        cost, measured = self.measures.cost, self.measures.tuples_in
        return max(
            int(min(_GUEST_STEP_SECONDS / cost if cost else inf, _FIRST_SLICE + measured)), 1
        )

    def accept(self, port: int, message: Message) -> None:
        operator = self.operator
        self._frontiers[port], self._horizons[port] = message.frontier, message.horizon
        horizon = max(self._horizons)
        operator.horizon = horizon if abs(horizon) == END else operator.last_instant(horizon)
        operator.arrival = message.arrival
        operator.read_outputs = {queue.output for queue in self.outputs}
        self._work = self._process(port, message.batch)
        self._resume(len(message.batch))

    def perform(self, results: Results) -> None:
        """Pass on results that no batch has caused."""
        self._work = iter(results)
        self._resume(0)

    def _process(self, port: int, batch: Batch) -> Iterator[Batch | tuple[int, Batch]]:
        yield from self.operator.process(port, batch)
        if self.has_ended:
            yield from self.operator.finish()

    def _resume(self, taken: int) -> None:
        operator, clock = self.operator, self.operator.context.clock
        started, given = clock.now(), 0
        for result in self._work or ():
            output, batch = result if isinstance(result, tuple) else (0, result)
            if batch:
                given += len(batch)
                self._send(output, batch, batch.times[-1])
                if not self.has_room or given > BATCH_ROWS:  # its readers need not wait for a flood
                    break
            if self.is_guest and clock.now() - started > _GUEST_STEP_SECONDS:
                break
        else:
            self._work = None
            frontier = operator.frontier()
            for output, promised in enumerate(self.promised):
                if frontier > promised:
                    self._send(output, EMPTY, frontier)
        self.last_run = now = clock.now()
        self.measures.record(taken, given, now - started, now)
        if taken:
            self.measures.latency = now - operator.arrival

    def _send(self, output: int, batch: Batch, frontier: int) -> None:
        operator = self.operator
        self.promised[output] = frontier = max(frontier, self.promised[output])
        now = operator.context.clock.now()
        message = Message(batch, frontier, operator.horizon, operator.arrival, now)
        for queue in self.outputs:
            if queue.output == output and queue.consumer.is_open:  # a new one starts later
                queue.put(message)


def upstream(boxes: Iterable[Box]) -> set[Box]:
    """These boxes, and all that they read, however indirectly."""
    return reachable(boxes, lambda box: (queue.producer for queue in box.inputs))


def downstream(boxes: Iterable[Box]) -> set[Box]:
    return reachable(boxes, lambda box: (queue.consumer for queue in box.outputs))


def reachable(starts: Iterable[_T], following: Callable[[_T], Iterable[_T]]) -> set[_T]:
    """The starts, and all that some steps lead to from them."""
    stack = list(starts)
    found = set(stack)
    while stack:
        new = set(following(stack.pop())) - found
        found |= new
        stack += new
    return found
