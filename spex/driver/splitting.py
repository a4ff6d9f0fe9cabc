"""Several cores on one plain file.

The file is cut where records seem to begin, and threads run the parts. A part is adopted only if
the run before it ends in exactly the state that the part assumed. Otherwise that run reads on by
itself, for twice as long after each miss. So answers, their order and errors are those of one run.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from spex.driver.parts import SUMMED, Part, Place
from spex.driver.passes import Feeder, Warn
from spex.engine import add_names, add_statistics
from spex.native._core import Ruler
from spex.source.boundaries import PlainFile, Surroundings

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.engine import Engine
    from spex.source.document import Document

PART_BYTES = 4 << 20
_FILE_END = 1 << 62


class SplitRun:
    """Stands for a `Feeder` and for its pass."""

    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        warn: Warn,
        document: Document,
        taker: str,
        *,
        threads: int,
        gives_count: bool,
    ) -> None:
        """With `gives_count`, the answer is the number of the nodes that the engine selects."""
        assert document.plain_file is not None
        if gives_count:
            settings = settings._replace(delivery=settings.delivery._replace(format="count"))
        self.engine_pass = self
        self._make_feeder = lambda warn: Feeder(engine, settings, warn, document)
        self._taker = taker
        self._warn, self._threads, self._gives_count = warn, threads, gives_count
        self._handle = document.plain_file
        self._file = PlainFile(self._handle.fileno())
        self._lead = Part(self._make_feeder, self._file, 0)
        self._earlier = dict.fromkeys((*SUMMED, "peak_held_bytes"), 0)
        self._warned: set[str] = set()
        self._names: set[str] = set()
        self._adopted = 0
        self._is_finished = False

    def read(self, document: Document) -> Generator[None, None, None]:
        document.take_chunks()
        for _ in self._read():
            self._pass_on_warnings()
            self._handle.seek(self._lead.position)  # for the progress bar
            yield

    def _read(self) -> Iterator[None]:
        size = os.fstat(self._handle.fileno()).st_size
        stretch = PART_BYTES // 2
        while self._lead.position + stretch + 2 * PART_BYTES < size:
            before = self._lead.position
            yield from self._lead.read_to(before + stretch)
            if self._lead.position == before:
                break  # The file has shrunk.
            adopted = self._adopted
            if surroundings := self._guess_surroundings():
                yield from self._read_in_parts(surroundings)
            stretch = PART_BYTES // 2 if self._adopted > adopted + 1 else 2 * stretch
        yield from self._lead.read_to(_FILE_END)
        yield from self._lead.feeder.close()
        self._is_finished = True
        yield

    def _guess_surroundings(self) -> Surroundings | None:
        """Elements that have been open for long are ancestors, and the next one is a record."""
        position, open_elements = self._lead.position, self._lead.open_elements()
        ancestors = [at for at in open_elements if at < position - PART_BYTES // 4]
        return self._file.surroundings(ancestors, [*open_elements, position][len(ancestors)])

    def _read_in_parts(self, surroundings: Surroundings) -> Iterator[None]:
        start = self._file.boundary_from(self._lead.position, surroundings)
        if start is None:
            return
        yield from self._lead.read_to(start)
        ruler = Ruler(b"", *self._lead.place())
        running: deque[tuple[int, Part, Future[bool]]] = deque()
        with ThreadPoolExecutor(self._threads, thread_name_prefix="spex-part") as pool:
            try:
                while self._lead.ends_at(running[0][0] if running else start, surroundings):
                    while len(running) <= self._threads and (
                        end := self._file.boundary_from(start + PART_BYTES, surroundings)
                    ):
                        part = Part(self._make_feeder, self._file, start)
                        place = Place(*ruler.place())
                        work = pool.submit(part.speculate, surroundings, place, end, self._taker)
                        for chunk in self._file.chunks(start, end):
                            ruler.feed(chunk)
                        running.append((start, part, work))
                        start = end
                    if not running or not running[0][2].result():
                        return
                    self._adopt(running.popleft()[1])
                    yield
                    if self._lead.failure:
                        raise self._lead.failure
            finally:
                for _, part, _ in running:
                    part.is_abandoned = True

    def _adopt(self, part: Part) -> None:
        self._earlier = self._totals()
        add_names(self._names, self._lead.engine_pass)
        self._lead = part
        self._adopted += 1

    def _pass_on_warnings(self) -> None:
        while self._lead.warnings:
            if (message := self._lead.warnings.popleft()) not in self._warned:
                self._warned.add(message)
                self._warn(message)

    def _totals(self) -> dict[str, int]:
        return add_statistics(self._earlier, self._lead.statistics())

    def _take(self, at_least_bytes: int = 0) -> Any:
        lead = self._lead
        return lead.batches.popleft() if lead.batches else getattr(lead.engine_pass, self._taker)()

    take_matches = take_lines = take_rows = take_fields = _take

    def value(self) -> float | None:
        return float(self.results()) if self._gives_count and self._is_finished else None

    def results(self) -> int:
        return self._totals()["results"]

    def names(self) -> list[str]:
        return [*self._names.union(self._lead.engine_pass.names())]

    def statistics(self) -> dict[str, int]:
        return self._totals() | {"parts": self._adopted + 1}
