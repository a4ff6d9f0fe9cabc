"""Cuts content into markup, text and references, and checks its syntax, with expat.

expat never sees a DTD, a namespace or a reference: it cannot say where an attribute is, drops
unknown entities from attribute values in silence, and cannot go on after an error. So each `&` is
masked by another byte, and whatever contains that byte is read again from the buffer.
"""

import re
from typing import NamedTuple
from xml.parsers import expat

from spex.source.characters import normalize_line_ends
from spex.source.dtd.references import REFERENCE
from spex.source.problems import Problem

_MASK = "\x7f"  # allowed in text, but not in a name
_WRAPPER = b"<_>"  # puts expat into an element, where any content is allowed
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_TAG_END = re.compile(rb"\s*/?>")
_NAME = re.compile(rb"[^\s>]*")


class RawAttribute(NamedTuple):
    at: int
    name: str
    literal_at: int
    literal: bytes


class Start(NamedTuple):
    at: int
    name: str
    attributes: list[RawAttribute]


class End(NamedTuple):
    at: int


class Text(NamedTuple):
    at: int
    text: str


class Reference(NamedTuple):
    at: int
    reference: bytes


class Comment(NamedTuple):
    at: int
    text: str


class Instruction(NamedTuple):
    at: int
    target: str
    data: str


Event = Start | End | Text | Reference | Comment | Instruction | Problem


class _Finished(Exception):
    """Stops expat."""


class MarkupReader:
    """Reads one top-level element, comment or instruction, or else the text of an entity."""

    def __init__(self, position: int, entity: str | None = None) -> None:
        self.fed = position  # expat has the input up to here
        self.consumed = position  # and has reported it up to here
        self.is_finished = False
        self.in_cdata = False
        self._entity = entity
        self._origin = position - len(_WRAPPER)
        self._open: list[str] = []
        self._empty_tag_end: int | None = None
        self._events: list[Event] = []
        self._data: bytes | bytearray = b""
        self._data_start = 0
        self._parser = parser = expat.ParserCreate("UTF-8")
        if hasattr(parser, "SetReparseDeferralEnabled"):
            parser.SetReparseDeferralEnabled(False)
        parser.Parse(_WRAPPER)
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.CommentHandler = self._comment
        parser.ProcessingInstructionHandler = self._instruction
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = self._toggle_cdata

    def read(self, data: bytes | bytearray, start: int, end: int) -> list[Event]:
        """The events up to the position `end`. `data` begins at the position `start`."""
        self._data, self._data_start, self._events = data, start, []
        unread, self.fed = data[self.fed - start : end - start], end
        try:
            self._parser.Parse(bytes(unread).replace(b"&", _MASK.encode()))
            self.consumed = max(self.consumed, self._position())
        except _Finished:
            self.is_finished = True
            del self._parser  # its handlers refer back to this reader
        except expat.ExpatError as error:
            self._events.append(self._problem(expat.ErrorString(error.code)))
        return self._events

    def _position(self) -> int:
        return self._origin + self._parser.CurrentByteIndex

    def _finish_at_top_level(self, closer: bytes, search_from: int) -> None:
        if not self._open and self._entity is None:
            found = self._data.index(closer, search_from - self._data_start)
            self.consumed = self._data_start + found + len(closer)
            raise _Finished

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        at, base = self._position(), self._data_start
        index = at - base + 1 + len(name.encode())
        raw = []
        for attribute in attributes:
            found = _ATTRIBUTE.match(self._data, index)
            assert found and found.lastindex
            literal_at, literal = found.start(found.lastindex), bytes(found[found.lastindex])
            raw.append(RawAttribute(base + found.start(1), attribute, base + literal_at, literal))
            index = found.end()
        tag_end = _TAG_END.match(self._data, index)
        assert tag_end
        self._empty_tag_end = base + index if tag_end[0].endswith(b"/>") else None
        self._open.append(name)
        self._events.append(Start(at, name, raw))

    def _end(self, name: str) -> None:
        at, self._empty_tag_end = self._empty_tag_end or self._position(), None
        if not self._open:  # the wrapper
            self.consumed = at
            raise _Finished
        self._open.pop()
        self._events.append(End(at))
        self._finish_at_top_level(b">", at)

    def _toggle_cdata(self) -> None:
        self.in_cdata = not self.in_cdata

    def _text(self, text: str) -> None:
        at = self._position()
        index = at - self._data_start
        if text == "\n" and self._entity:  # a carriage return here was a character reference
            text = "\r\n" if self._data.startswith(b"\r\n", index) else chr(self._data[index])
        if _MASK not in text:
            self._events.append(Text(at, text))
            return
        raw = bytes(self._data[index : index + len(text.encode())])
        for number, part in enumerate([raw] if self.in_cdata else REFERENCE.split(raw)):
            if part:
                self._events.append(Reference(at, part) if number % 2 else Text(at, part.decode()))
            at += len(part)

    def _comment(self, masked: str) -> None:
        at = self._position()
        self._events.append(Comment(at, self._between(at + len("<!--"), b"-->")))
        self._finish_at_top_level(b"-->", at + len("<!--"))

    def _instruction(self, target: str, masked: str) -> None:
        at = self._position()
        data = self._between(at + len(f"<?{target}".encode()), b"?>").lstrip(" \t\r\n")
        self._events.append(Instruction(at, target, data))
        self._finish_at_top_level(b"?>", at + len("<?"))

    def _between(self, position: int, closer: bytes) -> str:
        index = position - self._data_start
        text = self._data[index : self._data.index(closer, index)].decode()
        return text if self._entity else normalize_line_ends(text)

    def _problem(self, message: str) -> Problem:
        at = self._origin + self._parser.ErrorByteIndex
        index = at - self._data_start
        errors = expat.errors
        if message == errors.XML_ERROR_TAG_MISMATCH:
            name = _NAME.match(self._data, index)
            assert name
            if self._entity and (not self._open or name[0] == b"_"):
                return Problem("unbalanced-entity", self._entity)
            return Problem("mismatch", name[0].decode(), self._open[-1], at=at - len("</"))
        if message == errors.XML_ERROR_DUPLICATE_ATTRIBUTE:
            attribute = _ATTRIBUTE.match(self._data, index - 1)
            assert attribute
            return Problem("duplicate-attribute", attribute[1].decode(), at=at)
        if message == errors.XML_ERROR_MISPLACED_XML_PI:
            return Problem("misplaced-declaration", at=at)
        before = self._data[max(index - 2, 0) : index]
        found = self._data[index : index + 4].decode(errors="replace")[:1]
        if before == b"]]" and found == ">":
            return Problem("cdata-end", at=at - 2)
        if before == b"--":
            return Problem("double-hyphen", at=at - 2)
        if before == b"<!" and found == "D" and self._open:
            return Problem("misplaced-doctype", at=at - 2)
        return Problem("syntax", f"{found!r} is not allowed here", at=at)


def entity_events(name: str, text: bytes) -> list[Event]:
    """[43] content, as the replacement text of an entity must be."""
    reader = MarkupReader(0, name)
    events = reader.read(text + b"</_>", 0, len(text) + len("</_>"))
    if not reader.is_finished or reader.consumed != len(text):
        events.append(Problem("unbalanced-entity", name))
    return events
