"""What a partial match remembers: not its rows, but one small value for each thing that is asked.

Contents are immutable, so partial matches share them, and equal ones can be merged.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from spex.flow.accumulators.calls import Call

Contents: TypeAlias = tuple[Any, ...]  # one for each register


@dataclass(frozen=True)
class Register:
    variables: frozenset[int]  # whose rows it sees
    argument: int  # which of the values of a row
    empty: ClassVar[Any] = None

    def add(self, content: Any, value: Any) -> Any:
        raise NotImplementedError

    def result(self, content: Any) -> Any:
        return content


@dataclass(frozen=True)
class First(Register):
    offset: int = 0
    empty = (0, None)

    def add(self, content: Any, value: Any) -> Any:
        seen = content[0]
        return content if seen > self.offset else (seen + 1, value if seen == self.offset else None)

    def result(self, content: Any) -> Any:
        return content[1]


@dataclass(frozen=True)
class Last(Register):
    offset: int = 0
    empty = ()

    def add(self, content: Any, value: Any) -> Any:
        return (value, *content[: self.offset])

    def result(self, content: Any) -> Any:
        return content[-1] if len(content) > self.offset else None


class Count(Register):
    empty = 0

    def add(self, content: Any, value: Any) -> Any:
        return content + (value is not None)


class Sum(Register):
    def add(self, content: Any, value: Any) -> Any:
        return content if value is None else value if content is None else content + value


class Average(Register):
    empty = (0, 0)

    def add(self, content: Any, value: Any) -> Any:
        return content if value is None else (content[0] + value, content[1] + 1)

    def result(self, content: Any) -> Any:
        return content[0] / content[1] if content[1] else None


class Least(Register):
    def add(self, content: Any, value: Any) -> Any:
        return value if content is None or (value is not None and value < content) else content


class Greatest(Register):
    def add(self, content: Any, value: Any) -> Any:
        return value if content is None or (value is not None and value > content) else content


@dataclass(frozen=True)
class Collected(Register):
    """Any other aggregate. It keeps the values, as a linked list."""

    call: Call

    def add(self, content: Any, value: Any) -> Any:
        return content if value is None else (value, content)

    def result(self, content: Any) -> Any:
        accumulator = self.call.start(deletes=False)
        while content:
            value, content = content
            accumulator.add(value)
        return accumulator.result()


FOLDS = {"COUNT": Count, "SUM": Sum, "AVG": Average, "MIN": Least, "MAX": Greatest}


class Registers:
    def __init__(self, registers: Sequence[Register], variables: int) -> None:
        self._registers = registers
        self.empty: Contents = tuple(register.empty for register in registers)
        self._seeing = [
            [(at, r.add, r.argument) for at, r in enumerate(registers) if variable in r.variables]
            for variable in range(variables)
        ]

    def add(self, contents: Contents, variable: int, values: Sequence[Any]) -> Contents:
        if not self._seeing[variable]:
            return contents
        changed = list(contents)
        for at, add, argument in self._seeing[variable]:
            changed[at] = add(changed[at], values[argument])
        return tuple(changed)

    def results(self, contents: Contents) -> list[Any]:
        return [
            each.result(content) for each, content in zip(self._registers, contents, strict=True)
        ]
