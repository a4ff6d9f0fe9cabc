"""A flow on a simulated clock, whose functions cost simulated time."""

from itertools import count
from random import Random
from unittest import mock

import spex
from spex.flow.batch import Batch
from spex.flow.shedding import drops
from spex.flow.times import SECOND
from tests.flow.running import SimulatedClock

TICK = 0.02
BOUND = {1: 1, 2: 0}


class Overload:
    """Each stream has `n`, which counts from 0, `v` from 0 to 100, and `ts`, when it arrived."""

    def __init__(self, *names, **options):
        self.clock, self.warnings = SimulatedClock(), []
        with (
            mock.patch("spex.api.flow.Clock", lambda: self.clock),
            mock.patch("spex.api.flow.warn_in_python", self.warnings.append),
        ):
            self.flow = spex.Flow(**options)
        drops._SEEDS = count()
        self.graph = self.flow._program.graph
        self.sent = {name: [] for name in names or ["s"]}
        for name in self.sent:
            self.flow.stream(name, columns=["n:int", "v:float", "ts:timestamp"], order="ts")
            self.flow.push(name, [])
        self._random, self._time = Random(1), 0.0

    def costly(self, stream, seconds):
        def spend(row):
            self.clock.advance(seconds)
            return True

        return stream.filter(spend)[0]

    def collect(self, stream, name="out"):
        """The results, each with the `latency` of its tuple if it has one."""
        results = []

        def keep(result):
            if "ts" in result:
                result["latency"] = self.clock.now() - result["ts"].timestamp()
            results.append(result)

        stream.to(keep, name)
        return results

    def play(self, seconds, rate=0, **rates):
        """Tuples come at these rates, whether or not the graph is ready."""
        for _ in range(round(seconds / TICK)):
            self._time += TICK
            while self.clock.now() < self._time and self.graph.step():
                pass
            self.clock.advance(max(self._time - self.clock.now(), 0))
            for name, sent in self.sent.items():
                numbers = range(len(sent), len(sent) + round(rates.get(name, rate) * TICK))
                time = round(self._time * SECOND)
                rows = [(n, self._random.uniform(0, 100), time) for n in numbers]
                sent += rows
                inlet = self.flow._program.input_named(name).inlet
                inlet.offer(Batch(numbers, rows), wait=False, arrival=self._time)

    def drops(self):
        return {(d["place"], d["kind"]): d for d in self.flow.shedding()["drops"]}

    def labels(self):
        return [operator.label for operator in self.flow.explain().operators]


def p99(results):
    return sorted(each["latency"] for each in results)[int(len(results) * 0.99)]
