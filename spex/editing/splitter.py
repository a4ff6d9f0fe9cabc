"""The walk of a split: each record goes to a part, inside the tags of its ancestors."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from spex.editing.marks import ELEMENT, Choice, kinds_of, plan_marks
from spex.editing.original import FULL, LONGEST_INDENT, STARVING, STEP_BYTES, Original, Walk
from spex.editing.spans import CDATA, name_of
from spex.errors import LimitError, QueryError
from spex.plan import compile_query, nodes
from spex.tables.plan import TablePlan

_RECORDS = 0  # the first table of the plan; those of the headers follow, and the last has the root
_PIECE_BYTES = 50  # besides its data
_MOST_SORTED_BYTES = 16 << 20  # that wait for the files of their values


class Split(NamedTuple):
    plan: TablePlan
    most_records: int | None
    most_bytes: int | None
    is_by_value: bool


def compile_split(
    records: str,
    headers: Sequence[str],
    language: Mapping[str, Any],
    *,
    most_records: int | None = None,
    most_bytes: int | None = None,
    by: str | None = None,
) -> Split:
    for xpath in (records, *headers):
        if (kinds := kinds_of(xpath, language)) and not kinds & nodes.ELEMENT:
            raise QueryError(f"a split takes elements, but {xpath} chooses none")
    if by is not None:
        compile_query(by, **language)  # so that an error shows the text as it was given
    choices = [Choice(records, () if by is None else [by]), *map(Choice, (*headers, "/*"))]
    return Split(plan_marks(choices, language), most_records, most_bytes, by is not None)


class PartPiece(NamedTuple):
    value: str | None  # of a split by value; other parts follow each other
    data: bytes
    is_last: bool
    records: int  # of the part so far


class Tally:
    records = left_out = texts = 0


class _Ancestor:
    def __init__(self, opening: bytes, closing: bytes) -> None:
        self.opening = opening
        self.closing = closing  # made up, until the real one is read
        self.headers: list[bytes] = []
        self.has_records = self.is_in_ended_part = False


class _Part:
    __slots__ = ("data", "open", "records", "size", "value", "version")

    def __init__(self, value: str | None) -> None:
        self.value = value
        self.data: list[bytes] = []
        self.open: list[tuple[_Ancestor, int]] = []  # each with the number of headers written
        self.size = self.records = self.version = 0

    def way_to(self, ancestors: Sequence[_Ancestor]) -> bytes:
        """The tags and headers that lead from its last record to one inside these."""
        pieces: list[bytes] = []
        shared = 0
        for (own, _), other in zip(self.open, ancestors, strict=False):
            if own is not other:
                break
            shared += 1
        for ancestor, written in reversed(self.open[shared:]):
            pieces += *ancestor.headers[written:], ancestor.closing
        if shared:
            ancestor, written = self.open[shared - 1]
            pieces += ancestor.headers[written:]
        for ancestor in ancestors[shared:]:
            pieces += ancestor.opening, *ancestor.headers
        return b"".join(pieces)


class Splitter:
    def __init__(
        self, split: Split, original: Original, max_memory: int, warn: Callable[[str], None]
    ) -> None:
        self._split, self._original, self._warn = split, original, warn
        self._top = len(split.plan.tables) - 1
        self._room_for_headers = max_memory
        self._ancestors: list[_Ancestor] = []
        self._version = 1  # changes with the ancestors and their headers
        self._parts: dict[str | None, _Part] = {}
        self._ready: list[PartPiece] = []
        self._waiting_bytes = 0
        self._has_line_end = False
        self.tally = Tally()

    def take(self) -> Iterator[PartPiece]:
        ready, self._ready = self._ready, []
        yield from ready
        if self._waiting_bytes > _MOST_SORTED_BYTES * self._split.is_by_value:
            self._waiting_bytes = 0
            for part in self._parts.values():
                if part.data:
                    yield self._piece(part, is_last=False)

    def walk(self) -> Walk[None]:
        original, ancestors = self._original, self._ancestors
        while not (original.marks or original.is_complete):
            yield STARVING
        if not original.marks:
            return
        root = _Ancestor(b"", b"")  # the document, with the prolog and what follows the root
        ancestors.append(root)
        start = self._checked(original.marks[0][0])
        root.opening = original.take(start)[1]
        yield from self._element(start, start, (yield from original.markup_end(start)))
        while len(ancestors) > 1:
            if record := self._next_record():
                yield from self._record(*record)
            else:
                yield from self._child()
        while not (original.marks or original.is_complete):
            yield STARVING
        if original.marks:
            raise original.refusal("a split takes one root element", original.marks[0][0])
        root.closing = original.take(original.size)[1]
        for part in list(self._parts.values()):
            self._end(part)
            yield FULL

    def _checked(self, offset: int) -> int:
        """Returns the offset of the first mark, which must be an element with its own bytes."""
        original = self._original
        if original.marks[0][2][0] != ELEMENT:
            raise original.refusal("a split takes only elements", offset)
        if original.peek(offset, offset + 1) != b"<":
            raise original.refusal("this element comes from an entity", offset)
        return offset

    def _next_record(self) -> tuple[int, str | None] | None:
        """The end and the value of the usual child: a record at hand, after blanks alone."""
        original, marks = self._original, self._original.marks
        if not (marks and self._has_line_end):
            return None
        start, table, cells = marks[0]
        if table != _RECORDS or cells[0] != ELEMENT or start - original.cursor > LONGEST_INDENT:
            return None
        if original.peek(original.cursor, start + 1).lstrip() != b"<":
            return None
        if not (end := original.near_end(start)):
            return None
        original.forget_marks(end)
        return end, cells[1] if self._split.is_by_value else None

    def _child(self) -> Walk[None]:
        original = self._original
        start = yield from original.find(b"<", original.cursor)
        end = yield from original.markup_end(start)
        if original.marks and original.marks[0][0] < end:
            self._checked(original.marks[0][0])
        lead = original.blanks_before(start)
        if lead > original.cursor:
            self.tally.texts += bool(original.peek(lead - 1, lead).strip())
            original.skip(lead)
        opening = original.peek(start, start + 2)
        if opening == b"</":
            self._leave(original.take(end)[1])
        elif opening in (b"<!", b"<?"):
            self.tally.texts += original.peek(start, start + 3) == CDATA[:3]
            original.skip(end)
        else:
            yield from self._element(lead, start, end)

    def _element(self, lead: int, start: int, content: int) -> Walk[None]:
        """The cursor is at `lead`, the blanks before it. Its start tag ends at `content`."""
        original, marks = self._original, self._original.marks
        if not self._has_line_end and len(self._ancestors) == 2:
            self._end_root_with(original.peek(lead, start))
        first = marks[0] if marks and marks[0][0] == start else None
        original.forget_marks(start + 1)
        if first is None or first[1] == self._top:
            if first is None and (end := (yield from original.element_end(start, content, marks))):
                self.tally.left_out += 1
                return original.skip(end)
            return self._enter(start, content)
        end = yield from original.element_end(start, content)
        assert end
        if first[1] == _RECORDS:
            original.forget_marks(end)
            yield from self._record(end, first[2][1] if self._split.is_by_value else None)
        else:
            self._header(start, end)

    def _end_root_with(self, lead: bytes) -> None:
        """The made-up end of a part has the line ends that the root's first child has."""
        self._has_line_end = True
        if found := re.search(rb"\r\n|\n|\r", lead):
            document, root = self._ancestors
            document.closing = found[0].decode().encode(self._original.codec)
            root.closing = document.closing + root.closing

    def _enter(self, start: int, content: int) -> None:
        original, codec = self._original, self._original.codec
        tag = original.peek(start, content)
        ends = start, start + 1, start + 1 + len(name_of(tag)), content
        lead, bracket, name, rest = (original.take(end)[1] for end in ends)
        if not tag.endswith(b"/>"):
            closing = lead + "</".encode(codec) + name + ">".encode(codec)
            self._ancestors.append(_Ancestor(lead + bracket + name + rest, closing))
            self._version += 1

    def _leave(self, closing: bytes) -> None:
        ancestor = self._ancestors.pop()
        ancestor.closing = closing
        self._version += 1
        if ancestor.headers and not ancestor.has_records:
            self._add_header(b"".join((ancestor.opening, *ancestor.headers, closing)))

    def _header(self, start: int, end: int) -> None:
        original = self._original
        while original.marks and original.marks[0][0] < end:
            offset, table, _ = original.marks.popleft()
            if table == _RECORDS:
                raise original.refusal("this record lies inside an element that is kept", offset)
        self._room_for_headers -= end - start
        if self._room_for_headers < 0:
            raise LimitError("the kept elements do not fit into memory; raise --max-memory")
        self._add_header(original.take(end)[1])

    def _add_header(self, header: bytes) -> None:
        parent = self._ancestors[-1]
        parent.headers.append(header)
        self._version += 1
        if parent.is_in_ended_part:
            self._warn("a kept element follows some records, so the parts before it lack it")

    def _record(self, end: int, value: str | None) -> Walk[None]:
        original, split = self._original, self._split
        data = original.take(end)[1] if end - original.cursor <= STEP_BYTES else b""
        part = self._parts.get(value)
        if part and (
            part.records == split.most_records
            or self._would_overflow(part, len(data) + end - original.cursor)
        ):
            self._end(part)
            part = None
        if part is None:
            part = self._parts[value] = _Part(value)
        if part.version != self._version:
            self._add(part, part.way_to(self._ancestors))
            part.open = [(each, len(each.headers)) for each in self._ancestors]
            part.version = self._version
            for each in self._ancestors:
                each.has_records = True
        self._add(part, data)
        part.records += 1
        self.tally.records += 1
        while original.cursor < end:
            self._add(part, original.take(min(end, original.cursor + STEP_BYTES))[1])
            yield FULL
        if self._waiting_bytes > (_MOST_SORTED_BYTES if split.is_by_value else STEP_BYTES):
            yield FULL

    def _would_overflow(self, part: _Part, record_bytes: int) -> bool:
        if self._split.most_bytes is None:
            return False
        way = b"" if part.version == self._version else part.way_to(self._ancestors)
        closings = sum(len(each.closing) for each in self._ancestors)
        return part.size + len(way) + record_bytes + closings > self._split.most_bytes

    def _add(self, part: _Part, data: bytes) -> None:
        part.data.append(data)
        part.size += len(data)
        self._waiting_bytes += len(data) + _PIECE_BYTES

    def _end(self, part: _Part) -> None:
        self._add(part, part.way_to(()))
        for ancestor, _ in part.open:
            ancestor.is_in_ended_part = True
        self._ready.append(self._piece(self._parts.pop(part.value), is_last=True))

    def _piece(self, part: _Part, is_last: bool) -> PartPiece:
        data, part.data = b"".join(part.data), []
        return PartPiece(part.value, data, is_last, part.records)
