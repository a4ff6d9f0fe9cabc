"""Reading bytes as they come.

A stream is an iterator of chunks. A chunk may be a view of a buffer that the next one overwrites.
An empty chunk is a stall: no input is there now, so this is the time to flush or redraw.
"""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, TypeAlias

from spex import system
from spex.errors import SourceError

Chunk: TypeAlias = bytes | bytearray | memoryview
Stream: TypeAlias = Generator[Chunk, None, None]

CHUNK_BYTES = 256 << 10
STALL = b""
STALL_SECONDS = 0.1  # how often a stall is repeated while it lasts
BATCH_BYTES = 4 * CHUNK_BYTES  # Waking a thread for each chunk would cost a tenth of its work.
_BATCHES_AHEAD = 3

# glibc hands freed chunks back to the system, and faults them in again, until it has seen one
# larger block freed. This makes transcoding four times as fast, and touches no memory.
bytes(16 * CHUNK_BYTES)


def read_descriptor(file: io.FileIO) -> Stream:
    """Whatever each read returns, in one reused buffer."""
    status = os.fstat(file.fileno())
    regular = stat.S_ISREG(status.st_mode)
    # Clearing a whole buffer would be most of the cost of a small file.
    size = min(max(status.st_size, 4096), 2 * CHUNK_BYTES) if regular else CHUNK_BYTES
    buffer = memoryview(bytearray(size))
    readable = None if regular else system.watch_input(file.fileno())
    if not regular:
        system.enlarge_pipe(file.fileno())
    while True:
        if readable and not readable(0):
            yield STALL
            while not readable(STALL_SECONDS * 1000):
                yield STALL
        count = file.readinto(buffer)
        if count == 0:
            return
        yield buffer[:count] if count else STALL


def read_file(file: Any) -> Stream:
    """The rest of a binary file object, which stays open."""
    if isinstance(file, io.FileIO):
        yield from read_descriptor(file)
        return
    # `read` waits until it has all that was asked for, and so may `readinto1`.
    inherited = getattr(type(file), "read1", None) is io.BufferedIOBase.read1
    read = file.read if inherited else getattr(file, "read1", file.read)
    while chunk := read(CHUNK_BYTES):
        yield as_chunk(chunk)
    if chunk is None:
        raise SourceError("the file is non-blocking and has no data; use start() and feed()")


def read_iterable(chunks: Iterable[object]) -> Stream:
    for chunk in chunks:
        yield from split(as_chunk(chunk))


def split(data: Chunk) -> Iterator[Chunk]:
    """Pieces small enough for results to flow while a large block is read."""
    if len(data) <= CHUNK_BYTES:
        return iter((data,))
    view = memoryview(data)
    return (view[start : start + CHUNK_BYTES] for start in range(0, len(view), CHUNK_BYTES))


def as_chunk(chunk: object) -> Chunk:
    if isinstance(chunk, (bytes, bytearray)):
        return chunk
    if isinstance(chunk, memoryview):
        return chunk.cast("B") if chunk.c_contiguous else chunk.tobytes()
    advice = ""
    if isinstance(chunk, str):
        advice = "; open files with mode 'rb', encode text with .encode(), and mix no paths in"
    raise TypeError(f"spex reads chunks of bytes, not {type(chunk).__name__}{advice}")


def explain_failures(stream: Stream) -> Stream:
    """The same stream, with the system's errors as ours."""
    try:
        yield from stream
    except (OSError, EOFError) as error:
        raise as_source_error(error) from error


def as_source_error(error: Exception) -> SourceError:
    return SourceError(getattr(error, "strerror", None) or str(error) or type(error).__name__)


def refuse_fork(process: int) -> None:
    """A child has none of its parent's threads, and shares its positions in files."""
    if os.getpid() != process:
        raise RuntimeError(
            "this reading began before the process forked; start a new one in the child"
        )


def in_batches(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    """Lists of chunks. Each ends once it has BATCH_BYTES, at a stall, or before an error."""
    batch: list[Chunk] = []
    size = 0
    try:
        for chunk in chunks:
            batch.append(chunk)
            size += len(chunk)
            if size >= BATCH_BYTES or not chunk:
                yield batch
                batch, size = [], 0
    except Exception:
        yield batch
        raise
    yield batch


def read_ahead(stream: Stream) -> Stream:
    """The same stream, produced by a thread. Its chunks must not share a buffer."""
    import queue
    import threading

    ready: queue.Queue[list[Chunk] | BaseException | None] = queue.Queue(_BATCHES_AHEAD)
    abandoned = threading.Event()

    def produce() -> None:
        try:
            for batch in in_batches(takewhile(lambda _: not abandoned.is_set(), stream)):
                ready.put(batch)
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    thread = threading.Thread(target=produce, name="spex-read", daemon=True)
    thread.start()
    try:
        while (item := ready.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield from item
    finally:
        abandoned.set()
        if not sys.is_finalizing():  # At exit the thread is frozen, perhaps with the queue's lock.
            while not ready.empty():  # makes room for the last batch and the end
                ready.get()
            # The caller closes the file next. Only a read that cannot be polled outlasts this.
            if thread is not threading.current_thread():  # The garbage collector runs in any.
                thread.join(timeout=10 * STALL_SECONDS)


@contextmanager
def closing_unless_read(stream: Stream) -> Iterator[None]:
    """Closes the stream, unless a thread of `read_ahead` that was not waited for is in it."""
    try:
        yield
    finally:
        if not getattr(stream, "gi_running", False):
            stream.close()
