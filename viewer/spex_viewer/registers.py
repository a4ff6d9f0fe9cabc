"""What each kind of transducer keeps between tokens, as the entries of one stack."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from spex.network import ahead, behind, ids, positions, values
from spex.network.base import Transducer
from spex.network.out import Out
from spex.network.sets import Members

Entry = tuple[
    int | None, str, Any
]  # the depth of the open node that it belongs to, a word, a value


def stack_depth(transducer: Transducer) -> int:
    return sum(len(entries) for _, entries in _registers(transducer))


def stack_from_top(transducer: Transducer) -> Iterator[Entry]:
    for word, entries in reversed(_registers(transducer)):
        if isinstance(entries, dict):
            # Some file what they keep of a node's children under the children's depth.
            above = isinstance(transducer, behind.PrecedingSibling | ahead.Following)
            yield from ((depth - above, word, entries[depth]) for depth in reversed(entries))
            continue
        for entry in reversed(entries):
            has_depth = isinstance(entry, tuple) and isinstance(entry[0], int)
            yield (entry[0], word, entry[-1]) if has_depth else (None, word, entry)


def _registers(transducer: Transducer) -> list[tuple[str, Collection[Any]]]:
    """A transducer's state, from the bottom up. An unknown kind shows its attribute `stack`."""
    stack = ("", getattr(transducer, "stack", ()))
    match transducer:
        case behind.Preceding(ended=ended, empty=empty):
            return [("ended", [ended] * (ended is not empty)), stack]
        case behind.PrecedingSibling():
            return [("ended in", transducer.levels), stack]
        case ahead.Timeline():
            return [("later in", transducer.current), ("", transducer.tails)]
        case ahead.Following():
            return [("later in", transducer.current), stack]
        case positions.Followers():
            return [("in", transducer.levels), ("", transducer.waiting)]
        case positions.Forward():
            return [("in", transducer.levels)]
        case positions.Predecessors():
            return [("ended in", transducer.ended), stack]
        case values.Once() if hasattr(transducer, "value"):
            return [("value", [transducer.value])]
        case ids.Identifiers(seen=seen):
            return [("seen", [Members(seen)] * bool(seen.members))]
        case ids.ById(parts=parts):
            return [("IDs", [float(len(parts))] * bool(parts))]
        case Out():
            return []  # Its candidates have a list of their own.
    return [stack]
