"""Going on from the histories of streams, which hold only their recent tuples.

Each operator says from when its results are right if it has missed all before some time. Earlier
results are withheld. A script for which that would leave a gap is refused.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial

from spex.errors import QueryError
from spex.flow.box import Box, upstream
from spex.flow.keeper import Keeper
from spex.flow.operators.sources import Sink, Source, Table
from spex.flow.operators.timeline import LATE, Timeline
from spex.flow.reading.feed import Feed
from spex.flow.reading.recognition import Fate
from spex.flow.reading.sources import is_stored, is_url
from spex.flow.reading.trail import Entry
from spex.flow.times import BEGINNING, END, UNITS, format_duration

_LONGEST_KEEP = END // 4
_MILLISECOND = UNITS["MILLISECOND"]


class Histories(Keeper):
    def __init__(self, feeds: Sequence[Feed]) -> None:
        self._feeds = feeds

    def begin(self, boxes: Sequence[Box]) -> bool:
        refuse_gaps(boxes)
        for box in boxes:
            if isinstance(sink := box.operator, Sink):
                sink.not_before = _right_from(box, _first_stored)[box]
        timelines = {
            source.inlet: timeline
            for box in boxes
            if isinstance(timeline := box.operator, Timeline) and timeline.history
            if isinstance(source := box.inputs[0].producer.operator, Source)
        }
        for feed in self._feeds:
            own = [timelines.get(inlet) for inlet in feed.inlets]
            is_local = not (is_url(feed.source) or feed.options.workers)
            if any(own) and is_local and is_stored(feed.source):
                _pass_over_what_was_read(feed, own)
        return False


def refuse_gaps(boxes: Sequence[Box]) -> None:
    for box in boxes:
        if isinstance(box.operator, Sink) and not box.is_guest:
            _refuse_gap(box, box.operator.name)


def earliest_repeat(sink: Box) -> int:
    """No result before this time can be one that an earlier run has given."""
    timelines = [each.operator for each in upstream([sink]) if isinstance(each.operator, Timeline)]
    return min((each.start_of_history for each in timelines), default=END)


def _refuse_gap(sink: Box, query: str) -> None:
    """Refuses a query if the worst restart, just before a multiple of all slides, leaves a gap."""

    def starts(least: int) -> dict[Box, int]:
        return _right_from(sink, lambda timeline: -max(_keep_of(timeline), least), unkept=-least)

    if starts(0)[sink] <= 0:
        return
    longest = starts(_LONGEST_KEEP)
    if longest[sink] > 0:
        culprit = next(box.operator.label() for box, start in longest.items() if start > 0)
        raise QueryError(
            f"a history cannot make {query} right after a restart, since its {culprit} may depend "
            "on tuples of any age; give it a RANGE window, or use a checkpoint instead"
        )
    steps = range(0, _LONGEST_KEEP, _MILLISECOND)
    needed = steps[bisect_left(steps, True, key=lambda least: starts(least)[sink] <= 0)]
    raise QueryError(
        f"a history cannot make {query} right after a restart, since it looks back further than "
        f"its streams keep; give them KEEP {format_duration(needed)}, or use a checkpoint instead"
    )


def _keep_of(timeline: Timeline) -> int:
    return timeline.timing.keep or 0


def _first_stored(timeline: Timeline) -> int:
    forgotten = timeline.history.forgotten if timeline.history else BEGINNING
    return forgotten + (forgotten > BEGINNING)


def _right_from(
    sink: Box, first: Callable[[Timeline], int], unkept: int = BEGINNING
) -> dict[Box, int]:
    """From when the sink and each box before it is right, if streams are replayed from `first`."""
    starts: dict[Box, int] = {}
    for box in sorted(upstream([sink]), key=lambda each: each.number):
        operator = box.operator
        inputs = (
            unkept
            if isinstance(queue.producer.operator, Timeline) and queue.output == LATE
            else starts[queue.producer]
            for queue in box.inputs
        )
        start = max(inputs, default=unkept)
        if isinstance(operator, Timeline):
            starts[box] = END if start == END else first(operator)
        elif isinstance(operator, Table):
            starts[box] = BEGINNING
        else:
            starts[box] = start if abs(start) == END else operator.right_from(start)
    return starts


def _pass_over_what_was_read(feed: Feed, timelines: Sequence[Timeline | None]) -> None:
    """Lets a feed pass over what its histories have. A replaced document is read as a new one."""
    accounts = [each.history.documents() if each and each.history else {} for each in timelines]
    feed.trail.home = next(
        (each.history.folder for each in timelines if each and each.history), None
    )
    fates = feed.fates(accounts) if any(accounts) else {}
    earlier: dict[str, Entry] = {}
    for key, own in fates.items():
        pairs = zip(accounts, own, strict=True)
        entries: list[Entry] = [
            each[key] if fate in (Fate.SAME, Fate.GROWN) else {} for each, fate in pairs
        ]
        if any(entries):
            earlier[key] = max(entries, key=lambda each: each.get("length", -1)) | {
                "taken": [each.get("taken", 0) for each in entries],
                "is_finished": Fate.GROWN not in own and all(e.get("is_finished") for e in entries),
            }
    feed.trail.keep(earlier)
    has_replaced = any(Fate.REPLACED in each for each in fates.values())
    for inlet, timeline in zip(feed.inlets, timelines, strict=True):
        if timeline:
            timeline.progress = partial(feed.trail.progress, inlet)
            if earlier and not has_replaced:
                timeline.expect_no_repeats()
