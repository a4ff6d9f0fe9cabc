"""A value that is computed from each row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from spex.flow.batch import Batch
from spex.flow.columns import Column, Columns, Row, Type, as_dict
from spex.flow.scalars import RUNTIME


@dataclass(frozen=True)
class Formula:
    """Python code over the row `r`. The planner writes it, with a user's text as literals."""

    code: str
    type: Type
    text: str = field(default="", compare=False)  # as the user wrote it

    @staticmethod
    def of_column(index: int, column: Column) -> Formula:
        return Formula(f"r[{index}]", column.type, column.name)

    @cached_property
    def over_rows(self) -> Callable[[Sequence[Row]], list[Any]]:
        source = f"lambda rows: [{self.code} for r in rows]"
        function: Callable[[Sequence[Row]], list[Any]] = eval(source, dict(RUNTIME))
        return function

    @cached_property
    def index(self) -> int | None:
        """Its column, if that is all that it is."""
        number = self.code.removeprefix("r[").removesuffix("]")
        return int(number) if self.code.startswith("r[") and number.isdigit() else None

    def over(self, batch: Batch) -> Sequence[Any]:
        return self.over_rows(batch.rows) if self.index is None else batch.column(self.index)


@dataclass(frozen=True)
class PythonFormula(Formula):
    """A user's function of a row, which it gets as a dict."""

    function: Callable[[dict[str, Any]], Any] = bool
    columns: Columns = ()

    def over(self, batch: Batch) -> Sequence[Any]:
        return list(map(self.function, map(as_dict(self.columns), batch.rows)))


def keys_over(formulas: Sequence[Formula], batch: Batch) -> Sequence[Any]:
    """A key for each row: the value itself if there is one formula, and otherwise a tuple."""
    if len(formulas) == 1:
        return formulas[0].over(batch)
    if not formulas:
        return [()] * len(batch)
    return list(zip(*(formula.over(batch) for formula in formulas), strict=True))


def listed(formulas: Sequence[Formula]) -> str:
    return ", ".join(formula.text for formula in formulas)
