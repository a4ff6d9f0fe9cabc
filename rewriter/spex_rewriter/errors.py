"""What is wrong with a query, and where."""

from __future__ import annotations

_EXCERPT_WIDTH = 76


class XPathError(Exception):
    """A query that is wrong. `unsupported` marks one that may be valid XPath, but is refused."""

    def __init__(self, reason: str, at: int = 0, unsupported: bool = False) -> None:
        super().__init__(reason, at, unsupported)
        self.reason = reason
        self.at = at
        self.unsupported = unsupported

    def __str__(self) -> str:
        return self.reason


class NestingError(XPathError):
    """A query nested deeper than the limit."""


def caret_message(text: str, at: int, reason: str) -> str:
    """The reason, the query's line around index `at`, and a caret under that place.

    >>> print(caret_message("//a[b == 1]", 6, "write '='"))
    write '='
      //a[b == 1]
            ^
    """
    at = max(0, min(at, len(text.rstrip())))
    before = text[text.rfind("\n", 0, at) + 1 : at]
    after = text[at:].partition("\n")[0].rstrip()
    if len(before) + len(after) > _EXCERPT_WIDTH:
        room = max(_EXCERPT_WIDTH // 2, _EXCERPT_WIDTH - len(after))
        if len(before) > room:
            before = "..." + before[3 - room :]
        room = _EXCERPT_WIDTH - len(before)
        if len(after) > room:
            after = after[: room - 3] + "..."
    if "\n" in text.strip():
        line = text.count("\n", 0, at) + 1
        reason += f" (line {line} of the query)"
    before, after = _printable(before), _printable(after)
    return f"{reason}\n  {before}{after}\n  {' ' * _columns(before)}^"


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _columns(text: str) -> int:
    from unicodedata import combining, east_asian_width

    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text if not combining(char))
