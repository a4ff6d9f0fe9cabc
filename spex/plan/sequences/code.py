"""A compiled expression, and what is known of its items before there is any input."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from enum import IntEnum
from typing import Any, NamedTuple, Self

from spex.errors import EvaluationError, LimitError
from spex.plan.atomic import Items
from spex.plan.sequences.shapes import Question, Shape
from spex_rewriter import Expr

# The state of one evaluation. A focus takes three slots: the item, its position, and the size.
Slots = list[Any]
MAX_MEMORY, ROOT = 0, 1
Run = Callable[[Slots], Items]

_ITEM_BYTES = 64  # at the least, with its place in a sequence
_PASSING_ITEMS = 1 << 20  # The items of one chunk are a buffer, and do not count as held.


class Sorting(IntEnum):
    """What is known of the order of some items. Each level implies the ones before it."""

    ANY = 0
    SORTED = 1  # nodes in document order, each once
    FLAT = 2  # none lies inside another
    SINGLE = 3  # one item at most


class Bulk(NamedTuple):
    """A shortcut for an expression that makes one item of one answer of its context."""

    key: str
    convert: Callable[[list[str]], list[Any] | None]  # many answers at once; None if it cannot


def each_with(convert: Callable[[str], Any]) -> Callable[[list[str]], list[Any]]:
    return list if convert is str else lambda answers: [*map(convert, answers)]


class Stage:
    """One operation on the items of a stream, which come in batches. Each pass starts a copy."""

    words = ""
    is_stateless = False
    is_bounded = False  # Few items leave it, however many come.
    is_full = False  # It needs no more items.
    held_bytes = 0

    def started(self) -> Self:
        return copy(self)

    def feed(self, items: list[Any], found: list[Any], slots: Slots) -> None:
        raise NotImplementedError

    def finish(self) -> Items:
        return ()


class NodeFeed:
    """The nodes of a path from the root. What leaves its last stage is given out at once, or else
    held in `slot` until the input ends."""

    def __init__(self, path: Expr, slot: int) -> None:
        self.path, self.slot = path, slot
        self.shape = Shape()
        self.stages: list[Stage] = []

    def held(self, slots: Slots) -> Items:
        """An error counts only if the items are used, as in the branch that an `if` takes."""
        if isinstance(items := slots[self.slot], EvaluationError):
            raise items
        return items  # type: ignore[no-any-return]


class Code(NamedTuple):
    run: Run
    shapes: tuple[Shape, ...] = ()  # of the nodes that it may give
    has_values: bool = True  # It may give atomic values.
    order: Sorting = Sorting.ANY
    stream: NodeFeed | None = None  # if it gives just what leaves that stream
    is_constant: bool = False
    bulk: Bulk | None = None
    is_cast: bool = False  # It depends on a cast to an exact number, so arithmetic on it is exact.

    def ask(self, *questions: Question) -> Code:
        for shape in self.shapes:
            for question in questions:
                shape.ask(question)
        return self


class Context(NamedTuple):
    slot: int
    item: Code
    variables: Mapping[str, Code]


def any_of(run: Run, parts: Iterable[Code]) -> Code:
    """The code of `run`, whose items all come from these parts."""
    parts = tuple(parts)
    shapes = dict.fromkeys(shape for part in parts for shape in part.shapes)
    return Code(run, tuple(shapes), any(part.has_values for part in parts))


def folded(code: Code, operands: Iterable[Code]) -> Code:
    """Code whose operands are constant is computed once: at its first use, since it may fail."""
    if not all(operand.is_constant for operand in operands):
        return code
    known: list[Items] = []

    def run(slots: Slots) -> Items:
        if not known:
            known.append(code.run(slots))
        return known[0]

    return code._replace(run=run, is_constant=True)


def collect(
    found: list[Any], items: Iterable[Any], slot: int, body: Run, slots: Slots, start: int = 0
) -> None:
    """Adds what `body` gives with each item in `slot`. A batch of a stream has a `start`."""
    most = slots[MAX_MEMORY] // _ITEM_BYTES + (_PASSING_ITEMS if start else 0)
    for slots[slot + 1], slots[slot] in enumerate(items, start or 1):
        found += body(slots)
        if len(found) > most:
            raise LimitError(
                f"memory limit of {slots[MAX_MEMORY]:,} bytes passed by a sequence of"
                f" {len(found):,} items; raise it with --max-memory (max_memory= in Python)"
            )
