"""Running the command line, in this process where that will do."""

import os
import select
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from spex.cli import main

ROOT = Path(__file__).parents[2]
BOOKS = ROOT / "corpora" / "books.xml"
SPEX = [sys.executable, "-m", "spex"]
PATIENCE_SECONDS = 20


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def spex(*words, stdin=b""):
    """`stdin` comes through a real pipe, so it must fit into one."""
    reader, writer = os.pipe()
    os.write(writer, stdin)
    os.close(writer)
    with ExitStack() as stack:
        stack.callback(os.close, reader)
        out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        with _as(0, reader), _as(1, out.fileno()), _as(2, err.fileno()):
            status = main([str(word) for word in words])
        out.seek(0)
        err.seek(0)
        return Outcome(status, out.read().decode(), err.read().decode())


@contextmanager
def _as(standard, descriptor):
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
        assert select.select([descriptor], [], [], PATIENCE_SECONDS)[0], f"only got {received!r}"
        piece = os.read(descriptor, 1 << 16)
        assert piece, f"ended after {received!r}"
        received += piece
    return received
