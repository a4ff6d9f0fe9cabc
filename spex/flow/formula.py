"""Typed trees of expressions, which compute a value from each row."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from operator import not_
from typing import TYPE_CHECKING, Any

from spex.flow.batch import Batch
from spex.flow.columns import Column, Columns, Row, Type, as_dict
from spex.flow.kernels import has_null, without_nan
from spex.flow.scalars import or_null
from spex_rewriter import Record

_DOUBLE = Type.DOUBLE  # Looking up a member of an enum is slow.

if TYPE_CHECKING:
    from dataclasses import KW_ONLY


class Formula(Record, ignored=("text", "as_decimal")):
    """Equal trees are equal, however they were written. So plans that have them are shared."""

    type: Type
    _: KW_ONLY
    scale: int = 0
    text: str = ""  # as the user wrote it
    # What stands for a DOUBLE beside a DECIMAL, if only literals such as 0.1 make it a DOUBLE.
    as_decimal: Formula | None = None

    @staticmethod
    def of_column(index: int, column: Column) -> Formula:
        return Field(column.type, index, scale=column.scale, text=column.name)

    def as_column(self, name: str) -> Column:
        return Column(name, self.type, self.scale)

    @property
    def index(self) -> int | None:
        """The number of the column, if the formula is just a column."""
        return None

    def fields(self) -> set[Formula]:
        """The columns that it reads."""
        own = {self} if isinstance(self, Field | Item) else set()
        return own.union(*(each.fields() for each in self._parts))

    def replaced(self, parts: Mapping[Formula, Formula]) -> Formula:
        if self in parts:
            return parts[self].replace(text=self.text)
        changes: Any = {"operands": tuple(each.replaced(parts) for each in self._parts)}
        return self.replace(**changes) if self._parts else self

    @property
    def _parts(self) -> tuple[Formula, ...]:
        return getattr(self, "operands", ())

    def of(self, row: Sequence[Any]) -> Any:
        raise NotImplementedError

    def over(self, batch: Batch) -> Sequence[Any]:
        """The formula's value for each row of a batch, computed a column at a time."""
        return list(map(self.of, batch.rows))


class Field(Formula):
    position: int

    @property
    def index(self) -> int:
        return self.position

    def of(self, row: Sequence[Any]) -> Any:
        return row[self.position]

    def over(self, batch: Batch) -> Sequence[Any]:
        return batch.column(self.position)


class Item(Formula):
    """A column of one of several rows, as a pattern or a correlation has in hand."""

    part: int
    position: int

    def of(self, row: Sequence[Any]) -> Any:
        return row[self.part][self.position]


class Constant(Formula):
    value: Any

    def of(self, row: Sequence[Any]) -> Any:
        return self.value

    def over(self, batch: Batch) -> Sequence[Any]:
        return [self.value] * len(batch)


class Apply(Formula):
    """Null if any operand is, unless the function `takes_nulls`. Null too in place of NaN.

    Python cannot make a double of a huge integer. That gives null, as a CAST of it does.
    """

    function: Callable[..., Any]
    operands: tuple[Formula, ...]
    takes_nulls: bool = False

    def of(self, row: Sequence[Any]) -> Any:
        values = []
        for operand in self.operands:  # A comprehension would cost a call for each node.
            values.append(operand.of(row))
        try:
            value = self.function(*values) if self.takes_nulls or not has_null(values) else None
        except OverflowError:
            return None
        return None if self.type is _DOUBLE and value != value else value

    def over(self, batch: Batch) -> Sequence[Any]:
        columns = [operand.over(batch) for operand in self.operands]
        try:
            values = self._mapped(self.function, columns)
        except OverflowError:
            values = self._mapped(or_null(self.function), columns)
        return without_nan(values) if self.type is Type.DOUBLE else values

    def _mapped(self, function: Callable[..., Any], columns: list[Sequence[Any]]) -> list[Any]:
        if self.takes_nulls or not any(map(has_null, columns)):
            return list(map(function, *columns))
        return [None if has_null(row) else function(*row) for row in zip(*columns, strict=True)]


class Connective(Formula):
    """OR if True is `decisive`, and AND if False is. Later operands see only undecided rows."""

    decisive: bool
    operands: tuple[Formula, ...]

    def of(self, row: Sequence[Any]) -> Any:
        result: bool | None = not self.decisive
        for operand in self.operands:
            if (value := operand.of(row)) == self.decisive:
                return self.decisive
            result = None if value is None else result
        return result

    def over(self, batch: Batch) -> Sequence[Any]:
        decisive = self.decisive
        results: list[bool | None] = [decisive] * len(batch)
        places: Sequence[int] = range(len(batch))
        unknown: set[int] = set()
        for operand in self.operands:
            if has_null(values := operand.over(batch)):
                unknown.update(compress(places, [value is None for value in values]))
            if not all(undecided := [value != decisive for value in values]):
                batch, places = batch.where(undecided), list(compress(places, undecided))
        for place in places:
            results[place] = None if place in unknown else not decisive
        return results


class Case(Formula):
    """A test and its value see only the rows that reach them."""

    operands: tuple[Formula, ...]  # tests and values, in turns

    @cached_property
    def whens(self) -> list[tuple[Formula, Formula]]:
        return list(zip(self.operands[::2], self.operands[1::2], strict=True))

    def of(self, row: Sequence[Any]) -> Any:
        return next((value.of(row) for test, value in self.whens if test.of(row)), None)

    def over(self, batch: Batch) -> Sequence[Any]:
        results = [None] * len(batch)
        places: Sequence[int] = range(len(batch))
        for test, formula in self.whens:
            holds = test.over(batch)
            values = formula.over(batch.where(holds))
            for place, value in zip(compress(places, holds), values, strict=True):
                results[place] = value
            rest = list(map(not_, holds))
            batch, places = batch.where(rest), list(compress(places, rest))
        return results


class PythonFormula(Formula):
    """A user's function of a row, which it gets as a dict."""

    function: Callable[[dict[str, Any]], Any]
    columns: Columns

    def over(self, batch: Batch) -> Sequence[Any]:
        return list(map(self.function, map(as_dict(self.columns), batch.rows)))


NULL = Constant(Type.ANY, None, text="NULL")
TRUE = Constant(Type.BOOLEAN, True, text="TRUE")


def fields_of(columns: Columns) -> list[Formula]:
    return [Formula.of_column(*each) for each in enumerate(columns)]


def rows_over(formulas: Sequence[Formula], batch: Batch) -> Sequence[Row]:
    return Batch(batch.times, columns=[formula.over(batch) for formula in formulas]).rows


def keys_over(formulas: Sequence[Formula], batch: Batch) -> Sequence[Any]:
    """A key for each row: the value itself if there is one formula, and otherwise a tuple."""
    return formulas[0].over(batch) if len(formulas) == 1 else rows_over(formulas, batch)


def listed(formulas: Sequence[Formula]) -> str:
    return ", ".join(formula.text for formula in formulas)
