"""An output as the live view shows it: its newest results, and its quality graphs."""

from __future__ import annotations

from typing import Any, cast

from spex.flow.ad_hoc import AdHocQuery
from spex.flow.backlog_meter import Pressure
from spex.flow.batch import Batch
from spex.flow.box import Box
from spex.flow.columns import TIMES, Type
from spex.flow.operators.sources import NEWEST_RESULTS, Sink
from spex.flow.shedding.gauge import RatedOutput
from spex.output.values import timestamp_text
from spex_viewer.drawing import shortened

_LONGEST_CELL = 200


def output_state(
    box: Box, pressure: Pressure, rated: RatedOutput | None, query: AdHocQuery | None
) -> dict[str, Any]:
    sink = cast(Sink, box.operator)
    changes = [change for batch in tuple(sink.newest) for change in batch][-NEWEST_RESULTS:]
    newest, types = Batch.of(changes), [*(each.type for each in box.columns), Type.TIMESTAMP]
    rows = [list(map(_cell, (*row, time), types)) for time, row, _ in reversed(changes)]
    return {
        "number": box.number,
        "name": sink.name,
        "results": box.measures.tuples_in,
        "latency": pressure.behind if pressure.is_overloaded else box.measures.latency,
        "behind": pressure.behind,
        "is_overloaded": pressure.is_overloaded,
        "columns": [*(each.name for each in box.columns), "_time"],
        "rows": rows,
        "signs": newest.signs and newest.signs[::-1],
        "query": query and query.text,
        "failure": query and query.failure,
        "quality": rated and _quality(rated, newest),
    }


def _quality(output: RatedOutput, newest: Batch) -> dict[str, Any]:
    quality, column = output.quality, output.quality.column
    graphs = {"latency": quality.latency, "delivered": quality.delivered, "values": quality.values}
    values = () if column is None else newest.column(column)
    return {
        "graphs": {name: curve and curve.points for name, curve in graphs.items()},
        "column": None if column is None else output.sink.columns[column].name,
        "values": [v for v in values if isinstance(v, (int, float)) and abs(v) < 1e300],
        **output.figures(),
    }


def _cell(value: Any, type: Type) -> str | None:
    """Text, since JSON has no infinity and JavaScript no 64-bit integers."""
    if value is None:
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if type in TIMES:
        return timestamp_text(value)[: 10 if type is Type.DATE else None]
    return shortened(str(value), _LONGEST_CELL)
