"""Standard output and standard error: UTF-8 under any locale, and never buffered.

Results arrive in batches, one for each chunk of input, so a buffer would save nothing and could
only delay them.
"""

from __future__ import annotations

import os
import select
from contextlib import suppress

from spex.errors import SpexError

FOUND, NOTHING_FOUND, ERROR = 0, 1, 2
STDOUT, STDERR = 1, 2


class OutputClosed(Exception):
    """The reader has all that it wants, as `head` does."""


class OutputError(SpexError):
    """Results cannot be written, so no further input is worth reading."""


def write(data: bytes) -> None:
    try:
        write_all(STDOUT, data)
    except (BrokenPipeError, ConnectionResetError):
        raise OutputClosed from None
    except OSError as error:
        raise OutputError(f"cannot write the output: {error.strerror}") from error


def check_reader() -> None:
    """Notice a closed pipe even while there is nothing to write to it."""
    if hasattr(select, "poll"):
        poll = select.poll()
        poll.register(STDOUT, 0)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0)):
            raise OutputClosed


def write_diagnostic(text: str) -> None:
    with suppress(OSError):  # there is nowhere left to say so
        write_all(STDERR, text.encode(errors="replace"))


def report(message: str) -> None:
    write_diagnostic(f"spex: {message}\n")


def width() -> int | None:
    """Of the terminal, if standard output is one."""
    return (os.get_terminal_size(STDOUT).columns or 80) if os.isatty(STDOUT) else None


def is_watched() -> bool:
    """Whether someone at a terminal would see a hint."""
    return os.isatty(STDOUT) or os.isatty(STDERR)


def wants_color(when: str, at_terminal: bool) -> bool:
    if when != "auto":
        return when == "always"
    return at_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def as_utf8(word: str, errors: str = "surrogateescape") -> str:
    """An argument or a file name that the locale could not decode, read as UTF-8.

    By default stray bytes stay, so that a query with them is refused and does not just miss.
    """
    return word if word.isascii() else word.encode(errors="surrogateescape").decode(errors=errors)


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # the parent process left the pipe non-blocking
            select.select([], [descriptor], [])
