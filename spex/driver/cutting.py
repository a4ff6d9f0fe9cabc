"""A pass that leaves cuts behind it as it reads, so that a later run can start at one.

These cuts count bytes of UTF-8, so they serve any encoding and any compression. The later run
decodes what lies before its cut, but does not parse it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

from spex.driver.events import Events, Opened
from spex.driver.part import Part, is_at_rest
from spex.driver.reading import whole_part
from spex.driver.skimming import MOST_ANCESTORS, Stride
from spex.source.cut import Cut, Excerpt, InputPlace

if TYPE_CHECKING:
    from spex.driver.job import Job
    from spex.source.chunks import Chunk
    from spex.source.document import Document

CUT_BYTES = 16 << 20  # between two cuts, each of which ends a batch early
_MOST_TRIES = 256  # tags after which the pass is asked whether it is at rest
_LONGEST_PROLOG = 4 << 20
_LONGEST_TAG = 16 << 10  # of a tag that lies in two pieces
_TAG_END = re.compile(b">")
_START_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')++>""")
_NEW_PROLOG = re.compile(rb"<(?:!DOCTYPE|\?xml[^>]*1\.1)")

Reached = Callable[[Cut, int], None]  # with what entities have expanded to before the cut


def read_with_cuts(
    job: Job[Any], document: Document, start: tuple[Cut, int] | None, reached: Reached
) -> Events:
    """`reached` is called once all items before its cut have been taken, and none after it."""
    chunks = document.take_chunks()
    yield Opened(document.name)
    if start or not (job.obstacle_to_splitting or job.without_schema is not job):
        part: Part = _CuttingPart(job, document, start, reached)
    else:
        part = whole_part(job, document.name, document.folder, document.charset)
    yield from part.whole(part.feed(chunks, document.fraction_read), part.close())


class _CuttingPart(Part):
    def __init__(
        self, job: Job[Any], document: Document, start: tuple[Cut, int] | None, reached: Reached
    ) -> None:
        super().__init__(job, document.name, document.folder, document.charset)
        self._reached = reached
        self._position = self._start = 0
        self._due = self._distance = CUT_BYTES
        self._head = b""  # until the prolog is known
        self._prolog: tuple[Excerpt, ...] | None = None
        self._root: int | None = None  # where the element after that prolog starts
        self._root_end = 0  # of its start tag
        self._ancestors: dict[int, Excerpt] = {}  # by the offsets that the pass gives them
        self._before = b""  # the end of the last piece
        self._can_cut = True
        if start:
            self._go_on_from(*start)

    def _go_on_from(self, cut: Cut, expanded: int) -> None:
        """The preamble is in UTF-8 already, whatever it declares."""
        self.engine_pass.feed(cut.preamble)
        for _ in self._ready(may_wait=False):
            pass  # The earlier run has given these.
        self._sink = self._sink.entered(self.engine_pass)
        self.engine_pass.resume(*cut.place, expanded)
        offsets = self.engine_pass.open_elements()
        self._prolog, self._root = cut.prolog, offsets[0] if offsets else None
        self._ancestors = dict(zip(offsets, cut.ancestors, strict=True))
        self._start, self._due = cut.position, cut.position + CUT_BYTES

    def _feed(self, piece: Chunk) -> Events:
        known = min(max(self._start - self._position, 0), len(piece))
        self._position += known
        rest = memoryview(piece)[known:]
        if rest and self._can_cut and self._prolog is None:
            self._find_prolog(rest)
        while rest and self._can_cut and self._position + len(rest) > self._due:
            lead = max(self._due - self._position, 0)
            self._pass(rest[:lead])
            used = yield from self._seek_rest(rest[lead:])
            rest = rest[lead + used :]
        self._pass(rest)

    def _seek_rest(self, data: memoryview) -> Generator[Any, None, int]:
        """Feeds a tag at a time, up to a cut. Returns how many bytes it has fed."""
        used = 0
        for _ in range(_MOST_TRIES):
            if not (found := _TAG_END.search(data, used)):
                break
            self.engine_pass.feed(data[used : found.end()])
            used = found.end()
            yield from self._ready(may_wait=False)
            if is_at_rest(self.engine_pass):
                break
        self._note(data[:used])
        cut = self._cut_here()
        if cut:
            self._reached(cut, self.engine_pass.expansion()[0])
        # After a miss it tries again soon, but ever more seldom.
        self._distance = CUT_BYTES if cut else self._distance + CUT_BYTES // 8
        self._due = self._position + max(self._distance - (0 if cut else CUT_BYTES), 1)
        return used

    def _pass(self, data: memoryview) -> None:
        if data:
            self.engine_pass.feed(data)
            self._note(data)

    def _note(self, data: memoryview) -> None:
        """Notes the start tags that the data just fed leaves open, and any further prolog in it."""
        start, before = self._position, self._before
        self._position += len(data)
        if not self._can_cut:
            return
        self._before = (before + data[-_LONGEST_TAG:])[-_LONGEST_TAG:]
        offsets, ancestors = self.engine_pass.open_elements()[: MOST_ANCESTORS + 1], {}
        for offset in offsets:
            if offset in self._ancestors:
                ancestors[offset] = self._ancestors[offset]
            elif offset >= start - len(before):
                text = data if offset >= start else before + data[:_LONGEST_TAG]
                at = offset - start + (0 if offset >= start else len(before))
                if tag := _START_TAG.match(text, at):  # One that an entity gives has none.
                    ancestors[offset] = Excerpt(offset, bytes(tag[0]))
        self._ancestors = ancestors
        has_begun = self._prolog is not None and self._position >= self._root_end
        if has_begun and offsets[:1] != [self._root]:  # Another document may follow.
            has_rules = any(_NEW_PROLOG.search(each.content) for each in self._prolog or ())
            self._can_cut = not (has_rules or _NEW_PROLOG.search(before[-64:] + data))

    def _find_prolog(self, data: memoryview) -> None:
        from spex.native._core import Skimmer

        head, skimmer = self._head + data, Skimmer(0, 0, b"")
        skimmer.feed(head)
        if skimmer.is_done():
            stride = Stride(*skimmer.whole())
            spans = filter(None, (stride.declaration, stride.doctype))
            self._prolog = tuple(Excerpt(start, head[start:end]) for start, end in spans)
            self._root, self._head = stride.opened[0][0] if stride.opened else None, b""
            self._root_end = stride.end
        else:
            self._head, self._can_cut = head, len(head) < _LONGEST_PROLOG

    def _cut_here(self) -> Cut | None:
        engine_pass = self.engine_pass
        if not (self._can_cut and self._prolog is not None and is_at_rest(engine_pass)):
            return None
        place, depth = InputPlace(*engine_pass.place()), len(engine_pass.open_elements())
        if depth != len(self._ancestors) or not self._root_end <= place.offset == self._position:
            return None
        if not depth and self._reading.strict:  # A new pass would take a second root.
            return None
        return Cut(self._position, place, self._prolog, tuple(self._ancestors.values()))
