"""`fields`: the paths of a record, with their counts and traits, as the JSON of a `Fields`."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from spex import engine
from spex.network.base import Node, NodeStream, Transducer
from spex.network.futures import Annotation, Future
from spex.network.kinds import KINDS
from spex.network.text import XSI_NIL, is_nil
from spex.output import traits
from spex.output.packing import packed_rows
from spex.plan import transducers as specs
from spex.plan.nodes import ELEMENT
from spex.plan.values import SPACE


@dataclass(slots=True)
class Level:
    path: str
    is_bare: bool  # It has no attributes, and is not the record itself.
    is_nil: bool = False
    pieces: list[str] = field(default_factory=list)
    children: set[str] = field(default_factory=set)


class Record:
    def __init__(self, node: Node, answer: Future) -> None:
        self.answer = answer
        self.levels = [] if node.kind == ELEMENT else [Level("", node.value is not None)]
        self.fields: engine.Fields = {"": (1, 0)}
        self.is_too_deep = False

    def open_level(self, node: Node) -> None:
        assert node.tag is not None
        self.is_too_deep |= len(self.levels) > traits.MOST_LEVELS
        if self.is_too_deep:
            return
        path = ""
        if self.levels:
            parent = self.levels[-1]
            path = f"{parent.path}/{node.name}"
            self._note(path, 1, traits.REPEATS * (node.name in parent.children))
            parent.children.add(node.name)
        attributes = [
            each
            for each in node.tag.attributes
            if (each.uri, each.name.rpartition(":")[2]) != XSI_NIL
        ]
        self.levels.append(Level(path, bool(path and not attributes), is_nil(node)))
        for each in attributes:
            self._note(f"{path}/@{each.name}", 1, traits.IS_FIELD | traits.traits_of(each.value))

    def close_level(self) -> None:
        if self.is_too_deep:
            return
        level = self.levels.pop()
        text = "".join(level.pieces)
        own = traits.HAS_CHILDREN | traits.NO_TYPE if level.children else traits.traits_of(text)
        if text.strip(SPACE):
            own |= traits.HAS_TEXT | traits.IS_FIELD
        elif level.is_nil or (level.is_bare and not level.children):
            own |= traits.IS_FIELD
        self._note(level.path, 0, own)

    def finish(self) -> str:
        if self.is_too_deep:
            self._note(self.levels[-1].path, 0, traits.TOO_DEEP)
        elif self.levels:
            self.close_level()
        return json.dumps(self.fields)

    def _note(self, path: str, count: int, own: int) -> None:
        traits.add_fields(self.fields, {path: (count, own)})
        if own & traits.IS_FIELD:
            self.fields[f"{path}/."] = 0, 0


class Fields(Transducer):
    def __init__(self, stream: NodeStream, spec: specs.Transducer) -> None:
        super().__init__(stream, spec)
        self.records: list[Record] = []

    def annotate(self, node: Node) -> Annotation:
        record = Record(node, Future(self.runtime))
        if node.value is not None:
            record.levels[0].pieces.append(node.value)
            return record.finish()
        self.records.append(record)
        self.stream.recorders[self] = None
        self.stream.notify_at_end(self, node.depth)
        return record.answer

    def end(self, depth: int) -> None:
        record = self.records.pop()
        record.answer.settle(record.finish())
        if not self.records:
            del self.stream.recorders[self]

    def record_start_tag(self, node: Node, inherited: str, rest: str) -> None:
        for record in self.records:
            record.open_level(node)

    def record_end_tag(self, name: str) -> None:
        for record in self.records:
            record.close_level()

    def record(self, xml: str, value: str = "") -> None:
        for record in self.records:
            if not record.is_too_deep:
                record.levels[-1].pieces.append(value)


def count_fields(packed: bytes) -> engine.Fields:
    """Adds up the paths of a survey, from packed rows whose one cell is `fields`."""
    total: engine.Fields = {}
    for row in packed_rows(packed, [1]):
        if row.cells:
            traits.add_fields(total, json.loads(row.cells[0] or ""))
    return total


KINDS["fields"] = Fields
