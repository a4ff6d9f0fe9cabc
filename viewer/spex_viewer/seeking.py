"""Finds the way to a late window: the native engine runs ahead, and notes where it is at rest.

The Python engine is about a thousand times as slow. It can start at the last such place before the
window, since a pass at rest knows nothing but what the `Cut` there tells.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from spex import native
from spex.driver.events import Pause
from spex.driver.job import Job
from spex.driver.loop import Driver, Listener
from spex.driver.part import is_at_rest
from spex.driver.query_sinks import COUNTING
from spex.driver.sink import Sink, Tap
from spex.driver.skimming import Stride, can_be_cut, guess_tag_end, lenient_transcoder, skim
from spex.engine import Total
from spex.errors import SourceError, SpexError
from spex.figures import PEAK
from spex.network.observed import folds_to_resume
from spex.source.chunks import Chunk
from spex.source.cut import Cut, InputPlace
from spex.source.plain_file import FILE_END
from spex_viewer.analysis import metered_engine

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.engine import Pass
    from spex.options import Reading
    from spex.plan import Compiled
    from spex_viewer.rereading import Rereadable
    from spex_viewer.window import Window

STRIDE_BYTES = 64 << 10  # between places to start from
_GUESSING_BYTES = 4 << 10
NEAR_TOKENS = 5000  # The way to these is not worth a search.

# Hears what is being done, how many more bytes are read, and which share of all. It may raise.
Watch = Callable[[str, int, float | None], None]


class Landmark(NamedTuple):
    """How far a run has come after some bytes."""

    position: int = 0
    tokens: int = 0
    results: int = 0
    peak_held_bytes: int = 0
    total: Total = Total()  # for a query that totals nodes
    place: InputPlace | None = None  # only where the pass is at rest
    expanded: int = 0
    codec: str = ""


class Route(NamedTuple):
    """The Python engine starts at `cut`, or without one at the beginning. What it looks for lies
    between `before` and `after`."""

    cut: Cut | None = None
    start: Landmark = Landmark()
    before: Landmark = Landmark()
    after: Landmark = Landmark()
    total_results: int | None = None  # if the whole document was read
    failure: SpexError | None = None  # that kept it from being read


class Watching(Listener):
    """`size` is how many bytes there are to read, where that is not the whole of a file."""

    def __init__(
        self, warn: Callable[[str], None], watch: Watch, activity: str, size: int | None
    ) -> None:
        super().__init__(warn)
        self._watch, self._activity, self._size, self._done = watch, activity, size, 0

    def pause(self, pause: Pause) -> None:
        self._done += pause.size
        share = min(self._done / self._size, 1.0) if self._size else pause.fraction
        self._watch(self._activity, pause.size, share)


def find_route(
    compiled: Compiled, source: Rereadable, settings: Settings, window: Window, watch: Watch
) -> Route:
    """An error in the document is raised only if it keeps the run from the window."""
    if not window.has_goal and (window.first <= NEAR_TOKENS or native.unavailable_reason()):
        return Route()
    job, sink = _job(compiled, settings, window)
    listener = Watching(lambda message: None, watch, "Searching", source.size)
    landmarks = Driver(job, listener).run(source.document(sink.chunks(source)))
    starts, last = deque([Landmark()]), Landmark()
    found: Route | None = None
    try:
        with closing(landmarks):
            for landmark in landmarks:
                while len(starts) > 1 and starts[1].tokens < last.tokens - window.lead - 1:
                    starts.popleft()
                if _is_goal_between(last, landmark, window):
                    found = Route(None, starts[0], last, landmark)
                    if settings.follow or not window.has_goal:
                        return _with_cut(found, source, settings)
                starts += [landmark] * bool(landmark.place)
                last = landmark
    except SpexError as failure:
        if found is None:
            raise
        return _with_cut(found._replace(failure=failure), source, settings)
    if found is None and not window.is_at_peak:
        raise beyond_the_end(source, window, last.tokens, last.results)
    return _with_cut((found or Route())._replace(total_results=last.results), source, settings)


def beyond_the_end(source: Rereadable, window: Window, tokens: int, results: int) -> SourceError:
    name = source.origin.name or "the document"
    if window.result is None:
        return SourceError(
            f"{name} has only {tokens:,} tokens, "
            f"so the window cannot start at token {window.first:,}"
        )
    return SourceError(
        f"the query has only {results:,} result{'s' * (results != 1)} in {name}, "
        f"so there is no result {window.result:,}"
    )


def _is_goal_between(earlier: Landmark, later: Landmark, window: Window) -> bool:
    if window.is_at_peak:
        return earlier.peak_held_bytes < later.peak_held_bytes
    if window.result is not None:
        return earlier.results < window.result <= later.results
    return earlier.tokens < window.first <= later.tokens


def _job(
    compiled: Compiled, settings: Settings, window: Window
) -> tuple[Job[Landmark], _Landmarks]:
    """A total of nodes is run as the query of those nodes, which can be at rest."""
    plan, delivery = compiled, {"format": "plain", "unordered": settings.delivery.unordered}
    if compiled.total and folds_to_resume(compiled.network) and not compiled.obstacle_to_splitting:
        function, plan = compiled.total
        delivery = COUNTING | {"format": "count" if function == "count" else "total"}
    sink = _Landmarks(str(delivery["format"]))
    # Programs hold nothing, so only a metered engine has the peaks of the network.
    engine = metered_engine(plan) if window.is_at_peak else None
    job = Job(plan, engine or "native", sink, settings.delivering(**delivery))
    sink.may_cut = (
        bool(plan.network.result_kinds or plan.sequence) and not job.obstacle_to_splitting
    )
    return job, sink


class _Landmarks(Sink[Landmark]):
    """Gives a landmark after each of its `chunks`, which are read once, and in this thread."""

    def __init__(self, format: str) -> None:
        self.may_cut = False
        self._format, self._total = format, Total()
        self._position, self._codec = 0, ""
        self._is_closed = False

    def chunks(self, source: Rereadable) -> Iterator[Chunk]:
        """Many end at the shallowest place of a stride, where the pass is likeliest to rest."""
        file = source.file
        for chunk in in_strides(file.chunks(0, FILE_END), STRIDE_BYTES):
            start, end = self._position, self._position + len(chunk)
            near = min(start + _GUESSING_BYTES, end)
            first = self.may_cut and chunk and guess_tag_end(file, start, near, beyond=end - near)
            if first and (stride := skim(file, first, end, end=end).to_cut()):
                self._position = Stride(*stride).end
                yield chunk[: self._position - start]
                chunk = chunk[self._position - start :]
            self._position = end
            yield chunk

    def tap(self, reading: Reading) -> Tap | None:
        return self if self.may_cut else None

    def add_raw(self, chunk: Chunk) -> None:
        """Of the input, only its codec is needed."""

    def add_utf8(self, piece: Chunk, codec: str) -> None:
        self._codec = codec

    def close(self, engine_pass: Pass) -> Iterator[Landmark]:
        self._is_closed = True
        return iter(())

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[Landmark]:
        results = self._results(engine_pass)
        figures = engine_pass.statistics()
        landmark = Landmark(self._position, figures["tokens"], results, figures[PEAK], self._total)
        # After a NaN, a minimum or a maximum is decided, which no cut would tell.
        is_open = self._total.least == self._total.least or self._format != "total"
        if self.may_cut and is_open and can_be_cut(self._codec) and is_at_rest(engine_pass):
            place, expanded = InputPlace(*engine_pass.place()), engine_pass.expansion()[0]
            landmark = landmark._replace(place=place, expanded=expanded, codec=self._codec)
        yield landmark

    def _results(self, engine_pass: Pass) -> int:
        if self._format == "plain":
            while engine_pass.take_lines():
                pass
            return engine_pass.results() or int(engine_pass.value() is not None)
        if self._format == "count":
            self._total = Total(engine_pass.results())
        else:
            self._total = self._total.merged(engine_pass.take_total())
        return int(self._is_closed)


def in_strides(chunks: Iterator[Chunk], size: int) -> Iterator[Chunk]:
    for chunk in chunks:
        yield from (chunk[start : start + size] for start in range(0, len(chunk) or 1, size))


def _with_cut(route: Route, source: Rereadable, settings: Settings) -> Route:
    start, file = route.start, source.file
    if start.place:
        known = Stride(*skim(file, 0, start.position, end=start.position).whole())
        # At the top level, any declaration ends a DOCTYPE, and strict reading has no second part.
        is_sound = known.opened or not (known.doctype or settings.reading.strict)
        if is_sound and known.end == start.position and (cut := known.as_cut(file.excerpt)):
            transcoder = lenient_transcoder(settings.encoding)
            list(transcoder.feed(cut.preamble))
            if transcoder.codec == start.codec:
                return route._replace(cut=cut._replace(place=start.place))
    return route._replace(start=Landmark())
