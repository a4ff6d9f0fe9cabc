"""Moving tuples from the inlets into the graph, as far as its queues allow."""

from __future__ import annotations

from collections.abc import Sequence

from spex.flow.batch import EMPTY
from spex.flow.box import Box, upstream
from spex.flow.clock import Clock
from spex.flow.inlet import Inlet, Origin
from spex.flow.queues import Message
from spex.flow.times import BEGINNING, END, SECOND

TICK_SECONDS = 0.02  # how often an idle stream hears that the time of arrival has moved


class Intake:
    """Gives each tuple its own time of arrival, at least a microsecond after the last."""

    def __init__(self, clock: Clock, capacity: int, batch_size: int) -> None:
        self.sources: dict[Box, Inlet] = {}  # those that have not ended
        self.kept_open: set[Inlet] = set()  # those whose end waits for a checkpoint
        self.batch_size = batch_size
        self._clock = clock
        self._capacity = capacity
        self.next_time = BEGINNING
        self._last_tick = 0.0

    def failure(self) -> BaseException | None:
        """Why a source broke off, once all that came before has been taken."""
        failed = (each for each in self.sources.values() if each.failure and not each.length)
        return next((inlet.failure for inlet in failed), None)

    def take_failed(self, failure: BaseException) -> list[Box]:
        """The sources that have broken off with it, and have nothing left, leave."""
        failed = [
            b for b, each in self.sources.items() if each.failure is failure and not each.length
        ]
        for box in failed:
            del self.sources[box]
        return failed

    def admit(self, boxes: Sequence[Box]) -> bool:
        """One batch from each source that has one. False if none has."""
        now = self._clock.now()
        filled = [box for box, inlet in self.sources.items() if inlet.length and _is_free(box)]
        if filled and len(self.sources) > 1:
            ahead = self._ahead(boxes)
            filled = [box for box in filled if not self._must_wait(self.sources[box], ahead)]
        for box in filled:
            batch, arrival = self.sources[box].take(self.batch_size)
            first = self._stamp(now)
            self.next_time += len(batch)
            batch = batch.at(range(first, self.next_time))
            box.accept(0, Message(batch, self.next_time, END, arrival, now))
        ticks = now - self._last_tick >= TICK_SECONDS
        if ticks:
            self._last_tick = now
        for box, inlet in list(self.sources.items()):
            is_closed = inlet.is_closed  # read first: a last batch comes before the closing
            if inlet.length or inlet.failure or not _is_free(box):
                continue
            if is_closed and inlet not in self.kept_open:
                del self.sources[box]
                box.accept(0, Message(EMPTY, END, max(box.promised[0] - 1, BEGINNING), now, now))
                filled.append(box)
            elif ticks and not (is_closed or inlet.origin.is_catching_up):
                box.accept(0, Message(EMPTY, self._stamp(now), END, now, now))
        return bool(filled)

    def _must_wait(self, inlet: Inlet, ahead: set[Origin]) -> bool:
        """Whether the inlet's source is too far ahead, unless a checkpoint awaits its end."""
        return inlet.origin in ahead and not (inlet.is_closed and inlet in self.kept_open)

    def _stamp(self, now: float) -> int:
        self.next_time = max(self.next_time, round(now * SECOND))
        return self.next_time

    def _ahead(self, boxes: Sequence[Box]) -> set[Origin]:
        """The sources whose tuples pile up where they wait for another source to catch up."""
        ahead: set[Origin] = set()
        for box in boxes:
            frontiers = box.operator.frontiers
            for port, queue in enumerate(box.inputs):
                if box.holds_back and box.operator.waiting(port) >= self._capacity:
                    slowest = box.inputs[frontiers.index(min(frontiers))]
                    if needed := self._origins(slowest.producer):
                        ahead |= self._origins(queue.producer) - needed
        return set() if all(each.origin in ahead for each in self.sources.values()) else ahead

    def _origins(self, box: Box) -> set[Origin]:
        return {self.sources[each].origin for each in upstream([box]) if each in self.sources}


def _is_free(box: Box) -> bool:
    return box.has_room and not box.is_paused
