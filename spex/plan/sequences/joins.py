"""Comparisons with `=` that hash one side.

The network does so for `@k = //b/lower-case(@k)`. A predicate such as `[@k = $key]` hashes its
items here, if a loop asks it again and again.
"""

from __future__ import annotations

from typing import NamedTuple

from spex.plan import atomic
from spex.plan.atomic import Items
from spex.plan.sequences.code import Run, Slots
from spex.plan.sequences.shapes import STRING, Node, SharesKey
from spex_rewriter import is_plain, is_positional, type_of, uses_position
from spex_rewriter.analysis import free_locals, is_plain_nearby, uses_context
from spex_rewriter.sugar.spelling import HERE
from spex_rewriter.syntax import Binary, Call, Each, Expr

_equals = atomic.function("=")
_Index = dict[str, list[int]]  # for each key, the places of its items


def as_shared_key(expr: Expr) -> SharesKey | None:
    """An `=` as a join, if one side is about the context and the other about the document."""
    if not (isinstance(expr, Binary) and expr.operator == "="):
        return None
    if uses_context(expr.left) == uses_context(expr.right) or uses_position(expr):
        return None
    left, right = _strings(expr.left), _strings(expr.right)
    return SharesKey((left, right)) if left and right else None


def _strings(side: Expr) -> tuple[Expr, Expr] | None:
    """One side of a join as a path and a string of each of its nodes, if it has that form."""
    match side:
        case Call("distinct-values", (inner,)):
            return _strings(inner)
        case Each(_, nodes, key) if type_of(key) == "string":
            pass
        case _:
            nodes, key = (HERE, side) if type_of(side) == "string" else (side, STRING)
    is_path = type_of(nodes) == "node-set" and is_plain_nearby(nodes)
    is_key = is_plain(key) and uses_context(key) and not uses_position(key)
    return (nodes, key) if is_path and is_key else None


class Join(NamedTuple):
    keys: Expr  # of an item, whatever the variables are
    wanted: Expr  # the same for all items
    rest: tuple[Expr, ...] = ()  # further predicates


def as_join(predicate: Expr) -> Join | None:
    rest: list[Expr] = []
    first = predicate
    while isinstance(first, Binary) and first.operator == "and":
        rest.insert(0, Call("boolean", (first.right,)))
        first = first.left
    if isinstance(first, Binary) and first.operator == "=" and not is_positional(predicate):
        for keys, wanted in (first.left, first.right), (first.right, first.left):
            if free_locals(wanted) and not (uses_context(wanted) or free_locals(keys)):
                return Join(keys, wanted, tuple(rest))
    return None


def looked_up(source: Run, slot: int, keys_of: Run, wanted_of: Run) -> Run:
    """The keys ask for no position or size, so those slots hold the last items and their index."""

    def keys(item: object, slots: Slots) -> Items:
        slots[slot] = item
        return keys_of(slots)

    def index_of(items: Items, slots: Slots) -> _Index:
        """Empty unless all keys are texts."""
        index: _Index = {}
        for place, item in enumerate(items):
            if (texts := _texts(keys(item, slots))) is None:
                return {}
            for text in texts:
                index.setdefault(text, []).append(place)
        return index

    def run(slots: Slots) -> Items:
        if not (items := source(slots)):
            return ()
        wanted = wanted_of(slots)
        if items is not slots[slot + 1]:
            slots[slot + 1 : slot + 3] = items, None
        elif (texts := _texts(wanted)) is not None:
            if slots[slot + 2] is None:
                slots[slot + 2] = index_of(items, slots)
            if index := slots[slot + 2]:
                places = {place for text in texts for place in index.get(text, ())}
                return tuple([items[place] for place in sorted(places)])
        return tuple([item for item in items if _equals(keys(item, slots), wanted)[0]])

    return run


def _texts(items: Items) -> list[str] | None:
    """The items as texts. None if one has another type, to which `=` converts its other side."""
    texts = [item.string_value if type(item) is Node else item for item in items]
    return texts if all(isinstance(text, str) for text in texts) else None
