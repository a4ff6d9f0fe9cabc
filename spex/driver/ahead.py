"""Events that a thread produces before they are asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from threading import Semaphore, Thread
from typing import Any

from spex.driver.events import Event, Events
from spex.driver.sink import Sink
from spex.source.census import Note

MOST_HELD_BYTES = 10 << 20
_EVENT_BYTES = 200


class Ahead:
    """The thread stops once it holds much. Whoever takes the events then produces the rest."""

    def __init__(self, events: Events, sink: Sink[Any], cores: Semaphore) -> None:
        self._rest, self._sink, self._cores = events, sink, cores
        self._held: deque[Any] = deque()
        self._failure: BaseException | None = None
        self._is_abandoned = False
        self.held_bytes = 0  # in all
        self._thread = Thread(target=self._produce, name="spex-ahead", daemon=True)
        self._thread.start()

    def wait(self) -> bool:
        """Whether all went well so far."""
        self._thread.join()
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
            self._rest.close()

    @staticmethod
    def abandon(several: Sequence[Ahead]) -> None:
        for each in several:
            each._is_abandoned = True
        for each in several:
            each.wait()
            each._rest.close()

    def _produce(self) -> None:
        try:
            with self._cores:
                while self.held_bytes <= MOST_HELD_BYTES and not self._is_abandoned:
                    self._held.append(event := next(self._rest))
                    is_item = not isinstance(event, (Event, Note))
                    self.held_bytes += _EVENT_BYTES + (self._sink.weight(event) if is_item else 0)
        except StopIteration:
            pass
        except BaseException as failure:
            self._failure = failure
