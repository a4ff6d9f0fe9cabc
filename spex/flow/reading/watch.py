"""What a feed hears of its documents."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spex.driver.events import Pause
from spex.driver.loop import Listener
from spex.errors import SpexError
from spex.flow.inlet import Inlet
from spex.flow.reading.layout import ReadOptions
from spex.source.chunks import Chunk
from spex.source.document import Document


class Unwanted(Exception):
    """All inlets have been closed."""


class Watch(Listener):
    """A bad last document fails its source, whose windows stay open: the rest is missing.

    Attributes:
        failure: Of the document in hand. It is reported once another follows.
        size: How many bytes were read.
        fraction: Of the document in hand, which has that `name`.
    """

    def __init__(self, options: ReadOptions, inlets: Sequence[Inlet]) -> None:
        super().__init__(options.warn)
        self._on_failure, self._inlets = options.on_failure, inlets
        self.failure: SpexError | None = None
        self.is_open = self.has_failed = False
        self.name: str | None = None
        self.size = 0
        self.fraction: float | None = None

    def open(self, name: str | None) -> None:
        self.name, failure, self.failure = name, self.failure, None
        if failure:
            self.report(failure)

    def report(self, failure: SpexError) -> None:
        if self._on_failure:
            self._on_failure(failure)

    def pause(self, pause: Pause) -> None:
        self.is_open, self.size, self.fraction = True, self.size + pause.size, pause.fraction
        self.check_wanted()

    def fail(self, error: SpexError) -> None:
        if self._on_failure is None:
            raise error
        self.failure, self.has_failed = error, True

    def finish(self) -> None:
        failure, self.failure = self.failure, None
        if failure:
            raise failure

    def check_wanted(self) -> None:
        if all(inlet.is_closed for inlet in self._inlets):
            raise Unwanted

    def follow(self, document: Document) -> None:
        """Hears of a document's chunks as a driver's listener would. For CSV and JSON Lines."""

        def watched(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
            for chunk in chunks:
                self.pause(Pause(len(chunk), document.fraction_read()))
                yield chunk

        self.open(document.name)
        document.recut(watched)
