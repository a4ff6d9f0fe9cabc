"""`matches` and `replace`: XPath's regular expressions, respelt for Python's `re`."""

import re
import warnings
from functools import lru_cache

from spex.errors import QueryError

_FLAGS = {"i": re.IGNORECASE, "s": re.DOTALL, "m": re.MULTILINE}
_PIECE = r"(?s)\\[pP]\{[^}]*\}|\\.|."


def matches(text: str, pattern: str, flags: str = "") -> bool:
    return _compile(pattern, flags).search(text) is not None


def replace(text: str, pattern: str, replacement: str, flags: str = "") -> str:
    """
    >>> replace("2026-12", "([0-9]+)-([0-9]+)", "$2/$1")
    '12/2026'
    """
    compiled = _compile(pattern, flags)
    if compiled.search(""):
        raise QueryError(f"the pattern {pattern!r} of replace() matches the empty string")
    if "q" in flags:
        return compiled.sub(lambda _: replacement, text)
    return compiled.sub(_template(replacement, compiled.groups), text)


@lru_cache(maxsize=256)
def _compile(pattern: str, flags: str) -> re.Pattern[str]:
    if unknown := set(flags) - set("ismxq"):
        raise QueryError(f"unknown flag {min(unknown)!r}: a pattern takes i, s, m, x and q")
    options = sum(_FLAGS.get(flag, 0) for flag in set(flags))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            respelt = re.escape(pattern) if "q" in flags else _respell(pattern, flags)
            return re.compile(respelt, options)
    except (re.error, OverflowError, RecursionError) as error:
        raise QueryError(f"bad regular expression {pattern!r}: {error}") from None


def _respell(pattern: str, flags: str) -> str:
    pieces: list[str] = []
    in_class = False
    for piece in re.findall(_PIECE, pattern):
        if piece == "[" and in_class and pieces[-1] == "-":
            raise re.error("subtracting one character class from another is not supported")
        if piece.startswith(("\\p{", "\\P{")):
            members = _category(piece[3:-1], negated=piece[1] == "P")
            piece = members if in_class else f"[{members}]"
        elif piece in "[]":
            in_class = piece == "["
        elif not in_class and "x" in flags and piece in " \t\r\n":
            continue
        elif not in_class and piece == "$" and "m" not in flags:
            piece = r"\Z"  # Python's `$` also matches before a final line feed.
        pieces.append(piece)
    return "".join(pieces)


@lru_cache
def _category(name: str, negated: bool) -> str:
    """The ranges of a Unicode general category such as `L` or `Nd`."""
    from itertools import groupby
    from unicodedata import category

    inside = [category(chr(code)).startswith(name) for code in range(0x110000)]
    if not name or not any(inside):
        raise re.error(f"{name!r} is no Unicode general category")
    ranges, first = [], 0
    for is_inside, codes in groupby(inside):
        after = first + len(list(codes))
        if is_inside != negated:
            ranges.append(f"\\U{first:08x}-\\U{after - 1:08x}")
        first = after
    return "".join(ranges)


@lru_cache(maxsize=256)
def _template(replacement: str, groups: int) -> str:
    def respell(found: re.Match[str]) -> str:
        piece = found[0]
        if len(piece) == 1:
            raise QueryError(f"in the replacement {replacement!r}, write \\{piece} for a {piece}")
        if piece[0] == "\\":
            return "$" if piece[1] == "$" else piece
        digits, rest = piece[1:], ""
        while len(digits) > 1 and int(digits) > groups:
            digits, rest = digits[:-1], digits[-1] + rest
        return (f"\\g<{int(digits)}>" if int(digits) <= groups else "") + rest

    return re.sub(r"\$[0-9]+|\\[\\$]|[\\$]", respell, replacement)
