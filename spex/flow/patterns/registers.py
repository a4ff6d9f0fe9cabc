"""What a partial match remembers: not its rows, but one small total for each thing that is asked.

Contents are immutable, so partial matches share them, and equal ones can be merged.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

from spex.flow.accumulators.exact import Accumulator
from spex.tuples import NamedTuple

Contents: TypeAlias = tuple[Any, ...]  # a total for each register


class Register(NamedTuple):
    variables: frozenset[int]  # whose rows it sees
    argument: int | None  # which of the values of a row; None for them all
    accumulator: Accumulator


@dataclass(frozen=True)
class Last(Accumulator):
    """The value `offset` rows before the last. Unlike aggregates, it sees nulls."""

    offset: int = 0
    empty = ()

    def add(self, total: Any, value: Any) -> Any:
        return (value, *total[: self.offset])

    def result(self, total: Any) -> Any:
        return total[-1] if len(total) > self.offset else None


class First(Last):
    def add(self, total: Any, value: Any) -> Any:
        seen = total[0] if total else 0
        return total if seen > self.offset else (seen + 1, value if seen == self.offset else None)

    def result(self, total: Any) -> Any:
        return total[1] if total else None


@dataclass(frozen=True)
class Deferred(Accumulator):
    """Wraps an accumulator that changes its totals, by keeping the values as a linked list."""

    inner: Accumulator

    def add(self, total: Any, value: Any) -> Any:
        return value, total

    def result(self, total: Any) -> Any:
        values = self.dump(total)
        return self.inner.result(reduce(self.inner.add, values, self.inner.start(values[:9])))

    def dump(self, total: Any) -> Any:
        values = []
        while total:
            value, total = total
            values.append(value)
        return values[::-1]

    def load(self, dumped: Any) -> Any:
        return self.add_all(None, dumped)


class Registers:
    def __init__(self, registers: Sequence[Register], variables: int) -> None:
        self._accumulators = [register.accumulator for register in registers]
        self.empty: Contents = tuple(each.empty for each in self._accumulators)
        self._seeing = [
            [
                (
                    at,
                    each.add,
                    slice(None) if argument is None else argument,
                    isinstance(each, Last),
                )
                for at, (seen, argument, each) in enumerate(registers)
                if variable in seen
            ]
            for variable in range(variables)
        ]

    def add(self, contents: Contents, variable: int, values: Sequence[Any]) -> Contents:
        if not self._seeing[variable]:
            return contents
        changed = list(contents)
        for at, add, argument, sees_nulls in self._seeing[variable]:
            if (value := values[argument]) is not None or sees_nulls:
                changed[at] = add(changed[at], value)
        return tuple(changed)

    def results(self, contents: Contents) -> list[Any]:
        return [each.result(contents[at]) for at, each in enumerate(self._accumulators)]

    def dump(self, contents: Contents) -> Contents:
        return tuple(each.dump(contents[at]) for at, each in enumerate(self._accumulators))

    def load(self, dumped: Contents) -> Contents:
        return tuple(each.load(dumped[at]) for at, each in enumerate(self._accumulators))
