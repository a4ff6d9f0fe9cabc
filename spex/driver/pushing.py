"""A document that the caller hands in, chunk by chunk."""

from __future__ import annotations

from collections.abc import Generator
from typing import Generic

from spex.driver.events import Events, Opened
from spex.driver.loop import Driver
from spex.driver.part import FAILURES
from spex.driver.reading import whole_part
from spex.driver.sink import Item
from spex.source.chunks import Chunk, as_chunk, split
from spex.source.push import Unpacker


class Intake(Generic[Item]):
    """Chunks may be compressed, and cut anywhere. Take all that one call gives before the next."""

    def __init__(self, driver: Driver[Item]) -> None:
        self._driver, self._unpacker = driver, Unpacker()
        self._part = whole_part(driver.job, None)
        self.engine_pass = self._part.engine_pass
        for _ in driver.deliver(event for event in [Opened(None)]):
            pass

    def feed(self, chunk: Chunk) -> Generator[Item, None, None]:
        pieces = (piece for some in split(as_chunk(chunk)) for piece in self._unpacker.feed(some))
        return self._driver.deliver(self._until_failure(self._part.feed(pieces)))

    def close(self) -> Generator[Item, None, None]:
        rest = self._part.feed(self._unpacker.feed(b"", final=True))
        return self._driver.deliver(self._part.whole(rest, self._part.close()))

    def _until_failure(self, steps: Events) -> Events:
        try:
            yield from steps
        except FAILURES as failure:
            yield from self._part.conclude(failure)
