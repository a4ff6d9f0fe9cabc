"""Noticing the framing of a transport, where skipping the text around elements would hide it.

A message in one chunk is harmless. From a second chunk on, the counts would end up inside values.
A line is taken for a count only if it leads exactly to the next one.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from spex.source.chunks import Chunk
from spex.source.encoding import EncodingError
from spex.source.problems import NETCONF_FRAMING

_HTTP_COUNT = rb"(0*[1-9a-fA-F][0-9a-fA-F]{0,7})(?:;[^\r\n]{0,64})? *\r?\n"
_NETCONF_COUNT = rb"#([1-9]\d{0,9})\r?\n"
_NETCONF = b"\n#"
# By a sign that is quick to find: a name, the first count, any later count, and their base.
_FRAMINGS = {
    _NETCONF: (NETCONF_FRAMING, rb"\n" + _NETCONF_COUNT, rb"\r?\n" + _NETCONF_COUNT, 10),
    b"chunked": ("HTTP's chunk framing", rb"\n\r?\n" + _HTTP_COUNT, rb"\r?\n" + _HTTP_COUNT, 16),
}
_MARKUP = rb"(?=(?:\xef\xbb\xbf)?\s{0,8}<)"
_QUOTED_PRINTABLE = re.compile(rb"(?im)^content-transfer-encoding: *quoted-printable|^\s*<")
_LONGEST_COUNT = 96
_LONGEST_HEADERS = 8 << 10
_START = b"chunked\n\n"  # A body without its headers is taken to follow these.


class FramingGuard:
    def __init__(self, find: Callable[[bytes, bytes, int], int]) -> None:
        self._find = find
        self._tail, self._end = _START, 0  # the last bytes, and the offset after them
        self._expected: dict[int, bytes] = {}  # where a later count would be, and of which framing
        self._is_in_headers = True
        self._signs = list(_FRAMINGS)

    def checked(self, chunk: Chunk) -> Iterator[Chunk]:
        """The chunk, or what lies before the framing in it and then an error."""
        if not self._end and bytes(chunk[:1]) in (b"<", b"\xef", b"\xfe", b"\xff"):
            # It starts as XML, so any message of HTTP or MIME in it is a value.
            self._is_in_headers, self._signs = False, [_NETCONF]
        data, start = self._tail + chunk, self._end - len(self._tail)
        self._tail, self._end = data[-_LONGEST_HEADERS:], start + len(data)
        if found := self._quoted_printable(data) or self._later_count(data, start):
            index, name = found
            yield data[len(data) - len(chunk) : index]
            raise EncodingError(
                f"the input has {name} (byte {start + index}), which would end up inside values;"
                " remove that first"
            )
        yield chunk

    def _quoted_printable(self, data: bytes) -> tuple[int, str] | None:
        if not (self._is_in_headers and (found := _QUOTED_PRINTABLE.search(data))):
            self._is_in_headers &= self._end < _LONGEST_HEADERS
            return None
        self._is_in_headers = False
        return None if found[0].endswith(b"<") else (found.start(), "MIME's quoted-printable")

    def _later_count(self, data: bytes, start: int) -> tuple[int, str] | None:
        for sign in self._signs:
            _, first, _, base = _FRAMINGS[sign]
            index, pattern = -1, re.compile(first + _MARKUP)
            while (index := self._find(data, sign, index + 1)) >= 0:
                reach = _LONGEST_HEADERS if base == 16 else _LONGEST_COUNT
                if count := pattern.search(data, index, index + reach):
                    self._expected[start + count.end() + int(count[1], base)] = sign
        for offset in sorted(each for each in self._expected if each < self._end):
            name, _, later, _ = _FRAMINGS[self._expected[offset]]
            if offset >= start and re.compile(later).match(data, offset - start):
                return offset - start, name
            if offset + _LONGEST_COUNT <= self._end:
                del self._expected[offset]
        return None
