"""A program may leave a reading unfinished, while threads still work for it."""

import subprocess
import sys
import threading

import pytest

from spex.driver.ahead import Crew
from spex.driver.sink import Sink
from spex.source.choice import Choice
from spex.source.chunks import read_ahead
from spex.source.document import Origin
from spex.source.opener import Opener

LEAVES_AN_ITERATOR = """
import atexit, sys, threading, spex
atexit.register(lambda: sys.argv[2:] and print(taken + sum(1 for _ in matches)))
from spex.driver import reading, splitting
reading.SMALLEST_SPLIT_BYTES, splitting.PART_BYTES = 0, 1 << 20
matches, taken = spex.select("//a[string(@k) = 1]", sys.argv[1], threads=2), 0
while threading.active_count() == 1:
    taken += bool(next(matches))
"""
LEAVES_A_DAEMON = """
import sys, threading, spex
def read():
    while True:
        for _ in spex.select("//a[@k = 1]", sys.argv[1], threads=1):
            is_reading.set()
is_reading = threading.Event()
threading.Thread(target=read, daemon=True).start()
is_reading.wait()
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("abandoned") / "input.xml"
    path.write_text("<r>" + ("<a k='1'/>" + "<a k='0'/>" * 19_999) * 50 + "</r>")
    return path


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("script", "words", "printed"),
    [
        (LEAVES_AN_ITERATOR, [], ""),
        (LEAVES_AN_ITERATOR, ["read on"], "50\n"),
        (LEAVES_A_DAEMON, [], ""),
    ],
    ids=["an iterator", "an exit handler reads on", "a daemon thread"],
)
def test_python_exits_quietly(path, script, words, printed):
    command = [sys.executable, "-c", script, path, *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, printed, "")


def test_a_crew_can_be_closed_by_its_own_thread():
    """As happens when the garbage collector runs there."""
    crew, has_started = Crew(1, Sink()), threading.Event()

    def events():
        has_started.wait()
        crew.close()
        yield b"item"

    crew.start(events())
    has_started.set()
    assert list(crew.running[0].events()) == [b"item"]


def test_reading_ahead_can_be_closed_by_its_own_thread():
    may_close, has_closed = threading.Event(), threading.Event()

    def stream():
        yield b""
        may_close.wait()
        chunks.close()
        has_closed.set()

    chunks = read_ahead(stream())
    next(chunks)
    may_close.set()
    assert has_closed.wait(30)


def test_a_document_can_be_closed_while_its_stream_is_read():
    def stream():
        yield b"<r>" + b" " * 10_000
        contents.close()
        yield b"</r>"

    contents = Opener(Choice(), 1).stream(Origin("input.xml"), stream())
    assert b"".join(next(contents).take_chunks()).endswith(b"</r>")
