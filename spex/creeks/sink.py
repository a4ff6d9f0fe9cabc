"""The sink of creeks: the XML of each query, through any later stages and the join."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from spex.creeks.hints import misspelt_names
from spex.creeks.operators import Partners
from spex.creeks.program import Program
from spex.creeks.stages import Stage
from spex.driver.job import Job, load_engine
from spex.driver.loop import Driver
from spex.driver.sink import Sink, Warn
from spex.engine import Engine, Pass
from spex.figures import add_statistics
from spex.options import OUR_OWN_XML, Delivery

if TYPE_CHECKING:
    from spex.creeks.joining import Joiner
    from spex.source.listing import Source

Piece = tuple[str, bytes]  # a query's name, and some of its XML


class Creeks(Sink[Piece]):
    def __init__(self, stage: Stage, engine: str) -> None:
        self._stage, self._engine = stage, engine
        self._passes: dict[int, Pass] = {}  # of the later stages, by their ids
        self._joiner: Joiner | None = None
        self._partners: Driver[Piece] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Creeks, (self._stage, self._engine)

    def run(
        self, program: Program, driver: Driver[Piece], *sources: Source, other: Source | None
    ) -> Generator[Piece, None, None]:
        """What the driver of this sink gives, and then hints. `other` is a join's second stream."""
        with ExitStack() as stack:
            if other is not None:
                stack.enter_context(closing(self._join(program, other, driver)))
            pieces = stack.enter_context(closing(driver.run(*sources)))
            return self._with_hints(program, driver, pieces, stack.pop_all())

    def _with_hints(
        self, program: Program, driver: Driver[Piece], pieces: Iterator[Piece], stack: ExitStack
    ) -> Generator[Piece, None, None]:
        with stack:
            yield from pieces
        partner_names = self._partners.names if self._partners else set()
        for hint in misspelt_names(program, driver.names, partner_names):
            driver.listener.warn(hint)

    def _join(
        self, program: Program, other: Source, driver: Driver[Piece]
    ) -> Generator[Piece, None, None]:
        from spex.creeks.joining import Joiner

        stage, settings = cast(Stage, program.partners), driver.job.settings
        job = Job(stage, self._engine, Creeks(stage, self._engine), settings)
        self._partners = Driver(job, driver.listener)
        pieces = self._partners.run(other)
        join = cast(Partners, stage.outlets[0].operators[0]).join
        self._joiner = Joiner(join, (xml for _, xml in pieces), settings.delivery.max_memory)
        self.obstacle_to_moving = "a join reads its second stream in step with the first"
        return pieces

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Creeks:
        engines, sink = self._later_engines, copy(self)
        sink._joiner = self._joiner
        sink._passes = {key: each.start(OUR_OWN_XML, delivery, warn) for key, each in engines}
        for each in sink._passes.values():
            each.feed(b"<stream>")
        return sink

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[Piece]:
        return self._drain(self._stage, engine_pass)

    def close(self, engine_pass: Pass) -> Iterator[Piece]:
        yield from self._drain(self._stage, engine_pass)
        for stage in self._stage.with_readers()[1:]:
            later = self._passes[id(stage)]
            later.feed(b"</stream>")
            later.close()
            yield from self._drain(stage, later)

    def weight(self, item: Piece) -> int:
        return len(item[1])

    def statistics(self, engine_pass: Pass) -> dict[str, int]:
        totals = engine_pass.statistics()
        for each in self._passes.values():
            add_statistics(totals, each.statistics())
        return totals

    def figures(self, statistics: Mapping[str, int]) -> dict[str, object]:
        """The statistics of the whole run, given those of its driver."""
        totals = dict.fromkeys(("messages", "written_tags", "total_delay"), 0) | dict(statistics)
        if self._joiner and self._partners:
            add_statistics(totals, self._partners.statistics)
            totals["peak_held_bytes"] += self._joiner.peak_held_bytes
        delay = totals["total_delay"] / max(1, totals["written_tags"])
        return {**totals, "results": totals["written_tags"], "mean_delay": round(delay, 3)}

    @cached_property
    def _later_engines(self) -> list[tuple[int, Engine]]:
        later = self._stage.with_readers()[1:]
        return [(id(stage), load_engine(stage, self._engine)) for stage in later]

    def _drain(self, stage: Stage, engine_pass: Pass) -> Iterator[Piece]:
        for outlet, batch in zip(stage.outlets, engine_pass.take_outlets(), strict=True):
            joined = self._joiner.feed(batch) if self._joiner and outlet.join else [batch]
            for xml in filter(None, joined):
                yield from ((name, xml) for name in outlet.queries)
                if outlet.reader:
                    (reader := self._passes[id(outlet.reader)]).feed(xml)
                    yield from self._drain(outlet.reader, reader)
