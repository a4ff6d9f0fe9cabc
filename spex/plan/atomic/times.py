"""xs:date, xs:dateTime and xs:dayTimeDuration, in nanoseconds. A year has up to nine digits."""

from __future__ import annotations

import re
from datetime import date
from decimal import Decimal
from functools import cache, lru_cache
from typing import Self

SECOND = 10**9
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
_DAYS_IN_400_YEARS = 146097  # after which the calendar repeats

_DATE = r"(-?(?:[1-9][0-9]{3,8}|0[0-9]{3})-[0-9]{2}-[0-9]{2})"
_TIME = r"T([0-9]{2}:[0-5][0-9]):([0-5][0-9])(?:\.([0-9]{1,9})[0-9]*)?"
_ZONE = r"(Z|[-+](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))?"
_COUNT = "([0-9]{1,30})"
_DURATION = re.compile(
    rf"(-)?P(?=.)(?:{_COUNT}D)?(?:T(?=.)(?:{_COUNT}H)?(?:{_COUNT}M)?(?:{_COUNT}(?:\.([0-9]+))?S)?)?"
)


class Temporal:
    """Values of one type are in the order of their `instant`."""

    __slots__ = ("instant",)
    instant: int

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.instant == self.instant

    def __hash__(self) -> int:
        return hash(self.instant)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self})"


class Duration(Temporal):
    """
    >>> print(Duration.parse("PT36H0.50S"))
    P1DT12H0.5S
    """

    __slots__ = ()

    def __init__(self, nanoseconds: int) -> None:
        self.instant = nanoseconds

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if not (found := _DURATION.fullmatch(text)):
            return None
        sign, *counts, fraction = found.groups("")
        units = zip(counts, (DAY, HOUR, MINUTE, SECOND), strict=True)
        size = sum(int(count or 0) * unit for count, unit in units) + _nanoseconds(fraction)
        return cls(-size if sign else size)

    def parts(self) -> tuple[int, int, int, Decimal]:
        """Days, hours, minutes and seconds, each with the sign of the whole."""
        days, rest = divmod(abs(self.instant), DAY)
        sign = -1 if self.instant < 0 else 1
        hours, minutes = divmod(rest // MINUTE, 60)
        return sign * days, sign * hours, sign * minutes, _seconds(sign * (rest % MINUTE))

    def __str__(self) -> str:
        *wholes, rest = Duration(abs(self.instant)).parts()
        counts = zip((*map(str, wholes), f"{rest:f}"), "DHMS", strict=True)
        days, hours, minutes, seconds = ("" if n == "0" else n + unit for n, unit in counts)
        time = hours + minutes + seconds or ("" if days else "0S")
        return f"{'-' * (self.instant < 0)}P{days}{time and 'T'}{time}"


class Moment(Temporal):
    """`local` counts from the start of the year 1. `zone` is in minutes; None is taken for UTC."""

    __slots__ = ("local", "zone")

    def __init__(self, local: int, zone: int | None) -> None:
        self.local, self.zone = local, zone
        self.instant = local - zone * MINUTE if zone else local

    def calendar(self) -> tuple[int, int, int]:
        cycles, days = divmod(self.local // DAY, _DAYS_IN_400_YEARS)
        day = date.fromordinal(days + 1)
        return day.year + 400 * cycles, day.month, day.day

    def clock(self) -> tuple[int, int, Decimal]:
        return Duration(self.local % DAY).parts()[1:]

    def _date_text(self) -> str:
        year, month, day = self.calendar()
        return f"{'-' * (year < 0)}{abs(year):04}-{month:02}-{day:02}"

    def _zone_text(self) -> str:
        if not self.zone:
            return "" if self.zone is None else "Z"
        hours, minutes = divmod(abs(self.zone), 60)
        return f"{'-' if self.zone < 0 else '+'}{hours:02}:{minutes:02}"


class Date(Moment):
    __slots__ = ()
    _FORM = re.compile(_DATE + _ZONE)

    def __init__(self, local: int, zone: int | None) -> None:
        super().__init__(local - local % DAY, zone)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if not (found := cls._FORM.fullmatch(text)) or (midnight := _midnight(found[1])) is None:
            return None
        return cls(midnight, _zone_minutes(found[2]) if found[2] else None)

    def __str__(self) -> str:
        return self._date_text() + self._zone_text()


class DateTime(Moment):
    """
    >>> print(DateTime.parse("2024-02-29T24:00:00.0+00:00"))
    2024-03-01T00:00:00Z
    """

    __slots__ = ()
    _FORM = re.compile(_DATE + _TIME + _ZONE)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if not (found := cls._FORM.fullmatch(text)):
            return None
        day, minute, seconds, fraction, zone = found.groups("")
        clock = _minute(minute) + int(seconds + fraction.ljust(9, "0"))
        if clock > DAY or (midnight := _midnight(day)) is None:
            return None
        return cls(midnight + clock, _zone_minutes(zone) if zone else None)

    def __str__(self) -> str:
        hours, minutes, seconds = self.clock()
        time = f"{hours:02}:{minutes:02}:{'0' * (seconds < 10)}{seconds:f}"
        return f"{self._date_text()}T{time}{self._zone_text()}"


@lru_cache(maxsize=8192)
def _midnight(text: str) -> int | None:
    cycles, year = divmod(int(text[:-6]) - 1, 400)
    try:
        days = date(year + 1, int(text[-5:-3]), int(text[-2:])).toordinal() - 1
    except ValueError:
        return None
    return (cycles * _DAYS_IN_400_YEARS + days) * DAY


@cache
def _minute(text: str) -> int:
    return int(text[:2]) * HOUR + int(text[3:]) * MINUTE


def _nanoseconds(fraction: str) -> int:
    return int(fraction[:9].ljust(9, "0")) if fraction else 0


def _seconds(nanoseconds: int) -> Decimal:
    whole, fraction = divmod(abs(nanoseconds), SECOND)
    return Decimal(f"{'-' * (nanoseconds < 0)}{whole}.{f'{fraction:09}'.rstrip('0')}")


@cache
def _zone_minutes(zone: str) -> int:
    return 0 if zone == "Z" else int(zone[:3]) * 60 + int(zone[0] + zone[4:])
