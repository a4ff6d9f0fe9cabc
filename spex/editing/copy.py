"""The output of an edit: stretches of the original, and new text between them."""

from __future__ import annotations

from collections.abc import Callable

from spex.editing.changes import Refused
from spex.editing.original import FULL, STEP_BYTES, Original, Walk


class Copy:
    def __init__(self, original: Original) -> None:
        self._original = original
        self._pieces: list[bytes] = []
        self.size = 0  # of what waits to be taken
        self.is_changed = False
        self.line_start = -1  # where the last line that was taken along has ended
        self._tail = b""  # the last two bytes, as UTF-8
        self._near_seam = 0  # how many more bytes could join those before the last change

    @property
    def last_byte(self) -> int:
        return self._tail[-1] if self._tail else 0

    def take(self) -> bytes:
        pieces, self._pieces, self.size = self._pieces, [], 0
        return b"".join(pieces)

    def keep(self, end: int) -> None:
        if end > self._original.cursor:
            self.add(*self._original.take(end))

    def keep_long(self, end: int) -> Walk[None]:
        while end - self._original.cursor > STEP_BYTES:
            self.keep(self._original.cursor + STEP_BYTES)
            yield FULL
        self.keep(end)

    def drop(self, end: int) -> None:
        if end > self._original.cursor:
            self._original.skip(end)
            self.mark_seam()

    def mark_seam(self) -> None:
        self.is_changed, self._near_seam = True, 2

    def insert(self, text: str, spell: Callable[[str, str], bytes]) -> None:
        if text:
            self.mark_seam()
            self.add(text.encode(), spell(text, self._original.codec))
            self.mark_seam()

    def add(self, utf8: bytes, raw: bytes) -> None:
        if self._near_seam > 0 and utf8:
            if b"]]>" in self._tail + utf8[:2]:
                raise Refused("the texts that would meet here form ]]>")
            if self._near_seam == 2 and self._tail[-1:] + utf8[:1] == b"\r\n":
                raise Refused("the line ends that would meet here read as one")
            self._near_seam -= len(utf8)
        self._tail = utf8[-2:] if len(utf8) > 1 else self._tail[-1:] + utf8 if utf8 else self._tail
        self._pieces.append(raw)
        self.size += len(raw)
