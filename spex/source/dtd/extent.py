"""Finds the end of a DOCTYPE that arrives in pieces, in linear time, even if it is broken."""

import re

_IN_HEAD = re.compile(rb"""["'\[<>]""")
_IN_SUBSET = re.compile(rb"""["'<\]]""")
_NOT_BLANK = re.compile(rb"[^ \t\r\n]")
_SUBSET_END = re.compile(rb"][ \t\r\n]*>")
_ELEMENT_START = re.compile(rb"<[^!?]")


class DoctypeExtent:
    """Skips literals, comments and instructions, and leaves the grammar to the DTD's reader."""

    def __init__(self) -> None:
        self.text = bytearray()
        self._at = len(b"<!DOCTYPE")
        self._subset: int | None = None  # where the internal subset starts
        self._closer = b""  # what ends the literal, comment or instruction that `_at` is in
        self._after_bracket = False
        self._is_broken = False

    def feed(self, more: bytes, final: bool) -> int | None:
        """The length of the DOCTYPE, once that is known."""
        self.text += more
        if not self._is_broken and (length := self._follow_grammar()):
            return length
        if final and not self._is_broken:
            self._give_up()
        return self._guess() if self._is_broken else None

    def _follow_grammar(self) -> int | None:
        text = self.text
        while not self._is_broken:
            if self._closer:
                if not self._skip_to_closer():
                    return None
                continue
            pattern = _IN_HEAD if self._subset is None else _IN_SUBSET
            found = (_NOT_BLANK if self._after_bracket else pattern).search(text, self._at)
            if not found:
                self._at = len(text)
                return None
            self._at = found.start()
            self._after_bracket = False
            ahead = bytes(text[self._at : self._at + 4])
            if found[0] == b">":
                return found.end()
            if found[0] == b"<":
                if self._subset is None:
                    return self._at
                if ahead in (b"<", b"<!", b"<!-"):
                    return None
                self._enter_markup(ahead)
                continue
            if found[0] in b"\"'":
                self._closer = bytes(found[0])
            elif found[0] == b"[" and self._subset is None:
                self._subset = self._at
            self._after_bracket = found[0] == b"]"
            self._at += 1
        return None

    def _enter_markup(self, ahead: bytes) -> None:
        if ahead == b"<!--":
            self._closer, self._at = b"-->", self._at + 4
        elif ahead.startswith(b"<?"):
            self._closer, self._at = b"?>", self._at + 2
        elif ahead.startswith(b"<!"):
            self._at += 2
        else:
            self._give_up()

    def _skip_to_closer(self) -> bool:
        found = self.text.find(self._closer, self._at)
        if found < 0:
            self._at = max(self._at, len(self.text) - 2)
            return False
        after = found + len(self._closer)
        if self._closer in b"\"'" and self._subset is not None:
            if after == len(self.text):
                self._at = found
                return False
            if self.text[after] not in b" \t\r\n>":  # a quote is missing somewhere before
                self._give_up()
                return True
        self._closer, self._at = b"", after
        return True

    def _give_up(self) -> None:
        self._is_broken = True
        self._at = self._subset or len(b"<!DOCTYPE")

    def _guess(self) -> int | None:
        """A broken DOCTYPE ends at the first `]>`, or else before the first tag."""
        start, self._at = self._at, max(self._at, len(self.text) - 1)
        tag = _ELEMENT_START.search(self.text, start)
        if not tag:
            return None
        end = _SUBSET_END.search(self.text, self._subset or 0, tag.start())
        return end.end() if end else tag.start()
