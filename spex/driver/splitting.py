"""Several cores on one plain file.

The true pass, the *lead*, comes to rest at a cut. Further cuts are guessed: the shallowest place
in a short window is taken to lie under the same start tags. Threads run the parts between them.
A part becomes the lead only if the lead ends in exactly the state that the part assumed. After a
miss the lead reads on alone, further each time. So answers, their order and errors are those of
one pass.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from operator import eq
from typing import TYPE_CHECKING, Any

from spex.driver.ahead import MOST_HELD_BYTES, Crew
from spex.driver.events import Events
from spex.driver.part import FAILURES, Part, is_at_rest
from spex.driver.skimming import (
    MOST_ANCESTORS,
    Stride,
    can_be_cut,
    guess_tag_end,
    place_after,
    skim,
)
from spex.source.charsets import UTF8
from spex.source.chunks import BATCH_BYTES
from spex.source.cut import Cut, InputPlace
from spex.source.plain_file import FILE_END, PlainFile

if TYPE_CHECKING:
    from spex.driver.job import Job
    from spex.source.chunks import Chunk
    from spex.source.document import Document

PART_BYTES = 4 << 20  # at first
LONGEST_STRIDE = 4  # times that
_LEAST_WINDOWS_IN_PART = 8  # A window grows until it holds a whole record, and is skimmed too.
_MOST_MISSES = 8  # in a row
_DOCTYPE = b"<!DOCTYPE"


def _first_window() -> int:
    return min(16 << 10, PART_BYTES // 4)


class _FilePart(Part):
    """A part that reads the file by position, as far as it is told."""

    def __init__(self, job: Job[Any], document: Document, file: PlainFile, size: int) -> None:
        super().__init__(job, document.name, document.folder)
        self._file, self._size = file, size
        self.position = 0
        self._surroundings: tuple[str, list[int]] | None = None
        self._tail: bytes | None = None  # of the input, while a DOCTYPE is watched for

    def read_to(self, end: int, *, may_read_ahead: bool = False) -> Events:
        return self.feed(self._chunks(end), self._fraction, may_read_ahead=may_read_ahead)

    def read_from(self, cut: Cut, codec: str, end: int) -> Events:
        """The part reads nothing if the preamble leaves it in another state than the lead's."""
        self.enter(cut)
        self.position = cut.position
        self.note_surroundings()
        if self.codec == codec and self.is_in_surroundings():
            yield from self.read_to(end)

    def note_surroundings(self) -> None:
        self._surroundings = self.codec, self.engine_pass.open_elements()
        self._tail = None if self._surroundings[1] else b""  # A DOCTYPE lies at the top level.

    def is_in_surroundings(self) -> bool:
        """Whether the part is at rest under the very prolog and start tags that it has noted."""
        now = self.codec, self.engine_pass.open_elements()
        return now == self._surroundings and is_at_rest(self.engine_pass)

    def kept_ancestors(self) -> int:
        """How many of the noted start tags are still open."""
        noted = self._surroundings[1] if self._surroundings else []
        return sum(map(eq, noted, self.engine_pass.open_elements()))

    def _fraction(self) -> float:
        return min(self.position / self._size, 1.0)

    def _chunks(self, end: int) -> Iterator[Chunk]:
        from spex.native._core import find_bytes

        for chunk in self._file.chunks(self.position, end):
            self.position += len(chunk)
            if self._tail is not None:
                text = self._tail + chunk
                self._tail = text[-len(_DOCTYPE) :]
                if find_bytes(text, _DOCTYPE, 0) >= 0:
                    self._surroundings = self._tail = None
            yield chunk


