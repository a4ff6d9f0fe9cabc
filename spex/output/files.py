"""Where bytes go: standard output, a file that grows, or a file that is whole or not there.

Nothing is buffered. Results arrive in batches, so a buffer could only delay them.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from spex import system
from spex.errors import SpexError
from spex.source.formats import PARTIAL_SUFFIX, PLAIN, compression_of

STANDARD_OUTPUT = "-"
_RESTING = -1  # in the place of a descriptor
_ARCHIVES = (".zip", ".7z", ".tgz", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")


class OutputError(SpexError):
    """Results cannot be written, so no further input is worth reading."""


class File:
    """An open descriptor, which takes bytes as they come: standard output, a device or a FIFO.

    Attributes:
        is_wanted: False once its reader has left, as `head` does.
        has_header: Whether it goes on from an earlier run that has written one.
    """

    has_header = False

    def __init__(
        self, descriptor: int = 1, path: str = STANDARD_OUTPUT, compression: str | None = None
    ) -> None:
        """`compression` is a format or PLAIN. By default the name decides."""
        self.descriptor, self.path = descriptor, path
        self.is_wanted = True
        self.has_content = False
        self._compressor = self._escaper = None
        if system.is_terminal(descriptor):
            from spex.output.terminal import Escaper

            self._escaper = Escaper()
        if (format := compression or compression_of(path)) and format != PLAIN:
            from spex.output.compression import Compressor

            self._compressor = Compressor(format)

    @property
    def is_in_use(self) -> bool:
        """Whether it is too late to leave things as they were."""
        return self.has_content

    def begin(self) -> None:
        """The inputs are open."""

    def write(self, data: bytes) -> None:
        self.has_content = True
        data = self._escaper.escaped(data) if self._escaper else data
        self._put(self._compressor.compress(data) if self._compressor else data)

    def flush(self) -> None:
        """Makes what was written so far a valid file."""
        if self._compressor:
            self._put(self._compressor.flush())

    def check_reader(self) -> None:
        """Notices a closed pipe even while there is nothing to write to it."""
        if system.has_lost_reader(self.descriptor):
            self.is_wanted = False

    def complete(self) -> None:
        """All results are written. This may still fail, while nothing is replaced yet."""
        self.begin()
        self.flush()

    def commit(self) -> None:
        """Puts the file into its place, once `complete` has succeeded."""

    def give_up(self) -> str | None:
        """Ends the file of a run that has failed. Returns what the user should know."""
        if self.is_in_use:
            with suppress(OutputError):
                self.flush()
        return None

    def close(self) -> None:
        if self.path != STANDARD_OUTPUT and self.descriptor != _RESTING:
            os.close(self.descriptor)

    def _put(self, data: bytes) -> None:
        try:
            if self.is_wanted:
                system.write_all(self.descriptor, data)
        except (BrokenPipeError, ConnectionResetError):
            self.is_wanted = False
        except OSError as error:
            raise _failure(self.path, error) from None


class GrowingFile(File):
    """The output of an input that may never end. Its old content stays until that is open.

    Attributes:
        may_be_input: Whether the run reads a pipe, whose other end may read this very file.
    """

    may_be_input = False
    _kept = 0  # bytes of the old content that stay for good
    _note: str | None = None

    def __init__(self, path: str) -> None:
        self._is_new, self._has_begun = not os.path.exists(path), False
        super().__init__(system.open_descriptor(path, os.O_WRONLY | os.O_CREAT, 0o666), path)

    @property
    def is_in_use(self) -> bool:
        return self._has_begun

    def begin(self) -> None:
        if not self._has_begun:
            if self.may_be_input and not self._kept and os.fstat(self.descriptor).st_size:
                self._set_old_file_aside()
            self._cut_back()
            self._has_begun = True

    def _set_old_file_aside(self) -> None:
        """Emptying the file would destroy the input of `cat a.xml | spex -o a.xml`."""
        target, old = os.path.realpath(self.path), old_path(self.path)
        if os.path.exists(old):  # A failed run left the original, but the file may be edited since.
            old = partial_path(self.path)
        with explained(self.path), closing(WholeFile(self.path)) as empty:
            descriptor, self.descriptor = self.descriptor, _RESTING
            os.close(descriptor)  # Windows moves no file that is open.
            try:
                os.link(target, old)  # so that a reader never finds the file missing
            except OSError:
                system.replace(target, old)
            self._note = f"what {self.path} held before is in {old}"
            system.replace(empty.draft, target)
            system.sync_folder(os.path.dirname(target))
            self.descriptor = system.open_descriptor(target, os.O_WRONLY)

    def _cut_back(self) -> None:
        with explained(self.path):
            os.ftruncate(self.descriptor, self._kept)
            os.lseek(self.descriptor, self._kept, os.SEEK_SET)

    def write(self, data: bytes) -> None:
        self.begin()
        super().write(data)

    def commit(self) -> None:
        _remove_partial(self.path)

    def give_up(self) -> str | None:
        if self._is_new and not self._has_begun:
            with suppress(OSError):
                os.unlink(os.path.realpath(self.path))
        return super().give_up() or self._note


class WholeFile(File):
    """Written beside its place, and renamed at the end."""

    def __init__(self, path: str, compression: str | None = None) -> None:
        self._target = os.path.realpath(path)
        self._replaces = os.path.exists(path)
        if self._replaces:
            # A file that is write-protected must stay, though a rename would replace it.
            os.close(system.open_descriptor(path, os.O_WRONLY))
        self.draft = os.path.join(
            os.path.dirname(self._target), f".spex-{os.urandom(6).hex()}{PARTIAL_SUFFIX}"
        )
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        try:
            descriptor = system.open_descriptor(
                self.draft, flags, 0o600 if self._replaces else 0o666
            )
        except PermissionError:
            if not self._replaces:
                raise
            raise OutputError(
                f"cannot replace {path}: its folder takes no new file; to write it in place, use >"
            ) from None
        super().__init__(descriptor, path, compression)
        if self._replaces:
            with suppress(OSError):
                system.copy_access(self._target, self.draft, self.descriptor)

    def flush(self) -> None:
        """Nobody reads it before the end."""

    def rest(self) -> None:
        """Gives up its descriptor and the memory of its compressor, until `wake`."""
        if self.descriptor != _RESTING:
            super().flush()
            descriptor, self.descriptor = self.descriptor, _RESTING
            with explained(self.path):
                os.close(descriptor)

    def ignores_case(self) -> bool:
        """Whether its folder does."""
        folder, name = os.path.split(self.draft)
        return os.path.exists(os.path.join(folder, name.upper()))

    def wake(self) -> None:
        if self.descriptor == _RESTING:
            with explained(self.path):
                self.descriptor = system.open_descriptor(self.draft, os.O_WRONLY | os.O_APPEND)

    def complete(self) -> None:
        super().flush()
        if self._replaces:  # A crash must not leave an empty file in the place of a good one.
            with explained(self.path):
                system.sync(self.descriptor)

    def commit(self) -> None:
        with explained(self.path):
            system.replace(self.draft, self._target)
        _remove_partial(self.path)

    def give_up(self) -> str | None:
        if not self.has_content:
            return None
        with suppress(OutputError):
            super().flush()
        partial = partial_path(self.path)
        try:
            system.replace(self.draft, partial)
        except OSError as error:
            return f"cannot keep what was found as {partial}: {error.strerror}"
        fate = "is unchanged" if self._replaces else "was not written"
        return f"{self.path} {fate}; what was found is in {partial}"

    def close(self) -> None:
        super().close()
        with suppress(OSError):
            os.unlink(self.draft)


def partial_path(path: str, suffix: str = PARTIAL_SUFFIX) -> str:
    """Beside the file itself, also where `path` is a link into another file system."""
    return (os.path.realpath(path) if os.path.islink(path) else path) + suffix


def old_path(path: str) -> str:
    """Where the old content of a growing file waits until a run has succeeded."""
    return partial_path(path, f".old{PARTIAL_SUFFIX}")


def _remove_partial(path: str) -> None:
    """What an earlier run has left when it failed is out of date after a good one."""
    for each in partial_path(path), old_path(path):
        with suppress(OSError):
            os.unlink(each)


def is_replaced(path: str) -> bool:
    """Whether writing to this path replaces a regular file, or makes one."""
    is_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    if path == STANDARD_OUTPUT or is_descriptor:
        return False
    return os.path.isfile(path) or not os.path.exists(path)


def open_file(
    path: str,
    *,
    grows: bool,
    compression: str | None = None,
    growing: Callable[[str], File] = GrowingFile,
) -> File:
    """`compression` is that of a whole file whose name does not decide it."""
    if path == STANDARD_OUTPUT:
        return File()
    if not os.path.basename(path):
        raise OutputError(f"an output needs the name of a file, not {path!r}")
    if path.lower().endswith(_ARCHIVES):
        raise OutputError(f"cannot write the archive {path}; use .gz, .bz2, .xz or .zst")
    with explained(path):
        if not is_replaced(path):
            return File(system.open_descriptor(path, os.O_WRONLY | os.O_APPEND), path)
        return growing(path) if grows else WholeFile(path, compression)


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    file = open_file(os.fspath(path), grows=False)
    try:
        file.write(content)
        file.complete()
        file.commit()
    finally:
        file.close()


@contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _failure(path, error) from None


def _failure(path: str, error: OSError) -> OutputError:
    name = "the output" if path == STANDARD_OUTPUT else path
    return OutputError(f"cannot write {name}: {error.strerror}")
