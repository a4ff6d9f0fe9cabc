"""Time goes on for all parts of a query for as long as any of its streams does."""

from __future__ import annotations

from dataclasses import replace

from spex.flow.batch import Batch
from spex.flow.operator import Operator, Results
from spex.flow.operators.sources import Source, Table
from spex.flow.operators.streams import ToStream
from spex.flow.operators.timeline import Timeline
from spex.flow.plan import Plan


class Time(Operator):
    """Passes on the frontier and the horizon of a stream, and none of its tuples."""

    stateless = True

    def label(self) -> str:
        return "time"

    def process(self, port: int, batch: Batch) -> Results:
        return ()


def on_one_clock(query: Plan) -> Plan:
    """Shows each inner ISTREAM, DSTREAM and RSTREAM the time of the query's other streams."""
    streams: dict[Plan, dict[object, Plan]] = {}
    for plan in query.walk():
        if plan.kind in (Source, Timeline):
            streams[plan] = {plan.arguments: replace(plan, output=0)}
        else:
            read = () if plan.kind is Table else plan.inputs
            streams[plan] = {key: each for one in read for key, each in streams[one].items()}
    rebuilt: dict[Plan, Plan] = {}
    for plan, own in streams.items():
        inputs = tuple(rebuilt[each] for each in plan.inputs)
        if plan.kind is ToStream and own:
            inputs += tuple(s.then(Time) for key, s in streams[query].items() if key not in own)
        rebuilt[plan] = plan if inputs == plan.inputs else replace(plan, inputs=inputs)
    return rebuilt[query]
