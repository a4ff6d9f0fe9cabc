"""From UTF-8 bytes to tokens, for the Python engine. Tokens and offsets equal the native ones."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Protocol

from spex.errors import ConversionError, EvaluationError, OneOfMany, SchemaError
from spex.network.tokenizer import markup
from spex.network.tokenizer.buffer import Buffer
from spex.network.tokenizer.elements import Attribute, OpenElements, Tag
from spex.network.tokenizer.prolog import Prolog
from spex.options import Reading
from spex.source.dtd.doctypes import Doctypes
from spex.source.dtd.model import Dtd
from spex.source.dtd.references import HIGH_SURROGATE, REFERENCE, SURROGATE_BYTES, References
from spex.source.problems import XINCLUDE, Problem, error_for, include_warning, repair_report

__all__ = ["Attribute", "Handler", "Tag", "Tokenizer"]

_SLICE_BYTES = 16 << 10
_MAX_PARSED_ENTITIES = 4096
_LONG_TOKEN_BYTES = 64 << 10
_TAG_NAME = re.compile(rb"<[/?]?([\w.:\-\x80-\xff]*)")
_TAG = re.compile(rb"""<(?:[^>"']+|"[^"]*"|'[^']*')*+>""")
# How markup starts, what it is called, and what it cannot end without. The longest start is first.
_MARKUP = (
    (b"<!DOCTYPE", "the DOCTYPE", b">"),
    (b"<!--", "a comment", b"--"),
    (b"<?", "a processing instruction", b"?>"),
    (b"<", "a tag", b">"),
)


class Handler(Protocol):
    """Pieces of text with no other token between them form one text node."""

    def start_element(self, tag: Tag, /) -> None: ...

    def end_element(self) -> None: ...

    def text(self, piece: str, offset: int, /) -> None: ...

    def comment(self, text: str, offset: int, /) -> None: ...

    def instruction(self, target: str, data: str, offset: int, /) -> None: ...


_Chunk = bytes | bytearray | memoryview


class Tokenizer:
    """Delivers each token once it is complete. After an exception, further input is ignored."""

    def __init__(self, handler: Handler, reading: Reading, warn: Callable[[str], None]) -> None:
        self.bytes = 0
        self.tokens = 0  # a text node counts once, in however many pieces it comes
        self._handler = handler
        self._reading = reading
        self._warn = warn
        self._repairs: Counter[str] = Counter()
        self._buffer = Buffer(reading.recover, self._repairs)
        self._prolog = Prolog(reading, self._buffer, Doctypes(reading, warn), self._repairs)
        self._references = References(reading, Dtd(reading, warn, False), self._repairs)
        self._elements = OpenElements(reading, self._references, self._repairs)
        self._reader: markup.MarkupReader | None = None  # None between top-level nodes
        self._parsed_entities: dict[bytes, list[markup.Event]] = {}
        self._root = ""
        self._includes = 0
        self._in_text = False
        self._is_stopped = False

    def feed(self, chunk: _Chunk) -> None:
        view = memoryview(chunk).cast("B")
        if not self._is_stopped:
            self.bytes += len(view)
        for start in range(0, len(view), _SLICE_BYTES):
            self._take(view[start : start + _SLICE_BYTES], final=False)

    def close(self) -> None:
        self._take(memoryview(b""), final=True)
        self._is_stopped = True
        if self._repairs.total():
            self._warn(repair_report(self._repairs))
            self._repairs.clear()

    def stop(self) -> None:
        """Ignores all further input, errors included. The handler may call this."""
        self._is_stopped = True

    def place(self) -> tuple[int, int, int]:
        """The offset, line and column up to which the input is tokenized."""
        position = self._buffer.start
        return self._buffer.offset(position), *self._buffer.line_and_column(position)

    def line_at(self, offset: int) -> int:
        """The line of an offset in the current token."""
        return self._buffer.line_at(offset)

    def is_after_markup(self) -> bool:
        in_cdata = self._reader and self._reader.in_cdata
        in_text = self._in_text or in_cdata or self._prolog.in_stray_text
        return self._buffer.is_empty() and not (self._is_stopped or in_text)

    def resume(self, offset: int, line: int, column: int, expanded: int) -> None:
        if not self._is_stopped:
            self._buffer.resume(offset, line, column)
            self._references.resume(expanded)

    def expansion(self) -> tuple[int, int]:
        return self._references.expanded, self._references.headroom

    def _take(self, piece: memoryview, final: bool) -> None:
        if self._is_stopped:
            return
        try:
            bad_character = self._buffer.append(piece.tobytes(), final)
            self._advance(final and not bad_character)
            if bad_character:
                raise bad_character
            if final:
                self._check_end()
        except Problem as problem:
            if not self._is_stopped:
                self._is_stopped = True
                raise self._error(problem) from None
        except BaseException:
            self._is_stopped = True
            raise

    def _advance(self, final: bool) -> None:
        buffer, prolog = self._buffer, self._prolog
        while self._reader or prolog.find_markup(final):
            reader = self._reader = self._reader or markup.MarkupReader(prolog.position)
            if self._may_progress(reader) or final:
                self._deliver(reader.read(buffer.data, buffer.start, self._readable_end(reader)))
            if self._is_stopped:
                return
            prolog.position = reader.consumed
            if not reader.is_finished:
                self._check_unfinished_token(reader.consumed)
                break
            self._reader = None
        buffer.discard(prolog.position)

    def _readable_end(self, reader: markup.MarkupReader) -> int:
        """Keeps back an unfinished reference, so that none is split over two pieces of text."""
        buffer = self._buffer
        index = buffer.data.rfind(b"&", reader.fed - buffer.start)
        last = REFERENCE.fullmatch(buffer.data, index) if index >= 0 else None
        end = len(buffer.data)
        if last and not last[0].endswith(b";") and len(last[0]) <= self._reading.max_name_bytes + 1:
            end = index
        half = buffer.data[max(reader.fed - buffer.start, end - SURROGATE_BYTES) : end]
        if self._reading.recover and re.fullmatch(HIGH_SURROGATE, half):
            end -= SURROGATE_BYTES
        return buffer.start + end

    def _may_progress(self, reader: markup.MarkupReader) -> bool:
        """expat reads an unfinished token again with each piece, so a long one waits."""
        if reader.fed - reader.consumed < _LONG_TOKEN_BYTES:
            return True
        data = self._buffer.data
        closer = next(closer for start, _, closer in _MARKUP if data.startswith(start))
        return closer in data[-3 * _SLICE_BYTES - 16 :]

    def _check_unfinished_token(self, at: int) -> None:
        reading, buffer = self._reading, self._buffer
        index, size = at - buffer.start, buffer.end - at
        if size > reading.max_name_bytes:
            name = _TAG_NAME.match(buffer.data, index, index + reading.max_name_bytes + 3)
            if name and len(name[1]) > reading.max_name_bytes:
                raise Problem("name-bytes", reading.max_name_bytes, at=buffer.start + name.start(1))
        if size > reading.max_token_bytes + _LONG_TOKEN_BYTES:
            raise Problem("token-bytes", reading.max_token_bytes, self._markup_at(at), at=at)

    def _markup_at(self, at: int) -> str | None:
        ahead = self._buffer.read(at, at + len("<!DOCTYPE"))
        return next((what for start, what, _ in _MARKUP if ahead.startswith(start)), None)

    def _check_end(self) -> None:
        end = self._buffer.end
        if self._reader and self._reader.in_cdata:
            raise Problem("truncated", "a CDATA section", at=end)
        if what := self._markup_at(self._prolog.position):
            raise Problem("truncated", what, at=end)
        if self._elements.names:
            raise Problem("unclosed", self._elements.names[-1], at=end)
        if not self._prolog.has_element:
            raise Problem("no-element" if self._buffer.opening else "empty", at=end)
        if self._prolog.awaits_element:
            raise Problem("truncated", "the prolog of a further document", at=end)

    def _deliver(self, events: list[markup.Event]) -> None:
        for index, event in enumerate(events):
            try:
                if isinstance(event, markup.Reference):
                    self._expand(event)
                else:
                    self._handle(event, self._buffer.offset, in_entity=False)
            except (ConversionError, EvaluationError, SchemaError) as error:
                # The handler cannot go on. As in the native engine, the place is the tag's end.
                at = self._end_of_tag(events[: index + 1])
                error.line, error.column = self._buffer.line_and_column(at)
                error.offset = self._buffer.offset(at)
                raise
            if self._is_stopped:
                return

    def _end_of_tag(self, events: list[markup.Event]) -> int:
        """Where the last event's tag ends. For an empty element, the event before it tells."""
        data, start = self._buffer.data, self._buffer.start
        *_, before, event = None, *events
        if isinstance(event, markup.End) and isinstance(before, markup.Start):
            tag = _TAG.match(data, before.at - start)
            if tag and tag[0].endswith(b"/>"):
                return start + tag.end()
        tag = _TAG.match(data, event.at - start)
        return start + tag.end() if tag else event.at

    def _expand(self, outermost: markup.Reference) -> None:
        """Everything inside an entity has the place of the outermost reference."""
        offset = self._buffer.offset(outermost.at)
        waiting: list[markup.Event] = [outermost]  # last first
        try:
            while waiting and not self._is_stopped:
                event = waiting.pop()
                if not isinstance(event, markup.Reference):
                    self._handle(event, lambda _: offset, in_entity=True)
                    continue
                meaning = self._references.resolve(event.reference)
                if isinstance(meaning, bytes):
                    self._text(meaning.decode(), offset)
                    continue
                if event is outermost:
                    self._references.charge(meaning.size, offset)
                if meaning.needs_parsing:
                    waiting += reversed(self._parse_entity(event.reference, meaning.text))
                elif meaning.text:
                    self._text(meaning.text.decode(), offset)
        except Problem as problem:
            problem.at = outermost.at
            raise

    def _parse_entity(self, reference: _Chunk, text: _Chunk) -> list[markup.Event]:
        key = bytes(text)
        if key not in self._parsed_entities:
            if len(self._parsed_entities) == _MAX_PARSED_ENTITIES:
                self._parsed_entities.clear()
            self._parsed_entities[key] = markup.entity_events(str(reference[1:-1], "utf-8"), key)
        return self._parsed_entities[key]

    def _handle(
        self, event: markup.Event, offset_of: Callable[[int], int], in_entity: bool
    ) -> None:
        match event:
            case markup.Text(at, text):
                self._text(text, offset_of(at))
            case markup.Start():
                if not self._elements.names:
                    self._enter_top_level_element(event)
                tag = self._elements.open(event, offset_of, in_entity)
                if tag.uri == XINCLUDE and tag.name.rpartition(":")[2] == "include":
                    self._note_include(tag)
                self._count_markup()
                self._handler.start_element(tag)
            case markup.End():
                self._elements.close()
                self._count_markup()
                self._handler.end_element()
            case markup.Comment(at, text):
                self._check_size(text, "a comment", at)
                self._count_markup()
                self._handler.comment(text, offset_of(at))
            case markup.Instruction(at, target, data):
                if len(target.encode()) > self._reading.max_name_bytes:
                    raise Problem("name-bytes", self._reading.max_name_bytes, at=at + len("<?"))
                if ":" in target and self._reading.strict:
                    raise Problem("name", target, at=at + len("<?"))
                self._check_size(data, "a processing instruction", at)
                self._count_markup()
                self._handler.instruction(target, data, offset_of(at))
            case Problem():
                raise event

    def _enter_top_level_element(self, start: markup.Start) -> None:
        self._root, self._references.is_xml_1_1 = start.name, self._prolog.is_xml_1_1
        try:
            self._references.dtd = self._prolog.enter_element()
        except Problem as problem:
            problem.at = start.at
            raise

    def _note_include(self, tag: Tag) -> None:
        self._includes += 1
        if self._includes <= OneOfMany.MOST and not self._reading.is_own_xml:
            href = next((each.value for each in tag.attributes if each.name == "href"), "")
            self._warn(include_warning(href, self._reading))

    def _check_size(self, text: str, what: str, at: int) -> None:
        if len(text.encode()) > self._reading.max_token_bytes:
            raise Problem("token-bytes", self._reading.max_token_bytes, what, at=at)

    def _count_markup(self) -> None:
        self.tokens += 1
        self._in_text = False

    def _text(self, piece: str, offset: int) -> None:
        self.tokens += not self._in_text
        self._in_text = True
        self._handler.text(piece, offset)

    def _error(self, problem: Problem) -> Exception:
        buffer, names = self._buffer, self._elements.names
        line, column = buffer.line_and_column(problem.at)
        place = (line, column, buffer.offset(problem.at), names[-1] if names else None)
        opening = buffer.opening.decode(errors="ignore")
        return error_for(problem.code, problem.details, place, self._root, opening)
