"""Load shedding on the real clock. Latency and losses are read off the pipe, not from --stats."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import tables
from benchmarks.bench import Bench
from benchmarks.suites.report import Report
from examples.burst import write_bands, write_trades

_SCRIPT = (Path(__file__).parents[2] / "examples" / "overload.sql").read_text()
_BOUND = 0.5  # as the script declares it
_CALM_BEFORE, _CALM_AFTER, _CALM_LOAD = 1, 3, 0.2
_MODES = {
    "none": (_SCRIPT, ["--no-shedding"]),
    "random": (re.sub(r"VALUE price \(.*\)", "", _SCRIPT), []),
    "semantic": (_SCRIPT, []),
}


class _Outcome(NamedTuple):
    p99: float
    p99_by_half: tuple[float, float]  # of the burst
    delivered: float  # of the burst, like its utility
    utility: float
    dropped_after: int  # of the trades that came later than the bound after the burst


def shedding(bench: Bench) -> Report:
    """A burst at 2 and at 5 times the capacity measured just before, with a bound of 0.5 s."""
    burst = min(max(bench.size / 60e6, 2), 5)
    lines = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_bands(folder / "bands.csv")
        for times in (2, 5):
            capacity = _capacity(bench, folder, 2 * _capacity(bench, folder, 2000))
            calm = _CALM_LOAD * capacity
            phases = [(_CALM_BEFORE, calm), (burst, times * capacity), (_CALM_AFTER, calm)]
            trades = write_trades(folder / "burst.xml", phases)
            outcomes = {}
            for mode, (script, flags) in _MODES.items():
                print(f"shedding: {times} times {capacity:,.0f}/s, {mode}", file=sys.stderr)
                received, dropped = _run(bench, folder, script, "--replay", "1", *flags)
                if len(received) + dropped != len(trades):
                    bench.problems.append(f"shedding: {mode}: the drops are miscounted")
                outcomes[mode] = _judge(trades, received, burst)
                lines.append([f"{times} x {capacity:,.0f}/s", mode, *_cells(outcomes[mode])])
            bench.problems += (f"shedding at {times} times: {each}" for each in _faults(outcomes))
    header = ["Load", "Drops", "p99 latency", "In each half of the burst", "Delivered", "Utility"]
    return Report([], tables.markdown([*header, "Dropped afterwards"], lines))


def _capacity(bench: Bench, folder: Path, count: float) -> float:
    """Trades a second from a file, which is read as fast as the graph takes it."""
    write_trades(folder / "burst.xml", [(1, count)])
    received, _ = _run(bench, folder, _SCRIPT, "--no-shedding")
    return len(received) / (max(received.values()) - min(received.values()))


def _run(bench: Bench, folder: Path, script: str, *flags: str) -> tuple[dict[int, float], int]:
    """When each trade's result came out, and how many spex says that it dropped."""
    (folder / "script.sql").write_text(script)
    inputs = ["--input", "trades=burst.xml", "--input", "bands=bands.csv"]
    command = [str(bench.spex), "run", "script.sql", *inputs, "--stats", *flags]
    chunks, pipe = [], subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=pipe) as process:
        assert process.stdout
        while chunk := os.read(process.stdout.fileno(), 1 << 20):
            chunks.append((time.perf_counter(), chunk))
        messages = process.communicate()[1].decode()
    if process.returncode:
        raise RuntimeError(messages)
    received: dict[int, float] = {}
    rest = b""
    for moment, chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        received |= {json.loads(line)["id"]: moment for line in whole}
    return received, json.loads(messages.splitlines()[-1])["shedding"]["dropped"]


def _judge(trades: list[tuple[float, float]], received: dict[int, float], burst: float) -> _Outcome:
    """The replay's start is not seen from outside, so the quickest result counts as immediate."""
    start = min(moment - trades[number][0] for number, moment in received.items())

    def between(first: float, last: float) -> list[int]:
        return [number for number, (second, _) in enumerate(trades) if first <= second < last]

    def p99(numbers: list[int]) -> float:
        latencies = sorted(received[n] - start - trades[n][0] for n in numbers if n in received)
        return latencies[int(0.99 * len(latencies))]

    middle, end = _CALM_BEFORE + burst / 2, _CALM_BEFORE + burst
    offered = between(_CALM_BEFORE, end)
    kept = [number for number in offered if number in received]
    return _Outcome(
        p99(list(received)),
        (p99(between(_CALM_BEFORE, middle)), p99(between(middle, end))),
        len(kept) / len(offered),
        sum(trades[n][1] for n in kept) / sum(trades[n][1] for n in offered),
        sum(number not in received for number in between(end + _BOUND, end + _CALM_AFTER)),
    )


def _cells(outcome: _Outcome) -> list[str]:
    halves = " s, then ".join(f"{each:.2f}" for each in outcome.p99_by_half)
    shares = f"{outcome.delivered:.0%}", f"{outcome.utility:.0%}"
    return [f"{outcome.p99:.2f} s", f"{halves} s", *shares, str(outcome.dropped_after)]


def _faults(outcomes: dict[str, _Outcome]) -> list[str]:
    early, late = outcomes["none"].p99_by_half
    claims = {
        "latency does not grow past the bound without drops": late > max(early, _BOUND),
        "tuples are lost without drops": outcomes["none"].delivered == 1,
        "semantic drops keep no more": outcomes["semantic"].utility > outcomes["random"].utility,
    }
    for mode in ("random", "semantic"):
        claims[f"{mode} drops miss the bound"] = outcomes[mode].p99 <= _BOUND
        claims[f"{mode} drops go on after the burst"] = not outcomes[mode].dropped_after
    return [fault for fault, holds in claims.items() if not holds]


SUITES = {"shedding": shedding}
