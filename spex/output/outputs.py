"""All the outputs of one run, which end together."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Self

from spex import system
from spex.output.files import STANDARD_OUTPUT, File, GrowingFile, open_file
from spex.output.signals import Signals
from spex.source.formats import compression_of

if TYPE_CHECKING:
    from spex.output.column_types import ColumnType
    from spex.output.writers import Writer

_SECONDS_BETWEEN_FLUSHES = 0.2
_SECONDS_BETWEEN_MEMBERS = 1.0  # of a compressed file that grows


class NoReader(Exception):
    """Every output's reader has all that it wants, as `head` does."""

    def __init__(self, has_failed: bool) -> None:
        self.has_failed = has_failed


class Outputs:
    """Files that are open in a `with` block. Unless that ends well, no whole file is replaced.

    Attributes:
        has_failed: Set it after an error that the run has survived.
        guarded_elsewhere: The cells that writers of other files have guarded.
        growing: For a path, the kind of file that it is, whether or not the input ends.
        notes: What the user should know of files that were not written.
    """

    def __init__(
        self, paths: Iterable[str], *, grows: bool, reads_pipe: bool, holds_results: bool
    ) -> None:
        """`grows`: the input may never end. `holds_results`: some are written only at the end."""
        self._paths, self._grows, self._reads_pipe = list(paths), grows, reads_pipe
        self._needs_ending = holds_results or any(path != STANDARD_OUTPUT for path in self._paths)
        self._files: dict[str, File] = {}
        self._writers: list[tuple[Writer, File]] = []
        self._flushed = self._sealed = time.monotonic()
        self.before_printing: Callable[[], None] | None = None
        self.has_failed = False
        self.guarded_elsewhere = 0
        self.notes: list[str] = []
        self.growing: dict[str, Callable[[str], File]] = {}

    def __enter__(self) -> Self:
        self._signals = Signals(are_fatal=not self._needs_ending)
        try:
            by_place: dict[str, File] = {}
            for path in self._paths:
                if (place := place_of(path)) not in by_place:
                    by_place[place] = self._open(path)
                self._files[path] = by_place[place]
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def _open(self, path: str) -> File:
        grows = self._grows or path in self.growing
        file = open_file(path, grows=grows, growing=self.growing.get(path, GrowingFile))
        if isinstance(file, GrowingFile):
            file.may_be_input = self._reads_pipe
        return file

    def file(self, path: str) -> File:
        return self._files[path]

    def identities(self) -> frozenset[tuple[int, int]]:
        """The device and the inode of each regular file that the run writes, or replaces."""
        found = set()
        files: list[str | int] = [1, 2, *(set(self._paths) - {STANDARD_OUTPUT})]
        for each in files:
            with suppress(OSError):
                if stat.S_ISREG((status := os.stat(each)).st_mode):
                    found.add((status.st_dev, status.st_ino))
        return frozenset(found)

    def write(self, path: str, data: bytes) -> None:
        if data:
            if self.before_printing and path == STANDARD_OUTPUT:
                self.before_printing()
            (file := self._files[path]).write(data)
            if not file.is_wanted:
                self._check_readers()

    def table(
        self,
        path: str,
        format: str,
        names: Sequence[str],
        types: Sequence[ColumnType | None],
        raw: bool,
    ) -> Writer:
        """A writer of rows, which is flushed and closed with the rest. `raw` is --raw-cells."""
        from spex.output.writers import open_writer

        width = system.terminal_width(1) if path == STANDARD_OUTPUT else None
        file = self._files[path]
        writer = open_writer(
            format,
            names,
            types,
            lambda data: self.write(path, data),
            raw_cells=raw,
            width=width,
            has_header=lambda: file.has_header,
        )
        self._writers.append((writer, file))
        return writer

    @property
    def guarded_cells(self) -> int:
        return self.guarded_elsewhere + sum(writer.guarded for writer, _ in self._writers)

    def begin(self) -> None:
        """The inputs are open."""
        for file in self._files.values():
            file.begin()

    def pause(self, *, may_stall: bool) -> None:
        """All that the input has decided is written."""
        now = time.monotonic()
        if now - self._flushed < _SECONDS_BETWEEN_FLUSHES:
            return
        self._flushed = now
        if may_stall:
            self.flush()
            if now - self._sealed >= _SECONDS_BETWEEN_MEMBERS:
                self._sealed = now
                for path, file in self._files.items():
                    if compression_of(path) and file.is_in_use:
                        file.flush()
        for file in self._files.values():
            file.check_reader()
        self._check_readers()

    def flush(self) -> None:
        for writer, _ in self._writers:
            writer.flush()

    def forget_signal(self) -> None:
        """See `Signals.forget`."""
        self._signals.forget()

    def hold_signals(self) -> None:
        """The run is over, so a first signal lets its files get into their places."""
        self._signals.hold()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.hold_signals()
        files, is_good = list(dict.fromkeys(self._files.values())), not (error or self.has_failed)
        with ExitStack() as stack:  # Each of these is tried, whatever the others do.
            stack.callback(self._signals.close)
            for file in files:
                stack.callback(file.close)
            try:
                self._close_writers(is_good, is_quiet=error is not None)
                for file in files if is_good else ():
                    file.complete()
                while files and is_good:
                    files[0].commit()
                    del files[0]
            finally:
                self.notes += filter(None, (file.give_up() for file in files))

    def _close_writers(self, is_good: bool, is_quiet: bool) -> None:
        """With `is_quiet`, an error is on its way already, and a second must not hide it."""
        for writer, file in self._writers:
            if is_good or writer.rows or file.is_in_use:
                with suppress(Exception if is_quiet else NoReader):
                    writer.close()

    def _check_readers(self) -> None:
        if self._files and not any(file.is_wanted for file in self._files.values()):
            raise NoReader(self.has_failed)


def place_of(path: str) -> str:
    """A key that is equal for two names of one output."""
    return path if path == STANDARD_OUTPUT else os.path.realpath(path)
