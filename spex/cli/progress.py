"""A progress bar on standard error, for runs that pass a second at a terminal."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from spex import system
from spex.cli.console import STDERR, as_utf8, report, write_diagnostic

_DELAY_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_BAR_CELLS = 20
_ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self) -> None:
        self.bytes = 0
        self._started = time.monotonic()
        self._due = self._started + _DELAY_SECONDS
        self._shown = False

    def update(self, name: str | None, size: int, fraction: float | None) -> None:
        """Counts `size` more bytes. `fraction` says how much of the file in hand is read."""
        self.bytes += size
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + _REDRAW_SECONDS
        megabytes = self.bytes / 1e6
        line = f"{megabytes:,.1f} MB  {megabytes / (now - self._started):,.1f} MB/s"
        if fraction is not None:
            line = f"[{'#' * int(fraction * _BAR_CELLS):{_BAR_CELLS}}] {fraction:4.0%}  {line}"
        name = "".join(filter(str.isprintable, as_utf8(os.path.basename(name or ""))))
        # A line that wraps could not be erased.
        columns = system.terminal_width(STDERR) or 80
        write_diagnostic(_ERASE_LINE + f"{line}  {name}"[: columns - 1])
        self._shown = True

    def hide(self) -> None:
        """Make way for other output. The bar returns once the terminal has been still a while."""
        if self._shown:
            write_diagnostic(_ERASE_LINE)
            self._shown = False
        self._due = max(self._due, time.monotonic() + _REDRAW_SECONDS)


@contextmanager
def progress_shown() -> Iterator[
    tuple[Callable[[str], None], Callable[[str, int, float | None], None]]
]:
    """A way to warn and a way to tell progress. Each named activity gets a bar of its own."""
    bar, current, is_watched = Progress(), "", system.is_terminal(STDERR)

    def warn(message: str) -> None:
        bar.hide()
        report(message)

    def watch(activity: str, size: int, fraction: float | None) -> None:
        nonlocal bar, current
        if activity != current:
            bar.hide()
            bar, current = Progress(), activity
        if is_watched:
            bar.update(activity, size, fraction)

    try:
        yield warn, watch
    finally:
        bar.hide()
