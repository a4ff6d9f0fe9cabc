"""Drives the stages of a program over documents."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, cast

from spex.creeks.operators import Partners
from spex.creeks.program import Program
from spex.creeks.stages import Stage
from spex.driver.passes import Feeder, Warn, load_engine
from spex.driver.settings import Settings
from spex.engine import FIGURES, Engine, Pass, add_statistics
from spex.options import OUR_OWN_XML
from spex.source.document import Document
from spex.source.opener import Documents

if TYPE_CHECKING:
    from spex.creeks.joining import Joiner

Pieces = Generator[tuple[str, bytes], None, None]  # a query's name, and some of its XML


class CreekRun:
    """Every query of a program in one pass. `other` is the second stream of its join."""

    def __init__(
        self, program: Program, engine: str, settings: Settings, warn: Warn, other: Documents | None
    ) -> None:
        self._program, self._settings, self._warn, self._other = program, settings, warn, other
        self.engine_name = engine
        self._engines: dict[int, Engine] = {}
        for stage in filter(None, (*program.first.with_readers(), program.partners)):
            self.engine_name, self._engines[id(stage)] = load_engine(stage, self.engine_name, warn)
        self._joiner: Joiner | None = None
        self._totals = dict.fromkeys((*FIGURES, "messages", "written_tags", "total_delay"), 0)

    def pieces(self, documents: Documents) -> Pieces:
        """The XML of each query as it becomes known. After a chunk that gives none, b"" comes."""
        with closing(documents), closing(self._partners()) as partners:
            if self._program.partners:
                from spex.creeks.joining import Joiner

                join = cast(Partners, self._program.partners.outlets[0].operators[0]).join
                self._joiner = Joiner(join, partners, self._settings.delivery.max_memory)
            for document in documents:
                yield from self._read(self._program.first, document)

    def statistics(self) -> dict[str, int | float]:
        totals = dict(self._totals)
        delay = totals.pop("total_delay") / max(1, totals["written_tags"])
        totals["peak_held_bytes"] += self._joiner.peak_held_bytes if self._joiner else 0
        return {**totals, "mean_delay": round(delay, 3)}

    def _partners(self) -> Generator[bytes, None, None]:
        assert self._other is not None and self._program.partners is not None
        with closing(self._other):
            for document in self._other:
                yield from (xml for _, xml in self._read(self._program.partners, document))

    def _read(self, stage: Stage, document: Document) -> Pieces:
        feeder = Feeder(self._engines[id(stage)], self._settings, self._warn, document)
        passes = {id(stage): feeder.engine_pass}
        later = stage.with_readers()[1:]
        for each in later:
            engine = self._engines[id(each)]
            passes[id(each)] = engine.start(OUR_OWN_XML, self._settings.delivery, self._warn)
            passes[id(each)].feed(b"<stream>")
        try:
            for _ in feeder.read(document):
                yield from self._drain(stage, passes)
                yield "", b""
            for each in later:
                passes[id(each)].feed(b"</stream>")
                passes[id(each)].close()
                yield from self._drain(each, passes)
        finally:
            for engine_pass in passes.values():
                self._totals = add_statistics(self._totals, engine_pass.statistics())

    def _drain(self, stage: Stage, passes: dict[int, Pass]) -> Iterator[tuple[str, bytes]]:
        for outlet, batch in zip(stage.outlets, passes[id(stage)].take_outlets(), strict=True):
            joined = self._joiner.feed(batch) if self._joiner and outlet.join else [batch]
            for xml in filter(None, joined):
                yield from ((name, xml) for name in outlet.queries)
                if outlet.reader:
                    passes[id(outlet.reader)].feed(xml)
                    yield from self._drain(outlet.reader, passes)
