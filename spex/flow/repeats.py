"""Input that starts with tuples that the history has, as when a file is piped in once more.

It is a repeat if one of its first tuples is stored, and is older than the newest stored one or
follows such a tuple. At the newest time alone, an equal tuple may as well be a new one.
"""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from spex.flow.batch import Batch

if TYPE_CHECKING:
    from spex.flow.history import History


class Repeats:
    def __init__(self, history: History, slack: int) -> None:
        self._history, self._floor = history, history.latest
        # All that could count again. An older tuple would be late.
        self._recent = Counter((time, row) for time, row, _ in history.recent())
        self._newest = max((time for time, _ in self._recent), default=self._floor)
        self._patience = slack + 2  # for new tuples among the stored ones
        self._has_older = self.is_repeat = False
        self.is_over = not self._recent

    def fresh(self, batch: Batch) -> Batch:
        """The batch without repeats. Until a repeat is found, old tuples pass, and are late."""
        mask = [True] * len(batch)
        for index, (time, row, _) in enumerate(batch):
            if self.is_over:
                break
            self._has_older |= time < self._newest
            if not self.is_repeat and self._has_older and self._is_stored(time, row):
                self.is_repeat, mask[:index] = True, [False] * index
            if time < self._floor:
                mask[index] = not self.is_repeat
            elif self.is_repeat and self._recent[time, row]:
                mask[index] = False
                self._recent[time, row] -= 1
                if not self._recent[time, row]:
                    del self._recent[time, row]
                self.is_over = not self._recent
            else:
                self._patience -= 1
                self.is_over = not (self.is_repeat and self._patience)
        return batch.where(mask)

    def _is_stored(self, time: int, row: tuple[object, ...]) -> bool:
        return (time, row) in self._recent if time >= self._floor else self._history.has(time, row)
