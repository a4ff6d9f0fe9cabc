"""The input of one document, from the place that a walk has reached.

A walk is a generator. It yields STARVING when it needs more input, and FULL when its output should
be taken. Offsets count UTF-8. Up to `limit`, the input is checked and all marks are known.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Generator
from typing import TYPE_CHECKING, TypeVar

from spex.editing.spans import CLOSINGS, TAG, Skimming
from spex.editing.spelling import Unspellable, WayBack
from spex.errors import EditError
from spex.source.charsets import UTF8, XML_1_1, find_codec
from spex.source.declarations import DECLARATION, MAX_DECLARATION_BYTES, declared_encoding
from spex.source.spool import Spool

if TYPE_CHECKING:
    from spex.editing.backlog import Mark
    from spex.source.chunks import Chunk

_Result = TypeVar("_Result")
Walk = Generator[bool, None, _Result]
STARVING, FULL = True, False
STEP_BYTES = 1 << 20
NOWHERE = 1 << 62
LONGEST_INDENT = 1024
_LOOK_BYTES = 4096


class Original:
    def __init__(self, skimming: Skimming, max_memory: int) -> None:
        self.marks: deque[Mark] = deque()
        self.cursor = self.limit = 0  # All before the cursor is taken.
        self.is_complete = False
        self.codec = UTF8  # for new text
        self._skim, self._element_end = skimming
        self._utf8 = Spool(max_memory)
        self._raw: Spool | None = Spool(max_memory)  # None once it is known to be the same
        self._decoded_with, self._head = UTF8, b""
        self._is_settled = False  # whether the encoding is known
        self._way_back: WayBack | None = None
        self._window, self._base, self._end = b"", 0, 0  # a part to search in, up to `_end`
        self._places = deque([(0, 1, 1)])  # offsets with their lines and columns

    @property
    def size(self) -> int:
        return self._utf8.end

    @property
    def spilled_bytes(self) -> int:
        return self._utf8.spilled_bytes

    # The side of the driver.

    def add_raw(self, chunk: Chunk) -> None:
        if self._raw:
            self._raw.append(chunk)

    def add_utf8(self, piece: Chunk, codec: str) -> None:
        if piece and codec != self._decoded_with:
            if self._is_settled:
                raise self.refusal("the encoding changes between two documents", self.size)
            self._decoded_with = codec
        self._utf8.append(piece)
        if not self._is_settled:  # A declaration takes effect with the first byte after it.
            self._head = self._utf8.read(0, MAX_DECLARATION_BYTES + 1)
            if b">" in self._head[:-1] or len(self._head) > MAX_DECLARATION_BYTES:
                self._settle()

    def note_place(self, place: tuple[int, int, int]) -> None:
        """Lines are counted from the nearest of these, so the input is kept from there on."""
        places = self._places
        if places[-1][0] < place[0] <= self.size:
            places.append(place)
        while len(places) > 1 and places[1][0] <= self.cursor:
            places.popleft()
            self._utf8.release(places[0][0])

    def add_marks(self, marks: list[Mark], limit: int) -> None:
        if marks and marks[0][0] < self.limit:
            raise RuntimeError("a node was chosen after its place was passed")
        self.marks += marks
        if self._is_settled:
            self.limit = max(self.limit, limit)

    def complete(self) -> None:
        if not self._is_settled:
            self._settle()
        self.limit, self.is_complete = self.size, True

    def _settle(self) -> None:
        self._is_settled, self.codec = True, self._decoded_with
        if self.codec == UTF8:
            self._raw = None
        elif self._raw:
            try:
                self._way_back = WayBack(self._raw, self.codec)
            except Unspellable as error:
                raise EditError(str(error)) from None
        declaration = DECLARATION.match(self._head.lstrip())
        name = declaration and declared_encoding(declaration[0])
        if name and find_codec(name) == "ascii" and self.codec in (UTF8, UTF8 + XML_1_1):
            self.codec = self.codec.replace(UTF8, "ascii")  # It is only read as UTF-8.

    # Taking.

    def peek(self, start: int, end: int) -> bytes:
        if self._base <= start and end <= self._end:
            return self._window[start - self._base : end - self._base]
        return self._utf8.read(start, end)

    def take(self, end: int) -> tuple[bytes, bytes]:
        """The bytes from the cursor to `end`, as UTF-8 and as they were written."""
        utf8 = self.peek(self.cursor, end)
        try:
            raw = self._way_back.bytes_of(utf8) if self._way_back else utf8
        except Unspellable as error:
            raise self.refusal(str(error), self.cursor) from None
        self.cursor = end
        return utf8, raw

    def at_hand(self) -> tuple[bytes, int, int] | None:
        """Some UTF-8 around the cursor with its start and end, if that is how it was written."""
        if self.codec != UTF8 or self.cursor >= self.limit:
            return None
        if not self._base <= self.cursor < self._end:
            self._load(self.cursor)
        return self._window, self._base, self._end

    def skip(self, end: int) -> None:
        while self._way_back and self.cursor < end:
            self.take(min(end, self.cursor + STEP_BYTES))
        self.cursor = end

    def forget_marks(self, end: int) -> None:
        marks = self.marks
        while marks and marks[0][0] < end:
            marks.popleft()

    def place(self, offset: int) -> tuple[int, int]:
        """The line and the column of an offset that the cursor had not passed at the last pause."""
        at, line, column = max(
            (each for each in self._places if each[0] <= offset), default=self._places[0]
        )
        last = b""
        for start in range(at, offset, STEP_BYTES):
            data = self._utf8.read(start, min(offset, start + STEP_BYTES))
            line += data.count(b"\n") + data.count(b"\r") - (last + data).count(b"\r\n")
            line_start, last = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1, data[-1:]
            rest = data[line_start:].decode(errors="ignore").removeprefix("\ufeff")
            column = (1 if line_start else column) + len(rest)
        if at < offset and (len(self._places) == 1 or offset < self._places[1][0]):
            self._places[0] = offset, line, column  # so that a list of places takes linear time
        return line, column

    def refusal(self, reason: str, offset: int) -> EditError:
        return EditError(reason, *self.place(offset), offset)

    # Looking back.

    def last_opening(self, offset: int) -> int:
        """The last "<" up to there, or the cursor if that is later."""
        for end in range(offset + 1, self.cursor, -_LOOK_BYTES):
            start = max(self.cursor, end - _LOOK_BYTES)
            if (found := self.peek(start, end).rfind(b"<")) >= 0:
                return start + found
        return self.cursor

    def blanks_before(self, offset: int, blanks: bytes = b" \t\r\n") -> int:
        """Where the blanks before an offset start."""
        start = max(self.cursor, offset - LONGEST_INDENT)
        return start + len(self.peek(start, offset).rstrip(blanks))

    # Looking ahead.

    def holds_tag(self, start: int) -> bool:
        """Whether the tag that starts there ends within the limit."""
        return bool(TAG.match(self.peek(start, self.limit)))

    def wait_for(self, end: int) -> Walk[None]:
        while self.limit < end and not self.is_complete:
            yield STARVING

    def find(self, wanted: bytes, at: int, stop: int = NOWHERE) -> Walk[int]:
        """Where `wanted` first starts from `at` on, or `stop` if that comes first."""
        while True:
            if self._base <= at < self._end:
                end = min(stop, self._end) - self._base
                if (found := self._window.find(wanted, at - self._base, end)) >= 0:
                    return self._base + found
                if stop <= self._end:
                    return stop
                at = max(at, self._end - len(wanted) + 1)
            elif stop <= at:
                return stop
            yield from self._widen(at)

    def markup_end(self, at: int) -> Walk[int]:
        """The end of the tag, comment, instruction or CDATA section that starts at `at`."""
        while True:
            if self._base <= at < self._end:
                within = at - self._base, self._end - self._base
                if tag := TAG.match(self._window, *within):
                    return self._base + tag.end()
                for opening, closing in CLOSINGS.items():
                    if self._window.startswith(opening, *within):
                        return (yield from self.find(closing, at + len(opening))) + len(closing)
            yield from self._widen(at)

    def skim(self, at: int, depth: int, stop: int = NOWHERE) -> Walk[tuple[int, int]]:
        """As `spans.skim`, but one step of any length. Only a token that began may pass `stop`."""
        if not self._base <= at < self._end:
            yield from self._widen(at)
        base = self._base
        reached, new_depth = self._skim(self._window, at - base, min(stop, self._end) - base, depth)
        if base + reached > at or not new_depth:
            return base + reached, new_depth
        end = yield from self.markup_end(at)
        opening = self.peek(at, at + 2)
        if opening == b"</":
            return (end, depth - 1) if depth > 1 else (at, 0)
        return end, depth + (opening not in (b"<!", b"<?") and self.peek(end - 2, end) != b"/>")

    def near_end(self, start: int, stop: int = NOWHERE) -> int | None:
        """The end of the element at `start`, if that is at hand and not after `stop`."""
        if not (base := self._base) <= start < self._end:
            return None
        end = self._element_end(self._window, start - base, min(stop, self._end) - base)
        return None if end < 0 else base + end

    def element_end(
        self, start: int, content: int, stops: deque[Mark] | None = None
    ) -> Walk[int | None]:
        """The end of the element with this start tag, or None if the first stop lies in it."""
        if stops and stops[0][0] < content:
            return None
        if end := self.near_end(start, stops[0][0] if stops else NOWHERE):
            return end
        if self.peek(content - 2, content) == b"/>":
            return content
        at, depth = content, 1
        while depth:
            at, depth = yield from self.skim(at, depth, stops[0][0] + 1 if stops else NOWHERE)
            if stops and stops[0][0] < at:
                return None
        return (yield from self.markup_end(at))

    def _widen(self, start: int) -> Walk[None]:
        """A window from there, which reaches further than the last one if that held the place."""
        reached = self._end if self._base <= start < self._end else start
        while self.limit <= reached:
            if self.is_complete:
                raise RuntimeError("the input has ended inside markup")
            yield STARVING
        if reached == start:
            self._load(start)
        else:
            self._base, self._end = start, min(self.limit, 2 * reached - start + _LOOK_BYTES)
            self._window = self._utf8.read(start, self._end)

    def _load(self, offset: int) -> None:
        self._window, self._base = self._utf8.chunk_at(offset)
        self._end = min(self.limit, self._base + len(self._window))
