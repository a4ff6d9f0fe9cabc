"""What the operations that meet at one node come to."""

from __future__ import annotations

from collections.abc import Sequence

from spex.editing.marks import ELEMENT, OTHER, REMARK, TEXT
from spex.editing.operations import OPERATIONS, TOP, Operation, repeats_attribute, text_fault
from spex.plan import nodes

_KINDS = {
    ELEMENT: (nodes.ELEMENT, "an element"),
    OTHER: (nodes.ATTRIBUTE, "an attribute"),
    TEXT: (nodes.TEXT, "a text"),
    REMARK: (nodes.COMMENT, "a comment or an instruction"),
}
Chosen = Sequence[tuple[Operation, Sequence[str]]]  # each with the cells of its mark


class Refused(Exception):
    """The message lacks only the place."""


class NodeEdit:
    is_top = is_kept = is_deleted = False
    value: str | None = None
    name: str | None = None
    before = appended = after = ""

    def __init__(self, chosen: Chosen) -> None:
        self.attributes: dict[str, str] = {}
        self.aliased: set[str] = set()  # new names whose namespace has several prefixes here
        self.additions: list[Operation] = []  # of elements
        self.verbs: list[str] = []  # that have an effect
        for operation, _ in chosen:
            self.is_top |= operation.verb == TOP
            self.is_deleted |= operation.verb == "delete"
        for operation, cells in chosen:
            verb = operation.verb
            if verb == "keep":
                self.is_kept = True
            elif verb in ("delete", "before", "after") or not (self.is_deleted or verb == TOP):
                try:
                    self._add(operation, cells)
                except Refused as reason:
                    raise Refused(f"cannot {operation}: {reason}") from None

    def _add(self, operation: Operation, cells: Sequence[str]) -> None:
        verb, (bit, kind) = operation.verb, _KINDS[cells[0]]
        if not OPERATIONS[verb] & bit:
            raise Refused(f"this is {kind}")
        if self.is_top and verb in ("before", "after") and operation.has_content:
            raise Refused("only comments and instructions may stand outside the root element")
        for prefix, uri in zip(operation.prefixes, cells[1:], strict=False):
            if not uri:
                raise Refused(f"the prefix {prefix} is not bound here")
            if cells[-1].count(uri) > 1:
                self.aliased.add(operation.name)
        if operation.elements:
            if operation.prefixes and repeats_attribute(operation, cells[1:]):
                raise Refused("the XML would repeat an attribute under another prefix here")
            self.additions.append(operation)
        self.verbs.append(verb)
        match verb:
            case "delete" if self.is_top and cells[0] == ELEMENT:
                raise Refused("this is the root element")
            case "set" | "set-to":
                self.value = agreed(self.value, _value(operation, cells), "value")
            case "rename":
                self.name = agreed(self.name, operation.name, "name")
            case "set-attribute":
                earlier = self.attributes.get(operation.name)
                self.attributes[operation.name] = agreed(earlier, operation.text, "value")
            case "append":
                self.appended += operation.text
            case "before":
                self.before += operation.text
            case "after":
                self.after += operation.text


def agreed(earlier: str | None, new: str, what: str) -> str:
    if earlier not in (None, new):
        raise Refused(f"one operation gives it the {what} {earlier!r}, and another {new!r}")
    return new


def _value(operation: Operation, cells: Sequence[str]) -> str:
    if not operation.is_computed:
        return operation.text
    if operation.function is None:
        if cells[2] != "true":
            raise Refused(
                f"{operation.text} gives {cells[1] or 'no node'} here;"
                " leave such nodes out with a predicate, or accept that with string()"
            )
        return cells[1]
    value = operation.function(cells[1])
    if not isinstance(value, str):
        raise TypeError(f"{operation}: the function must return a str, not {value!r}")
    if fault := text_fault(value):
        raise Refused(fault)
    return value
