"""The files that `--output` names. They are written as results come, since there may be no end."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack

from spex.cli import console

Write = Callable[[bytes], None]


def would_overwrite(path: str, source: str) -> bool:
    try:
        status = os.stat(0 if source == "-" else source)
        return path != "-" and os.path.isfile(path) and os.path.samestat(status, os.stat(path))
    except OSError:
        return False


def open_output(path: str, stack: ExitStack) -> Write:
    if path == "-":
        return console.write

    def failure(error: OSError) -> console.OutputError:
        return console.OutputError(f"cannot write {path}: {error.strerror}")

    def write(data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        except OSError as error:
            raise failure(error) from None

    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    except OSError as error:
        raise failure(error) from None
    stack.callback(os.close, descriptor)
    return write
