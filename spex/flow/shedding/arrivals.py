"""What arrives at a source, whether or not the graph keeps up with it."""

from __future__ import annotations

from collections import deque
from typing import cast

from spex.flow.box import Box
from spex.flow.operators.sources import Source
from spex.flow.reading.feed import Feed, Tally
from spex.flow.reading.replay import ReplayedFeed


class Arrivals:
    def __init__(self, box: Box) -> None:
        self.box = box
        self.inlet = cast(Source, box.operator).inlet
        origin = self.inlet.origin
        self.feed = origin if isinstance(origin, Feed) else None
        self.is_live = self.feed is None or self.feed.is_live
        self.rate = 0.0  # records a second, with those that the reader skips
        self.unread = 0.0  # records that are due, but that a replay has not come to
        self._number = self.feed.inlets.index(self.inlet) if self.feed else 0
        self._counts: deque[tuple[float, int]] = deque()

    @property
    def can_skip(self) -> bool:
        return self.feed is not None and self.feed.can_skip

    @property
    def tally(self) -> Tally:
        return self.feed.tallies[self._number] if self.feed else Tally()

    @property
    def skipped(self) -> int:
        """The records that the reader has skipped. The tally lags until there is a batch."""
        return self.feed.skipped(self._number) if self.feed else 0

    def skip(self, share: float) -> None:
        if self.feed:
            self.feed.skip(self._number, share)

    def measure(self, now: float, span: float) -> None:
        """The rate over the last `span` seconds of arrivals."""
        lag = self.feed.lag(now) if isinstance(self.feed, ReplayedFeed) else 0.0
        counts = self._counts
        arrived = self.box.measures.tuples_in + self.inlet.length + self.skipped
        counts.append((max(now - lag, counts[-1][0]) if counts else now - lag, arrived))
        if len(counts) > 2 and counts[-1][0] == counts[-2][0]:
            del counts[-2]
        while len(counts) > 2 and counts[-1][0] - counts[1][0] >= span:
            counts.popleft()
        self.rate = (arrived - counts[0][1]) / max(counts[-1][0] - counts[0][0], span)
        self.unread = lag * self.rate
