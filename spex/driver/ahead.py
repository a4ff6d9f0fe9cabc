"""Events that threads produce before they are asked for."""

from __future__ import annotations

import atexit
from collections import deque
from queue import SimpleQueue
from threading import Event as Signal
from threading import Thread, current_thread
from typing import Any

from spex.driver.events import Event, Events
from spex.driver.sink import Sink
from spex.source.census import Note

MOST_HELD_BYTES = 10 << 20
_EVENT_BYTES = 200
_crews: set[Crew] = set()  # those that have threads


class Ahead:
    """A thread stops once it holds much. Whoever takes the events then produces the rest."""

    def __init__(self, events: Events, sink: Sink[Any]) -> None:
        self._rest, self._sink = events, sink
        self._held: deque[Any] = deque()
        self._failure: BaseException | None = None
        self._has_stopped = Signal()
        self.is_abandoned = False
        self.held_bytes = 0  # of all events produced, also those that were taken

    def wait(self) -> bool:
        """Waits until the thread has stopped producing. Returns whether it met no failure."""
        self._has_stopped.wait()
        return self._failure is None

    def events(self) -> Events:
        self.wait()
        try:
            while self._held:
                yield self._held.popleft()
            if self._failure:
                raise self._failure
            yield from self._rest
        finally:
            self.close()

    def close(self) -> None:
        self._rest.close()

    def produce(self) -> None:
        try:
            while self.held_bytes <= MOST_HELD_BYTES and not self.is_abandoned:
                self._held.append(event := next(self._rest))
                is_item = not isinstance(event, (Event, Note))
                self.held_bytes += _EVENT_BYTES + (self._sink.weight(event) if is_item else 0)
        except StopIteration:
            pass
        except BaseException as failure:
            self._failure = failure
        self._has_stopped.set()


class Crew:
    """Threads that go from task to task. A new thread often shares a core for a short task's life.

    Attributes:
        running: The tasks that were started, in order. Their owner removes those that it takes.
    """

    def __init__(self, threads: int, sink: Sink[Any]) -> None:
        self.running: deque[Ahead] = deque()
        self._size, self._sink = threads, sink
        self._waiting: SimpleQueue[Ahead | None] = SimpleQueue()
        self._threads: list[Thread] = []
        self._has_stopped = False

    def room(self) -> int:
        """How many more tasks to start. One waits in the queue, so that no thread idles."""
        return self._size + 1 - len(self.running)

    def start(self, events: Events) -> None:
        self.running.append(task := Ahead(events, self._sink))
        if self._has_stopped:  # An exit handler reads on, and so produces the events itself.
            task.is_abandoned = True
            task.produce()
            return
        if len(self._threads) < self._size:
            thread = Thread(target=self._work, name="spex-ahead", daemon=True)
            thread.start()
            self._threads.append(thread)
            _crews.add(self)
        self._waiting.put(task)

    def stop(self) -> bool:
        """Tells the threads to end. Returns whether they have ended."""
        self._has_stopped = True
        _crews.discard(self)
        for task in list(self.running):
            task.is_abandoned = True
        for _ in self._threads:
            self._waiting.put(None)
        # The garbage collector may close a forgotten reading from a thread that works for it.
        if current_thread().name in ("spex-ahead", "spex-read"):
            return False
        for thread in self._threads:
            thread.join()
        return True

    def close(self) -> None:
        if self.stop():
            for task in self.running:
                task.close()

    def _work(self) -> None:
        while task := self._waiting.get():
            task.produce()


@atexit.register
def _stop_crews() -> None:
    """After the exit handlers, Python would end the threads in the middle of their tasks."""
    for crew in list(_crews):
        crew.stop()
