"""How a run has ended, and the wait until the open pages have heard of it."""

from __future__ import annotations

import threading
import time
from typing import NamedTuple

from spex.errors import SpexError
from spex.output.outputs import NoReader

_POLL_SECONDS = 0.5
_FORGOTTEN_SECONDS = 10.0  # for a page that went without a word, as when its browser is killed


class Ending(NamedTuple):
    word: str
    message: str | None = None

    @staticmethod
    def of(error: BaseException | None, failure: str | None) -> Ending:
        """`failure` is one that the run has reported and survived."""
        if isinstance(error, KeyboardInterrupt):
            return Ending("interrupted")
        if error and not isinstance(error, NoReader):
            failure = str(error) if isinstance(error, SpexError) else repr(error)
        return Ending("failed", failure) if failure else Ending("finished")


class Audience:
    """The server paces the pages, since a browser slows down the timers of a hidden tab."""

    def __init__(self) -> None:
        self.ending: Ending | None = None
        self._last_seen: dict[str, float] = {}
        self._gone: set[str] = set()  # A page's farewell can overtake its last poll.
        self._changed = threading.Condition()

    def attend(self, page: str, *, waits: bool) -> None:
        with self._changed:
            now = time.monotonic()
            recent = {p: at for p, at in self._last_seen.items() if now - at < _FORGOTTEN_SECONDS}
            self._last_seen = recent if page in self._gone else recent | {page: now}
            self._changed.wait_for(lambda: self.ending, _POLL_SECONDS * waits)

    def leave(self, page: str) -> None:
        with self._changed:
            self._last_seen.pop(page, None)
            self._gone.add(page)
            self._changed.notify_all()

    def announce(self, ending: Ending) -> None:
        with self._changed:
            self.ending, ended = ending, time.monotonic()
            self._changed.notify_all()
            while self._last_seen:
                patience = min(max(self._last_seen.values()), ended) + _FORGOTTEN_SECONDS
                if not self._changed.wait(patience - time.monotonic()):
                    break
