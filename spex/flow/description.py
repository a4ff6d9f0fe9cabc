"""A graph as plain values, to print, to draw or to send as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from spex.flow.box import Box
from spex.flow.operator import Synopsis
from spex.flow.queues import Load
from spex.tuples import NamedTuple


class OperatorView(NamedTuple):
    number: int
    label: str
    synopses: tuple[Synopsis, ...]
    caveat: str | None  # how its state can grow without bound
    error: str | None  # how far its answers may be off
    counters: dict[str, int]
    tuples_in: int
    tuples_out: int
    rate_in: float  # tuples a second
    rate_out: float
    cost: float  # seconds a tuple
    selectivity: float
    latency: float  # seconds


class QueueView(NamedTuple):
    producer: int
    output: int
    consumer: int
    length: int  # tuples
    peak: int
    capacity: int


class Description(NamedTuple):
    operators: tuple[OperatorView, ...]
    queues: tuple[QueueView, ...]
    peak_queued: int  # tuples in all queues at once

    @property
    def warnings(self) -> list[str]:
        return [
            f"the state of operator {each.number} grows without bound: {each.caveat}"
            for each in self.operators
            if each.caveat
        ]

    def as_json(self) -> dict[str, Any]:
        operators = [{**each._asdict(), "synopses": dict(each.synopses)} for each in self.operators]
        queues = [each._asdict() for each in self.queues]
        return {"operators": operators, "queues": queues, "peak_queued": self.peak_queued}

    def __str__(self) -> str:
        lines = ["operators"]
        lines += [f"{each.number:>5}  {each.label}" for each in self.operators]
        lines.append("queues")
        for queue in self.queues:
            output = f" (output {queue.output})" if queue.output else ""
            lines.append(f"{queue.producer:>5} -> {queue.consumer}{output}")
        sections = {
            "synopses": [(o.number, each.name) for o in self.operators for each in o.synopses],
            "approximations": [(o.number, o.error) for o in self.operators if o.error],
        }
        for title, entries in sections.items():
            if entries:
                lines += [title, *(f"{number:>5}  {text}" for number, text in entries)]
        return "\n".join([*lines, *(f"warning: {warning}" for warning in self.warnings)])


def describe(boxes: Sequence[Box], load: Load, now: float) -> Description:
    queues = tuple(
        QueueView(
            each.producer.number, each.output, box.number, each.length, each.peak, each.capacity
        )
        for box in boxes
        for each in box.inputs
    )
    return Description(tuple(_view(box, now) for box in boxes), queues, load.peak)


def _view(box: Box, now: float) -> OperatorView:
    operator, measures = box.operator, box.measures
    return OperatorView(
        box.number,
        operator.label(),
        tuple(operator.synopses()),
        operator.caveat(),
        operator.error(),
        operator.counters(),
        measures.tuples_in,
        measures.tuples_out,
        measures.rate_in.at(now),
        measures.rate_out.at(now),
        measures.cost,
        measures.selectivity,
        measures.latency,
    )
