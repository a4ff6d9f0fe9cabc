"""The input that is not yet consumed: checked for bad characters, and able to name a place."""

import codecs
import re
from bisect import bisect_right
from collections import Counter

from spex.source.characters import FORBIDDEN
from spex.source.problems import Problem

_OPENING_BYTES = 16


class Buffer:
    """Positions count the bytes after repairs, offsets those of the input.

    A line ends at each CR, and at each LF that follows no CR.
    """

    def __init__(self, recover: bool, repairs: Counter[str]) -> None:
        self.data = bytearray()
        self.start = 0  # the position of data[0]
        self.opening = b""  # the first bytes that are not blank
        self._recover = recover
        self._repairs = repairs
        self._partial = b""  # an unfinished character
        self._growth = [(0, 0)]  # from this position on, repairs have added so many bytes
        self._line = self._column = 1  # of data[0]
        self._is_after_return = False  # whether a CR came right before data[0]
        self._cursor = (0, 1)  # the position whose line was asked for last, and that line

    @property
    def end(self) -> int:
        return self.start + len(self.data)

    def is_empty(self) -> bool:
        return not (self.data or self._partial)

    def read(self, start: int, end: int) -> bytes:
        return bytes(self.data[start - self.start : end - self.start])

    def append(self, chunk: bytes, final: bool) -> Problem | None:
        """Takes the chunk up to its first bad character, and returns what is wrong with that."""
        chunk = self._partial + chunk
        whole = len(chunk) if final else len(chunk) - _unfinished_length(chunk)
        self._partial = chunk[whole:]
        text = codecs.decode(chunk[:whole], "utf-8", "surrogateescape")
        done = 0
        for bad in FORBIDDEN.finditer(text):
            self._extend(text[done : bad.start()])
            if not self._recover:
                return self._problem(text, bad.start())
            self._repair(bad[0])
            done = bad.end()
        self._extend(text[done:])
        return None

    def _extend(self, text: str) -> None:
        encoded = text.encode()
        self.data += encoded
        if missing := _OPENING_BYTES - len(self.opening):
            self.opening += (encoded if self.opening else _without_blanks(encoded))[:missing]

    def _problem(self, text: str, index: int) -> Problem:
        if not _is_stray_byte(text[index]):
            return Problem("character", f"{ord(text[index]):04X}", at=self.end)
        rest = text[index : index + 4].encode("utf-8", "surrogateescape")
        sequence = _SEQUENCE.match(rest)
        shown = sequence[0] if sequence else rest[:1]
        return Problem("encoding", " ".join(f"0x{byte:02X}" for byte in shown), at=self.end)

    def _repair(self, character: str) -> None:
        original = character.encode("utf-8", "surrogateescape")
        is_stray = _is_stray_byte(character)
        replacement = original.decode("cp1252", "replace") if is_stray else "\ufffd"
        self._repairs["encoding" if is_stray else "character"] += 1
        self._extend(replacement)
        added = len(replacement.encode()) - len(original)
        self._growth.append((self.end, self._growth[-1][1] + added))

    def discard(self, position: int) -> None:
        """Forgets what lies before `position`."""
        self._line, self._column = self.line_and_column(position)
        self._cursor = position, self._line
        self._is_after_return = self._follows_return(position)
        del self.data[: position - self.start]
        del self._growth[: self._growth_index(position)]
        self.start = position

    def resume(self, offset: int, line: int, column: int) -> None:
        """Gives the start of the data another place."""
        shift = offset - self.offset(self.start)
        later = [(max(at, self.start), added - shift) for at, added in self._growth]
        self._growth, self._line, self._column = later, line, column
        self._cursor = self.start, line

    def offset(self, position: int) -> int:
        index = self._growth_index(position) if len(self._growth) > 1 else 0
        return position - self._growth[index][1]

    def _growth_index(self, position: int) -> int:
        return bisect_right(self._growth, position, key=lambda growth: growth[0]) - 1

    def line_at(self, offset: int) -> int:
        index = bisect_right(self._growth, offset, key=lambda growth: growth[0] - growth[1]) - 1
        position = offset + self._growth[index][1]
        earlier, line = self._cursor if self._cursor[0] <= position else (self.start, self._line)
        self._cursor = position, line + self._line_ends(earlier, position)
        return self._cursor[1]

    def line_and_column(self, position: int) -> tuple[int, int]:
        before = self.read(self.start, position)
        line_start = max(before.rfind(b"\n"), before.rfind(b"\r")) + 1
        characters = len(before[line_start:].decode(errors="replace"))
        line = self._line + self._line_ends(self.start, position)
        return line, (1 if line_start else self._column) + characters

    def _line_ends(self, start: int, end: int) -> int:
        text = self.read(start, end)
        pairs = text.count(b"\r\n") + (text.startswith(b"\n") and self._follows_return(start))
        return text.count(b"\r") + text.count(b"\n") - pairs

    def _follows_return(self, position: int) -> bool:
        index = position - self.start
        return self.data[index - 1] == ord("\r") if index else self._is_after_return


# A leading byte, with at most as many continuation bytes as it announces.
_SEQUENCE = re.compile(
    rb"[\xc0-\xdf][\x80-\xbf]?|[\xe0-\xef][\x80-\xbf]{,2}|[\xf0-\xff][\x80-\xbf]{,3}"
)
_UNFINISHED = re.compile(rb"(?:[\xc0-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xff][\x80-\xbf]{,2})\Z")
_BLANKS = re.compile(rb"\A(?:[ \t\r\n]|\xef\xbb\xbf)+")


def _unfinished_length(chunk: bytes) -> int:
    unfinished = _UNFINISHED.search(chunk[-3:])
    return len(unfinished[0]) if unfinished else 0


def _without_blanks(text: bytes) -> bytes:
    return _BLANKS.sub(b"", text)


def _is_stray_byte(character: str) -> bool:
    return "\udc80" <= character <= "\udcff"
