"""How the parts of a graph give their state to a checkpoint, and take it back.

State is a run of *pieces*. A piece is plain data, which comes back with the types and the order
that it had: None, bool, int, float, str, bytes, Decimal, Fraction, date, datetime, Random, Batch,
and tuples, lists, deques, sets and dicts of these. One object in two places comes back as two.
A piece is written before the next is asked for, so what has spilled goes a block at a time.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, TypeAlias

Pieces: TypeAlias = Iterator[Any]


class Stateful:
    """Name the attributes in `saved`, or write `save` and `restore`, or both, with `super()`."""

    saved: ClassVar[tuple[str, ...]] = ()  # each is a piece, or is Stateful and restored in place

    def save(self) -> Pieces:
        """The state as pieces. Saving changes nothing, since the run goes on afterwards."""
        for name in self.saved:
            if isinstance(value := getattr(self, name), Stateful):
                yield from value.save()
            else:
                yield value

    def restore(self, pieces: Pieces) -> None:
        """Fills a new object from exactly the pieces that `save` gave."""
        for name in self.saved:
            if isinstance(value := getattr(self, name), Stateful):
                value.restore(pieces)
            else:
                setattr(self, name, next(pieces))


def save_run(blocks: Iterable[Any]) -> Pieces:
    """Any number of pieces, none of which is None."""
    yield from blocks
    yield None


def restore_run(pieces: Pieces) -> Pieces:
    """What `save_run` was given. Read it to its end."""
    while (block := next(pieces)) is not None:
        yield block
