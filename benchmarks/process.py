"""Timing one whole process, and taking its peak memory and a digest of its output."""

import hashlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

# Settings that would slow a Python program, or change its output.
_ENVIRONMENT = {"PYTHONUNBUFFERED": "", "PYTHONDONTWRITEBYTECODE": "", "PYTHONUTF8": "1"}


class Command(NamedTuple):
    arguments: Sequence[str | Path]
    cores: int = 1
    stdin: Callable[[], Iterable[bytes]] | None = None
    # Turns the output into spex's form, after the clock has stopped. None: it is no answer.
    to_answer: Callable[[bytes], bytes] | None = bytes
    good_exits: tuple[int, ...] = (0,)


class Measurement(NamedTuple):
    seconds: float
    peak_bytes: int
    answer: str | None


class Failure(NamedTuple):
    reason: str
    timed_out: bool = False


def measure(command: Command, timeout: float) -> Measurement | Failure:
    with tempfile.TemporaryDirectory() as folder:
        output, errors, usage = (Path(folder, name) for name in ("output", "errors", "usage"))
        # A child's peak starts at its parent's size, so the small GNU time must be the parent.
        arguments = ["time", "--format=%M", f"--output={usage}", *command.arguments]
        destination = output if command.to_answer else Path(os.devnull)
        with destination.open("wb") as stdout, errors.open("wb") as stderr:
            with _pinned(command.cores):
                start = time.perf_counter()
                process = subprocess.Popen(
                    arguments,
                    stdin=subprocess.PIPE if command.stdin else subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    env=os.environ | _ENVIRONMENT,
                    process_group=0,
                )
            _finish(process, command.stdin() if command.stdin else (), timeout)
            seconds = time.perf_counter() - start

        if seconds >= timeout:
            return Failure(f"over {timeout:g} s", timed_out=True)
        if process.returncode not in command.good_exits:
            last_words = errors.read_text(errors="replace").strip().rpartition("\n")[2]
            return Failure(f"exit {process.returncode}: {last_words}")
        answer = command.to_answer(output.read_bytes()) if command.to_answer else None
        digest = None if answer is None else hashlib.sha256(answer).hexdigest()
        return Measurement(seconds, int(usage.read_text().split()[-1]) * 1024, digest)


@contextmanager
def _pinned(cores: int) -> Iterator[None]:
    """Processes started inside inherit the last `cores` cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-cores:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _finish(process: subprocess.Popen[bytes], chunks: Iterable[bytes], timeout: float) -> None:
    def kill() -> None:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(timeout, kill)  # `wait(timeout)` polls, which would blur the time
    timer.start()
    try:
        if process.stdin:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.writelines(chunks)
        process.wait()
    finally:
        timer.cancel()
        kill()
