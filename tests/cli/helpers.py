"""Running the command line, in this process where that will do."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from spex.cli import main
from spex.system import watch_input

ROOT = Path(__file__).parents[2]
BOOKS = ROOT / "corpora" / "books.xml"
SPEX = [sys.executable, "-m", "spex"]
PATIENCE_SECONDS = 60


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def spex(*words, stdin=b""):
    """`stdin` comes through a real pipe, so it must fit into one."""
    reader, writer = _pipe()
    os.write(writer, stdin)
    os.close(writer)
    with ExitStack() as stack:
        stack.callback(os.close, reader)
        out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        with redirected(0, reader), redirected(1, out.fileno()), redirected(2, err.fileno()):
            status = main([str(word) for word in words])
        out.seek(0)
        err.seek(0)
        return Outcome(status, out.read().decode(), err.read().decode())


def _pipe():
    """One that holds 64 KB."""
    if sys.platform != "win32":
        return os.pipe()
    from _winapi import CreatePipe
    from msvcrt import open_osfhandle

    return [open_osfhandle(handle, os.O_NOINHERIT) for handle in CreatePipe(None, 1 << 16)]


@contextmanager
def redirected(standard, descriptor):
    saved = os.dup(standard)
    os.dup2(descriptor, standard)
    try:
        yield
    finally:
        os.dup2(saved, standard)
        os.close(saved)


@contextmanager
def spawned(*words, **options):
    """A real process, by default with pipes on all three streams."""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
    with subprocess.Popen([*SPEX, *map(str, words)], bufsize=0, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(descriptor, wanted):
    received = b""
    while wanted not in received:
        assert watch_input(descriptor)(1000 * PATIENCE_SECONDS), f"only got {received!r}"
        piece = os.read(descriptor, 1 << 16)
        assert piece, f"ended after {received!r}"
        received += piece
    return received
