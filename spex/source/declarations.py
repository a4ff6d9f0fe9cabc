"""Finding the XML declarations in a stream whose encoding extends ASCII.

Each of several concatenated documents may declare an encoding of its own, and a whole document
quoted in a comment or a CDATA section declares nothing. Telling these apart must cost far less
than tokenizing, so only the last opening and closing delimiters before a place are looked at.
That can mistake a declaration for a quoted one, but never the reverse.
"""

from __future__ import annotations

import re

# XML 1.0, productions 23 and 80. The tokenizer checks the rest.
DECLARATION = re.compile(rb"<\?xml\s[^<>]*\?>")
_ENCODING = re.compile(rb"""encoding\s*=\s*["']([^"']*)["']""")

OPENING = b"<?xml"
MAX_DECLARATION_BYTES = 4096
_QUOTES = ((b"<![CDATA[", b"]]>"), (b"<!--", b"-->"))
_LONGEST_DELIMITER = 9
# One byte is found many times faster than a string, unless it occurs more often than this.
_BYTES_PER_HOP = 512


def declared_encoding(declaration: bytes) -> str | None:
    found = _ENCODING.search(declaration)
    return found[1].decode("ascii", "replace") if found else None


class DeclarationFinder:
    def __init__(self) -> None:
        self._carry = b""  # the end of the last chunk, where something may have begun
        self._open_quotes: set[bytes] = set()

    def feed(self, chunk: bytes) -> list[tuple[int, str | None]]:
        """For each declaration that ends in this chunk: where, and the encoding that it names."""
        data, carried = self._carry + chunk, len(self._carry)
        found = []
        seen = 0
        carry_from = len(data) - _LONGEST_DELIMITER + 1
        start = _find(data, OPENING, 0)
        while start >= 0:
            if declaration := DECLARATION.match(data, start):
                self._track_quotes(data, seen, start)
                seen = declaration.end()
                if not self._open_quotes:
                    found.append((seen - carried, declared_encoding(declaration[0])))
            elif len(data) - start < MAX_DECLARATION_BYTES and data.find(b">", start) < 0:
                carry_from = min(carry_from, start)
            start = _find(data, OPENING, start + 1)
        self._track_quotes(data, seen, len(data))
        self._carry = data[max(carry_from, seen) :]
        return found

    def _track_quotes(self, data: bytes, start: int, end: int) -> None:
        for opening, closing in _QUOTES:
            opened = _find_last(data, opening, start, end)
            if opened >= 0:
                self._open_quotes.add(opening)
            inside = opened + len(opening) if opened >= 0 else start
            if opening in self._open_quotes and data.find(closing, inside, end) >= 0:
                self._open_quotes.remove(opening)


def _find(data: bytes, marker: bytes, start: int) -> int:
    """`data.find`, for a marker whose second byte is rare."""
    for _ in range((len(data) - start) // _BYTES_PER_HOP):
        start = data.find(marker[1], start + 1)
        if start < 0:
            return -1
        if data.startswith(marker, start - 1):
            return start - 1
    return data.find(marker, start)


def _find_last(data: bytes, marker: bytes, start: int, end: int) -> int:
    """`data.rfind`, for a marker whose second byte is rare."""
    place = end
    for _ in range((end - start) // _BYTES_PER_HOP):
        place = data.rfind(marker[1], start + 1, place)
        if place < 0:
            return -1
        if data.startswith(marker, place - 1, end):
            return place - 1
    return data.rfind(marker, start, min(end, place + len(marker)))
