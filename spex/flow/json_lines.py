"""Results as JSON Lines, a column at a time: the bytes of the tables' writer, but sooner."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from json.encoder import encode_basestring
from math import isfinite
from typing import Any

from spex.flow.batch import Batch
from spex.flow.columns import Type
from spex.flow.plan import Plan
from spex.flow.times import SECOND
from spex.output.values import timestamp_text

_MINUTE = 60 * SECOND


@lru_cache(64)
def _minute_text(minute: int) -> str:
    return timestamp_text(minute * _MINUTE).removesuffix("00Z")


def _time_text(time: int) -> str:
    digits = str(100 * SECOND + time % _MINUTE)
    fraction = f".{digits[3:]}" if time % SECOND else ""
    return f'"{_minute_text(time // _MINUTE)}{digits[1:3]}{fraction}Z"'


_ENCODERS: dict[Type, Callable[[Any], str]] = {
    Type.TEXT: encode_basestring,
    Type.INTEGER: str,
    Type.DOUBLE: lambda number: repr(number) if isfinite(number) else "null",
    Type.BOOLEAN: ("false", "true").__getitem__,
    Type.TIMESTAMP: _time_text,
}


def json_formatter(plan: Plan) -> Callable[[Batch], bytes] | None:
    """None if a column holds more than a plain value."""
    if any(column.type not in _ENCODERS for column in plan.columns):
        return None
    names = [*(column.name for column in plan.columns), "_time", *["_op"] * plan.deletes]
    members = (f"{encode_basestring(name).replace('%', '%%')}: %s" for name in names)
    template = f"{{{', '.join(members)}}}\n"

    def format(batch: Batch) -> bytes:
        texts = [_encoded(batch.column(at), each.type) for at, each in enumerate(plan.columns)]
        texts.append(_encoded(batch.times, Type.TIMESTAMP))
        if plan.deletes:
            texts.append(['"+"' if sign > 0 else '"-"' for sign in batch.signs or [1] * len(batch)])
        lines = "".join(map(template.__mod__, zip(*texts, strict=True)))
        return lines.encode(errors="backslashreplace")  # as JSON escapes half a surrogate pair

    return format


def _encoded(values: Sequence[Any], type: Type) -> list[str]:
    encode = _ENCODERS[type]
    return ["null" if value is None else encode(value) for value in values]
