"""The stages that work on the nodes of a stream as they come, and one pass of them."""

from __future__ import annotations

from collections.abc import Callable
from itertools import filterfalse
from sys import getsizeof
from typing import Any, Self

from spex.errors import EvaluationError
from spex.plan import atomic
from spex.plan.atomic import Items
from spex.plan.sequences.code import Bulk, NodeFeed, Run, Slots, Stage, collect
from spex.plan.sequences.shapes import Node, place_of, size_of

_KEY_BYTES = 60  # of a place in a set


class Loop(Stage):
    def __init__(self, words: str, slot: int, body: Run, counts: bool, bulk: Bulk | None = None):
        self.words, self.slot, self.body, self.bulk = words, slot, body, bulk
        self.is_stateless, self._position = not counts, 1

    def feed(self, items: list[Any], found: list[Any], slots: Slots) -> None:
        collect(found, items, self.slot, self.body, slots, self._position)
        self._position += len(items)


class InOrder(Loop):
    """A step that never goes back. Its nodes are in order once a later context has come."""

    def __init__(self, words: str, slot: int, body: Run) -> None:
        super().__init__(f"{words}, in document order", slot, body, True)
        self._waiting: dict[int, Node] = {}
        self._are_nodes: set[bool] = set()

    def started(self) -> Self:
        stage = super().started()
        stage._waiting, stage._are_nodes = {}, set()
        return stage

    def feed(self, items: list[Any], found: list[Any], slots: Slots) -> None:
        try:
            collect(found, items, self.slot, self._values, slots, self._position)
        finally:  # The nodes before an error are given too.
            context = place_of(slots[self.slot]) if items else -1
            found += map(self._waiting.pop, sorted(filter(context.__ge__, self._waiting)))
        self._position += len(items)
        self.held_bytes = sum(map(size_of, self._waiting.values()))

    def _values(self, slots: Slots) -> Items:
        """The nodes of the body go to wait."""
        items = self.body(slots)
        self._are_nodes.update([type(item) is Node for item in items])
        if len(self._are_nodes) > 1:
            raise mixed_step()
        if False in self._are_nodes:
            return items
        self._waiting.update(zip(map(place_of, items), items, strict=True))
        return ()

    def finish(self) -> Items:
        return tuple([self._waiting[place] for place in sorted(self._waiting)])


def mixed_step() -> EvaluationError:
    reason = "a step cannot give both nodes and values; write '!' for its '/'"
    return EvaluationError.of("XPTY0018", reason)


class First(Stage):
    is_bounded = True

    def __init__(self, count: int) -> None:
        self.words, self._room = f"the first {count}", count

    def feed(self, items: list[Any], found: list[Any], slots: Slots) -> None:
        found += items[: self._room]
        self._room -= len(found)
        self.is_full = not self._room


class Distinct(Stage):
    words = "each value when it first comes"

    def __init__(self) -> None:
        self._seen: set[object] = set()

    def started(self) -> Self:
        return type(self)()

    def feed(self, items: list[Any], found: list[Any], slots: Slots) -> None:
        seen = self._seen
        for item in items:
            if (key := item if isinstance(item, str) else (atomic.distinct_key(item),)) not in seen:
                seen.add(key)
                found.append(item)
                self.held_bytes += getsizeof(key) + _KEY_BYTES


class DistinctTexts(Distinct):
    """Drops repeated string values of nodes before they become items, which is much faster."""

    def feed(self, items: list[Any], found: list[Any], slots: Slots) -> None:
        fresh = dict.fromkeys(filterfalse(self._seen.__contains__, items))
        self._seen.update(fresh)
        self.held_bytes += sum(map(getsizeof, fresh)) + _KEY_BYTES * len(fresh)
        found += map(atomic.Untyped, fresh)


class Count(Stage):
    words, is_bounded, _count = "count", True, 0

    def feed(self, items: list[Any], found: list[Any], slots: Slots) -> None:
        self._count += len(items)

    def finish(self) -> Items:
        return (self._count,)


class Total(Stage):
    is_bounded = True

    def __init__(self, name: str) -> None:
        self.words, self._total = name, atomic.Total(name)

    def started(self) -> Self:
        return type(self)(self.words)

    def feed(self, items: list[Any], found: list[Any], slots: Slots) -> None:
        self._total.extend(tuple(items))

    def finish(self) -> Items:
        return self._total.result()


def bulk_of(stream: NodeFeed) -> Bulk | None:
    """What can stand in for the first stage, so that no node need be made."""
    match stream.stages:
        case [Loop(bulk=Bulk() as bulk), *_] if bulk.key == stream.shape.only_key:
            return bulk
    return None


class FeedPass:
    """One pass of a stream.

    Attributes:
        failure: What ended it. The items before that have left it.
    """

    def __init__(self, stream: NodeFeed, slots: Slots) -> None:
        self._slots, self._read = slots, stream.shape.reader()
        self._stages = [stage.started() for stage in stream.stages]
        self._bulk = bulk_of(stream)
        self.failure: EvaluationError | None = None
        stateful = (stage for stage in stream.stages if not stage.is_stateless)
        self._ignores_repeats = type(next(stateful, None)) is Distinct

    @property
    def held_bytes(self) -> int:
        return sum(stage.held_bytes for stage in self._stages)

    def feed(self, cells: list[str], offsets: Callable[[], list[int]]) -> list[Any]:
        if self.failure or any(stage.is_full for stage in self._stages):
            return []
        wanted = [*dict.fromkeys(cells)] if self._ignores_repeats else cells
        items = self._bulk and self._bulk.convert(wanted)
        stages, nodes = self._stages[1:], None
        if items is None:
            stages, items = self._stages, (nodes := [*map(self._read, wanted)])
        for stage in stages:
            found: list[Any] = []
            try:
                stage.feed(items, found, self._slots)
            except EvaluationError as error:
                self.failure = error
                if nodes and items is nodes and isinstance(stage, Loop):
                    failed = self._slots[stage.slot]
                    cell = next(c for c, node in zip(wanted, nodes, strict=True) if node is failed)
                    error.offset = offsets()[cells.index(cell)]
                    error.reason = f"for the node at byte {error.offset}: {error.reason}"
            if stage.is_full:
                self.failure = None  # The error lies among the items that are not wanted.
            items = found
        return items

    def finish(self) -> list[Any]:
        items: list[Any] = []
        try:
            for stage in () if self.failure else self._stages:
                found: list[Any] = []
                stage.feed(items, found, self._slots)
                items = [*found, *stage.finish()]
        except EvaluationError as error:
            self.failure = error
            return []
        return items
