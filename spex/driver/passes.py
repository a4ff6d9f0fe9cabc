"""Driving an engine over one input, for the Python interface and the command line alike."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING, cast

from spex.driver.pipeline import Groups, pipelined
from spex.errors import LimitError, PlacedError, SourceError, SpexError, SpexWarning, XMLError
from spex.source.declarations import PLAIN_SEARCH, Search
from spex.source.encoding import EncodingError, Transcoder
from spex.source.opener import usable_cores

if TYPE_CHECKING:
    from spex.driver.settings import Settings
    from spex.driver.splitting import SplitRun
    from spex.engine import Engine, Plan
    from spex.source.chunks import Chunk
    from spex.source.document import Document

Warn = Callable[[str], None]

SMALLEST_SPLIT_BYTES = 32 << 20
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def warn_in_python(message: str) -> None:
    """A SpexWarning at the line of the user's code that is waiting for us."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SpexWarning, stacklevel=level)


def load_engine(compiled: Plan, wanted: str, warn: Warn) -> tuple[str, Engine]:
    """The wanted engine and its name, or the Python engine if the native one was not built."""
    if wanted not in ("native", "python"):
        raise ValueError(f'engine must be "native" or "python", not {wanted!r}')
    if wanted == "native":
        from spex import native

        reason = native.unavailable_reason()
        if reason is None:
            return "native", native.NativeEngine(compiled)
        warn(f"running on the slow Python engine: {reason}")
    from spex.network import PythonEngine

    return "python", PythonEngine(compiled)


@cache
def _fastest_search() -> Search:
    from spex import native

    return PLAIN_SEARCH if native.unavailable_reason() else Search(*native.byte_searches())


def taker_of(plan: Plan, settings: Settings) -> str:
    """The name of the method of a pass that gives its batches."""
    if tables := getattr(plan, "tables", None):
        return "take_fields" if tables[0].columns[0].type == "fields" else "take_rows"
    return "take_matches" if settings.delivery.format == "matches" else "take_lines"


def feeder_for(
    compiled: Plan, engine: Engine, settings: Settings, warn: Warn, document: Document
) -> Feeder | SplitRun:
    """What reads a document: on several cores, where that can pay."""
    if document.replay:
        return cast("SplitRun", document.replay(warn))
    file = document.plain_file
    if (
        file is None
        or os.fstat(file.fileno()).st_size < SMALLEST_SPLIT_BYTES
        or (threads := settings.threads or usable_cores()) == 1
        or settings.delivery.max_count is not None
        or settings.reading.recover
        or not engine.can_resume
        or compiled.obstacle_to_splitting
    ):
        return Feeder(engine, settings, warn, document)
    from spex.driver.splitting import SplitRun

    counted = compiled.counted
    engine = load_engine(counted, engine.name, warn)[1] if counted else engine
    taker = taker_of(compiled, settings)
    return SplitRun(
        engine, settings, warn, document, taker, threads=threads, gives_count=bool(counted)
    )


class Feeder:
    """A pass, with transcoding in front of it.

    `feed`, `close` and `read` pause whenever results may be waiting in `engine_pass`, and once
    more before they raise, so that what was decided before an error is taken first.
    """

    def __init__(
        self, engine: Engine, settings: Settings, warn: Warn, document: Document | None = None
    ) -> None:
        reading = settings.reading
        self._name = name = document.name if document else None
        if document and document.folder:
            reading = reading._replace(folder=document.folder)
        warn_here: Warn = (lambda message: warn(f"{name}: {message}")) if name else warn
        self._recover = reading.recover
        self._threads = settings.threads
        self._warn = warn_here
        self._warnings: list[str] = []  # of the transcoder, which may run in another thread
        self.has_failed = False
        self._transcoder = Transcoder(
            settings.encoding,
            strict=reading.strict,
            recover=reading.recover,
            warn=self._warnings.append,
            search=_fastest_search(),
        )
        self.engine_pass = engine.start(reading, settings.delivery, warn_here)

    def feed(
        self, chunks: Iterable[Chunk], *, may_read_ahead: bool = False
    ) -> Generator[None, None, None]:
        """With `may_read_ahead`, another thread may take chunks during a pause."""
        groups: Groups = (self._transcoder.feed(chunk) if chunk else () for chunk in chunks)
        if may_read_ahead and (self._threads or usable_cores()) > 1:
            groups = pipelined(groups)
        return self._pausing_before_errors(self._feed(groups))

    def close(self) -> Generator[None, None, None]:
        return self._pausing_before_errors(self._close())

    def read(self, document: Document) -> Generator[None, None, None]:
        yield from self.feed(document.take_chunks(), may_read_ahead=document.is_threadable)
        yield from self.close()

    def passes_bytes_unchanged(self) -> bool:
        return self._transcoder.passes_bytes_unchanged()

    def _feed(self, groups: Groups) -> Iterator[None]:
        with closing(groups):
            for group in groups:
                for piece in group:
                    if self._warnings:
                        self._pass_on_warnings()
                    self.engine_pass.feed(piece)
                yield

    def _close(self) -> Iterator[None]:
        for piece in self._transcoder.close():
            self.engine_pass.feed(piece)
        self._pass_on_warnings()
        self.engine_pass.close()
        yield

    def _pass_on_warnings(self) -> None:
        while self._warnings:
            self._warn(self._warnings.pop(0))

    def _pausing_before_errors(self, steps: Iterator[None]) -> Generator[None, None, None]:
        try:
            yield from steps
            return
        except EncodingError as error:
            failure: SpexError = self._placed(error)
        except SpexError as error:
            failure = error
        if isinstance(failure, PlacedError):
            failure.source = self._name
        elif isinstance(failure, SourceError) and self._name:
            failure.args = (f"{self._name}: {failure}",)
        self.has_failed = True
        yield
        raise failure

    def _placed(self, error: EncodingError) -> XMLError:
        """Only the tokenizer counts lines. Given a byte that it must refuse, it tells where."""
        if not self._recover:
            try:
                self.engine_pass.feed(b"\xff")
                self.engine_pass.close()
            except (XMLError, LimitError) as at:
                return XMLError(error.reason, at.line, at.column, at.offset, at.element)
        return XMLError(error.reason)
