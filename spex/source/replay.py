"""Reading sources more than once. What cannot be opened again goes to a temporary file."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from itertools import count
from typing import IO, Any

from spex.errors import SourceError
from spex.source.census import Note
from spex.source.chunks import CHUNK_BYTES, Stream
from spex.source.document import Document, Origin, unreadable
from spex.source.files import InputFile
from spex.source.listing import Inputs, Lister, Source
from spex.source.opener import Opener
from spex.source.urls import archive_and_member

_MOST_IN_MEMORY = 1 << 20


class _Tape:
    """A stream as it came, compressed or not, and the rest of it that is yet to come."""

    def __init__(self, origin: Origin, rest: Stream) -> None:
        self.origin = origin._replace(file=None, size=0, threadable=False)
        self.rest = rest
        self.start = self.end = 0  # in the temporary file
        self.failure: BaseException | None = None

    def chunks(self, file: IO[bytes], *, keeps: bool) -> Stream:
        for at in range(self.start, self.end, CHUNK_BYTES):
            file.seek(at)
            yield file.read(min(CHUNK_BYTES, self.end - at))
        while not self.failure:
            try:
                if (chunk := next(self.rest, None)) is None:
                    return
                if keeps:
                    self._keep(file, bytes(chunk))
            except BaseException as error:
                self.failure = error
            else:
                yield chunk
        raise self.failure

    def _keep(self, file: IO[bytes], chunk: bytes) -> None:
        try:
            file.seek(self.end)
            file.write(chunk)
            file.flush()
        except OSError as error:
            raise SourceError(
                f"cannot keep it in a temporary file for a second reading: {error.strerror};"
                " set TMPDIR, or name the columns"
            ) from None
        self.end += len(chunk)


class _Taping(Opener):
    def stream(self, origin: Origin, stream: Stream) -> Generator[Any, None, None]:
        with closing(stream):
            yield _Tape(origin, stream)


class Replay:
    """Every reading has the files of the first, and the same bytes of each stream.

    A source of the wrong type is refused at once. Nothing is opened until it is needed.
    """

    def __init__(
        self, sources: Sequence[Source], lister: Callable[[], Lister], *, keeps_urls: bool = True
    ) -> None:
        self._sources, self._lister, self._keeps_urls = sources, lister(), keeps_urls
        self._untouched = [self._lister.inputs(source) for source in sources]
        self._coming = self._entries(lister())
        self._seen: list[Any] = []
        self._file: IO[bytes] | None = None
        self._interruption: BaseException | None = None

    def inputs(self, *, is_last: bool) -> Inputs:
        if is_last and not self._seen:
            for inputs in self._untouched:
                yield from inputs
            return
        for number in count():
            if number == len(self._seen):
                if self._interruption:
                    raise self._interruption
                if (entry := next(self._coming, None)) is None:
                    return
                self._seen.append(entry)
            yield from self._opened(self._seen[number], keeps=not is_last)

    def changed_files(self) -> list[InputFile]:
        """The local files that have changed since they were listed, as they are now."""
        changed = []
        for each in self._seen:
            if isinstance(each, InputFile) and not each.is_url:
                with suppress(OSError):  # A reading reports a file that has gone.
                    changed += [now := each.measured()] * (now != each)
        return changed

    def interrupt(self, interruption: BaseException) -> None:
        """Later readings end with this, where the input has got to."""
        self._interruption = interruption
        if self._seen and isinstance(tape := self._seen[-1], _Tape):
            tape.failure = interruption

    def close(self) -> None:
        self._coming.close()
        if self._file:
            with suppress(OSError):  # A full disk was reported when it was met.
                self._file.close()

    def _entries(self, lister: Lister) -> Generator[Any, None, None]:
        opener = lister.opener = _Taping(lister.opener.choice, 1)
        for source in self._sources:
            if isinstance(source, bytes | bytearray | memoryview):
                yield source
                continue
            with closing(lister.inputs(source)) as inputs:
                for each in inputs:
                    if isinstance(each, InputFile) and not self._is_worth_keeping(each):
                        yield each
                    elif isinstance(each, Document) and not each.failure:
                        chunks = (chunk for chunk in each.take_chunks())
                        yield from opener.stream(
                            Origin(each.name, each.folder, charset=each.charset), chunks
                        )
                    else:
                        yield from opener.contents([each])

    def _is_worth_keeping(self, file: InputFile) -> bool:
        if not (file.is_url and self._keeps_urls):
            return False
        return not archive_and_member(file.location)  # Only opening it tells what it names.

    def _opened(self, entry: Any, *, keeps: bool) -> Inputs:
        if isinstance(entry, InputFile | Note):
            yield entry
        elif isinstance(entry, Document):
            assert entry.failure
            yield unreadable(Origin(entry.name), entry.failure)
        elif isinstance(entry, _Tape):
            if self._file is None:
                from tempfile import SpooledTemporaryFile

                self._file = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
            if not entry.end:
                entry.start = entry.end = self._file.seek(0, os.SEEK_END)
            yield self._lister.opener.stream(entry.origin, entry.chunks(self._file, keeps=keeps))
        else:
            yield from self._lister.inputs(entry)
