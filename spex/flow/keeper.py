"""What carries a graph from one run to the next. This one carries nothing."""

from __future__ import annotations

from collections.abc import Sequence

from spex.flow.box import Box


class Keeper:
    """Hooks that the thread that drives the graph calls between two steps."""

    saves = False  # whether it saves operators; then results must come in the same order each time

    def begin(self, boxes: Sequence[Box]) -> bool:
        """The first boxes are open, and no source is. True if it has put them where they were."""
        return False

    def survives_failure(self) -> bool:
        """A source has failed. Whether the queries on other sources may go on."""
        return True

    def stop(self) -> None:
        """The run is over or interrupted, and no operator has failed."""

    def close(self) -> None:
        """Frees what `begin` took, however the run has ended."""
