"""Finding the XML declarations in a stream whose encoding extends ASCII.

Each of several concatenated documents may declare an encoding of its own, and a whole document
quoted in a comment or a CDATA section declares nothing. Telling these apart must cost far less
than tokenizing, so only the last opening and closing delimiters before a place are looked at,
unless they leave a doubt.
"""

from __future__ import annotations

import re

# XML 1.0, productions 23 and 80. The tokenizer checks the rest.
DECLARATION = re.compile(rb"<\?xml\s[^<>]*\?>")
_ENCODING = re.compile(rb"""encoding\s*=\s*["']([^"']*)["']""")

OPENING = b"<?xml"
MAX_DECLARATION_BYTES = 4096
_CLOSINGS = {b"<![CDATA[": b"]]>", b"<!--": b"-->"}
_QUOTE = re.compile(b"|".join(map(re.escape, _CLOSINGS)))
_LONGEST_DELIMITER = 9
_BEGUN = re.compile(rb"<(?:[?!]|\Z)")
# One byte is found many times faster than a string, unless it occurs more often than this.
_BYTES_PER_HOP = 512


def declared_encoding(declaration: bytes) -> str | None:
    found = _ENCODING.search(declaration)
    return found[1].decode("ascii", "replace") if found else None


class DeclarationFinder:
    def __init__(self) -> None:
        self._carry = b""  # the end of the last chunk, where something may have begun
        self._quote: bytes | None = None  # what opened the comment or CDATA section that we are in

    def feed(self, chunk: bytes | bytearray) -> list[tuple[int, str | None]]:
        """For each declaration that ends in this chunk: where, and the encoding that it names."""
        carried = len(self._carry)
        data = self._carry + chunk if carried else chunk
        found = []
        seen = 0
        carry_from = len(data) - _LONGEST_DELIMITER + 1
        start = _find(data, OPENING, 0)
        while start >= 0:
            if declaration := DECLARATION.match(data, start):
                self._track_quotes(data, seen, start)
                seen = declaration.end()
                if not self._quote:
                    found.append((seen - carried, declared_encoding(declaration[0])))
            elif len(data) - start < MAX_DECLARATION_BYTES and data.find(b">", start) < 0:
                carry_from = min(carry_from, start)
            start = _find(data, OPENING, start + 1)
        seen = self._track_quotes(data, seen, len(data))
        carry = bytes(data[max(carry_from, seen) :])
        # Joining copies the next chunk, so nothing is carried without a reason.
        self._carry = carry if self._quote or _BEGUN.search(carry) else b""
        return found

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
            elif opened := _QUOTE.search(data, start, end):
                start, self._quote = opened.end(), bytes(opened[0])
            else:
                return start

    def _unclosed(self, data: bytes | bytearray, start: int, end: int) -> dict[bytes, int]:
        """Each kind of opening whose last one has no closing after it, and where that one ends."""
        # Both openings start with "<!", and most chunks have none.
        last = _find_last(data, b"<!", start, end)
        openings_end = min(end, last + _LONGEST_DELIMITER) if last >= 0 else start
        unclosed = {}
        for opening, closing in _CLOSINGS.items():
            opened = _find_last(data, opening, start, openings_end)
            inside = opened + len(opening) if opened >= 0 else start
            if (opened >= 0 or opening == self._quote) and data.find(closing, inside, end) < 0:
                unclosed[opening] = inside
        return unclosed


def _find(data: bytes | bytearray, marker: bytes, start: int) -> int:
    """`data.find`, for a marker whose second byte is rare."""
    for _ in range((len(data) - start) // _BYTES_PER_HOP):
        start = data.find(marker[1], start + 1)
        if start < 0:
            return -1
        if data.startswith(marker, start - 1):
            return start - 1
    return data.find(marker, start)


def _find_last(data: bytes | bytearray, marker: bytes, start: int, end: int) -> int:
    """`data.rfind`, for a marker whose second byte is rare."""
    place = end
    for _ in range((end - start) // _BYTES_PER_HOP):
        place = data.rfind(marker[1], start + 1, place)
        if place < 0:
            return -1
        if data.startswith(marker, place - 1, end):
            return place - 1
    return data.rfind(marker, start, min(end, place + len(marker)))
