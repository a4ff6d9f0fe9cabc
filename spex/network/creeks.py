"""`creeks`: copies the stream to outlets, through the operators of each.

The inputs of an operator are settled once an element's attributes have passed, unless it reads
children. Then that start tag and all after it wait in a queue, until the inputs are settled.

- `select` drops an element whose condition is false.
- `count`, `sum`, `min`, `max` and `avg` fold the value by key until the context element closes.
- `mark` frames an element for a join. XML has no NUL, so that ends the text before, "=" and the key
  (or nothing), the value, the inherited namespace declarations, and the element.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from spex.network.base import Node, NodeStream
from spex.network.confluence import Confluence
from spex.network.futures import Annotation, is_open, resolve
from spex.network.kinds import KINDS
from spex.network.output import Output
from spex.output.markup import attribute_xml
from spex.plan import sums
from spex.plan import transducers as specs
from spex.plan.transducers import creeks
from spex.plan.values import to_string

_GROUP_BYTES = 200  # roughly, besides the key
_TOKEN_BYTES = 50  # of one that waits, besides its XML


@dataclass(slots=True)
class Group:
    count: int = 0
    total: float | sums.ExactSum = 0.0
    extreme: float = math.nan

    def add(self, function: str, number: float) -> None:
        self.count += 1
        if function in ("sum", "avg"):
            self.total = sums.add(self.total, number)
        elif self.count == 1 or math.isnan(number):
            self.extreme = number
        else:
            self.extreme = (min if function == "min" else max)(self.extreme, number)

    def result(self, function: str) -> float:
        if function == "count":
            return float(self.count)
        if function == "avg":
            return sums.mean(self.total, self.count)
        return sums.rounded(self.total) if function == "sum" else self.extreme


@dataclass(slots=True)
class Operator:
    spec: creeks.CreekOperator
    annotations: list[Annotation] = field(default_factory=list)  # of the start tag in hand
    groups: dict[str | None, Group] = field(default_factory=dict)

    @property
    def is_grouped(self) -> bool:
        return self.spec.key != specs.ALWAYS


@dataclass(slots=True)
class Outlet:
    confluence: Confluence
    operators: list[Operator] = field(default_factory=list)
    dropped_level: int = 0
    marked_level: int = 0
    in_start_tag: bool = False  # the ">" waits, since it may become "/>"
    written_tags: int = 0


Inputs = list[tuple[Operator, list[Annotation]]]


class Token(NamedTuple):
    """A token that waits in the queue for the inputs of an operator."""

    write: Callable[[], None]
    size: int
    inputs: Inputs | None  # of a start tag


class Creeks(Output):
    spec: creeks.Creeks

    def __init__(self, stream: NodeStream, spec: creeks.Creeks) -> None:
        super().__init__(stream, spec)
        self.top, self.sync_every = spec.top, spec.sync_every
        creek_count = 0 if spec.sync_every == 1 else spec.creek_count + 1
        self.outlets = [
            Outlet(Confluence(creek_count), list(map(Operator, operators)))
            for operators in spec.outlets
        ]
        self.level = self.tags = self.messages = self.creek_bytes = 0
        self.inputs: Inputs = []  # of the current start tag
        self.queue: deque[Token] = deque()
        self.may_skip = False  # whether the current token is a start tag that follows no queue

    def start(self, node: Node) -> None:
        if node.depth == self.top:
            self.stream.recorders[self] = None
            self.stream.notify_at_end(self, self.top)
        self.inputs = [
            (operator, [self.read(index, node) for index in operator.spec.inputs])
            for outlet in (self.outlets if self.queue else self._passing())
            for operator in outlet.operators
            if operator.spec.level == node.depth - self.top
        ]

    def record_start_tag(self, node: Node, inherited: str, rest: str) -> None:
        if node.depth > self.top:
            xml, self.may_skip = f"<{node.name}{rest}", not self.queue
            self._put(partial(self._open, xml, inherited), xml, self.inputs)

    def record_end_tag(self, name: str) -> None:
        self._put(partial(self._close, name), name)

    def record(self, xml: str, value: str = "") -> None:
        self._put(partial(self._write, xml, is_text=bool(value)), xml)

    def _put(self, write: Callable[[], None], xml: str, inputs: Inputs | None = None) -> None:
        """A start tag waits at least until its attributes have passed."""
        if self.queue or inputs is not None:
            self.queue.append(Token(write, _TOKEN_BYTES + len(xml), inputs))
            self.runtime.held_bytes += self.queue[-1].size
        else:
            write()

    def _drain(self) -> None:
        while self.queue:
            write, size, inputs = self.queue[0]
            for operator, own in inputs or ():
                operator.annotations = own
            if inputs is not None and not all(map(self._is_settled, self._passing())):
                return
            self.queue.popleft()
            self.runtime.held_bytes -= size
            write()

    def _is_settled(self, outlet: Outlet) -> bool:
        """Whether it knows all that it needs for the next start tag."""
        for operator in outlet.operators:
            if operator.spec.level == self.level + 1:
                holds, *others = operator.annotations
                if is_open(holds) or (resolve(holds) and any(map(is_open, others))):
                    return False
                if operator.spec.role == "select" and not resolve(holds):
                    break
        return True

    def advance(self) -> None:
        self._drain()
        if self.may_skip and not (self.queue or self._passing()):
            del self.stream.recorders[self]
            self.stream.notify_at_end(self, self.top + self.level)
        self.inputs, self.may_skip = [], False
        creek_bytes = sum(outlet.confluence.held_bytes for outlet in self.outlets)
        self.runtime.held_bytes += creek_bytes - self.creek_bytes
        self.creek_bytes = creek_bytes

    def _open(self, xml: str, inherited: str) -> None:
        self.level += 1
        self.tags += 1
        for outlet in self.outlets:
            for operator in outlet.operators:
                if operator.spec.level == self.level and not outlet.dropped_level:
                    self._apply(outlet, operator, inherited)
            if not outlet.dropped_level:
                self._put_content(outlet, xml)
                outlet.in_start_tag = True
                outlet.written_tags += 1
        self._after_tag()

    def _apply(self, outlet: Outlet, operator: Operator, inherited: str) -> None:
        holds, value, has_key, key = map(resolve, operator.annotations)
        if operator.spec.role == "select":
            outlet.dropped_level = 0 if holds else self.level
        elif holds and operator.spec.role == "mark":
            outlet.marked_level = self.level
            self._put_content(outlet, f"\0{'=' * has_key}{key}\0{value}\0{inherited}\0")
        elif holds:
            key = key if operator.is_grouped and has_key else None
            if key not in operator.groups:
                operator.groups[key] = Group()
                self.runtime.held_bytes += _GROUP_BYTES + len(key or "")
            operator.groups[key].add(operator.spec.role, value)

    def _write_aggregates(self, outlet: Outlet) -> None:
        for operator in outlet.operators:
            name, groups = operator.spec.role, operator.groups
            if name in ("select", "mark") or operator.spec.context != self.level:
                continue
            for key, group in (groups or ({} if operator.is_grouped else {None: Group()})).items():
                keyed = "" if key is None else " " + attribute_xml("key", key)
                number = to_string(group.result(name))
                xml = f"<{name}{operator.spec.attributes}{keyed}>{number}</{name}>"
                self._put_content(outlet, xml + "\n" * (self.level == 0))
            self.runtime.held_bytes -= sum(_GROUP_BYTES + len(key or "") for key in groups)
            groups.clear()

    def _close(self, name: str) -> None:
        if self.level == 0:
            return
        self.tags += 1
        for outlet in self.outlets:
            if outlet.dropped_level:
                if outlet.dropped_level == self.level:
                    outlet.dropped_level = 0
                continue
            self._write_aggregates(outlet)
            xml = "/>" if outlet.in_start_tag else f"</{name}>"
            if outlet.marked_level == self.level:
                outlet.marked_level = 0
                xml += "\0"
            outlet.in_start_tag = False
            outlet.confluence.put(self.level, 2 * self.tags, xml + "\n" * (self.level == 1))
            outlet.written_tags += 1
        self.level -= 1
        self._after_tag()

    def _write(self, xml: str, is_text: bool) -> None:
        if self.level or not is_text:
            for outlet in self._passing():
                self._put_content(outlet, xml + "\n" * (self.level == 0), is_tag=False)

    def end(self, depth: int) -> None:
        if depth > self.top:  # of an element that no outlet wanted
            self.stream.recorders[self] = None
            return self.record_end_tag("")
        self._drain()
        del self.stream.recorders[self]
        self.messages += bool(self.tags % self.sync_every)
        for outlet in self.outlets:
            outlet.confluence.merge(2 * self.tags)
            self._write_aggregates(outlet)
            outlet.confluence.merge(2 * self.tags)

    def _passing(self) -> list[Outlet]:
        return [outlet for outlet in self.outlets if not outlet.dropped_level]

    def _put_content(self, outlet: Outlet, xml: str, is_tag: bool = True) -> None:
        outlet.confluence.put(
            self.level, 2 * self.tags + (not is_tag), ">" * outlet.in_start_tag + xml
        )
        outlet.in_start_tag = False

    def _after_tag(self) -> None:
        if self.tags % self.sync_every == 0:
            self.messages += 1
            for outlet in self.outlets:
                outlet.confluence.merge(2 * self.tags + 1)

    def is_decided(self) -> bool:
        return not self.queue

    def results(self) -> int:
        return 0

    def take_outlets(self) -> list[bytes]:
        batches = ["".join(outlet.confluence.merged).encode() for outlet in self.outlets]
        for outlet in self.outlets:
            outlet.confluence.merged.clear()
        return batches

    def figures(self) -> dict[str, int]:
        return {
            "messages": self.messages,
            "written_tags": sum(outlet.written_tags for outlet in self.outlets),
            "total_delay": sum(outlet.confluence.total_delay for outlet in self.outlets),
        }


KINDS["creeks"] = Creeks
