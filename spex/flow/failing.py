"""What a source that has failed takes with it. The queries that do not read it go on."""

from __future__ import annotations

from collections.abc import Collection

from spex.flow.box import Box
from spex.flow.times import END


def is_stranded(box: Box, stranded: Collection[Box]) -> bool:
    """Whether the box has answered all that it ever can, as the `stranded` will give no more."""
    inputs = list(zip(box.inputs, box.operator.frontiers, strict=False))
    stopped = [frontier for queue, frontier in inputs if queue.producer in stranded]
    if not stopped or min(stopped) == END:
        return False
    limit = min(stopped) if box.operator.awaits_all_inputs else END - 1
    return all(frontier > limit for queue, frontier in inputs if queue.producer not in stranded)
