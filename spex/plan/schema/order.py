"""What a content model says about the order of children, by their local names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

WILDCARD = "*"
Names = frozenset[str]


class ChildOrder(NamedTuple):
    """
    >>> order = sequence([one("a"), repeated(one("b"), optional=True, many=True), one("c")])
    >>> sorted(order.later["b"]), sorted(order.earlier["c"]), sorted(order.required)
    (['b', 'c'], ['a'], ['a', 'c'])
    """

    later: Mapping[str, Names]  # for each child, those that may come after it
    earlier: Mapping[str, Names]  # those that must have come before it
    required: Names

    def closers(self, wanted: Names) -> Names:
        """The children after which none of `wanted` can come."""
        if not wanted.isdisjoint(self.later.get(WILDCARD, ())):
            return frozenset()  # Any name could stand for the wildcard.
        names = (name for name, later in self.later.items() if wanted.isdisjoint(later))
        return frozenset(names) - {WILDCARD}

    def foremost(self, names: Names) -> Names:
        """Those of `names` that can be the first of them to come."""
        return frozenset(name for name in names if names.isdisjoint(self.earlier[name]))


NO_CHILDREN = ChildOrder({}, {}, frozenset())


def one(name: str) -> ChildOrder:
    return ChildOrder({name: frozenset()}, {name: frozenset()}, frozenset({name}))


def repeated(order: ChildOrder, *, optional: bool, many: bool) -> ChildOrder:
    return ChildOrder(
        dict.fromkeys(order.later, frozenset(order.later)) if many else order.later,
        order.earlier,
        frozenset() if optional else order.required,
    )


def choice(alternatives: Iterable[ChildOrder]) -> ChildOrder:
    later: dict[str, Names] = {}
    earlier: dict[str, Names] = {}
    required = None
    for each in alternatives:
        required = each.required if required is None else required & each.required
        for name in each.later:
            later[name] = later.get(name, frozenset()) | each.later[name]
            earlier[name] = earlier.get(name, each.earlier[name]) & each.earlier[name]
    return ChildOrder(later, earlier, required or frozenset())


def sequence(parts: list[ChildOrder]) -> ChildOrder:
    return _together(parts, ordered=True)


def in_any_order(parts: list[ChildOrder]) -> ChildOrder:
    return _together(parts, ordered=False)


def _together(parts: list[ChildOrder], ordered: bool) -> ChildOrder:
    placed = []
    required: Names = frozenset()
    for index, part in enumerate(parts):
        others = parts[index + 1 :] if ordered else parts[:index] + parts[index + 1 :]
        after = frozenset(name for other in others for name in other.later)
        before = required if ordered else frozenset()
        later = {name: names | after for name, names in part.later.items()}
        earlier = {name: names | before for name, names in part.earlier.items()}
        placed.append(ChildOrder(later, earlier, part.required))
        required |= part.required
    return choice(placed)._replace(required=required)
