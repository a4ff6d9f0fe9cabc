"""Ending a run on a signal, at a moment when its outputs can be completed."""

from __future__ import annotations

import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from spex import system

_GRACE_SECONDS = 1.0  # for a run that is blocked, and never comes to a `check`
_ECHO_SECONDS = 0.5  # A terminal that closes, and `timeout`, send their signal twice.

_caught: int | None = None


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def check() -> None:
    """Called wherever a run may end."""
    if _caught:
        raise Interrupted(_caught)


class Signals:
    """While it is open, all signals that end a run mean the same. Ignored ones stay so."""

    def __init__(self, *, are_fatal: bool) -> None:
        """Fatal signals also end a long call of the native engine, which a handler would await."""
        import _signal  # type: ignore[import-not-found]  # `signal` would slow down start-up

        self._signal = _signal
        self._previous: dict[int, Any] = {}
        self._cancel_grace: Callable[[], None] = lambda: None
        self._is_ending = False
        self._echoes_until = 0.0
        for name in system.ENDING_SIGNALS:
            number = getattr(_signal, name)
            usual = (_signal.SIG_DFL, _signal.default_int_handler)
            if _signal.getsignal(number) in usual:
                handler = _signal.SIG_DFL if are_fatal else self._catch
                try:
                    self._previous[number] = _signal.signal(number, handler)
                except ValueError:  # Only the main thread has signals.
                    return

    def hold(self) -> None:
        """The run is over, so a first signal no longer keeps its outputs from being completed."""
        self._is_ending = True
        self._cancel_grace()

    def forget(self) -> None:
        """The run has seen the signal, and will raise it once its remaining work is done."""
        global _caught
        self._cancel_grace()
        _caught = None

    def close(self) -> None:
        global _caught
        self._cancel_grace()
        for number, handler in self._previous.items():
            self._signal.signal(number, handler)
        _caught = None

    def _catch(self, number: int, frame: FrameType | None) -> None:
        global _caught
        if time.monotonic() < self._echoes_until:
            return
        check()  # A later signal does not wait.
        self._echoes_until, _caught = time.monotonic() + _ECHO_SECONDS, number
        if not self._is_ending:
            from threading import Timer

            timer = Timer(_GRACE_SECONDS, system.signal_self, (number,))
            timer.daemon, self._cancel_grace = True, timer.cancel
            timer.start()
