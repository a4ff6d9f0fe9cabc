"""The queues of the two schedulers, when tuples come in bursts."""

import time
from collections import deque
from typing import Any, NamedTuple

from benchmarks import tables
from benchmarks.bench import Bench
from benchmarks.suites.report import Report
from spex.api.stream import Stream
from spex.flow.batch import Batch
from spex.flow.clock import Clock
from spex.flow.graph import Graph
from spex.flow.operator import Context
from spex.flow.program import Program
from spex.flow.reading.layout import ReadOptions
from spex.flow.schedulers import scheduler_named

_BURSTS, _BATCH, _OVERLOAD = 5, 500, 4


class _Outcome(NamedTuple):
    peak: int
    seconds: float
    scores: list[int]


def bursts(bench: Bench) -> Report:
    """A cheap filter that keeps a tenth, then a costly function. Bursts are at 4x capacity."""
    batches = max(bench.size // 1_500_000, 20)
    seconds_a_batch = _run("fifo", [0.0] * batches).seconds / batches
    arrivals = [
        (1.5 * burst * batches + number / _OVERLOAD) * seconds_a_batch
        for burst in range(_BURSTS)
        for number in range(batches)
    ]
    outcomes = {name: _run(name, arrivals) for name in ("fifo", "chain")}
    if outcomes["fifo"].scores != outcomes["chain"].scores:
        bench.problems.append("bursts: the schedulers disagree")
    lines = [
        [name, f"{outcome.peak:,}", f"{outcome.peak / outcomes['fifo'].peak:.2f}"]
        for name, outcome in outcomes.items()
    ]
    header = [f"{_BURSTS} bursts of {batches * _BATCH:,}", "Most tuples queued", "Beside fifo"]
    return Report([], tables.markdown(header, lines))


def _score(row: dict[str, Any]) -> int:
    return sum(range(row["n"] % 100, 2000))


def _run(scheduler: str, arrivals: list[float]) -> _Outcome:
    """A batch comes at each of these seconds. The queues are so large that they never push back."""
    context = Context(Clock(), print, 1 << 30)
    graph = Graph(context, scheduler_named(scheduler), capacity=1 << 30, batch_size=_BATCH)
    program = Program(graph, ReadOptions(print))
    (rare,) = program.execute("CREATE STREAM s (n INTEGER); SELECT n FROM s WHERE n % 10 = 0")
    scores: list[int] = []
    Stream(program, rare).map(score=_score).to(lambda result: scores.append(result["score"]))
    inlet, batch = program.input_named("s").inlet, Batch(range(_BATCH), columns=[range(_BATCH)])
    due, peak, started = deque(arrivals), 0, time.perf_counter()
    while (is_busy := graph.step()) or due:
        if not is_busy:
            time.sleep(max(started + due[0] - time.perf_counter(), 0))
        while due and started + due[0] <= time.perf_counter():
            inlet.offer(batch, wait=False)
            due.popleft()
        peak = max(peak, inlet.length + graph.wiring.load.now)
    return _Outcome(peak, time.perf_counter() - started, scores)


SUITES = {"bursts": bursts}
