"""The queues between operators."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from spex.flow.batch import BATCH_BYTES, BATCH_ROWS, Batch
from spex.tuples import NamedTuple

if TYPE_CHECKING:
    from spex.flow.box import Box

CAPACITY = 32_768
_NARROW_ROW = 1024  # in bytes
_BYTES_FOR_A_TUPLE = 8192  # there are several queues, and they are not all that needs memory


def capacity_for(max_memory: int) -> int:
    return min(max(max_memory // _BYTES_FOR_A_TUPLE, BATCH_ROWS), CAPACITY)


def excess_of(batch: Batch) -> int:
    """The bytes by which wide rows exceed what a capacity in tuples allows for."""
    return max(batch.weight() - _NARROW_ROW * len(batch), 0) if batch else 0


class Message(NamedTuple):
    batch: Batch
    frontier: int
    horizon: int
    arrival: float  # when it, or what caused it, came into the graph
    queued: float


class Load:
    """How many tuples all the queues of a graph hold."""

    def __init__(self) -> None:
        self.now = self.peak = 0


class Queue:
    """An edge. Its producer pauses while it is full, so it exceeds its capacity by one batch."""

    def __init__(self, producer: Box, output: int, consumer: Box, capacity: int, load: Load):
        self.producer, self.output, self.consumer = producer, output, consumer
        self.capacity = capacity
        self.messages: deque[Message] = deque()
        self.length = self.peak = self.passed = 0  # in tuples
        self._load = load
        self.excess = 0  # in bytes

    @property
    def is_full(self) -> bool:
        return self.length >= self.capacity or self.excess >= BATCH_BYTES

    def put(self, message: Message) -> None:
        if not message.batch and self.messages:
            last = self.messages.pop()
            self.messages.append(last._replace(frontier=message.frontier, horizon=message.horizon))
            return
        self.messages.append(message)
        self.length += len(message.batch)
        self.excess += excess_of(message.batch)
        self.peak = max(self.peak, self.length)
        self._load.now += len(message.batch)
        self._load.peak = max(self._load.peak, self._load.now)

    def split_first(self, most: int) -> None:
        """Make the first message one of at most so many tuples."""
        first = self.messages[0]
        if len(first.batch) > most:
            head, rest = first.batch[:most], first.batch[most:]
            self.excess += excess_of(head) + excess_of(rest) - excess_of(first.batch)
            self.messages[0] = first._replace(batch=rest)
            self.messages.appendleft(first._replace(batch=head, frontier=head.times[-1]))

    def take(self) -> Message:
        message = self.messages.popleft()
        self.length -= len(message.batch)
        self.excess -= excess_of(message.batch)
        self.passed += len(message.batch)
        self._load.now -= len(message.batch)
        return message
