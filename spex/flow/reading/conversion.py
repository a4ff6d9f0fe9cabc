"""From text, and from the values of JSON and of Python, to the type of a column."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import repeat
from numbers import Integral, Real
from operator import floordiv, ne, sub
from typing import Any

from spex.flow.times import DAY, from_date, from_datetime
from spex.output.column_types import ColumnType
from spex.output.times import UndecidedError, format_after
from spex.output.values import EPOCH, MICROSECOND, converter

# The usual spellings, which Python's own parsers read as the converters do, only faster.
_USUAL = {
    "int": r"-?\d{1,18}",
    "float": r"-?[\d.]+",
    "timestamp": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?Z",
}


class Conversion:
    """Converts one column's values, as tables do. A bad value raises ValueError.

    Attributes:
        decided: Its type, after the first plain number.
    """

    def __init__(self, declared: ColumnType) -> None:
        self.declared = self.decided = declared

    def of_all(self, values: Sequence[Any]) -> Sequence[Any]:
        """Converts many values. The usual spellings take no Python code for each value."""
        kind, classes = self.declared.kind, set(map(type, values))
        if classes == {str} and kind in _USUAL and "%" not in self.declared.format:
            if re.fullmatch(f"(?:{_USUAL[kind]},)*", ",".join(values) + ",", re.ASCII):
                with suppress(ValueError):  # such as a leap second
                    if kind == "timestamp":
                        return _times(map(datetime.fromisoformat, values))
                    return list(map(int if kind == "int" else float, values))
        elif classes == {datetime} and kind == "timestamp":
            with suppress(TypeError):  # one has no zone
                return _times(values)
        elif (
            (classes == {str} and kind == "string")
            or (classes == {int} and kind == "int" and max(map(abs, values)) < 1 << 63)
            or (classes == {float} and kind == "float" and not any(map(ne, values, values)))
        ):
            return values
        return list(map(self.of_one, values))

    def of_one(self, value: Any) -> Any:
        kind = self.declared.kind
        if kind == "string":
            return _as_text(value)
        if value is None or value != value:  # As in SQL, there is no NaN.
            return None
        if kind == "timestamp" and isinstance(value, datetime):
            return from_datetime(value)
        if kind == "date" and isinstance(value, date):
            return from_date(value)
        if kind == "decimal" and isinstance(value, float):
            value = repr(value)
        if kind == "int" and isinstance(value, float) and abs(value) >= 1 << 53:
            raise ValueError(value)  # A double that large may have lost digits.
        if kind == "float" and _is_number(value):
            return float(value)
        if not (text := spelled(value)):
            return None
        try:
            value = converter(self.decided)(text)
        except UndecidedError:
            self.decided = self.decided.with_format(format_after(text))
            value = converter(self.decided)(text)
        return value * DAY if kind == "date" else value if value == value else None


def spelled(value: Any) -> str:
    """The text that a converter gets."""
    if isinstance(value, str):
        return value.strip()
    if _is_number(value) and not isinstance(value, Integral):
        places = 0 if float(value).is_integer() else 9 if abs(value) < 1e6 else 6
        return f"{value:.{places}f}"  # A spreadsheet's day needs nine, to give milliseconds.
    return str(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _times(moments: Iterable[datetime]) -> list[int]:
    return list(map(floordiv, map(sub, moments, repeat(EPOCH)), repeat(MICROSECOND)))


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    is_json = isinstance(value, (bool, dict, list))
    return json.dumps(value, ensure_ascii=False, default=str) if is_json else str(value)
