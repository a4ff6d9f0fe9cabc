"""Time in the graph is a whole number of microseconds since the epoch."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from spex.output.values import EPOCH, MICROSECOND

BEGINNING = -(1 << 62)  # before any tuple: when tables are loaded
END = 1 << 62  # after any tuple
SECOND = 1_000_000
DAY = 86_400 * SECOND
UNITS = {
    "WEEK": 7 * DAY,
    "DAY": DAY,
    "HOUR": 3_600 * SECOND,
    "MINUTE": 60 * SECOND,
    "SECOND": SECOND,
    "MILLISECOND": 1_000,
    "MICROSECOND": 1,
}


def to_datetime(time: int) -> datetime:
    return EPOCH + MICROSECOND * time


def from_datetime(moment: datetime) -> int:
    """A time without a zone is in UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // MICROSECOND


def to_date(time: int) -> date:
    return to_datetime(time).date()


def from_date(day: date) -> int:
    return (day.toordinal() - EPOCH.toordinal()) * DAY


def is_printable(time: float) -> bool:
    """Whether it lies in the years 1 to 9999."""
    return -62_135_596_800 * SECOND <= time < 253_402_300_800 * SECOND


def scaled(numbers: Sequence[Any], unit: int) -> Sequence[Any]:
    """Numbers as times, or None where they are none."""
    is_whole = isinstance(numbers, array) and numbers.typecode == "q"
    if is_whole and is_printable(min(numbers) * unit) and is_printable(max(numbers) * unit):
        return list(map(unit.__mul__, numbers))
    return [None if n is None or not is_printable(n * unit) else round(n * unit) for n in numbers]


def duration(length: timedelta | float) -> int:
    """A number counts seconds."""
    return length // MICROSECOND if isinstance(length, timedelta) else round(length * SECOND)


def format_duration(length: int) -> str:
    """
    >>> format_duration(90 * SECOND), format_duration(3600 * SECOND)
    ('90 SECONDS', '1 HOUR')
    """
    unit, size = next(each for each in UNITS.items() if length % each[1] == 0)
    return f"{length // size} {unit}{'S' * (length != size)}"


def multiple_after(time: int, step: int) -> int:
    """The first multiple of `step` that is later than `time`."""
    return (time // step + 1) * step
