"""The functions that formulas call. Each gives null where it has no answer."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from functools import cache, lru_cache
from sys import float_info
from typing import Any

from spex.flow.times import DAY, SECOND, is_printable
from spex.output.times import format_alone, read_time
from spex.output.values import to_float

EXACT = Context(MAX_PREC, ROUND_HALF_UP)  # it rounds only where it is asked to


@cache  # so that equal formulas have the same function
def or_null(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (ValueError, ArithmeticError):
            return None

    return call


def to_microseconds(text: str) -> int:
    return read_time(text, format_alone(text)).microseconds()


def to_midnight(text: str) -> int:
    """The midnight in UTC of the day that the text names, whatever its zone."""
    return read_time(text, format_alone(text)).day() * DAY


def later(time: int, seconds: Any) -> int | None:
    time += round(seconds * SECOND)
    return time if is_printable(time) else None


def seconds_between(end: int, start: int) -> float:
    return (end - start) / SECOND


def to_decimal(value: Any, precision: int, scale: int) -> Decimal | None:
    """The value as a DECIMAL, or None if it is too large. Halves go away from zero."""
    if isinstance(value, str):
        to_float(value)  # Python takes more spellings
    if (number := Decimal(str(value))) and number.adjusted() >= precision - scale:
        return None
    number = rescaled(number, scale)
    return number if number.is_finite() and number.adjusted() < precision - scale else None


def nearest_double(number: Any) -> float:
    """The finite double that is nearest to a number."""
    return float(min(max(number, -float_info.max), float_info.max))


def rescaled(value: Any, scale: int) -> Decimal:
    """The value with `scale` digits after its point. A zero loses its sign."""
    return EXACT.plus(EXACT.quantize(value, Decimal((0, (1,), -scale))))


def quotient(dividend: int, divisor: int) -> int | None:
    """The quotient of two integers, cut towards zero as in SQL."""
    if not divisor:
        return None
    size = abs(dividend) // abs(divisor)
    return size if (dividend < 0) == (divisor < 0) else -size


def ratio(dividend: Any, divisor: Any) -> Any:
    return dividend / divisor if divisor else None


def remainder(dividend: Any, divisor: Any) -> Any:
    if not divisor:
        return None
    size = abs(dividend) % abs(divisor)
    return -size if dividend < 0 else size


def rounded(value: Any, digits: int = 0) -> Any:
    """SQL's ROUND, in which halves go away from zero."""
    number = Decimal(str(value))
    if not number.is_finite() or -digits <= int(number.as_tuple().exponent):
        return value
    places = Decimal((0, (1,), min(-digits, number.adjusted() + 2)))
    return type(value)(EXACT.quantize(number, places))


def first_known(*values: Any) -> Any:
    for value in values:
        if value is not None:
            return value
    return None


def replaced(text: str, old: str, new: str) -> str:
    return text.replace(old, new) if old else text


def substring(text: str, start: int, length: int | None = None) -> str:
    if length is None:
        return text[start - (start > 0) :]
    first = len(text) + start if start < 0 else start - 1
    return text[max(first, 0) : max(first + length, 0)]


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
