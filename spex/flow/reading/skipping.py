"""Records that a reader leaves out to shed load, before their values are converted."""

from __future__ import annotations

from random import random


class Skipping:
    def __init__(self) -> None:
        self.share = 0.0  # any thread may set it
        self.count = 0

    def mask(self, length: int) -> list[bool]:
        """Which of so many records to keep."""
        share = self.share
        mask = [random() >= share for _ in range(length)]
        self.count += mask.count(False)
        return mask
