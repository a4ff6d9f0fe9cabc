"""A program that runs a command again and again, and wrecks it each time, until a run gets through.

Each run is a child of this process, and so need not import spex again.
"""

import json
import os
import random
import resource
import signal
import sys
import threading
from collections import Counter
from importlib import import_module
from itertools import count

import pytest

from spex import system
from spex.cli import main
from tests.flow.checkpoints.small import shrink

_CALLS = ("write_some", "sync", "replace", "sync_folder")


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def _die_in_a_call(name, countdown):
    """Before or after it, or halfway through a write."""
    original, calls = getattr(system, name), count()

    def call(*arguments):
        if next(calls) == countdown // 2:
            if name == "write_some":
                original(arguments[0], arguments[1][: len(arguments[1]) // 2])
            elif countdown % 2:
                original(*arguments)
            _die()
        return original(*arguments)

    setattr(system, name, call)


def _die_a_moment_after_a_commit(seconds):
    original = system.replace

    def replace(*arguments):
        original(*arguments)
        threading.Timer(seconds, _die).start()

    system.replace = replace


def _run(words, seed, attempt):
    draw = random.Random(f"{seed} {attempt}")
    shrink(pytest.MonkeyPatch(), batch_size=draw.randrange(5, 40))
    system.sync = lambda descriptor: None  # A killed process loses nothing that it has written.
    way = ["timer", "full disk", *_CALLS][attempt % 6]
    if way == "timer":
        _die_a_moment_after_a_commit(draw.random() * 0.02)
    elif way == "full disk":
        sizes = [
            os.path.getsize(os.path.join(top, n))
            for top, _, names in os.walk(".")
            for n in names
            if top != "."
        ]
        resource.setrlimit(
            resource.RLIMIT_FSIZE, (draw.choice(sizes or [0]) + draw.randrange(500),) * 2
        )
    else:
        _die_in_a_call(way, draw.randrange(2, 10 + 3 * attempt))
    return main(words)


if __name__ == "__main__":
    seed, *words = sys.argv[1:]
    import_module("spex.cli.run")
    endings = Counter()
    for attempt in range(60):
        if not (child := os.fork()):
            os._exit(_run(words, seed, attempt))
        endings[status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])] += 1
        if status == 0 and attempt > 5:
            break
    print(json.dumps({"last": status, "killed": endings[-signal.SIGKILL], "failed": endings[2]}))
