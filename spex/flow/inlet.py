"""Where tuples enter the graph, from a thread that reads or from any that pushes."""

from __future__ import annotations

import threading
from collections import deque
from math import inf

from spex.flow.batch import BATCH_BYTES, BATCH_ROWS, EMPTY, Batch
from spex.flow.clock import Clock
from spex.flow.queues import excess_of
from spex.system import LONGEST_WAIT_SECONDS

_CAPACITY = 4 * BATCH_ROWS


class Origin:
    """What fills some inlets, of which none can run ahead alone. This one waits for pushes."""

    @property
    def is_live(self) -> bool:
        """Whether it goes on while it is not read, as a file or a list does not."""
        return True

    @property
    def is_catching_up(self) -> bool:
        """Whether it is silent only because it passes over what an earlier run has read."""
        return False

    def start(self) -> None:
        """Called for each of its inlets."""

    def wait(self) -> None:
        """Called when one of its inlets has been closed by the graph."""


class Inlet:
    """A bounded buffer. Whoever fills it waits while it is full. Times are given on the way out."""

    def __init__(self, name: str, capacity: int = _CAPACITY, detail: str = "") -> None:
        self.name, self.detail, self._capacity = name, detail, capacity
        self.origin = Origin()
        self.length = self.taken = 0
        self.is_closed = False
        self.failure: BaseException | None = None
        self._batches: deque[tuple[Batch, float]] = deque()
        self._room = threading.Condition()
        self._clock = Clock()
        self._wake = threading.Event()

    @property
    def oldest(self) -> float:
        """When the tuple that has waited longest arrived."""
        with self._room:
            return self._batches[0][1] if self._batches else inf

    @property
    def is_drained(self) -> bool:
        """Whether it has ended well, and all its tuples have been taken."""
        return self.is_closed and not (self.length or self.failure)

    @property
    def _is_full(self) -> bool:
        """Whether the inlet has enough tuples or bytes, judging widths by the latest batch."""
        latest = self._batches[-1][0] if self._batches else EMPTY
        is_heavy = excess_of(latest) * self.length > BATCH_BYTES * len(latest)
        return is_heavy or self.length >= self._capacity

    def connect(self, clock: Clock, wake: threading.Event) -> None:
        self._clock, self._wake = clock, wake

    def offer(self, batch: Batch, *, wait: bool = True, arrival: float | None = None) -> bool:
        """Adds a batch; False if the inlet is closed. Latency counts from `arrival`, or now."""
        arrival = self._clock.now() if arrival is None else arrival
        with self._room:
            while wait and self._is_full and not self.is_closed:
                self._room.wait(LONGEST_WAIT_SECONDS)
            if self.is_closed:
                return False
            if batch:
                self._batches.append((batch, arrival))
                self.length += len(batch)
                self._wake.set()
        return True

    def close(self, failure: BaseException | None = None) -> None:
        with self._room:
            if not self.is_closed:
                self.failure, self.is_closed = failure, True
            self._room.notify_all()
        self._wake.set()

    def take(self, most: int) -> tuple[Batch, float]:
        """Up to `most` tuples, and when the first of them arrived."""
        with self._room:
            if not self._batches:
                return EMPTY, self._clock.now()
            arrival, parts, count = self._batches[0][1], list[Batch](), 0
            while self._batches and (not parts or count + len(self._batches[0][0]) <= most):
                batch, arrived = self._batches.popleft()
                if len(batch) > most:
                    self._batches.appendleft((batch[most:], arrived))
                parts.append(batch[:most])
                count += len(parts[-1])
            self.length -= count
            self.taken += count
            self._room.notify_all()
        return Batch.joined(parts), arrival
