"""What a creek expression means. Operators are equal if they do the same, wherever they stand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from spex.plan.logical import constant_text
from spex.plan.values import Scalar

AGGREGATES = ("count", "sum", "min", "max", "avg")


class Field(NamedTuple):
    """`B.y`, or with no attribute just `B`. Without an attribute y, it reads the children y."""

    element: str  # may be "*"
    attribute: str | None = None
    only_attribute: bool = False  # as in `B.@y`

    @property
    def may_be_child(self) -> bool:
        return self.attribute is not None and not self.only_attribute

    @property
    def name(self) -> str:
        """What follows the dot."""
        return f"{'@' * self.only_attribute}{self.attribute}"

    def __str__(self) -> str:
        return self.element if self.attribute is None else f"{self.element}.{self.name}"


class Comparison(NamedTuple):
    left: Field
    operator: str
    right: Field | Scalar
    levels_up: int = 0  # where the element of `right` lies

    def __str__(self) -> str:
        right = self.right if isinstance(self.right, Field) else constant_text(self.right)
        return f"{self.left} {self.operator} {right}"


class Junction(NamedTuple):
    operator: str  # and, or, not
    parts: tuple[Condition, ...]

    @property
    def is_ambiguous_name(self) -> bool:
        """A bare `B.y` is a B with the attribute y, or an element with a dot in its name."""
        return len(self.parts) == 2 and self.parts[1] == Field(str(self.parts[0]))

    def __str__(self) -> str:
        if self.operator == "not":
            return f"not({self.parts[0]})"
        texts = (
            f"({part})" if isinstance(part, Junction) and part.operator == "or" else str(part)
            for part in self.parts
        )
        return f" {self.operator} ".join(dict.fromkeys(texts))


Condition = Field | Comparison | Junction


class Selection(NamedTuple):
    level: int
    condition: Condition

    def __str__(self) -> str:
        return str(self.condition)


class Aggregation(NamedTuple):
    level: int
    context: int  # the level whose elements get the result; 0 is the stream
    function: str
    of: Field
    by: Field | None

    def __str__(self) -> str:
        return f"{self.function}({self.of})" + (f" by {self.by}" if self.by else "")


class Join(NamedTuple):
    level: int
    keys: tuple[Field, Field]  # of this stream and of the other
    window: float
    times: tuple[Field, Field] | None  # without them the window counts elements
    keeps_unmatched: bool
    has_unit: bool  # whether the window is a length of time, and no plain difference

    def __str__(self) -> str:
        ours, theirs = self.keys
        text = f"join({ours} = {theirs}) within {constant_text(self.window)}"
        if self.times:
            text += f" on {self.times[0]}, {self.times[1]}"
        return "left " * self.keeps_unmatched + text


class Partners(NamedTuple):
    """What a join does to the other stream."""

    join: Join

    @property
    def level(self) -> int:
        return self.join.level


Operator = Selection | Aggregation | Join | Partners


class Placed(NamedTuple):
    operator: Selection | Aggregation | Join
    at: int  # in the text of the expression


class Expression(NamedTuple):
    text: str
    cells: tuple[str, ...]
    operators: tuple[Placed, ...]  # in the order in which they apply


def possible_names(condition: Condition) -> frozenset[str] | None:
    """The names of the elements that can meet a condition, or None for any."""
    if not isinstance(condition, Junction):
        name = (condition if isinstance(condition, Field) else condition.left).element
        return None if name == "*" else frozenset({name})
    names = [each for part in condition.parts if (each := possible_names(part)) is not None]
    if condition.operator == "and" and names:
        return frozenset.intersection(*names)
    if condition.operator == "or" and len(names) == len(condition.parts):
        return frozenset.union(*names)
    return None


def fields_of(condition: Condition) -> Iterator[tuple[Field, int]]:
    """The fields of a condition, each with the number of levels up to its element."""
    if isinstance(condition, Field):
        yield condition, 0
    elif isinstance(condition, Comparison):
        yield condition.left, 0
        if isinstance(condition.right, Field):
            yield condition.right, condition.levels_up
    else:
        for part in condition.parts:
            yield from fields_of(part)


def children_read(operator: Selection | Aggregation | Join) -> Iterator[tuple[Field, int]]:
    """The fields that may be children, each with the highest level that its element may be on."""
    level = operator.level
    if isinstance(operator, Selection):
        fields = [(field, level - up) for field, up in fields_of(operator.condition)]
    elif isinstance(operator, Aggregation):
        fields = [(operator.of, level)]
        if by := operator.by:
            fields.append((by, level if by.element in (operator.of.element, "*") else 1))
    else:
        fields = [(each[0], level) for each in (operator.keys, operator.times) if each]
    return (each for each in fields if each[0].may_be_child)
