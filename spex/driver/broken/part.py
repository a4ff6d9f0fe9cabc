"""A part with a sieve in front of its pass."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from spex.driver.broken.scope import Scope
from spex.driver.broken.sieve import Damage, Gap, Sieve, Sifted
from spex.driver.events import Events, Rejected
from spex.driver.job import Job, load_engine
from spex.driver.part import Part, fastest_search
from spex.errors import CorruptError, SpexError, XMLError
from spex.options import Delivery
from spex.plan import compile_query
from spex.reject import Reject
from spex.source.charsets import UTF8, XML_1_1, marked_byte
from spex.source.encoding import EncodingError

if TYPE_CHECKING:
    from spex.engine import Engine
    from spex.source.chunks import Chunk

_NO_CONTENT = Delivery(format="count")
_MARKED_BYTE = re.compile(rb"\xed[\xb0-\xb3].")  # as `passes_damage` spells an undecodable one


class SievedPart(Part):
    def __init__(
        self, job: Job[Any], name: str | None, folder: str | None, charset: str | None
    ) -> None:
        super().__init__(job, name, folder, charset)
        if self._tap or job.engine.name == "live":  # Both find their way in the input by offsets.
            raise ValueError(
                "skip_broken serves neither editing nor a set of queries that can change"
            )
        self._transcoder.passes_damage = True
        checking = _checking_engine(job.engine.name)
        self._sieve = Sieve(
            partial(checking.start, self._reading, _NO_CONTENT, lambda message: None),
            Scope(job.sink.records_of(job.plan)),
            fastest_search().find_rare_markup,
            job.delivery.max_memory,
        )
        self._has_rejected = self._is_cut_short = False
        self._early_end: SpexError | None = None  # why the input ends, until that is reported

    def feed(self, chunks: Iterable[Chunk], *arguments: Any, **keywords: Any) -> Events:
        try:
            if not self._is_cut_short:
                yield from super().feed(chunks, *arguments, **keywords)
        except (CorruptError, EncodingError) as error:
            self._early_end, self._is_cut_short = error, True

    def conclude(self, failure: BaseException | None) -> Events:
        is_reported = self._has_rejected and not self._sieve.has_element
        cause = self._early_end or (failure if isinstance(failure, XMLError) else None)
        if cause and not (self._has_enough() or (is_reported and not self._early_end)):
            line = getattr(failure, "line", None) or self.engine_pass.place()[1]
            yield Rejected(Reject(self._name, line, _reason_of(cause), b""))
        yield from super().conclude(failure)

    def _feed(self, piece: Chunk) -> Events:
        if not self._has_enough():
            yield from self._use(self._sieve.feed(piece))

    def _feed_end(self) -> Events:
        for piece in () if self._is_cut_short else self._transcoder.close():
            yield from self._feed(piece)
        if not self._has_enough():
            yield from self._use(self._sieve.close())
        if not self._has_enough():
            self.engine_pass.close()

    def _use(self, steps: Iterable[Sifted]) -> Events:
        engine_pass = self.engine_pass
        for step in steps:
            if isinstance(step, Damage):
                yield Rejected(self._reject(step))
            elif isinstance(step, Gap):
                engine_pass.feed(step.patch)
                engine_pass.resume(*step.place, engine_pass.expansion()[0])
            else:
                engine_pass.feed(step)
            yield from self._ready(may_wait=True)
            if self._has_enough():
                return

    def _reject(self, damage: Damage) -> Reject:
        reason, self._has_rejected = damage.reason, True
        codec = self.codec.removesuffix(XML_1_1)
        if damage.is_last and self._early_end:
            reason, self._early_end = _reason_of(self._early_end), None
        elif codec != UTF8 and "not valid UTF-8" in reason:  # as `passes_damage` spells it
            reason = f"a byte is not valid {codec} ({reason.rpartition('(')[2]}"
        text = damage.text if codec == UTF8 else _MARKED_BYTE.sub(_unmarked, damage.text)
        return Reject(self._name, damage.place.line, reason, text)


def _unmarked(mark: re.Match[bytes]) -> bytes:
    return bytes([marked_byte(mark[0].decode(errors="surrogatepass"))])


def _reason_of(error: SpexError) -> str:
    return str(error.args[0])


@cache
def _checking_engine(name: str) -> Engine:
    return load_engine(compile_query("/.."), name)
