"""Replacing each document by its edited form, whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from spex.driver.loop import Driver, Listener
from spex.editing.sinks import Edited, EditItem, Piece
from spex.errors import SourceError, SpexError
from spex.output.drafts import Drafts
from spex.output.files import OutputError
from spex.source import formats

if TYPE_CHECKING:
    from spex.driver.events import Pause
    from spex.driver.job import Job

_MOST_HELD_BYTES = 8 << 20  # so that a small file without a change needs no draft


class InPlace(Listener):
    """Replaces files, between the driver and another listener, which hears of failed writes."""

    def __init__(self, job: Job[EditItem], listener: Listener) -> None:
        super().__init__(listener.warn)
        self.driver, self._listener = Driver(job, self), listener
        self._drafts = Drafts()
        self._replaced: set[str] = set()  # A file that is reached twice is edited once.
        self._path: str | None = None  # None while the document in hand is passed over
        self._due: str | None = None  # a draft that waits for its input to close, for Windows

    def run(self, sources: Iterable[Any]) -> None:
        with self._drafts, ExitStack() as stack:
            stack.callback(self._replace_due)
            items = stack.enter_context(closing(self.driver.run(*sources)))
            for item in items:
                try:
                    if self._path and isinstance(item, Piece):
                        self._write(self._path, item)
                    elif self._path and isinstance(item, Edited):
                        self._finish(self._path, item)
                except (OutputError, SourceError) as error:
                    self.fail(error)

    def open(self, name: str | None) -> None:
        self._replace_due()
        self._listener.open(name)
        self._path = None if name and os.path.realpath(name) in self._replaced else name or "-"
        self._version = _version(name or "")
        self._held: list[bytes] = []
        self._held_bytes = 0

    def pause(self, pause: Pause) -> None:
        self._listener.pause(pause)

    def fail(self, error: SpexError) -> None:
        self._drafts.drop(self._path or "")
        self._path = None
        self._listener.fail(error)

    def _write(self, path: str, piece: Piece) -> None:
        self._held.append(piece.data)
        self._held_bytes += len(piece.data)
        if self._held_bytes > _MOST_HELD_BYTES:
            self._write_held(path)

    def _write_held(self, path: str) -> None:
        if path not in self._drafts:
            if not self._version:
                raise OutputError(f"cannot edit {path} in place: it is no file of its own")
            self._drafts.open(path, _compression(path))
        while self._held:
            self._drafts.write(path, self._held.pop(0))

    def _finish(self, path: str, edited: Edited) -> None:
        if not (edited.matches and edited.is_changed):
            return self._drafts.drop(path)
        self._write_held(path)
        self._drafts.finish(path)
        self._path, self._due = None, path

    def _replace_due(self) -> None:
        path, self._due = self._due, None
        if path is None:
            return
        try:
            if _version(path) != self._version:
                raise OutputError(f"{path} was changed while it was read, so it is not replaced")
            self._drafts.commit(path)
            self._replaced.add(os.path.realpath(path))
        except OutputError as error:
            self._drafts.drop(path)
            self._listener.fail(error)


def _version(path: str) -> tuple[int, ...] | None:
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


def _compression(path: str) -> str:
    """The compression of a file, by its content, whatever its name says."""
    from spex.source.compression import decompress

    try:
        with open(path, "rb") as file:
            format = formats.recognise(file.read(formats.HEAD_BYTES), complete=True)
            if format in (None, formats.PLAIN):
                return formats.PLAIN
            file.seek(0)
            with closing(decompress(format, iter(lambda: file.read(1 << 16), b""))) as chunks:
                head = bytes(next(filter(None, chunks), b"")[: formats.HEAD_BYTES])
    except OSError as error:
        raise OutputError(f"cannot edit {path} in place: {error.strerror}") from None
    if formats.recognise(head, complete=True) != formats.PLAIN:
        raise OutputError(f"cannot edit {path} in place: it is compressed more than once")
    return format
