"""The only way in which the graph learns the time, so that a test can put its own in place."""

from __future__ import annotations

import time
from threading import Event


class Clock:
    def __init__(self) -> None:
        self._offset = time.time() - time.perf_counter()

    def now(self) -> float:
        """Seconds since the epoch. They never go back, even if the system's clock is set."""
        return self._offset + time.perf_counter()

    def wait(self, event: Event, seconds: float) -> None:
        """Return when the event is set or the time has passed."""
        event.wait(seconds)
