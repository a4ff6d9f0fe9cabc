"""Driving an engine over one input, for the Python interface and the command line alike."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TYPE_CHECKING

from spex.errors import LimitError, SourceError, SpexError, SpexWarning, XMLError
from spex.source.encoding import EncodingError, Transcoder

if TYPE_CHECKING:
    from spex.api.settings import Settings
    from spex.engine import Engine
    from spex.plan import Compiled
    from spex.source.chunks import Chunk
    from spex.source.document import Document

Warn = Callable[[str], None]

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def warn_in_python(message: str) -> None:
    """A SpexWarning at the line of the user's code that is waiting for us."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SpexWarning, stacklevel=level)


def load_engine(compiled: Compiled, wanted: str, warn: Warn) -> tuple[str, Engine]:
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
        self._transcoder = Transcoder(
            settings.encoding, strict=reading.strict, recover=reading.recover, warn=warn_here
        )
        self.engine_pass = engine.start(reading, settings.delivery, warn_here)

    def feed(self, chunks: Iterable[Chunk]) -> Generator[None, None, None]:
        return self._pausing_before_errors(self._feed(chunks))

    def close(self) -> Generator[None, None, None]:
        return self._pausing_before_errors(self._close())

    def read(self, document: Document) -> Generator[None, None, None]:
        yield from self.feed(document.take_chunks())
        yield from self.close()

    def _feed(self, chunks: Iterable[Chunk]) -> Iterator[None]:
        for chunk in chunks:
            if chunk:
                for piece in self._transcoder.feed(chunk):
                    self.engine_pass.feed(piece)
            yield

    def _close(self) -> Iterator[None]:
        for piece in self._transcoder.close():
            self.engine_pass.feed(piece)
        self.engine_pass.close()
        yield

    def _pausing_before_errors(self, steps: Iterator[None]) -> Generator[None, None, None]:
        try:
            yield from steps
            return
        except EncodingError as error:
            failure: SpexError = self._placed(error)
        except SpexError as error:
            failure = error
        if isinstance(failure, (XMLError, LimitError)):
            failure.source = self._name
        elif isinstance(failure, SourceError) and self._name:
            failure.args = (f"{self._name}: {failure}",)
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
