"""Output files that appear whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from spex.errors import SpexError


class WriteError(SpexError):
    """An output file cannot be written."""


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Callable[[bytes], None]]:
    """A function that writes. The file takes its place when the block ends without an exception.

    A pipe, a device or a name such as /dev/stdout is written directly.
    """

    @contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WriteError(f"cannot write {os.fspath(path)}: {error.strerror}") from None

    def write(data: bytes) -> None:
        with explained():
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]

    with explained():
        mode = os.stat(path).st_mode if os.path.exists(path) else None
        is_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
        is_direct = mode is not None and (is_descriptor or not stat.S_ISREG(mode))
        target = os.path.realpath(path)
        draft = os.path.join(os.path.dirname(target), f".spex-{os.urandom(6).hex()}.part")
        if is_direct:
            descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        else:
            if mode is not None:
                os.close(os.open(path, os.O_WRONLY))  # A file that is write-protected stays.
            permissions = 0o666 if mode is None else mode & 0o777
            descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, permissions)
    try:
        yield write
        if not is_direct:
            with explained():
                if mode is not None:
                    os.chmod(draft, permissions)  # whatever the umask took away
                os.fsync(descriptor)
                os.replace(draft, target)
    finally:
        os.close(descriptor)
        with suppress(OSError):
            os.unlink(draft)
