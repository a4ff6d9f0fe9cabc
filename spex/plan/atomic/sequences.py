"""The functions of whole sequences."""

from __future__ import annotations

import math
from functools import cmp_to_key

from spex.plan.atomic.comparisons import comparable, distinct_key, is_deep_equal, is_equal
from spex.plan.atomic.items import Item, Items, atomized, fail
from spex.plan.functions import stretch

LONGEST_RANGE = 10_000_000


def integers(first: int | None, last: int | None) -> Items:
    if first is None or last is None:
        return ()
    if last - first >= LONGEST_RANGE:
        raise fail("XPDY0130", f"'to' gives at most {LONGEST_RANGE:,} integers")
    return tuple(range(first, last + 1))


def distinct_values(items: Items) -> Items:
    firsts: dict[str, Item] = {}
    for item in items:
        firsts.setdefault(distinct_key(item), item)
    return tuple(firsts.values())


def subsequence(items: Items, start: float, length: float | None = None) -> Items:
    return items[stretch(len(items), start, length)]


def index_of(items: Items, sought: Item) -> Items:
    return tuple(place for place, item in enumerate(items, 1) if is_equal(item, sought))


def insert_before(items: Items, place: int, inserted: Items) -> Items:
    return items[: max(place - 1, 0)] + inserted + items[max(place - 1, 0) :]


def remove(items: Items, place: int) -> Items:
    return items[: place - 1] + items[place:] if place > 0 else items


def deep_equal(left: Items, right: Items) -> bool:
    return len(left) == len(right) and all(map(is_deep_equal, left, right))


def counted(name: str, code: str, fewest: int, most: float, items: Items) -> Items:
    if not fewest <= len(items) <= most:
        raise fail(code, f"{name}() got {len(items)} items")
    return items


def sort(items: Items) -> Items:
    """Stable, by the atomic values. NaN comes first."""
    keys = [*map(atomized, items)]
    if not all(isinstance(key, str) for key in keys):
        keys = [*map(cmp_to_key(_order), keys)]
    return tuple(items[place] for place in sorted(range(len(items)), key=keys.__getitem__))


def _order(left: Item, right: Item) -> int:
    one, other = comparable(left, right)
    if type(one) is float and (math.isnan(one) or math.isnan(other)):
        return math.isnan(other) - math.isnan(one)
    return int(one > other) - int(one < other)
