"""One pass over a document, or over the stretch of it from a cut, with transcoding in front."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING, Any

from spex import native
from spex.driver.events import Closed, Events, PartEnded, Pause, Warned
from spex.errors import LimitError, PlacedError, SourceError, SpexError, XMLError
from spex.figures import PEAK
from spex.output import signals
from spex.plan.values import WARN
from spex.source.declarations import PLAIN_SEARCH, Search
from spex.source.encoding import EncodingError, Transcoder

if TYPE_CHECKING:
    from spex.driver.job import Job
    from spex.driver.pipeline import Groups
    from spex.engine import Pass
    from spex.source.chunks import Chunk
    from spex.source.cut import Cut

FAILURES = (SpexError, signals.Interrupted)  # after which what was decided is still given


def is_at_rest(engine_pass: Pass) -> bool:
    """Whether the pass stands right after markup, and knows only what a cut there would tell."""
    return engine_pass.is_after_markup() and engine_pass.is_at_rest()


class Part:
    def __init__(
        self, job: Job[Any], name: str | None, folder: str | None = None, charset: str | None = None
    ) -> None:
        settings, self._name = job.settings, name
        reading = settings.reading._replace(folder=folder) if folder else settings.reading
        if reading.external_entities or reading.xinclude:
            reading = reading._replace(outputs=settings.choice.outputs)
        self._warnings: deque[str] = deque()  # The transcoder may run in another thread.
        warn, delivery = self._warnings.append, job.delivery_for(name)
        self._transcoder = Transcoder(
            settings.encoding,
            strict=reading.strict,
            recover=reading.recover,
            warn=warn,
            search=fastest_search(),
            recode=_native_recoding(),
            charset=charset,
        )
        self._guard = None
        if reading.recover or settings.skip_broken:
            from spex.source.framing import FramingGuard

            self._guard = FramingGuard(fastest_search().find)
        self.engine_pass = job.engine.start(reading, delivery, warn)
        self._sink = job.sink.attached(self.engine_pass, delivery, warn)
        self._tap = self._sink.tap(reading)
        self._settings, self._reading, self._limit = settings, reading, delivery.max_count
        self._of_preamble: dict[str, int] = {}

    @property
    def codec(self) -> str:
        return self._transcoder.codec

    def enter(self, cut: Cut, expanded: int = 0) -> None:
        """Starts the part at a cut. `expanded` is what entities have expanded to before it."""
        for _ in self.feed([cut.preamble]):
            pass  # These results belong to the part that has the tags themselves.
        for _ in self._ready(may_wait=False):
            pass
        self._sink = self._sink.entered(self.engine_pass)
        self.engine_pass.resume(*cut.place, expanded)
        self._of_preamble = self._statistics()

    def feed(
        self,
        chunks: Iterable[Chunk],
        fraction: Callable[[], float | None] = lambda: None,
        *,
        may_read_ahead: bool = False,
    ) -> Events:
        """Reads chunks until they end or there are enough results. `fraction` is as in `Pause`."""
        groups: Groups = (self._transcoded(chunk) if chunk else () for chunk in chunks)
        if may_read_ahead and not self._tap:
            from spex.driver.pipeline import pipelined

            groups = pipelined(groups)
        with closing(groups):
            for group in groups:
                size = 0
                for piece in group:
                    WARN.set(self._warnings.append)
                    yield from self._feed(piece)
                    size += len(piece)
                pause = Pause(size, fraction())
                yield from self._ready(may_wait=pause.fraction is not None)
                yield pause
                if self._has_enough():
                    return
                signals.check()

    def close(self) -> Events:
        """The events that the end of the input brings."""
        if not self._has_enough():
            WARN.set(self._warnings.append)
            yield from self._feed_end()
            yield from self._sink.close(self.engine_pass)

    def end(self) -> Events:
        """The last events of a part that another follows."""
        yield from self._ready(may_wait=False)
        yield self._ended()

    def conclude(self, failure: BaseException | None) -> Events:
        """The last events of a document."""
        if isinstance(failure, EncodingError):
            failure = self._placed(failure)
        try:
            yield from self._ready(may_wait=False)
        except FAILURES as error:
            failure = failure or error
        if isinstance(failure, SpexError) and self._has_enough():
            failure = None  # It lies in the input that is not wanted.
        if isinstance(failure, (PlacedError, SourceError)):
            failure.source = failure.source or self._name
        yield self._ended()
        yield Closed(failure)

    def whole(self, *steps: Iterable[Any]) -> Events:
        """The events of these steps, and then the last ones of the document."""
        try:
            for each in steps:
                yield from each
        except FAILURES as failure:
            yield from self.conclude(failure)
        else:
            yield from self.conclude(None)

    def _transcoded(self, chunk: Chunk) -> Iterator[Chunk]:
        if self._tap:
            self._tap.add_raw(chunk)
        if self._guard:
            checked = self._guard.checked(chunk)
            return (piece for each in checked for piece in self._transcoder.feed(each))
        return self._transcoder.feed(chunk)

    def _feed(self, piece: Chunk) -> Iterable[Any]:
        """`_feed` and `_feed_end` give the events of whatever a subclass puts before the pass."""
        if self._tap:
            self._tap.add_utf8(piece, self._transcoder.codec)
        self.engine_pass.feed(piece)
        return ()

    def _feed_end(self) -> Iterable[Any]:
        for piece in self._transcoder.close():
            self._feed(piece)
        self.engine_pass.close()
        return ()

    def _ready(self, may_wait: bool) -> Iterator[Any]:
        while self._warnings:
            yield Warned(self._warnings.popleft())
        yield from self._sink.take(self.engine_pass, may_wait)
        while self._warnings:
            yield Warned(self._warnings.popleft())

    def _has_enough(self) -> bool:
        """Results that rest on a schema are not enough: the rest may break an assumption."""
        if self._limit is None:
            return False
        engine_pass = self.engine_pass
        is_reached = engine_pass.results() >= self._limit or engine_pass.value() is not None
        return is_reached and not engine_pass.statistics().get("unconfirmed_assumptions")

    def _statistics(self) -> dict[str, int]:
        figures = self._sink.statistics(self.engine_pass)
        figures.pop("unconfirmed_assumptions", None)
        figures["results"] = self.engine_pass.results()
        for key, before in self._of_preamble.items():
            figures[key] -= 0 if key == PEAK else before
        return figures

    def _ended(self) -> PartEnded:
        engine_pass = self.engine_pass
        names = engine_pass.names() if self._settings.collects_names else []
        summary = self._sink.summary(engine_pass)
        return PartEnded(summary, self._statistics(), names, engine_pass.expansion())

    def _placed(self, error: EncodingError) -> XMLError:
        """Only the tokenizer counts lines. Given a byte that it must refuse, it tells where."""
        if not self._settings.reading.recover:
            try:
                self.engine_pass.feed(b"\xff")
                self.engine_pass.close()
            except (XMLError, LimitError) as at:
                return XMLError(error.reason, at.line, at.column, at.offset, at.element)
        return XMLError(error.reason)


@cache
def fastest_search() -> Search:
    return PLAIN_SEARCH if native.unavailable_reason() else Search(*native.byte_searches())


@cache
def _native_recoding() -> Callable[[Chunk, bytes], bytes | None] | None:
    if native.unavailable_reason():
        return None
    from spex.native._core import single_bytes_as_utf8

    return single_bytes_as_utf8
