"""Running scripts on a simulated clock, without threads."""

import io

from spex.flow.batch import Batch
from spex.flow.clock import Clock
from spex.flow.codec import pack, read_pieces
from spex.flow.graph import Graph
from spex.flow.operator import Context, Operator
from spex.flow.program import Program
from spex.flow.reading.layout import ReadOptions
from spex.flow.reading.values import ValueReader
from spex.flow.schedulers import Scheduler
from spex.flow.times import SECOND

STREAM = "CREATE STREAM {} (k TEXT, v INTEGER, ts TIMESTAMP) ORDER BY ts {};"
_SET_BY_THE_GRAPH = {"context", *vars(Operator)}


class SimulatedClock(Clock):
    """Moves only when it is told to, or waited on."""

    def __init__(self, start=0.0):
        self._now = start

    def now(self):
        return self._now

    def wait(self, event, seconds):
        if not event.is_set():
            self.advance(seconds)

    def advance(self, seconds):
        self._now += seconds


class Arbitrary(Scheduler):
    def __init__(self, random):
        self._random = random

    def choose(self, ready, now):
        return self._random.choice(ready)


class Simulation:
    """A result is its time in seconds, its values, and "+" or "-" if the query is a relation."""

    def __init__(self, script="", scheduler=None, history=None, max_memory=1 << 30, **sizes):
        self.clock, self.warnings = SimulatedClock(), []
        context = Context(self.clock, self.warnings.append, max_memory)
        self.graph = Graph(context, scheduler, **sizes)
        self.program = Program(self.graph, ReadOptions(self.warnings.append), history)
        self.boxes = []
        self.results = self.add(script)

    def add(self, script):
        """The list of results of each of its queries."""
        return [self._collect(query) for query in self.program.execute(script)]

    def _collect(self, query):
        plan, results = query.to_stream("CHANGES"), []

        def deliver(batch):
            for time, row, sign in batch:
                results.append((time / SECOND, *row, *["-+"[sign > 0]] * plan.deletes))

        self.boxes.append(self.program.subscribe("test", plan, deliver))
        return results

    def offer(self, name, *records):
        inlet, layout, *_ = self.program.input_named(name)
        reader = ValueReader(name, layout, self.program.options)
        inlet.offer(Batch.joined(reader.read_objects(records)), wait=False)

    def push(self, name, *records):
        self.offer(name, *records)
        self.graph.drain()

    def wait(self, seconds):
        self.clock.advance(seconds)
        self.graph.drain()
        self.graph.drain()

    def end(self):
        for declared in self.program.catalog.inputs.values():
            declared.inlet.close()
        self.graph.run()

    def reload(self):
        """Replaces each operator of the queries with a new one, which gets its state."""
        self.graph.drain()
        for (kind, arguments, _), box in self.graph.wiring._shared.items():
            old = box.operator
            if box.is_open and box.outputs and not old.permanent:
                pieces = read_pieces(io.BytesIO(b"".join(map(pack, old.save()))))
                new = box.operator = kind(*arguments)
                vars(new).update({k: v for k, v in vars(old).items() if k in _SET_BY_THE_GRAPH})
                new.open()
                new.restore(pieces)
                assert list(pieces) == []
                old.close()

    def labels(self):
        return [operator.label for operator in self.graph.describe().operators]

    def state(self):
        return sum(s.size for each in self.graph.describe().operators for s in each.synopses)


def answers(query, clauses="", **streams):
    """The results of one query on streams of (k, v, ts)."""
    run = Simulation("".join(STREAM.format(name, clauses) for name in streams) + query)
    for name, records in streams.items():
        run.offer(name, *records)
    run.end()
    return run.results[0]
