"""The walk of an edit. Between marks it copies, and looks at tags only where an end is needed."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from spex.editing.backlog import Mark
from spex.editing.changes import NodeEdit, Refused
from spex.editing.copy import Copy
from spex.editing.doctype import Doctype
from spex.editing.marks import ELEMENT, OTHER, TEXT
from spex.editing.operations import Operation
from spex.editing.original import FULL, LONGEST_INDENT, STARVING, STEP_BYTES, Original, Walk
from spex.editing.shortcut import Shortcut
from spex.editing.spans import ATTRIBUTE, CDATA, name_of
from spex.editing.spelling import Unspellable, spell_name, spell_text, spell_xml
from spex.editing.tags import NO_BYTES, splices_of
from spex.output.markup import escape_text

if TYPE_CHECKING:
    from spex.options import Reading

_REST_OF_LINE = re.compile(rb"[ \t]*(\r\n|\n|\r)?")
_NO_CHANGE = NodeEdit(())
_MOST_KNOWN = 1000


class Listed(NamedTuple):
    """One change, for a dry run."""

    line: int
    verb: str
    node: str


class _Frame:
    """An open element whose end tag must be found."""

    __slots__ = ("change", "depth", "is_thinned")

    def __init__(self, change: NodeEdit, is_thinned: bool) -> None:
        self.change = change
        self.is_thinned = is_thinned  # whether its children stay only for the sake of kept nodes
        self.depth = 1  # of the cursor below its parent


class Editor:
    def __init__(
        self,
        operations: Sequence[Operation],
        original: Original,
        reading: Reading,
        lists: bool,
        engine: str,
    ) -> None:
        self._operations, self._original, self._reading = operations, original, reading
        self.copy = Copy(original)
        self.listed: list[Listed] | None = [] if lists else None
        is_native = engine == "native" and not lists
        self._shortcut = Shortcut(operations, original, self.copy) if is_native else None
        self._keeping = {n for n, each in enumerate(operations) if each.verb == "keep"}
        self._keeps: deque[Mark] = deque()  # the marks of those operations
        self._known: dict[object, NodeEdit] = {}  # by the marks of a node, without their offset
        self._frames: list[_Frame] = []
        self._prolog: bytes | None = None
        self._doctype = Doctype(None, b"", reading)
        self._has_root = False
        self._at = 0  # the node in hand, for a refusal

    def note(self, marks: list[Mark]) -> None:
        while self._keeps and self._keeps[0][0] < self._original.cursor:
            self._keeps.popleft()
        if self._keeping:
            self._keeps += (mark for mark in marks if mark[1] in self._keeping)

    def walk(self) -> Walk[None]:
        try:
            yield from self._read_prolog()
            yield from self._walk()
        except (Refused, Unspellable) as reason:
            raise self._original.refusal(str(reason), self._at) from None

    def _read_prolog(self) -> Walk[None]:
        original, top = self._original, len(self._operations) - 1
        while True:
            roots = (at for at, n, cells in original.marks if n == top and cells[0] == ELEMENT)
            if (root := next(roots, None)) is not None or original.is_complete:
                self._prolog = original.peek(0, root or 0)
                return
            yield STARVING

    def _walk(self) -> Walk[None]:
        original, copy, frames = self._original, self.copy, self._frames
        marks = original.marks
        while True:
            if copy.size > STEP_BYTES or len(self.listed or ()) > 10_000:
                yield FULL
            if self._shortcut and (not frames or frames[-1].is_thinned):
                self._at = original.cursor
                self._shortcut.take(drops_children=bool(frames))
            stop = self._start_of(marks[0]) if marks else self._safe_end()
            if frames and frames[-1].is_thinned and original.cursor < stop:
                yield from self._thin(stop)
            elif frames and original.cursor < stop:
                yield from self._follow(frames[-1], stop)
            elif marks:
                if stop - original.cursor > STEP_BYTES:
                    yield from copy.keep_long(stop - LONGEST_INDENT)
                yield from self._node(stop)
            elif original.cursor < stop:
                yield from copy.keep_long(stop)
            elif original.is_complete:
                return
            else:
                yield STARVING

    def _start_of(self, mark: Mark) -> int:
        """Where the node of a mark starts, or for an attribute, the tag that holds it."""
        original, offset, kind = self._original, mark[0], mark[2][0]
        if kind == OTHER and original.peek(offset, offset + 1) != b"&":
            return original.last_opening(offset)
        if kind == TEXT and (opening := offset - len(CDATA)) >= original.cursor:
            return opening if original.peek(opening, offset) == CDATA else offset
        return offset

    def _safe_end(self) -> int:
        """How far it is safe to copy: no later change to a tag or its indent reaches there."""
        original = self._original
        end = original.limit
        if original.is_complete:
            return end
        opening = original.last_opening(end - 1)
        markup = original.peek(opening, min(end, opening + len(CDATA) + 1))
        is_in_tag = markup[:1] == b"<" and markup[1:2] not in (b"!", b"?", b"/")
        if markup == CDATA or (is_in_tag and not original.holds_tag(opening)):
            end = opening
        return original.blanks_before(end)

    def _follow(self, frame: _Frame, stop: int) -> Walk[None]:
        """Copies towards `stop`, and notices the end of the element."""
        original = self._original
        at = original.cursor
        while frame.depth and at < stop:
            at, frame.depth = yield from original.skim(at, frame.depth, stop)
            yield from self.copy.keep_long(at - LONGEST_INDENT)
            if self.copy.size > STEP_BYTES:
                yield FULL
        if not frame.depth:
            self.copy.keep(at)
            yield from self._end_tag(self._frames.pop().change)
        elif original.marks and self._start_of(original.marks[0]) == at:
            yield from self._node(at)
        else:
            self.copy.keep(at)

    def _thin(self, stop: int) -> Walk[None]:
        """One step among the children of an element that is not kept as a whole."""
        original, copy = self._original, self.copy
        self._at = original.cursor
        at = yield from original.find(b"<", original.cursor, stop)
        self._check_text(original.cursor, at)
        yield from copy.keep_long(at - LONGEST_INDENT)
        if original.marks and self._start_of(original.marks[0]) == at:
            return (yield from self._node(at))
        if at == stop:
            return copy.keep(at)
        end = yield from original.markup_end(at)
        if (opening := original.peek(at, at + 2)) == b"</":
            copy.keep(at)
            yield from self._end_tag(self._frames.pop().change)
        elif opening in (b"<!", b"<?"):
            yield from copy.keep_long(end)
        else:
            yield from self._element(at, end)

    def _node(self, start: int) -> Walk[None]:
        """The node of the first mark. The cursor is not far before it."""
        original = self._original
        self._at = start
        offset, _, cells = original.marks[0]
        if cells[0] == TEXT:
            return (yield from self._text(start, offset))
        if original.peek(start, start + 1) != b"<" or (cells[0] == OTHER and not offset):
            raise Refused(NO_BYTES)
        end = yield from original.markup_end(start)
        if cells[0] in (ELEMENT, OTHER):
            return (yield from self._element(start, end))
        change = self._change_at(offset, cells[0])
        self._list(change, start, original.peek(start, min(end, start + 2)))
        if change.is_deleted:
            yield from self._remove(start, end, change, has_content=False)
        else:
            self._begin(start, change)
            yield from self.copy.keep_long(end)
            self.copy.insert(change.after, spell_xml)

    def _change_at(self, offset: int, kind: str) -> NodeEdit:
        marks, chosen, has_other = self._original.marks, [], False
        while marks and marks[0][0] == offset:
            _, number, cells = marks.popleft()
            if cells[0] == kind:
                chosen.append((number, cells))
            else:
                has_other = True
        if (change := self._known.get(key := tuple(chosen))) is None:
            change = NodeEdit([(self._operations[number], cells) for number, cells in chosen])
            is_pure = not any(self._operations[number].function for number, _ in chosen)
            if is_pure and len(self._known) < _MOST_KNOWN and len(change.value or "") < 100:
                self._known[key] = change
        if has_other and not (change.is_deleted and offset):  # At 0, that may be the document.
            raise Refused(NO_BYTES)
        return change

    def _begin(self, start: int, change: NodeEdit) -> None:
        for each in change.additions:
            self._doctype.check_adding(each.elements, each.text)
        self.copy.keep(start)
        if change.before:
            self.copy.insert(change.before, spell_xml)

    def _text(self, start: int, offset: int) -> Walk[None]:
        original, copy, end = self._original, self.copy, start
        change = self._change_at(offset, TEXT)
        while True:
            at, end = end, (yield from original.find(b"<", end))
            self._check_text(at, end)
            yield from original.wait_for(end + 3)
            if original.peek(end, end + 3) != CDATA[:3]:
                break
            end = yield from original.markup_end(end)
        self._list(change, start, b"")
        self._begin(start, change)
        if change.is_deleted or change.value is not None:
            copy.drop(end)
            copy.insert(escape_text(change.value or ""), spell_text)
        yield from copy.keep_long(end)
        copy.insert(change.after, spell_xml)

    def _check_text(self, start: int, end: int) -> None:
        while start < end:
            text = self._original.peek(start, min(end, start + STEP_BYTES))
            if b"&" in text:
                self._doctype.check_text(text)
                if (last := text.rfind(b"&")) > max(0, text.rfind(b";")):
                    text = text[:last]  # The reference is cut.
            start += len(text)

    def _element(self, start: int, content: int) -> Walk[None]:
        """Edits the element whose start tag reaches from `start` to `content`."""
        original, copy, frames, marks = (
            self._original,
            self.copy,
            self._frames,
            self._original.marks,
        )
        self._at = start
        is_thinned = bool(self._keeping) and (not frames or frames[-1].is_thinned)
        if is_thinned:
            while self._keeps and self._keeps[0][0] < start:
                self._keeps.popleft()
            if frames and (end := (yield from original.element_end(start, content, self._keeps))):
                if self.listed is not None:
                    self._list_one(start, "drop", original.peek(start, content))
                return (yield from self._remove(start, end, _NO_CHANGE, has_content=False))
        change, tag = self._change_at(start, ELEMENT), original.peek(start, content)
        if change.is_top:
            self._doctype = Doctype(None if self._has_root else self._prolog, tag, self._reading)
            self._has_root = True
            if self._shortcut:
                self._shortcut.enter_root(self._doctype)
        is_empty = tag.endswith(b"/>")
        self._list(change, start, tag)
        if change.is_deleted:
            end = content if is_empty else original.near_end(start)
            return (yield from self._remove(start, end or content, change, has_content=not end))
        if change.name:
            self._doctype.check_renaming(name_of(tag).decode(), change.name)
        attributes = {}
        while marks and (offset := marks[0][0]) < content:
            self._at = offset
            attributes[offset - start] = each = self._change_at(offset, OTHER)
            self._list(
                each, offset, b"@" + tag[offset - start :] if self.listed is not None else b""
            )
        self._at = start
        splices = splices_of(tag, change, attributes)
        self._begin(start, change)
        for splice in splices:
            copy.keep(start + splice.start)
            copy.drop(start + splice.end)
            copy.insert(splice.name, spell_name)
            copy.insert(splice.text, spell_text)
        if is_empty:
            return self._end_empty(content, tag, change)
        copy.keep(content)
        if change.value is not None:
            yield from self._drop_content()
            copy.insert(escape_text(change.value), spell_text)
            yield from self._end_tag(change)
        elif frames or is_thinned or change.name or change.appended or change.after:
            frames.append(_Frame(change, is_thinned and not change.is_kept))

    def _end_empty(self, end: int, tag: bytes, change: NodeEdit) -> None:
        copy = self.copy
        if change.value or change.appended:
            copy.keep(end - 2)
            copy.drop(end - 1)
            copy.keep(end)
            copy.insert(escape_text(change.value or ""), spell_text)
            copy.insert(change.appended, spell_xml)
            copy.insert(f"</{change.name or name_of(tag).decode()}>", spell_name)
        copy.keep(end)
        copy.insert(change.after, spell_xml)

    def _end_tag(self, change: NodeEdit) -> Walk[None]:
        original, copy = self._original, self.copy
        self._at = start = original.cursor
        end = yield from original.markup_end(start)
        copy.insert(change.appended, spell_xml)
        if change.name:
            name_end = start + 2 + len(name_of(original.peek(start, end)))
            copy.keep(start + 2)
            copy.drop(name_end)
            copy.insert(change.name, spell_name)
        copy.keep(end)
        copy.insert(change.after, spell_xml)

    def _drop_content(self) -> Walk[None]:
        """Drops all from the cursor to the end tag of the open element."""
        original, depth = self._original, 1
        while depth:
            at, depth = yield from original.skim(original.cursor, depth)
            self.copy.drop(at)
            original.forget_marks(at)

    def _remove(self, start: int, end: int, change: NodeEdit, has_content: bool) -> Walk[None]:
        """Drops a node. With `has_content`, `end` is only the end of its start tag."""
        original, copy = self._original, self.copy
        indent = original.blanks_before(start, b" \t")
        if indent > original.cursor:
            starts_line = original.peek(indent - 1, indent) in b"\r\n"
        else:
            starts_line = indent == copy.line_start
        is_alone = starts_line and not (change.before or change.after)
        self._begin(indent if is_alone else start, change)
        held = original.take(start)
        copy.drop(end)
        if has_content:
            yield from self._drop_content()
            copy.drop(end := (yield from original.markup_end(original.cursor)))
        original.forget_marks(end)
        if is_alone:
            if line_end := (yield from self._line_end(end)):
                copy.drop(line_end)
                copy.line_start = line_end
            else:
                copy.add(*held)
                copy.mark_seam()
        copy.insert(change.after, spell_xml)

    def _line_end(self, at: int) -> Walk[int | None]:
        """The end of this line, if only blanks follow on it and no operation changes them."""
        original = self._original
        while True:
            end = min(original.limit, at + LONGEST_INDENT)
            rest = _REST_OF_LINE.match(original.peek(at, end))
            assert rest
            if at + rest.end() < end or end == at + LONGEST_INDENT or original.is_complete:
                break
            yield STARVING
        if not rest[1]:
            return None
        end = at + rest.end()
        for offset, number, _ in original.marks:
            if offset >= end:
                break
            if number not in self._keeping:
                return None
        original.forget_marks(end)
        return end

    def _list(self, change: NodeEdit, offset: int, markup: bytes) -> None:
        if self.listed is not None:
            for verb in change.verbs:
                self._list_one(offset, verb, markup)

    def _list_one(self, offset: int, verb: str, markup: bytes) -> None:
        """`markup` starts a tag, a comment or an instruction, or is "@" and an attribute."""
        assert self.listed is not None
        if markup[:1] == b"@" and (found := ATTRIBUTE.match(b" " + markup[1:])):
            node = "@" + found["name"].decode()
        else:
            others = {b"": "text", b"<!": "comment", b"<?": "instruction"}
            node = others.get(markup) or f"<{name_of(markup).decode()}>"
        self.listed.append(Listed(self._original.place(offset)[0], verb, node))
