"""From text, and from the values of JSON and of Python, to the type of a column."""

from __future__ import annotations

import builtins
import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import repeat
from numbers import Integral, Real
from operator import floordiv, ne, sub
from typing import Any

from spex.flow.columns import TABLE_TYPES, Type
from spex.flow.times import from_datetime
from spex.output.values import CONVERTERS, EPOCH, MICROSECOND

# The usual spellings, which Python's own parsers read as the converters do.
_USUAL = {
    Type.INTEGER: r"-?\d{1,18}",
    Type.DOUBLE: r"-?[\d.]+",
    Type.TIMESTAMP: r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?Z",
}


def converted(values: Sequence[Any], type: Type) -> Sequence[Any]:
    """A whole column. The usual ones take no Python code for each value. It raises ValueError."""
    kinds = set(map(builtins.type, values))
    if kinds == {str} and type in _USUAL:
        if re.fullmatch(f"(?:{_USUAL[type]},)*", ",".join(values) + ",", re.ASCII):
            with suppress(ValueError):  # such as a leap second
                if type is Type.TIMESTAMP:
                    return _times(map(datetime.fromisoformat, values))
                return list(map(int if type is Type.INTEGER else float, values))
    elif kinds == {datetime} and type is Type.TIMESTAMP:
        with suppress(TypeError):  # one has no zone
            return _times(values)
    elif (
        (kinds == {str} and type is Type.TEXT)
        or (kinds == {int} and type is Type.INTEGER and max(map(abs, values)) < 1 << 63)
        or (kinds == {float} and type is Type.DOUBLE and not any(map(ne, values, values)))
    ):
        return values
    return list(map(converter(type), values))


def _times(moments: Iterable[datetime]) -> list[int]:
    return list(map(floordiv, map(sub, moments, repeat(EPOCH)), repeat(MICROSECOND)))


def converter(type: Type) -> Callable[[Any], Any]:
    """For one value. It raises ValueError."""
    if type is Type.TEXT:
        return _as_text
    parse = CONVERTERS[TABLE_TYPES[type]]

    def convert(value: Any) -> Any:
        if isinstance(value, str):
            value = parse(text) if (text := value.strip()) else None
        elif value is not None:
            value = _from_object(value, type, parse)
        return value if value == value else None  # as in SQL, there is no NaN

    return convert


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    is_json = isinstance(value, (bool, dict, list))
    return json.dumps(value, ensure_ascii=False, default=str) if is_json else str(value)


def _from_object(value: Any, type: Type, parse: Callable[[str], Any]) -> Any:
    if value != value:
        return None
    if type is Type.TIMESTAMP and isinstance(value, datetime):
        return from_datetime(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        if type is Type.DOUBLE:
            return float(value)
        if not isinstance(value, Integral):
            return parse(f"{value:.0f}" if float(value).is_integer() else f"{value:.6f}")
    return parse(str(value))
