"""The stages that work on the nodes of a stream as they come, and one pass of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from spex.errors import EvaluationError
from spex.plan import atomic
from spex.plan.atomic import Items
from spex.plan.sequences.code import Run, Slots, Stage, Stream, collect
from spex.plan.sequences.shapes import size_of

_KEY_BYTES = 60  # of a place in a set


class Loop(Stage):
    """`answer` names the one question that the body is, and converts its answer."""

    def __init__(
        self,
        words: str,
        slot: int,
        body: Run,
        counts: bool,
        answer: tuple[str, Callable[[str], Any]] | None = None,
    ) -> None:
        self.words, self.slot, self.body, self.answer = words, slot, body, answer
        self.is_stateless, self._position = not counts, 1

    def feed(self, items: Items, found: list[Any], slots: Slots) -> None:
        collect(found, items, self.slot, self.body, slots, self._position)
        self._position += len(items)


class First(Stage):
    is_bounded = True

    def __init__(self, count: int) -> None:
        self.words, self._room = f"the first {count}", count

    def feed(self, items: Items, found: list[Any], slots: Slots) -> None:
        found += items[: self._room]
        self._room -= len(found)
        self.is_full = not self._room


class Distinct(Stage):
    words = "each value when it first comes"

    def __init__(self) -> None:
        self._seen: set[object] = set()

    def started(self) -> Self:
        return type(self)()

    def feed(self, items: Items, found: list[Any], slots: Slots) -> None:
        seen = self._seen
        for item in items:
            if (key := item if isinstance(item, str) else (atomic.distinct_key(item),)) not in seen:
                seen.add(key)
                found.append(item)
                self.held_bytes += size_of(key) + _KEY_BYTES


class Count(Stage):
    words, is_bounded, _count = "count", True, 0

    def feed(self, items: Items, found: list[Any], slots: Slots) -> None:
        self._count += len(items)

    def finish(self) -> Items:
        return (self._count,)


class Total(Stage):
    is_bounded = True

    def __init__(self, name: str) -> None:
        self.words, self._total = name, atomic.Total(name)

    def started(self) -> Self:
        return type(self)(self.words)

    def feed(self, items: Items, found: list[Any], slots: Slots) -> None:
        for item in items:
            self._total.add(item)

    def finish(self) -> Items:
        return self._total.result()


class Flow:
    """One pass of a stream.

    Attributes:
        failure: What ended it. The items before that have left it.
    """

    def __init__(self, stream: Stream, slots: Slots) -> None:
        self._slots = slots
        self._read: Callable[[str], Any] = stream.shape.reader()
        self._stages = stages = [stage.started() for stage in stream.stages]
        self.failure: EvaluationError | None = None
        stateful = (stage for stage in stages if not stage.is_stateless)
        self._ignores_repeats = isinstance(next(stateful, None), Distinct)
        first = stages[0] if stages else None
        if isinstance(first, Loop) and first.answer and first.answer[0] == stream.shape.only_key:
            self._read = first.answer[1]
            del stages[0]

    @property
    def held_bytes(self) -> int:
        return sum(stage.held_bytes for stage in self._stages)

    def feed(self, cells: list[str], offsets: Callable[[], list[int]]) -> Items:
        if self.failure or any(stage.is_full for stage in self._stages):
            return ()
        wanted = [*dict.fromkeys(cells)] if self._ignores_repeats else cells
        items = nodes = tuple(wanted if self._read is str else map(self._read, wanted))
        for stage in self._stages:
            found: list[Any] = []
            try:
                stage.feed(items, found, self._slots)
            except EvaluationError as error:
                self.failure = error
                if items is nodes and isinstance(stage, Loop):
                    failed = self._slots[stage.slot]
                    cell = next(c for c, node in zip(wanted, nodes, strict=True) if node is failed)
                    error.offset = offsets()[cells.index(cell)]
                    error.reason += f", for the node at byte {error.offset}"
            if stage.is_full:
                self.failure = None  # It lies among the items that are not wanted.
            items = tuple(found)
        return items

    def finish(self) -> Items:
        items: Items = ()
        try:
            for stage in () if self.failure else self._stages:
                found: list[Any] = []
                stage.feed(items, found, self._slots)
                items = (*found, *stage.finish())
        except EvaluationError as error:
            self.failure = error
            return ()
        return items
