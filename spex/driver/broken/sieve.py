"""UTF-8 in, and the same without its broken records out.

A pass with no query, the *checker*, reads ahead. Input is let through up to the start of the
record that is open there. After an error the record is left out, and a new checker starts from a
cut at the next one. So the query has one pass over a well-formed document, and positions, totals
and steps between records are as if the broken ones had never been there.

An open record is held, on disk if it is large. One whose end tag is missing stays open up to the
end of its parent, since only that proves that the records after it are not its children.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from spex.driver.broken.extent import (
    LONGEST_ENTRY,
    Markup,
    end_of_record,
    has_spare_end_tag,
    is_root,
    is_wrapper,
    markup_from,
)
from spex.driver.broken.held import Held
from spex.driver.broken.scope import Scope, State
from spex.errors import LimitError, PlacedError, XMLError
from spex.source.cut import Cut, Excerpt, InputPlace

if TYPE_CHECKING:
    from spex.engine import Pass
    from spex.source.chunks import Chunk

_FIRST_STEP, _LARGEST_STEP = 4 << 10, 256 << 10
_BLANKS = rb"(?:\s|\xef\xbb\xbf)*+"
_PROLOG = re.compile(rb"<(?:\?xml\s|(!DOCTYPE))")
_STARTS_WITH_PROLOG = re.compile(_BLANKS + _PROLOG.pattern)
_NO_ELEMENT = re.compile(rb"(?s)(?:%s(?>\Z|<!--.*?-->|<\?.*?\?>))*+" % _BLANKS)
_UP_TO_LAST_CDATA = re.compile(rb"(?s)(?:[^<]*+(?><!\[CDATA\[.*?\]\]>))*+")
_START_TAG = re.compile(rb"""<([^\s/>]+)(?:[^>"']+|"[^"]*"|'[^']*')*+>""")
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_NO_NODE = b"<![CDATA[]]>"  # After it, an engine holds no unread text, and so can resume.
_NOT_CLOSED = "a tag, a quote or a comment in this record is not closed"


class Gap(NamedTuple):
    """An engine reads `patch` in the place of what is left out, and goes on at `place`."""

    patch: bytes
    place: InputPlace


class Damage(NamedTuple):
    place: InputPlace  # of the text
    reason: str
    text: bytes
    is_last: bool  # whether the input ends in it


class _Open(NamedTuple):
    name: bytes
    tag: Excerpt
    state: State


T = TypeVar("T")
Sifted: TypeAlias = bytes | Gap | Damage
_Steps: TypeAlias = Generator[Sifted | None, None, T]  # None waits for more input.


class Sieve:
    """Leaves out damage. Only input that is broken before its first element is an XMLError.

    Attributes:
        has_element: Whether it has let one through.
    """

    def __init__(
        self,
        start_checker: Callable[[], Pass],
        scope: Scope,
        find_rare: Callable[[bytes], int],
        max_memory: int,
    ) -> None:
        """`find_rare` is `Search.find_rare_markup`."""
        self._start_checker, self._scope, self._find_rare = start_checker, scope, find_rare
        self._held = Held(max_memory)
        self._place = InputPlace()  # up to which the input is dealt with; always outside markup
        self._open: list[_Open] = []  # the elements that are open at `_place`
        self._sound_since = 0  # the end of the latest damage
        self._doctype = b""
        self._prolog: list[Sifted] | None = None  # It waits for an element that is not broken.
        self._wrappers: set[int] = set()
        self._unclosed: set[int] = set()  # Checking each up to the error would be quadratic.
        self.has_element = self._has_met_element = self._has_ended = False
        self._steps = self._sift()

    def feed(self, piece: Chunk) -> Iterator[Sifted]:
        self._held.append(piece)
        while (sifted := next(self._steps, None)) is not None:
            yield sifted

    def close(self) -> Iterator[Sifted]:
        self._held.is_complete = True
        yield from self.feed(b"")
        self._held.close()

    def _sift(self) -> _Steps[None]:
        while not self._has_ended and (fault := (yield from self._check())):
            error, offsets = fault
            record = yield from self._pass_to_record(offsets)
            if record is None:
                yield from self._skip_outside_records(error, offsets)
                continue
            tag = yield from markup_from(self._held, record)
            if (yield from self._proves_wrapper(tag)):
                continue
            if isinstance(error, XMLError) and record not in self._unclosed:
                self._unclosed.update(each for each in offsets if each > record)
            yield from self._skip_record(tag, error)

    def _check(self) -> _Steps[tuple[PlacedError, list[int]] | None]:
        """Checks up to the next error, and returns it with the offsets of the open elements."""
        held, fed, step, checker = self._held, self._place.offset, _FIRST_STEP, self._new_checker()
        while True:
            data = held.read(fed, fed + step)
            if not (size := self._size_to_check(data)):
                if len(data) < step and not held.is_complete:
                    yield None
                    continue
                size = len(data) if len(data) < step else max(data.rfind(b"<"), 0) or step
            step = min(2 * step, _LARGEST_STEP) if 2 * size > len(data) else _FIRST_STEP
            try:
                checker.feed(memoryview(data)[:size]) if data else checker.close()
            except (XMLError, LimitError) as error:
                return error.with_traceback(None), checker.open_elements()
            fed, offsets = fed + size, checker.open_elements()
            record = yield from self._pass_to_record(offsets)
            if (
                record is not None
                and not self._open
                and fed - record > LONGEST_ENTRY > fed - size - record - 1
            ):
                yield from self._proves_wrapper((yield from markup_from(held, record)))
            if record in self._unclosed:
                return XMLError(_NOT_CLOSED), offsets
            if record is None and (not data or checker.is_after_markup()):
                yield from self._pass(fed, self._ancestors(offsets)[0])
            if not data:
                return None

    def _proves_wrapper(self, tag: Markup) -> _Steps[bool]:
        """Whether what was guessed to be a record has records as its children. That is noted."""
        if not self._scope.is_guessed:
            return False
        held, parent = self._held, self._open[-1].name if self._open else None
        if verdict := (yield from is_wrapper(held, tag, parent) if parent else is_root(held, tag)):
            self._wrappers.add(tag.start)
            self._unclosed.discard(tag.start)
        return verdict

    def _size_to_check(self, data: bytes) -> int:
        """How much to check: up to a ">". A declaration or a DOCTYPE passes alone, to be noted."""
        at = self._place.offset
        if not self._open and _STARTS_WITH_PROLOG.match(self._held.read(at, at + _FIRST_STEP)):
            return data.find(b">") + 1
        prolog = _PROLOG.search(data, rare) if (rare := self._find_rare(data)) >= 0 else None
        return data.rfind(b">", 0, prolog.start() if prolog else None) + 1 or data.find(b">") + 1

    def _new_checker(self) -> Pass:
        checker = self._start_checker()
        if self._place.offset:
            ancestors = tuple(each.tag for each in self._open)
            cut = Cut(self._place.offset, self._place, (Excerpt(0, self._doctype),), ancestors)
            is_after_element = self._has_met_element and not ancestors
            checker.feed(cut.preamble + b"<_/>" * is_after_element)
            checker.resume(*cut.place, 0)
        return checker

    def _ancestors(self, offsets: list[int]) -> tuple[list[_Open], int | None]:
        """The open elements outside any record, and the offset of the open record."""
        known = sum(1 for _ in takewhile(self._place.offset.__gt__, offsets))
        ancestors = self._open[:known]
        for offset in offsets[known:]:
            if not (tag := self._start_tag_at(offset)):
                break  # It lies in an entity.
            state = self._state_of(tag[1], ancestors, offset)
            if self._scope.is_record(state):
                return ancestors, offset
            ancestors.append(_Open(tag[1], Excerpt(offset, tag[0]), state))
        return ancestors, None

    def _start_tag_at(self, offset: int) -> re.Match[bytes] | None:
        size = 256
        while (text := self._held.read(offset, offset + size)).startswith(b"<"):
            if (tag := _START_TAG.match(text)) or len(text) < size:
                return tag
            size *= 4
        return None

    def _state_of(self, name: bytes, ancestors: list[_Open], offset: int) -> State:
        parent = self._state_inside(ancestors)
        if offset in self._wrappers:
            return parent if ancestors else self._scope.state(parent, name)
        if self._scope.is_guessed and not ancestors and self._follows_element(offset):
            return State()  # It is a record of a log.
        return self._scope.state(parent, name)

    def _follows_element(self, offset: int) -> bool:
        return self._has_met_element or not _NO_ELEMENT.fullmatch(
            self._held.read(self._place.offset, offset)
        )

    def _state_inside(self, ancestors: list[_Open]) -> State:
        return ancestors[-1].state if ancestors else self._scope.of_document

    def _pass_to_record(self, offsets: list[int]) -> _Steps[int | None]:
        ancestors, record = self._ancestors(offsets)
        if record is not None:
            yield from self._pass(record, ancestors)
        return record

    def _pass(self, end: int, ancestors: list[_Open]) -> _Steps[None]:
        while (start := self._place).offset < end:
            is_small = end - start.offset < 16 * _LARGEST_STEP
            text = self._advance(end if is_small else start.offset + 8 * _LARGEST_STEP)
            if not self._open and (prolog := _STARTS_WITH_PROLOG.match(text)):
                if not prolog[1] or self._prolog is None or self._doctype:
                    self._prolog = [Gap(b"", start)]
                self._doctype = text if prolog[1] else b""
            elif self._open or not _NO_ELEMENT.fullmatch(text):
                yield from self._end_prolog()
            yield from self._give(text)
        self._open = ancestors

    def _end_prolog(self) -> _Steps[None]:
        prolog, self._prolog = self._prolog or [], None
        self.has_element = self._has_met_element = True
        yield from prolog

    def _give(self, sifted: bytes | Gap) -> _Steps[None]:
        if self._prolog is None:
            yield sifted
        else:
            self._prolog.append(sifted)

    def _advance(self, end: int) -> bytes:
        offset, line, column = self._place
        text = self._held.read(offset, end)
        line += text.count(b"\n")
        if b"\r" in text:
            line += text.count(b"\r") - self._held.read(offset, end + 1).count(b"\r\n")
        line_end = text.rfind(b"\n")
        line_start = max(line_end, text.rfind(b"\r", line_end + 1)) + 1
        last = text[line_start:]
        characters = len(last if last.isascii() else last.translate(None, _CONTINUATION_BYTES))
        self._place = InputPlace(end, line, (1 if line_start else column) + characters)
        self._held.release(end)
        return text

    def _skip_record(self, tag: Markup, error: PlacedError) -> _Steps[None]:
        parent, names = self._state_inside(self._open), {each.name for each in self._open}
        end, group = yield from end_of_record(
            self._held,
            tag,
            names,
            lambda name: self._scope.is_named(parent, name),
            self._sound_since,
        )
        is_last = end == self._held.end and self._held.is_complete
        is_elsewhere = tag.start in self._unclosed or (
            isinstance(error, XMLError) and (error.offset or 0) >= end and not is_last
        )
        self._unclosed.discard(tag.start)
        self._has_met_element = True
        reason = _NOT_CLOSED if is_elsewhere else _with_place(error)
        closing = (yield from self._ended_by(group)) if group else 0
        yield from self._skip(end, reason, closing)

    def _ended_by(self, tag: Markup) -> _Steps[int]:
        """How many elements end before this tag, if it starts the sibling of an open one."""
        names = [each.name for each in reversed(self._open)]
        if tag.kind != "start" or tag.name not in names:
            return 0
        return 0 if (yield from has_spare_end_tag(self._held, tag)) else names.index(tag.name) + 1

    def _skip_outside_records(self, error: PlacedError, offsets: list[int]) -> _Steps[None]:
        """Only the broken tag or text is left out, unless that tag starts a record."""
        held, at, reason = self._held, error.offset or 0, _with_place(error)
        yield from self._pass(self._last_end_of_markup(at), self._ancestors(offsets)[0])
        cdata = _UP_TO_LAST_CDATA.match(held.read(self._place.offset, at))
        yield from self._pass(self._place.offset + (cdata.end() if cdata else 0), self._open)
        markup = yield from markup_from(held, self._place.offset)
        is_in_text = at < markup.start
        is_start_tag = markup.kind in ("start", "empty") and not is_in_text
        self._has_met_element = self._has_met_element or self._starts_inside_record(markup, at)
        if not (self._has_met_element or is_start_tag):
            raise error
        if is_in_text:
            yield from self._skip(markup.start, reason)
            return
        yield from self._pass(markup.start, self._open)
        names = [each.name for each in reversed(self._open)]
        if is_start_tag and self._scope.is_record(
            self._state_of(markup.name, self._open, markup.start)
        ):
            yield from self._skip_record(markup, error)
        elif markup.kind == "start":
            yield from self._skip(markup.end, reason, opening=markup.name)
        elif markup.kind == "end" and markup.name in names:
            if markup.name != names[0]:
                reason += f"; all up to here was read as content of <{names[0].decode()}>"
            yield from self._skip(markup.end, reason, closing=names.index(markup.name) + 1)
        elif markup.kind == "end":
            is_own = self._is_in_leaf()
            if names and not is_own:
                is_own = (
                    yield from self._ended_by((yield from markup_from(held, markup.end)))
                ) == 1
            yield from self._skip(markup.end, reason, closing=is_own)
        elif markup.kind == "none" or (markup.kind == "declaration" and names):
            yield from self._skip(markup.start, reason, closing=len(names))
        else:
            yield from self._skip(markup.end, reason)

    def _starts_inside_record(self, first: Markup, fault: int) -> bool:
        """Whether the input starts in an element or in its tag, as the tail of a log does."""
        stray_text = self._held.read(fault, first.start) if fault < first.start else b""
        return first.kind == "end" or (first.kind != "none" and b">" in stray_text)

    def _is_in_leaf(self) -> bool:
        """Whether the open element has only text. A stray end tag there is its own, misspelt."""
        if not self._open:
            return False
        start = self._open[-1].tag.span[1]
        is_near = self._place.offset - start < _FIRST_STEP
        return is_near and b"<" not in self._held.read(start, self._place.offset)

    def _last_end_of_markup(self, before: int) -> int:
        """A new checker finds it. As a rule it is the last ">", which is tried first."""
        start = self._place.offset
        text = self._held.read(start, before)
        text = text[: text.rfind(b">") + 1]
        for pieces in ([text], re.findall(rb"[^>]*>", text)):
            checker, fed, found = self._new_checker(), start, start
            for piece in pieces:
                checker.feed(piece)
                fed += len(piece)
                found = fed if checker.is_after_markup() else found
            if found == fed:
                break
        return found

    def _skip(self, end: int, reason: str, closing: int = 0, opening: bytes = b"") -> _Steps[None]:
        """Leaves out all up to `end`. It closes or opens elements to keep the rest in place."""
        start = self._place
        is_last = self._has_ended = end == self._held.end and self._held.is_complete
        yield Damage(start, reason, self._advance(end), is_last)
        self._sound_since = end
        patch = b"".join(b"</%s>" % self._open.pop().name for _ in range(closing))
        if opening and not is_last and self._can_open(tag := b"<%s>" % opening):
            state, patch = self._state_of(opening, self._open, start.offset), tag
            yield from self._end_prolog()
            self._open.append(_Open(opening, Excerpt(start.offset, tag), state))
        while is_last and self._open:
            patch += b"</%s>" % self._open.pop().name
        yield from self._give(Gap(patch or _NO_NODE * bool(self._open), self._place))

    def _can_open(self, tag: bytes) -> bool:
        try:
            self._new_checker().feed(tag)
        except (XMLError, LimitError):
            return False
        return True


def _with_place(error: PlacedError) -> str:
    return f"{error.reason} (line {error.line}, column {error.column})"
