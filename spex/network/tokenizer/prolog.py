"""What lies outside the elements: blanks, XML declarations, DOCTYPEs and stray text."""

import re
from collections import Counter

from spex.network.tokenizer.buffer import Buffer
from spex.options import Reading
from spex.source.dtd.doctypes import Doctypes
from spex.source.dtd.model import Dtd
from spex.source.problems import Problem

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_BLANKS = re.compile(rb"[ \t\r\n]+")
_DECLARATION_START = re.compile(rb"<\?xml[ \t\r\n?]")
# [23] XMLDecl
_DECLARATION = re.compile(
    rb"""<\?xml \s+ version \s*=\s* (["']) (?P<version>1\.[0-9]+) \1
    (?: \s+ encoding \s*=\s* (["']) [A-Za-z][\w.\-]* \3 )?
    (?: \s+ standalone \s*=\s* (["']) (?P<standalone>yes|no) \4 )? \s* \?>""",
    re.VERBOSE,
)
_MARKUP_START = re.compile(rb"<(?:[A-Za-z_:?!\x80-\xff]|\Z)")
_EXCERPT_BYTES = 40
_STRAY_TAIL_BYTES = 16
_LONGEST_ADDRESS = 256
_WORD = re.compile(rb"<([A-Za-z][^ \t\r\n<>]{,%d})" % (_LONGEST_ADDRESS - 1))
# After these comes the identifier of a MIME part, which may look like a tag.
_BEFORE_IDENTIFIER = (b"content-id:", b'start="')


class Prolog:
    """[22] prolog and [27] Misc, for any number of documents in a row."""

    def __init__(
        self, reading: Reading, buffer: Buffer, doctypes: Doctypes, repairs: Counter[str]
    ) -> None:
        self.position = 0
        self.has_element = False
        self.awaits_element = False  # a declaration or a DOCTYPE has begun a document
        self._reading = reading
        self._buffer = buffer
        self._doctypes = doctypes
        self._repairs = repairs
        self._dtd: Dtd | None = None
        self._standalone = False
        self._declaration_at = 0  # the only place where --strict allows it
        self._doctype_fed = 0  # how much of an unfinished DOCTYPE `_doctypes` has
        self.in_stray_text = False
        self._stray_tail = b""  # the last bytes that were skipped
        self.is_xml_1_1 = False

    def find_markup(self, final: bool) -> bool:
        """Moves to the next element, comment or instruction, or else as far as the input allows."""
        while (index := self.position - self._buffer.start) < len(self._buffer.data):
            length = self._skip(self._buffer.data, index, final)
            if not length:
                return length == 0
            self.position += length
        return False

    def enter_element(self) -> Dtd:
        """Notes a top-level element, and gives the DTD that applies to it."""
        self.has_element, self.awaits_element = True, False
        return self._dtd or self._doctypes.implied()

    def _offset(self) -> int:
        return self._buffer.offset(self.position)

    def _skip(self, data: bytearray, index: int, final: bool) -> int | None:
        """How many bytes to skip: 0 at markup, None if that needs more input."""
        strict = self._reading.strict
        if self.in_stray_text:
            length = self._stray_length(data, index, final)
            if length != 0:
                return length and self._take_stray_text(data, index, length)
            self.in_stray_text = False
        if blanks := _BLANKS.match(data, index):
            return len(blanks[0])
        ahead = bytes(data[index : index + len("<!DOCTYPE")])
        if ahead.startswith(_BYTE_ORDER_MARK) and not (strict and self._offset()):
            self._declaration_at = self._offset() + len(_BYTE_ORDER_MARK)
            return len(_BYTE_ORDER_MARK)
        if ahead == b"<!DOCTYPE":
            return self._doctype(data, index, final)
        if b"<!DOCTYPE".startswith(ahead) or b"<?xml".startswith(ahead):
            return None
        if _DECLARATION_START.match(ahead):
            return self._declaration(data, index)
        if ahead.startswith(b"</"):
            raise Problem("stray-end-tag", at=self.position)
        if ahead.startswith(b"<![") or not _MARKUP_START.match(ahead):
            return self._stray_text(data, index, final)
        if strict and self.has_element and ahead[1] not in b"!?":
            raise Problem("second-root", at=self.position)
        return 0

    def _declaration(self, data: bytearray, index: int) -> int | None:
        if self._reading.strict and self._offset() != self._declaration_at:
            raise Problem("misplaced-declaration", at=self.position)
        end = data.find(b">", index)
        if (len(data) if end < 0 else end) - index > (limit := self._reading.max_token_bytes):
            raise Problem("token-bytes", limit, "the XML declaration", at=self.position)
        if end < 0:
            return None
        declaration = _DECLARATION.fullmatch(data, index, end + 1)
        if not declaration:
            raise Problem("declaration", at=self.position)
        self._dtd, self._standalone = None, declaration["standalone"] == b"yes"
        self.awaits_element, self.is_xml_1_1 = True, declaration["version"] == b"1.1"
        return end + 1 - index

    def _doctype(self, data: bytearray, index: int, final: bool) -> int | None:
        if self._reading.strict and (self._dtd or self.has_element):
            raise Problem("misplaced-doctype", at=self.position)
        more, self._doctype_fed = bytes(data[index + self._doctype_fed :]), len(data) - index
        try:
            result = self._doctypes.feed(more, final, self._standalone)
        except Problem as problem:
            problem.at += self.position
            raise
        if result is None:
            return None
        length, self._dtd = result
        self._doctype_fed, self.awaits_element = 0, True
        self._repairs["dtd"] += self._dtd.is_repaired
        return length

    def _stray_length(self, data: bytearray, index: int, final: bool) -> int | None:
        """How many bytes to skip before markup, or None if more must come. <a@b> is no markup."""
        if (bracket := data.find(b"<", index)) != index:
            return (bracket if bracket >= 0 else len(data)) - index
        if index + 1 == len(data):
            return 1 if final else None
        if word := _WORD.match(data, index):
            if word.end() == len(data) and len(word[1]) < _LONGEST_ADDRESS and not final:
                return None
            if b"@" in word[1] or b"://" in word[1]:
                return 1
        is_identifier = self._stray_tail.rstrip(b" ").lower().endswith(_BEFORE_IDENTIFIER)
        return int(is_identifier or not _MARKUP_START.match(data, index))

    def _take_stray_text(self, data: bytearray, index: int, length: int) -> int:
        self._stray_tail = (self._stray_tail + data[index : index + length])[-_STRAY_TAIL_BYTES:]
        return length

    def _stray_text(self, data: bytearray, index: int, final: bool) -> int | None:
        if self._reading.recover:
            self._repairs["outside-text"] += 1
            self.in_stray_text, self._stray_tail = True, b""
            return self._take_stray_text(data, index, 1)
        excerpt, newline, _ = data[index : index + _EXCERPT_BYTES].partition(b"\n")
        if not (newline or final or len(excerpt) == _EXCERPT_BYTES):
            return None  # a forbidden character may yet show that this is a binary file
        shown = excerpt.decode(errors="ignore").rstrip("\r")
        raise Problem("outside-text", shown, at=self.position)
