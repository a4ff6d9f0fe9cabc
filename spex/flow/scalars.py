"""The functions that formulas call. None gets a null; each gives one where it has no answer."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from spex.flow.times import SECOND, is_printable
from spex.output.column_types import BOOL, FLOAT, INT
from spex.output.times import format_alone, read_time
from spex.output.values import converter, timestamp_text


def to_microseconds(text: str) -> int:
    return read_time(text, format_alone(text)).microseconds()


def quotient(dividend: int, divisor: int) -> int | None:
    """SQL rounds towards zero."""
    if not divisor:
        return None
    size = abs(dividend) // abs(divisor)
    return size if (dividend < 0) == (divisor < 0) else -size


def remainder(dividend: Any, divisor: Any) -> Any:
    if not divisor:
        return None
    size = abs(dividend) % abs(divisor)
    return -size if dividend < 0 else size


def rounded(value: Any, digits: int = 0) -> Any:
    """Halves go away from zero."""
    from decimal import ROUND_HALF_UP, Decimal

    try:
        return type(value)(Decimal(str(value)).quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP))
    except ArithmeticError:  # it has no such digit
        return value


def substring(text: str, start: int, length: int | None = None) -> str:
    first = len(text) + start if start < 0 else start - 1
    return text[max(first, 0) : None if length is None else max(first + length, 0)]


def like(text: str, pattern: str) -> bool:
    """Each piece between two `%` takes its first place, so nothing backtracks."""
    first, *others = _pieces(pattern)
    found = first.match(text)
    for piece in others:
        found = found and piece.search(text, found.end())
    return found is not None


@lru_cache(256)
def _pieces(pattern: str) -> list[re.Pattern[str]]:
    pieces = [".".join(map(re.escape, piece.split("_"))) for piece in pattern.split("%")]
    pieces[-1] += r"\Z"
    return [re.compile(piece, re.DOTALL) for piece in pieces]


def _or_null(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (ValueError, OverflowError):
            return None

    return call


RUNTIME: dict[str, Any] = {
    "inf": math.inf,
    "quotient": quotient,
    "remainder": remainder,
    "rounded": rounded,
    "substring": substring,
    "like": like,
    "timestamp_text": _or_null(timestamp_text),
    "microseconds": _or_null(lambda seconds: round(seconds * SECOND)),
    "timestamp": lambda time: time if time is not None and is_printable(time) else None,
    "truncate": _or_null(int),
    **{name: _or_null(getattr(math, name)) for name in ("floor", "ceil", "sqrt", "log", "exp")},
    "power": _or_null(math.pow),
    **{f"to_{type}": _or_null(converter(type)) for type in (INT, FLOAT, BOOL)},
    "to_timestamp": _or_null(to_microseconds),
}
