"""Runs of plain removals and values, in native code. It changes the speed, never the result."""

from __future__ import annotations

from collections.abc import Sequence

from spex.editing.copy import Copy
from spex.editing.operations import Operation
from spex.editing.original import Original


def _action(operation: Operation) -> str | bool | None:
    """A value, True for the one in the mark, False to delete, and None for what is not plain."""
    if operation.verb == "set" and not operation.function:
        return operation.text
    return {"delete": False, "set-to": True}.get(operation.verb)


class Shortcut:
    def __init__(self, operations: Sequence[Operation], original: Original, copy: Copy) -> None:
        from spex.native._core import edit_plainly

        self._edit_plainly, self._original, self._copy = edit_plainly, original, copy
        self._actions = list(map(_action, operations))

    def take(self, drops_children: bool) -> None:
        """Changes the nodes of the first marks, or else drops the children before the first."""
        original, copy, marks = self._original, self._copy, self._original.marks
        if not (drops_children or (marks and self._actions[marks[0][1]] is not None)):
            return
        if not (at_hand := original.at_hand()):
            return
        (window, base, end), start = at_hand, original.cursor
        place = base, start, end, copy.line_start == start, copy.last_byte
        kept, cursor, is_line_start, used = self._edit_plainly(
            window, *place, marks, self._actions, drops_children
        )
        if cursor > start:
            copy.add(kept, kept)
            copy.drop(cursor)
            copy.line_start = cursor if is_line_start else -1
            for _ in range(used):
                marks.popleft()
