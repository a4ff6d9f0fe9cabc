"""The results of a pass of many queries, each with its query."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spex.engine import Lanes, Results
    from spex.match import Match
    from spex.plan.values import Scalar


def take_results(engine_pass: Results, lanes: Lanes) -> Iterator[tuple[int, Match | Scalar]]:
    """All that is ready, each with its query."""
    while matches := engine_pass.take_matches():
        yield from zip(lanes.take_owners(len(matches)), matches, strict=True)
    yield from lanes.take_answers()
