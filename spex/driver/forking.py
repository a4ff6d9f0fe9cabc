"""Tasks of small files in forked processes. Only a command with no other thread may fork."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from typing import IO, TYPE_CHECKING, Any, NoReturn

from spex import system
from spex.driver.ahead import MOST_HELD_BYTES
from spex.driver.events import Event, Events, Pause
from spex.driver.reading import read_here
from spex.errors import SpexError
from spex.output import signals
from spex.source.census import Note

if TYPE_CHECKING:
    from spex.driver.job import Job
    from spex.source.listing import Input


def in_processes(job: Job[Any], tasks: Sequence[Sequence[Input]], count: int) -> Events:
    """The processes take the tasks in turn. A full pipe keeps one from running far ahead."""
    count = min(count, len(tasks))
    with ExitStack() as stack:
        try:
            pipes = [_start(job, tasks[number::count], stack) for number in range(count)]
        except OSError:  # The system has no room for another process.
            stack.close()
            yield from read_here(job, (each for task in tasks for each in task))
            return
        for number in range(len(tasks)):
            is_done = False
            while not is_done:
                try:
                    events, is_done = pickle.load(pipes[number % count])
                except (EOFError, pickle.UnpicklingError):
                    signals.check()
                    raise SpexError(
                        "a process that reads files has died; try --threads 1"
                    ) from None
                yield from events
                signals.check()


def _start(job: Job[Any], tasks: Sequence[Sequence[Input]], stack: ExitStack) -> IO[bytes]:
    reader, writer = os.pipe()
    pipe = stack.enter_context(open(reader, "rb"))  # noqa: SIM115
    try:
        system.enlarge_pipe(writer)
        if not (child := os.fork()):
            _serve(job, tasks, writer)
    finally:
        os.close(writer)
    stack.callback(_end, child)
    return pipe


def _end(child: int) -> None:
    with suppress(OSError):
        os.kill(child, signal.SIGTERM)
        os.waitpid(child, 0)


def _serve(job: Job[Any], tasks: Sequence[Sequence[Input]], writer: int) -> NoReturn:
    """In the child, which must neither return to its parent's code nor keep its files open."""
    try:
        gc.freeze()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # which removes temporary files
        for number in (signal.SIGINT, signal.SIGHUP):  # The parent decides what these mean.
            signal.signal(number, signal.SIG_IGN)
        _close_own_files(writer)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        with open(writer, "wb") as pipe:
            for task in tasks:
                _send(job, task, pipe)
    finally:
        os._exit(0)


def _close_own_files(below: int) -> None:
    """What the command has inherited stays open, since an input may be named /dev/fd/3."""
    for descriptor in range(3, below):
        with suppress(OSError):
            if not os.get_inheritable(descriptor):
                os.close(descriptor)


def _send(job: Job[Any], task: Sequence[Input], pipe: IO[bytes]) -> None:
    held: list[Any] = []
    size = held_bytes = 0
    with closing(read_here(job, task)) as events:
        for event in events:
            if isinstance(event, Pause):  # One for the whole task will do.
                size += event.size
                continue
            held.append(event)
            if not isinstance(event, (Event, Note)):
                held_bytes += job.sink.weight(event)
            if held_bytes > MOST_HELD_BYTES:
                pickle.dump((held, False), pipe)
                held, held_bytes = [], 0
    pickle.dump(([*held, Pause(size, 1.0)], True), pipe)
    pipe.flush()
