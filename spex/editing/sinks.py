"""The sinks that connect a walk over the original to the driver."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from spex.driver.sink import Item, Outcome, Sink, Tap, Warn
from spex.editing.backlog import Mark
from spex.editing.editor import Editor, Listed
from spex.editing.marks import MarkQueue
from spex.editing.operations import Edit
from spex.editing.original import Original, Walk
from spex.editing.spans import skimming_of
from spex.editing.splitter import PartPiece, Split, Splitter, Tally
from spex.errors import LimitError
from spex.output.files import OutputError, is_replaced

if TYPE_CHECKING:
    from spex.engine import Pass
    from spex.options import Delivery, Reading

_MARK_BYTES = 200


class Copying(Sink[Item]):
    delivers: ClassVar = {"label": None, "line_numbers": False, "max_count": None}
    obstacle_to_merging = obstacle_to_moving = "the input is copied in order"

    def __init__(self, choices: int, engine: str) -> None:
        self._choices, self._engine = choices, engine

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Sink[Item]:
        sink = copy(self)
        sink._original = Original(skimming_of(self._engine), delivery.max_memory)
        sink._queue, sink._max_memory = MarkQueue(self._choices), delivery.max_memory
        sink._warn, sink._has_failed = warn, False
        return sink

    _original: Original
    _queue: MarkQueue
    _max_memory: int
    _warn: Warn
    _has_failed: bool

    def tap(self, reading: Reading) -> Tap:
        self._walk = self._begin(reading)
        return self._original

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[Item]:
        if self._has_failed or self._original.is_complete:
            return
        self._has_failed = True  # unless all of this ends well
        original, place = self._original, engine_pass.place()
        for marks, limit in self._queue.take(engine_pass, min(place[0], original.size)):
            self._note(marks)
            original.add_marks(marks, limit)
            yield from self._advance()
        original.note_place(place)
        if len(original.marks) * _MARK_BYTES > max(self._max_memory, 1 << 20):
            raise LimitError(
                "too many chosen nodes wait for an element around them; raise --max-memory"
            )
        self._has_failed = False

    def close(self, engine_pass: Pass) -> Iterator[Item]:
        yield from self.take(engine_pass, False)
        self._original.complete()
        yield from self._advance()

    def statistics(self, engine_pass: Pass) -> dict[str, int]:
        figures = engine_pass.statistics()
        figures["spilled_bytes"] += self._original.spilled_bytes + self._queue.spilled_bytes
        return figures

    def _advance(self) -> Iterator[Item]:
        for is_starving in self._walk:
            yield from self._ready()
            if is_starving:
                return
        yield from self._ready()

    def _begin(self, reading: Reading) -> Walk[None]:
        raise NotImplementedError

    def _note(self, marks: list[Mark]) -> None:
        """A hook that sees new marks before the walk does."""

    def _ready(self) -> Iterator[Item]:
        raise NotImplementedError


class Piece(NamedTuple):
    """The next bytes of an edited document."""

    data: bytes


class Edited(NamedTuple):
    """The item that follows the pieces of a document that has ended well."""

    matches: int
    is_changed: bool


EditItem = Piece | Listed | Edited


def check_one_document(documents: int, path: str) -> None:
    """Several in one file would not be well-formed, and might differ in their encodings."""
    if documents > 1 and is_replaced(path):
        raise OutputError(f"{path} cannot hold several inputs; edit them one by one, or in place")


class Editing(Copying[EditItem]):
    def __init__(self, edit: Edit, engine: str, *, is_dry: bool = False) -> None:
        """With `is_dry`, the items are the changes, and not the edited bytes."""
        super().__init__(len(edit.operations), engine)
        self._operations, self._is_dry = edit.operations, is_dry

    def summary(self, engine_pass: Pass) -> Edited:
        return Edited(sum(self._queue.counts[:-1]), self._editor.copy.is_changed)

    def results(self, outcome: Outcome) -> int:
        return int(outcome.summary.matches) if outcome.summary else 0

    def conclude(self, outcome: Outcome) -> Iterator[EditItem]:
        if not outcome.failure:
            yield outcome.summary

    def _begin(self, reading: Reading) -> Walk[None]:
        self._editor = Editor(self._operations, self._original, reading, self._is_dry, self._engine)
        return self._editor.walk()

    def _note(self, marks: list[Mark]) -> None:
        self._editor.note(marks)

    def _ready(self) -> Iterator[EditItem]:
        editor = self._editor
        data = editor.copy.take()
        if editor.listed is not None:
            listed, editor.listed = editor.listed, []
            yield from listed
        elif data:
            yield Piece(data)


class Splitting(Copying[PartPiece | Tally]):
    def __init__(self, split: Split, engine: str) -> None:
        super().__init__(len(split.plan.tables), engine)
        self._split = split

    def summary(self, engine_pass: Pass) -> Tally:
        return self._splitter.tally

    def results(self, outcome: Outcome) -> int:
        return int(outcome.summary.records)

    def conclude(self, outcome: Outcome) -> Iterator[Tally]:
        yield outcome.summary

    def _begin(self, reading: Reading) -> Walk[None]:
        self._splitter = Splitter(self._split, self._original, self._max_memory, self._warn)
        return self._splitter.walk()

    def _ready(self) -> Iterator[PartPiece]:
        return self._splitter.take()
