"""Time goes on for all parts of a query for as long as any of its streams does."""

from __future__ import annotations

from collections.abc import Sequence

from spex.flow.batch import Batch
from spex.flow.operator import Operator, Results, Synopsis
from spex.flow.operators.sources import Source, Table
from spex.flow.operators.streams import ToStream
from spex.flow.operators.timeline import Timeline
from spex.flow.operators.windows import NOW, RangeWindow, Sliding
from spex.flow.plan import Plan
from spex.flow.spilling.backlog import Backlog, in_turns
from spex.flow.times import BEGINNING, END


class Time(Operator):
    """Passes on the frontier and the horizon of a stream, and none of its tuples."""

    stateless = True

    def label(self) -> str:
        return "time"

    def process(self, port: int, batch: Batch) -> Results:
        return ()


class UntilEnd(Operator):
    """Input 0 is a RANGE window, and the others are times. Nothing expires once all have stopped.

    Without it, a SLIDE window that the end closes would move the whole query on to its T.
    """

    memory_share = 1
    looks_back = False
    saved = ("_changes", "_reached")

    def __init__(self) -> None:
        self._changes = Backlog()
        self._reached = BEGINNING  # the horizon is no earlier

    def label(self) -> str:
        return "until the end of the input"

    def process(self, port: int, batch: Batch) -> Results:
        self._changes.append(batch, self.allowance)
        if port and self.frontiers[port] < END:
            self._reached = max(self._reached, self.frontiers[port] - 1)
        return self._release(self._reached)

    def finish(self) -> Results:
        return self._release(self.horizon)

    def frontier(self) -> int:
        return END if min(self.frontiers) == END else min(self.frontiers[0], self._reached + 1)

    def close(self) -> None:
        self._changes.close()

    def synopses(self) -> Sequence[Synopsis]:
        return (Synopsis("the changes that time has not passed", len(self._changes)),)

    def _release(self, latest: int) -> Results:
        return (batch for (batch,) in in_turns([self._changes], [latest]))


def on_one_clock(query: Plan) -> Plan:
    """Shows the time of all the query's streams to the operators that stop where it does."""
    streams: dict[Plan, dict[object, Plan]] = {}
    for plan in query.walk():
        if plan.kind in (Source, Timeline):
            streams[plan] = {plan.arguments: plan.replace(output=0)}
        else:
            read = () if plan.kind is Table else plan.inputs
            streams[plan] = {key: each for one in read for key, each in streams[one].items()}
    slides = any(isinstance(p.kind, type) and issubclass(p.kind, Sliding) for p in streams)
    rebuilt: dict[Plan, Plan] = {}
    for plan, own in streams.items():
        inputs = tuple(rebuilt[each] for each in plan.inputs)
        if plan.kind is ToStream and own:
            inputs += tuple(s.then(Time) for key, s in streams[query].items() if key not in own)
        rebuilt[plan] = plan if inputs == plan.inputs else plan.replace(inputs=inputs)
        if slides and plan.kind is RangeWindow and plan.arguments != (NOW,):
            derived = [each for each in inputs if each.kind not in (Source, Timeline)]
            times = (each.then(Time) for each in (*derived, *streams[query].values()))
            rebuilt[plan] = plan.replace(
                kind=UntilEnd, arguments=(), inputs=(rebuilt[plan], *times)
            )
    return rebuilt[query]
