"""What a pass of many queries offers besides the batches of any pass."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from spex.engine import Pass, Results
    from spex.match import Match
    from spex.plan.values import Scalar


class Lanes(Protocol):
    """Queries are known by their numbers."""

    def take_owners(self, count: int, /) -> list[int]:
        """The query of each match of the batch that was just taken."""

    def take_answers(self) -> list[tuple[int, Scalar]]:
        """Of the queries that give no nodes."""

    def take_documents(self) -> list[tuple[int, list[int]]]:
        """The offset of each finished top-level element, and the queries that it satisfies."""

    def counts(self) -> list[int]: ...

    def record_from(self, offset: int, /) -> tuple[int, bytes] | None:
        """The first record since `forget_records` that starts no earlier, and the tags around."""

    def forget_records(self) -> None: ...

    def retire(self, query: int, /) -> None:
        """Further candidates of this query are not needed. Call it once at most."""

    def is_decided(self) -> bool:
        """Whether no candidate waits."""

    def holds_nothing(self) -> bool:
        """Whether the pass knows nothing that the start tags of the open elements do not say."""


def lanes_of(engine_pass: Pass | Results) -> Lanes:
    if hasattr(engine_pass, "output"):  # the Python engine
        return cast(Lanes, engine_pass.output)
    from spex.native._core import Lanes as NativeLanes

    return cast(Lanes, NativeLanes(cast("Pass", engine_pass)))


def take_results(engine_pass: Pass | Results, lanes: Lanes) -> Iterator[tuple[int, Match | Scalar]]:
    """All that is ready, each with its query."""
    while matches := engine_pass.take_matches():
        yield from zip(lanes.take_owners(len(matches)), matches, strict=True)
    yield from lanes.take_answers()
