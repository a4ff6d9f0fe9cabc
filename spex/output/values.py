"""From text to the types of columns, and back. spex/native/tables/values.cpp is the twin.

A converter takes text without space around it, and raises ValueError. A date is a number of days
since 1970, and a timestamp a number of microseconds.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from decimal import Decimal

    from spex.output.column_types import ColumnType

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

_FLOAT = r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)"
_DECIMAL = r"([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d{1,4}))?"


def _parsed(pattern: str, text: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, text, re.ASCII):
        return found
    raise ValueError(text)


def to_int(text: str) -> int:
    number = int(_parsed(r"[-+]?\d+", text)[0])
    if not -(1 << 63) <= number < 1 << 63:
        raise ValueError(text)
    return number


def to_float(text: str) -> float:
    return float(_parsed(_FLOAT, text)[0])


def to_bool(text: str) -> bool:
    return _parsed("(?i)(true|1)|false|0", text)[1] is not None


def to_decimal(precision: int, scale: int, text: str) -> Decimal:
    """A decimal of this precision and scale. No digit is ever rounded away.

    >>> to_decimal(4, 2, "1.500"), to_decimal(4, 2, "-2e1")
    (Decimal('1.50'), Decimal('-20.00'))
    """
    from decimal import Decimal

    sign, whole, part, exponent = _parsed(_DECIMAL, text).groups("")
    digits = (whole + part).rstrip("0")
    zeros = len(whole) + int(exponent or 0) + scale - len(digits)
    if not (digits := digits.lstrip("0")):
        return Decimal(f"0e-{scale}")
    if not 0 <= zeros <= precision - len(digits):
        raise ValueError(text)
    return Decimal(f"{sign}{digits}{'0' * zeros}e-{scale}")


@lru_cache(256)
def converter(type: ColumnType) -> Callable[[str], Any]:
    """The converter of a type that `can_fail` and is no list. It may raise `UndecidedError`."""
    if type.kind == "decimal":
        return partial(to_decimal, type.precision, type.scale)
    if type.kind not in ("date", "timestamp"):
        return {"int": to_int, "float": to_float, "bool": to_bool}[type.kind]
    from spex.output import time_codes, times

    format = type.time_format
    read = time_codes.read_by_codes if "%" in format else times.read_time
    if type.kind == "date":
        return lambda text: read(text, format).day()
    return lambda text: read(text, format).microseconds()


def timestamp_text(moment: int | datetime) -> str:
    """
    >>> timestamp_text(1_500_000)
    '1970-01-01T00:00:01.500000Z'
    """
    if not isinstance(moment, datetime):
        moment = EPOCH + moment * MICROSECOND
    elif moment.tzinfo:
        moment = moment.astimezone(UTC)
    return moment.isoformat().removesuffix("+00:00") + "Z"
