"""`matches`, `replace` and `tokenize`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from spex.errors import EvaluationError

if TYPE_CHECKING:
    from spex.plan.regex.matcher import Matcher


def matches(text: str, pattern: str, flags: str = "") -> bool:
    # With one string as its argument, a cache is at its fastest.
    matcher = _compile(pattern, flags) if flags else _compile(pattern)
    if len(text) <= matcher.longest_plain and (matcher.takes_any_text or text.isascii()):
        return matcher.plain.search(text) is not None
    return matcher.occurs_in(text)


def replace(text: str, pattern: str, replacement: str, flags: str = "") -> str:
    """
    >>> replace("2026-12", "([0-9]+)-([0-9]+)", "$2/$1")
    '12/2026'
    """
    matcher, template = _replacing(pattern, replacement, flags)
    if len(text) <= matcher.longest_plain and (matcher.takes_any_text or text.isascii()):
        return matcher.plain.sub(template.for_python, text)
    return matcher.substitute(text, template.pieces)


def tokenize(text: str, pattern: str, flags: str = "") -> list[str]:
    """
    >>> tokenize("a, b,", "(,) *")
    ['a', 'b', '']
    """
    matcher = _never_empty(pattern, flags, "tokenize")
    return matcher.split(text) if text else []


class Template:
    """A replacement: literal texts, and the numbers of groups."""

    def __init__(self, pieces: list[str | int]) -> None:
        self.pieces = pieces
        self.for_python = "".join(
            each.replace("\\", r"\\") if isinstance(each, str) else rf"\g<{each}>"
            for each in pieces
        )


@lru_cache(maxsize=256)
def _compile(pattern: str, flags: str = "") -> Matcher:
    from spex.plan.regex.matcher import Matcher

    return Matcher(pattern, flags)


@lru_cache(maxsize=256)
def _never_empty(pattern: str, flags: str, user: str) -> Matcher:
    if matches("", pattern, flags):
        reason = f"the pattern {pattern!r} of {user}() matches the empty string"
        raise EvaluationError.of("FORX0003", reason)
    return _compile(pattern, flags)


@lru_cache(maxsize=256)
def _replacing(pattern: str, replacement: str, flags: str) -> tuple[Matcher, Template]:
    matcher = _never_empty(pattern, flags, "replace")
    if "q" in flags:
        return matcher, Template([replacement])
    pieces: list[str | int] = []
    for piece in re.findall(r"\$[0-9]+|\\[\\$]|[\\$]|[^\\$]+", replacement):
        if piece in ("\\", "$"):
            reason = f"in the replacement {replacement!r}, write \\{piece} for a {piece}"
            raise EvaluationError.of("FORX0004", reason)
        if piece[0] != "$":
            pieces.append(piece.removeprefix("\\"))
            continue
        end = 2  # of the longest number that is a group's
        while end < len(piece) and int(piece[1 : end + 1]) <= matcher.groups:
            end += 1
        group = int(piece[1:end])
        pieces += (group if group <= matcher.groups else "", piece[end:])
    return matcher, Template(pieces)
