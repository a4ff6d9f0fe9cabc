"""`fields`: the attributes and leaves of a record, as a list of paths and values by turns.

An element with children counts as a leaf too if it has text of its own, as a title with italics
does. An empty element that has attributes is no leaf. The record's own path is ".".
"""

from __future__ import annotations

from dataclasses import dataclass, field

from spex.network.base import Node, Stream, Transducer
from spex.network.futures import Annotation, Future
from spex.network.kinds import KINDS
from spex.network.text import is_nil
from spex.output.packing import NIL, pack_items
from spex.plan import transducers as specs
from spex.plan.nodes import ELEMENT
from spex.plan.values import SPACE


@dataclass(slots=True)
class Level:
    prefix: str  # of the paths below it
    first_piece: int
    may_be_blank: bool
    is_nil: bool = False
    has_text: bool = False


@dataclass(slots=True)
class Record:
    answer: Future
    levels: list[Level]
    pieces: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)

    def close_level(self) -> None:
        level = self.levels.pop()
        if level.is_nil:
            self.items += level.prefix[:-1] or ".", NIL
        elif level.has_text or level.may_be_blank:
            self.items += level.prefix[:-1] or ".", "".join(self.pieces[level.first_piece :])


class Fields(Transducer):
    def __init__(self, stream: Stream, spec: specs.Transducer) -> None:
        super().__init__(stream, spec)
        self.records: list[Record] = []

    def annotate(self, node: Node) -> Annotation:
        if node.value is not None:
            return pack_items([".", node.value])
        levels = [] if node.kind == ELEMENT else [Level("", 0, False)]
        self.records.append(Record(Future(self.runtime), levels))
        self.stream.recorders[self] = None
        self.stream.notify_at_end(self, node.depth)
        return self.records[-1].answer

    def end(self, depth: int) -> None:
        record = self.records.pop()
        if record.levels:
            record.close_level()
        record.answer.settle(pack_items(record.items))
        self.runtime.held_bytes -= sum(map(len, record.pieces))
        if not self.records:
            del self.stream.recorders[self]

    def record_start_tag(self, node: Node, inherited: str, rest: str) -> None:
        assert node.tag is not None
        attributes = node.tag.attributes
        for record in self.records:
            prefix = ""
            if record.levels:
                record.levels[-1].may_be_blank = False
                prefix = f"{record.levels[-1].prefix}{node.name}/"
            record.levels.append(
                Level(prefix, len(record.pieces), bool(prefix and not attributes), is_nil(node))
            )
            for attribute in attributes:
                record.items += f"{prefix}@{attribute.name}", attribute.value

    def record_end_tag(self, name: str) -> None:
        for record in self.records:
            record.close_level()

    def record(self, xml: str, value: str = "") -> None:
        for record in self.records:
            record.pieces.append(value)
            record.levels[-1].has_text |= bool(value.strip(SPACE))
            self.runtime.held_bytes += len(value)


KINDS["fields"] = Fields