class Splitting:
    def __init__(self, job: Job[Any], document: Document, threads: int) -> None:
        assert document.plain_file is not None
        descriptor = document.plain_file.fileno()
        self._job, self._document, self._threads = job, document, threads
        # With long chunks, the threads seldom want the GIL at the same time.
        self._file, self._size = PlainFile(descriptor, BATCH_BYTES), document.file_size
        self._small_reads = PlainFile(descriptor, _first_window())
        self._lead = self._new_part()
        self._known = Stride()  # up to the latest place whose start tags are known
        self._window = _first_window()
        self._stride = PART_BYTES
        self._adopted = 0

    def events(self) -> Events:
        try:
            yield from self._read()
        except FAILURES as failure:
            yield from self._lead.conclude(failure)
        else:
            yield from self._lead.conclude(None)

    def _read(self) -> Events:
        misses = 0
        while misses < _MOST_MISSES:
            alone = (PART_BYTES << misses >> 3) if misses else 0
            # The first tags of a file are often no guide to the rest.
            if not (boundary := self._guess(max(self._lead.position + alone, PART_BYTES // 2))):
                break
            yield from self._lead.read_to(boundary)
            adopted = self._adopted
            if cut := self._cut_at_lead():
                yield from self._read_in_parts(cut)
                if self._adopted == adopted + 1:  # The first guess was wrong already.
                    self._window = min(4 * self._window, PART_BYTES // 2)
            misses = 0 if self._adopted > adopted + 1 else misses + 1
        yield from self._lead.read_to(FILE_END, may_read_ahead=True)
        yield from self._lead.close()

    def _guess(self, earliest: int) -> int | None:
        """The shallowest place in the next window that has any. None near the end of the file."""
        for start in range(earliest, self._size - PART_BYTES // 4, max(PART_BYTES // 4, 1)):
            first = guess_tag_end(self._file, start, start + _first_window(), beyond=0)
            stop = (first or 0) + self._window
            if first and (stride := skim(self._file, first, stop, end=stop).to_cut()):
                return Stride(*stride).end
        return None

    def _cut_at_lead(self) -> Cut | None:
        lead = self._lead
        if not (can_be_cut(lead.codec) and is_at_rest(lead.engine_pass)):
            return None
        known = self._known_from_lead() or self._known.then(
            Stride(*skim(self._file, self._known.end, lead.position, end=lead.position).whole())
        )
        if known.end != lead.position:
            return None
        self._known = known
        # At the top level, any declaration ends a DOCTYPE, and strict reading has no second part.
        if not known.opened and (known.doctype or self._job.settings.reading.strict):
            return None
        lead.note_surroundings()
        cut = known.as_cut(self._file.excerpt)
        return cut and cut._replace(place=InputPlace(*lead.engine_pass.place()))

    def _known_from_lead(self) -> Stride | None:
        """The stride up to the lead, without skimming the bytes between.

        None unless the lead is still in the known root, and its offsets are the file's positions.
        """
        lead, known = self._lead, self._known
        offsets, kept = lead.engine_pass.open_elements(), lead.kept_ancestors()
        if not kept or len(offsets) > MOST_ANCESTORS:
            return None
        if lead.codec != UTF8 or lead.engine_pass.place()[0] != lead.position:
            return None
        new = ((at, Stride(*skim(self._small_reads, at, at).whole()).end) for at in offsets[kept:])
        return known._replace(end=lead.position, opened=(*known.opened[:kept], *new))

    def _read_in_parts(self, first: Cut) -> Events:
        codec, self._stride = self._lead.codec, PART_BYTES
        parts = self._parts_from(first, codec)
        started: deque[tuple[Cut, _FilePart]] = deque()
        with closing(Crew(self._threads, self._job.sink)) as crew:
            while self._lead.is_in_surroundings():
                for cut, end in islice(parts, crew.room()):
                    started.append((cut, part := self._new_part()))
                    crew.start(part.read_from(cut, codec, end))
                if not started or self._lead.position != started[0][0].position:
                    return
                (cut, part), ahead = started.popleft(), crew.running[0]
                if not (ahead.wait() and self._can_adopt(cut, part)):
                    return
                yield from self._lead.end()
                self._adopt(cut, part)
                self._fit_stride(ahead.held_bytes)
                with closing(crew.running.popleft().events()) as events:
                    yield from events

    def _parts_from(self, cut: Cut, codec: str) -> Iterator[tuple[Cut, int]]:
        """The cut at which each further part starts, and the position at which it ends."""
        while True:
            grown = _LEAST_WINDOWS_IN_PART * (self._window - _first_window())
            share = (self._size - cut.position) // (2 * self._threads)  # so that all end together
            end = self._guess(cut.position + max(min(self._stride, share), grown, PART_BYTES // 2))
            yield cut, end or FILE_END
            if end is None:
                return
            if self._job.needs_places:
                place = place_after(self._file, cut, end, codec)
            else:  # `_adopt` corrects it, and a part that meets an error is not adopted.
                place = InputPlace(cut.place.offset + end - cut.position)
            cut = cut._replace(position=end, place=place)

    def _fit_stride(self, held_bytes: int) -> None:
        """A long part costs less to start, but more after a miss, and its results must fit."""
        if held_bytes > MOST_HELD_BYTES // 2:
            self._stride = max(self._stride * 3 // 4, PART_BYTES // 2)
        elif held_bytes < MOST_HELD_BYTES // 4:
            self._stride = min(self._stride + PART_BYTES // 4, LONGEST_STRIDE * PART_BYTES)

    def _can_adopt(self, cut: Cut, part: _FilePart) -> bool:
        expanded, headroom = self._lead.engine_pass.expansion()[0], part.engine_pass.expansion()[1]
        return part.position > cut.position and expanded <= headroom

    def _adopt(self, cut: Cut, part: _FilePart) -> None:
        before, after = self._lead.engine_pass, part.engine_pass
        place = InputPlace(*before.place()).moved(cut.place, InputPlace(*after.place()))
        after.resume(*place, before.expansion()[0] + after.expansion()[0])
        self._lead, self._known = part, self._known._replace(end=cut.position)
        self._adopted += 1

    def _new_part(self) -> _FilePart:
        return _FilePart(self._job, self._document, self._file, self._size)
