"""A query that is fed its input."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Generic, TypeVar

from spex.driver.pushing import Intake
from spex.errors import SpexError
from spex.source.chunks import Chunk

Result = TypeVar("Result")


class Run(Generic[Result]):
    """One pass over input that the caller hands in. `start` of a query or a set makes it.

    Attributes:
        undelivered: The matches that `close` had decided when it raised.
    """

    def __init__(self, intake: Intake[list[Result]]) -> None:
        self._intake = intake
        self._error: SpexError | None = None
        self._closed = False
        self.undelivered: list[Result] = []

    def feed(self, chunk: Chunk) -> list[Result]:
        """The matches that this chunk decides. It may be compressed, and cut anywhere.

        If the chunk holds matches and then an error, they are returned and the next call raises.
        """
        if self._closed and not self._error:
            raise ValueError("this run is closed; start another with query.start()")
        matches = self._collect(self._intake.feed(chunk))
        if self._error and not matches:
            raise self._error
        return matches

    def close(self) -> list[Result]:
        """The matches that the end of the input decides. Raises if the input is incomplete."""
        matches = [] if self._closed else self._collect(self._intake.close())
        self._closed = True
        if self._error:
            self.undelivered += matches
            raise self._error
        return matches

    @property
    def value(self) -> float | str | bool | None:
        """The answer of a query that is no node-set, or None until it is decided."""
        return self._intake.engine_pass.value()

    def _collect(self, batches: Iterator[list[Result]]) -> list[Result]:
        matches: list[Result] = []
        if self._error is None:
            try:
                for batch in batches:
                    matches += batch
            except SpexError as error:
                self._error = error
        return matches
