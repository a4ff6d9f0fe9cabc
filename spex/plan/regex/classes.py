"""XPath's classes of characters, as each library spells them."""

from __future__ import annotations

import sys
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from spex_rewriter.lexer import NAME_RANGES, NAME_START_RANGES

Dialect = Literal["re", "regex", "re2"]
Ranges = tuple[tuple[int, int], ...]  # of codes, with both ends


def _ascii(pairs: str) -> Ranges:
    return tuple(zip(map(ord, pairs[::2]), map(ord, pairs[1::2]), strict=True))


_RANGES_OF = {
    "s": _ascii("\t\n\r\r  "),
    "i": (*_ascii("::AZ__az"), *NAME_START_RANGES),
    "c": (*_ascii("-.0:AZ__az"), *NAME_RANGES),
    "w": _ascii("$$++09<>AZ^^`z||~~"),  # within ASCII only
}
_CATEGORIES_OF = {"w": r"\p{L}\p{M}\p{N}\p{S}", "W": r"\p{P}\p{Z}\p{C}"}


class CharacterClass(NamedTuple):
    """The flag `i` applies to its `ranges`, and not to its `escapes`."""

    ranges: Ranges = ()
    escapes: tuple[str, ...] = ()  # a letter such as "w", or a property such as "p{Lu}"
    negated: bool = False
    minus: CharacterClass | None = None

    def all_escapes(self) -> tuple[str, ...]:
        return self.escapes + (self.minus.all_escapes() if self.minus else ())

    def spelling(self, dialect: Dialect, ignores_case: bool) -> str:
        if dialect == "re2" and (self.escapes or self.minus):
            return _listed(self.spelling("regex", ignores_case), ignores_case)
        own = _spell(self.ranges)
        escapes = "".join(_escape(each, dialect) for each in self.escapes)
        caret = "^" * self.negated
        if not ignores_case or not escapes:
            whole = f"[{caret}{own}{escapes}]"
        elif not own:
            whole = f"(?-i:[{caret}{escapes}])"
        elif self.negated:
            whole = f"(?:(?![{own}])(?-i:[^{escapes}]))"
        else:
            whole = f"(?>[{own}]|(?-i:[{escapes}]))"
        if self.minus:
            return f"(?:(?!{self.minus.spelling(dialect, ignores_case)}){whole})"
        return whole


def spell_character(code: int) -> str:
    """A spelling that `re`, `regex` and RE2 all read, inside a class and outside."""
    return chr(code) if code > 0x7F or chr(code).isalnum() else rf"\x{code:02x}"


def _spell(ranges: Ranges) -> str:
    return "".join("-".join(map(spell_character, dict.fromkeys(ends))) for ends in ranges)


def _escape(escape: str, dialect: Dialect) -> str:
    if dialect == "regex" and escape in _CATEGORIES_OF:
        return _CATEGORIES_OF[escape]
    if escape.lower() not in _RANGES_OF:
        return f"\\{escape}"
    ranges = sorted(_RANGES_OF[escape.lower()])
    if escape.isupper():
        firsts = (0, *(last + 1 for _, last in ranges))
        lasts = (*(first - 1 for first, _ in ranges), sys.maxunicode)
        ranges = [(first, last) for first, last in zip(firsts, lasts, strict=True) if first <= last]
    return _spell(tuple(ranges))


@lru_cache(maxsize=256)
def _listed(spelling: str, ignores_case: bool) -> str:
    """The members of a class as ranges, because RE2 has no blocks and no subtraction."""
    import regex

    runs = regex.finditer(f"{spelling}+", _all_characters(), regex.I if ignores_case else 0)
    members = "".join(rf"\x{{{ord(run[0][0]):x}}}-\x{{{ord(run[0][-1]):x}}}" for run in runs)
    return f"(?-i:[{members}])" if members else r"[^\x00-\x{10ffff}]"


@cache
def _all_characters() -> str:
    codes = bytearray(4 * (sys.maxunicode + 1))  # in UTF-32, written a byte position at a time
    codes[0::4] = bytes(range(256)) * 256 * 17
    codes[1::4] = b"".join(bytes([byte]) * 256 for byte in range(256)) * 17
    codes[2::4] = b"".join(bytes([plane]) * 65536 for plane in range(17))
    del codes[4 * 0xD800 : 4 * 0xE000]
    return codes.decode("utf-32-le")
