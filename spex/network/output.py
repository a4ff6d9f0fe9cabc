"""The last transducer of a network. `out` is the usual one; others make rows, or a new document."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spex.network.base import Node, Transducer

if TYPE_CHECKING:
    from spex.match import Match


class Output(Transducer):
    held_bytes = spilled_bytes = 0
    separates_documents = False  # each top-level element is a document of its own

    def end_document(self) -> None:
        """After each top-level element, if it `separates_documents`. All is then decided."""

    def advance(self) -> None:
        """Releases what is ready. It is called after each token."""

    def spill(self) -> None:
        """Moves what it can to disk, when memory is short."""

    def is_decided(self) -> bool:
        """Whether nothing waits for a future, as must be so at the end of the input."""
        raise NotImplementedError

    def has_enough(self) -> bool:
        """Whether the delivery's `max_count` is reached."""
        return False

    def blocker(self) -> Node | None:
        """The node that keeps all others waiting."""
        return None

    def results(self) -> int:
        raise NotImplementedError

    def figures(self) -> dict[str, int]:
        """What it adds to the statistics of a pass."""
        return {}

    def value(self) -> float | str | bool | None:
        return None

    def take_matches(self) -> list[Match]:
        raise NotImplementedError

    def take_lines(self) -> bytes:
        raise NotImplementedError
