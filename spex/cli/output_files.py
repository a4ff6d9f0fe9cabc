"""The files that `--output` names. They are written as results come, since there may be no end."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack

from spex.cli import console
from spex.cli.parser import UsageError
from spex.errors import SourceError

Write = Callable[[bytes], None]


def would_overwrite(path: str, source: str) -> bool:
    try:
        status = os.stat(0 if source == "-" else source)
        return path != "-" and os.path.isfile(path) and os.path.samestat(status, os.stat(path))
    except OSError:
        return False


def refuse_to_overwrite(path: str | None, sources: Iterable[str | None]) -> None:
    if path and any(source and would_overwrite(path, source) for source in sources):
        raise UsageError(f"--output {path} would overwrite the input")


def refuse_missing(sources: Sequence[str]) -> None:
    """Before an output is emptied for nothing. Globs and URLs are left to their readers."""
    for source in sources:
        if source == "-" or any(sign in source for sign in "*?[:<") or os.path.lexists(source):
            return
    raise SourceError(f"{sources[0]}: No such file or directory")


def write_output(path: str | None, content: bytes) -> None:
    with ExitStack() as stack:
        open_output(path, stack)(content)


def is_standard_output(path: str | None) -> bool:
    return path is None or path == "-"


def open_output(path: str | None, stack: ExitStack) -> Write:
    if path is None or is_standard_output(path):
        return console.write

    def failure(error: OSError) -> console.OutputError:
        return console.OutputError(f"cannot write {path}: {error.strerror}")

    def write(data: bytes) -> None:
        try:
            console.write_all(descriptor, data)
        except OSError as error:
            raise failure(error) from None

    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    except OSError as error:
        raise failure(error) from None
    stack.callback(os.close, descriptor)
    return write
