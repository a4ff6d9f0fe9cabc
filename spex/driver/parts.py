"""One part of a file, run on its own after a preamble that opens the elements around it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from spex.driver.passes import Feeder, Warn
from spex.errors import LimitError, SourceError, SpexError
from spex.source.boundaries import PlainFile, Surroundings
from spex.source.chunks import explain_failures

SUMMED = ("bytes", "tokens", "transducer_steps", "assumption_checks", "spilled_bytes", "results")
_MOST_BUFFERED = 10 << 20
_MATCH_BYTES = 250  # besides its strings
_BYTES_OF: dict[str, Callable[[Any], int]] = {
    "take_lines": len,
    "take_matches": lambda matches: len(matches) * (_MATCH_BYTES + 2 * len(matches[0].xml)),
    "take_rows": lambda tables: sum(each.batch.nbytes for each in tables),
    "take_fields": lambda fields: fields.nbytes,
}


class Place(NamedTuple):
    offset: int
    line: int
    column: int


class Part:
    """It is speculative until `adopt`. From then on it is the true run, and may read further."""

    def __init__(self, make_feeder: Callable[[Warn], Feeder], file: PlainFile, start: int) -> None:
        self.warnings: deque[str] = deque()
        self.feeder = make_feeder(self.warnings.append)
        self.engine_pass = self.feeder.engine_pass
        self.position = start  # in the file
        self.batches: deque[Any] = deque()
        self.failure: SpexError | None = None
        self.is_abandoned = False
        self._file = file
        self._of_preamble = dict.fromkeys(SUMMED, 0)
        self._ancestors: dict[int, int] = {}  # from offsets in the preamble to true ones

    def read_to(self, end: int, *, may_stop_short: bool = False) -> Iterator[None]:
        """Pauses after each chunk, and before it raises."""

        def chunks() -> Any:
            for chunk in self._file.chunks(self.position, end):
                self.position += len(chunk)
                yield chunk

        return self.feeder.feed(explain_failures(chunks()), may_read_ahead=not may_stop_short)

    def speculate(self, surroundings: Surroundings, start: Place, end: int, taker: str) -> bool:
        """Runs in a thread. Returns whether the part can be adopted, if its start proves right."""
        run = self.engine_pass
        take: Callable[[], Any] = getattr(run, taker)
        try:
            self.read_preamble(surroundings.preamble, take)
        except SpexError:
            return False
        self._ancestors = dict(zip(surroundings.places, surroundings.ancestors, strict=True))
        if not self._is_restartable() or run.open_elements() != list(surroundings.places):
            return False
        run.resume(*start, 0)
        try:
            self._buffer_results(end, take, taker)
        except (LimitError, SourceError):
            return False  # One run might not have met it.
        except SpexError as error:
            self.failure = error
        return True

    def read_preamble(self, preamble: bytes, take: Callable[[], Any]) -> None:
        run = self.engine_pass
        for _ in self.feeder.feed([preamble]):
            while take():  # These results were delivered long ago.
                pass
        self._of_preamble = {**run.statistics(), "results": run.results()}
        self.warnings.clear()

    def _buffer_results(self, end: int, take: Callable[[], Any], taker: str) -> None:
        """Stops short if there are too many. The rest is then read without speculation."""
        buffered = 0
        for _ in self.read_to(end, may_stop_short=True):
            while batch := take():
                self.batches.append(batch)
                buffered += _BYTES_OF[taker](batch)
            # The pause before an error must not be taken for a place to stop.
            if self.is_abandoned or (buffered > _MOST_BUFFERED and not self.feeder.has_failed):
                return

    def place(self) -> Place:
        return Place(*self.engine_pass.place())

    def open_elements(self) -> tuple[int, ...]:
        return tuple(self._ancestors.get(at, at) for at in self.engine_pass.open_elements())

    def ends_at(self, boundary: int, surroundings: Surroundings) -> bool:
        """Whether this run is now in exactly the state that the preamble gives."""
        return (
            self._is_restartable()
            and self.position == self.place().offset == boundary
            and self.open_elements() == surroundings.ancestors
        )

    def _is_restartable(self) -> bool:
        run = self.engine_pass
        return self.feeder.passes_bytes_unchanged() and run.is_after_markup() and run.is_at_rest()

    def statistics(self) -> dict[str, int]:
        figures = {**self.engine_pass.statistics(), "results": self.engine_pass.results()}
        return figures | {key: figures[key] - self._of_preamble[key] for key in SUMMED}
