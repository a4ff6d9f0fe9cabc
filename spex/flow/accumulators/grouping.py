"""The totals of groups, for all the operators that aggregate."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spex.flow.accumulators.calls import Call
from spex.flow.accumulators.exact import Accumulator
from spex.flow.batch import Batch
from spex.flow.columns import Row
from spex.flow.formula import Formula, keys_over, listed


class Group:
    __slots__ = ("accumulators", "size")

    def __init__(self, accumulators: list[Accumulator]) -> None:
        self.accumulators = accumulators
        self.size = 0

    def change(self, values: Row, sign: int) -> None:
        self.size += sign
        for accumulator, value in zip(self.accumulators, values, strict=True):
            if value is None:
                continue
            if sign > 0:
                accumulator.add(value)
            else:
                accumulator.remove(value)

    def merge(self, other: Group) -> None:
        self.size += other.size
        for mine, theirs in zip(self.accumulators, other.accumulators, strict=True):
            mine.merge(theirs)


class Grouping:
    def __init__(self, keys: tuple[Formula, ...], calls: tuple[Call, ...], deletes: bool) -> None:
        self.keys, self._calls, self._deletes = keys, calls, deletes

    def new(self) -> Group:
        return Group([call.start(self._deletes) for call in self._calls])

    def row(self, key: Any, group: Group) -> Row:
        results = tuple([accumulator.result() for accumulator in group.accumulators])
        return ((key,) if len(self.keys) == 1 else key) + results

    def arguments_by_row(self, batch: Batch) -> Iterable[Row]:
        columns = [_values(call.argument, batch) for call in self._calls]
        return zip(*columns, strict=True) if columns else [()] * len(batch)

    def add_batch(self, groups: Mapping[Any, Group], batch: Batch) -> None:
        """With no Python code per tuple. `groups` makes those that it lacks."""
        keys = keys_over(self.keys, batch)
        arguments = dict.fromkeys(call.argument for call in self._calls if call.argument)
        grouped = {each: _by_key(keys, each.over(batch)) for each in arguments}
        some = next(iter(grouped.values()), None)
        sizes = {key: len(values) for key, values in some.items()} if some else Counter(keys)
        for key, size in sizes.items():
            group = groups[key]
            group.size += size
            for call, accumulator in zip(self._calls, group.accumulators, strict=True):
                if call.argument is None:
                    accumulator.add_all(range(size))
                elif values := _without_nulls(grouped[call.argument][key]):
                    accumulator.add_all(values)

    def label(self) -> str:
        calls = ", ".join(call.text for call in self._calls)
        return f"aggregate {calls}{' by ' * bool(self.keys)}{listed(self.keys)}"

    def growth(self) -> str | None:
        """What grows on a stream that has no window."""
        if self.keys:
            return f"it keeps a group for each value of {listed(self.keys)} ever seen"
        keeping = (c for c in self._calls if c.distinct or (self._deletes and c.function.changing))
        return next((f"{call.text} keeps each value ever seen" for call in keeping), None)

    def error(self) -> str | None:
        errors = [f"{c.text}: {c.function.error}" for c in self._calls if c.function.error]
        return "; ".join(errors) or None


def _values(argument: Formula | None, batch: Batch) -> Sequence[Any]:
    return argument.over(batch) if argument else range(len(batch))


def _by_key(keys: Sequence[Any], values: Sequence[Any]) -> dict[Any, list[Any]]:
    lists: dict[Any, list[Any]] = defaultdict(list)
    deque(map(list.append, map(lists.__getitem__, keys), values), maxlen=0)
    return lists


def _without_nulls(values: list[Any]) -> list[Any]:
    return values if all(values) else [value for value in values if value is not None]
