"""Finding the XML declarations in a stream whose encoding extends ASCII.

Each of several concatenated documents may declare an encoding of its own, and a whole document
quoted in a comment, a CDATA section, an entity's value or an instruction declares nothing. Telling
these apart must cost far less than tokenizing, so only the last opening and closing delimiters
before a place are looked at, unless they leave a doubt.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from spex.tuples import NamedTuple

# XML 1.0, productions 23 and 80. The tokenizer checks the rest.
DECLARATION = re.compile(rb"<\?xml\s[^<>]*\?>")
_ENCODING = re.compile(rb"""encoding\s*=\s*["']([^"']*)["']""")
_VERSION_1_1 = re.compile(rb"""version\s*=\s*["']1\.1["']""")

OPENING = b"<?xml"
MAX_DECLARATION_BYTES = 4096
_CLOSINGS = {b"<![CDATA[": b"]]>", b"<!--": b"-->"}
_QUOTE = b"|".join(map(re.escape, _CLOSINGS))
_LONGEST_DELIMITER = 9
_LOOK_BACK_BYTES = 512  # from a declaration, for the start of an entity or an instruction around it


class Search(NamedTuple):
    """`find` and `rfind` of bytes. The native engine lends ones that are ten times as fast."""

    find: Callable[[bytes | bytearray, bytes, int], int]
    find_last: Callable[[bytes | bytearray, bytes, int, int], int]
    # A place with no "<!" or "<?" before it, or -1 if there is none at all.
    find_rare_markup: Callable[[bytes | bytearray], int]


PLAIN_SEARCH = Search(
    lambda data, marker, start: data.find(marker, start),
    lambda data, marker, start, end: data.rfind(marker, start, end),
    lambda data: 0,
)


def declared_encoding(declaration: bytes) -> str | None:
    found = _ENCODING.search(declaration)
    return found[1].decode("ascii", "replace") if found else None


def _ends_in_markup(text: bytes) -> bool:
    """Whether its last "<" opens the declaration of an entity, or an instruction, that goes on."""
    last = text[text.rfind(b"<") :]
    return b"?>" not in last if last[:2] == b"<?" else last[:8] == b"<!ENTITY" and b">" not in last


class DeclarationFinder:
    def __init__(self, search: Search = PLAIN_SEARCH) -> None:
        self._find, self._find_last, self._find_rare_markup = search
        self._carry = b""  # the end of the last chunk, where something may have begun
        self._before = b""  # the last bytes before `_carry`
        self._quote: bytes | None = None  # what opened the comment or CDATA section that we are in

    def feed(self, chunk: bytes | bytearray) -> list[tuple[int, str | None, bool]]:
        """For each declaration that ends in this chunk: where, its encoding, and if it says 1.1."""
        carried = len(self._carry)
        data = self._carry + chunk if carried else chunk
        seen = 0 if self._quote else self._find_rare_markup(data)
        if seen < 0:
            self._keep(data, b"<" if data.endswith(b"<") else b"")
            return []
        found = []
        carry_from = len(data) - _LONGEST_DELIMITER + 1
        start = self._find(data, OPENING, seen)
        while start >= 0:
            if declaration := DECLARATION.match(data, start):
                self._track_quotes(data, seen, start)
                seen = declaration.end()
                if not (self._quote or _ends_in_markup(self._bytes_before(data, start))):
                    is_1_1 = bool(_VERSION_1_1.search(declaration[0]))
                    found.append((seen - carried, declared_encoding(declaration[0]), is_1_1))
            elif len(data) - start < MAX_DECLARATION_BYTES and data.find(b">", start) < 0:
                carry_from = min(carry_from, start)
            start = self._find(data, OPENING, start + 1)
        seen = self._track_quotes(data, seen, len(data))
        carry = bytes(data[max(carry_from, seen) :])
        # Joining copies the next chunk, so nothing is carried without a reason.
        has_begun = carry.endswith(b"<") or b"<?" in carry or b"<!" in carry
        self._keep(data, carry if self._quote or has_begun else b"")
        return found

    def _keep(self, data: bytes | bytearray, carry: bytes) -> None:
        self._before, self._carry = self._bytes_before(data, len(data) - len(carry)), carry

    def _bytes_before(self, data: bytes | bytearray, end: int) -> bytes:
        return (self._before + data[max(end - _LOOK_BACK_BYTES, 0) : end])[-_LOOK_BACK_BYTES:]

    def _track_quotes(self, data: bytes | bytearray, start: int, end: int) -> int:
        """Move `_quote` from one place to another. Returns where unused delimiters may start."""
        unclosed = self._unclosed(data, start, end)
        if not unclosed:
            self._quote = None
            return start
        opening, inside = unclosed.popitem()
        if not unclosed and self._unclosed(data, start, inside).keys() == {opening}:
            self._quote = opening
            return inside
        # One kind of opening may be quoted by the other, which only reading in order tells.
        while True:
            if self._quote:
                closed = data.find(_CLOSINGS[self._quote], start, end)
                if closed < 0:
                    return start
                start, self._quote = closed + len(_CLOSINGS[self._quote]), None
            elif opened := re.compile(_QUOTE).search(data, start, end):
                start, self._quote = opened.end(), bytes(opened[0])
            else:
                return start

    def _unclosed(self, data: bytes | bytearray, start: int, end: int) -> dict[bytes, int]:
        """Each kind of opening whose last one has no closing after it, and where that one ends."""
        # Both openings start with "<!", and most chunks have none.
        last = self._find_last(data, b"<!", start, end)
        openings_end = min(end, last + _LONGEST_DELIMITER) if last >= 0 else start
        unclosed = {}
        for opening, closing in _CLOSINGS.items():
            opened = self._find_last(data, opening, start, openings_end)
            inside = opened + len(opening) if opened >= 0 else start
            if (opened >= 0 or opening == self._quote) and data.find(closing, inside, end) < 0:
                unclosed[opening] = inside
        return unclosed
