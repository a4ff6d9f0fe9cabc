"""Messages and the terminal: UTF-8 under any locale, and never buffered."""

from __future__ import annotations

import os
from contextlib import suppress

from spex import system
from spex.output.files import File

FOUND, NOTHING_FOUND, ERROR = 0, 1, 2
STDOUT, STDERR = 1, 2
_CONTROLS = (*range(9), *range(11, 32), *range(127, 160))

last_words: list[str] = []  # They follow the message of the error that ends the command.


def reserve_standard_streams() -> None:
    """A file must not get the number of a closed stream, and with it the messages or the results.

    Each stand-in is open in the wrong direction, so using it still fails.
    """
    for descriptor, flags in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_RDONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            system.open_descriptor(os.devnull, flags)  # which takes the lowest free number


def write(data: bytes) -> None:
    """Prints the whole output of a command at once. A reader that has left is no error."""
    File().write(data)


def write_diagnostic(text: str) -> None:
    with suppress(OSError):  # there is nowhere left to say so
        system.write_all(STDERR, text.encode(errors="replace"))


def report(message: str) -> None:
    """A name may hold what a terminal would obey, and a misplaced URL a password."""
    if "://" in message:
        from spex.source.urls import without_secrets

        message = without_secrets(message)
    shown = message.translate({code: f"\\x{code:02x}" for code in _CONTROLS})
    write_diagnostic(f"spex: {shown}\n")


def say_last_words() -> None:
    while last_words:
        report(last_words.pop(0))


def width() -> int | None:
    """The width of the terminal, if standard output is one."""
    return system.terminal_width(STDOUT)


def is_watched() -> bool:
    """Whether someone at a terminal would see a hint."""
    return system.is_terminal(STDOUT) or system.is_terminal(STDERR)


def wants_color(when: str, at_terminal: bool) -> bool:
    if when != "auto":
        return when == "always"
    return at_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def as_utf8(word: str, errors: str = "surrogateescape") -> str:
    """An argument or a file name that the locale could not decode, read as UTF-8.

    By default stray bytes stay, so that a query with them is refused and does not just miss.
    """
    return word if word.isascii() else word.encode(errors="surrogateescape").decode(errors=errors)
