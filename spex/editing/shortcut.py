"""Runs of plain changes, in native code. It changes the speed, never the result."""

from __future__ import annotations

from collections.abc import Sequence

from spex.editing.copy import Copy
from spex.editing.doctype import Doctype
from spex.editing.operations import Operation
from spex.editing.original import Original

_ADDITIONS = {"rename": 1, "set-attribute": 2, "append": 3, "before": 4, "after": 5}


def _action(operation: Operation, may_add: bool) -> str | bool | tuple[int, str, str] | None:
    """A value, True for the one in the mark, False to delete, and None for what is not plain."""
    if may_add and (addition := _ADDITIONS.get(operation.verb)) and not operation.prefixes:
        if operation.name:
            return addition, operation.name, operation.text
        is_markup = operation.text.startswith("<") and operation.text.endswith(">")
        return (addition, operation.text, "") if is_markup else None  # Text could join other text.
    if operation.verb == "set" and not operation.function:
        return operation.text
    return {"delete": False, "set-to": True}.get(operation.verb)


class Shortcut:
    def __init__(self, operations: Sequence[Operation], original: Original, copy: Copy) -> None:
        from spex.native._core import edit_plainly

        self._edit_plainly, self._original, self._copy = edit_plainly, original, copy
        self._operations = operations
        self._actions = [_action(each, may_add=False) for each in operations]

    def enter_root(self, doctype: Doctype) -> None:
        """New names are plain unless the DTD ties namespaces to names."""
        if any(each.name or each.elements for each in self._operations):
            may_add = not doctype.has_namespace_defaults
            self._actions = [_action(each, may_add) for each in self._operations]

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
