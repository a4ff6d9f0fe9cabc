"""A plan as a checkpoint stores it. State goes back only into a plan that is equal in this form."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from spex.flow.box import Box
from spex.flow.operator import Operator
from spex.flow.operators.sources import Source

# Operators by class. Their names are part of the stored format: none may change its meaning.
STORED_NAMES = {
    "Aggregate": "aggregate",
    "BandJoin": "band join",
    "BSort": "bsort",
    "Correlate": "correlation",
    "Difference": "difference",
    "Filter": "filter",
    "Gauge": "gauge",
    "Instants": "instants",
    "Join": "join",
    "Map": "map",
    "Merge": "merge",
    "Number": "numbering",
    "RangeWindow": "range window",
    "Recognize": "pattern",
    "Reread": "reread",
    "Resample": "resample",
    "RowsWindow": "rows window",
    "Sample": "sample",
    "Sink": "output",
    "SlideAggregate": "slide aggregate",
    "SlideWindow": "slide window",
    "Source": "source",
    "Table": "table",
    "Time": "time",
    "Timeline": "order",
    "Top": "top",
    "ToStream": "to stream",
    "Union": "union",
    "UntilEnd": "until end",
    "Updates": "updates",
    "WindowAggregate": "window aggregate",
}


def stored_name(operator: Operator) -> str | None:
    """None for an operator whose state a checkpoint cannot hold."""
    return STORED_NAMES.get(type(operator).__name__) if operator.can_be_saved() else None


def stored_plan(boxes: Sequence[Box]) -> list[list[Any]]:
    """For each operator: its stored name, what it reads, and its columns."""
    places = {box: place for place, box in enumerate(boxes)}
    return [
        [
            stored_name(box.operator),
            box.operator.inlet.name
            if isinstance(box.operator, Source)
            else list(_inputs(box, places)),
            [f"{column.name} {column.spelled_type}" for column in box.columns],
        ]
        for box in boxes
    ]


def _inputs(box: Box, places: Mapping[Box, int]) -> Iterator[list[int]]:
    """The place and the output of each producer, past what a shedder has put in."""
    for queue in box.inputs:
        while queue.producer not in places:
            (queue,) = queue.producer.inputs
        yield [places[queue.producer], queue.output]
