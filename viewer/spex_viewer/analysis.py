"""What each transducer had to do and to hold in a run."""

from __future__ import annotations

from typing import NamedTuple


class Load(NamedTuple):
    tokens: int  # that it was given, or asked about
    peak_stack_depth: int
    peak_held_bytes: int

    def phrases(self) -> tuple[str, str, str]:
        return (
            f"{self.tokens:,} token{'s' * (self.tokens != 1)}",
            f"stack {self.peak_stack_depth:,}",
            f"held {self.peak_held_bytes:,} B",
        )
