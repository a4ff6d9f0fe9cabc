"""From text to the types of columns, and back. spex/native/tables/values.cpp is the twin.

A converter takes text without space around it, and raises ValueError. A date is a number of days
since 1970, and a timestamp a number of microseconds.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

_ZONE = r"(?:[Zz]|(?P<sign>[-+])(?P<zone_hour>[01]\d|2[0-3])(?::?(?P<zone_minute>[0-5]\d))?)?"
_DAY = r"(?P<year>\d{4})(?P<dash>-?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
_TIME = r"(?P<hour>\d\d):?(?P<minute>[0-5]\d)(?::?(?P<second>[0-5]\d|60)(?:[.,](?P<part>\d+))?)?"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ZONES = {"GMT": 0, "UTC": 0, "UT": 0, "EDT": 4, "EST": 5, "CDT": 5, "CST": 6}  # hours behind UTC
_ZONES |= {"MDT": 6, "MST": 7, "PDT": 7, "PST": 8}
_RFC_822 = (
    rf"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), )?(\d\d?) ({'|'.join(_MONTHS)}) (\d{{4}}) "
    rf"(\d\d:\d\d(?::\d\d)?) ({'|'.join(_ZONES)}|Z|[-+]\d{{4}})"
)
_FLOAT = r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)"
_FIRST, _LAST = -62135596800 * 10**6, 253402300800 * 10**6 - 1  # the years 1 to 9999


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


def _as_iso(text: str) -> tuple[str, str]:
    """The day and the rest of a date as RSS has it. Any other text stays whole.

    >>> _as_iso("Tue, 1 Oct 2019 14:30 PST")
    ('2019-10-01', 'T14:30-08')
    """
    if not (text[:1].isalpha() or " " in text[:3]):
        return text, ""
    day, month, year, time, zone = _parsed(_RFC_822, text).groups()
    zone = f"-{_ZONES[zone]:02}" if zone in _ZONES else zone
    return f"{year}-{_MONTHS.index(month) + 1:02}-{day:0>2}", f"T{time}{zone}"


def to_days(text: str) -> int:
    """
    >>> to_days("1970-01-03"), to_days("19700103"), to_days("1970-01-03+02:00")
    (2, 2, 2)
    """
    return _days(_parsed(_DAY + _ZONE, _as_iso(text)[0]))


def _days(found: re.Match[str]) -> int:
    return (date(*map(int, found.group("year", "month", "day"))) - EPOCH.date()).days


def to_microseconds(text: str) -> int:
    """ISO 8601, in UTC unless it has a zone, RFC 822, or seconds since 1970.

    >>> to_microseconds("1970-01-01T01:00:01.5+01:00"), to_microseconds("-1.5")
    (1500000, -1500000)
    """
    if found := re.fullmatch(r"([-+]?)(\d{1,12})(?:\.(\d+))?", text, re.ASCII):
        moment = int(found[1] + found[2] + _six_digits(found[3]))
    else:
        found = _parsed(f"{_DAY}(?:[Tt ]{_TIME})?{_ZONE}", "".join(_as_iso(text)))
        hour, minute, second, zone_hour, zone_minute = (
            int(each or 0)
            for each in found.group("hour", "minute", "second", "zone_hour", "zone_minute")
        )
        in_day = ((hour * 60 + minute) * 60 + second) * 10**6 + int(_six_digits(found["part"]))
        if hour > 23 and in_day != 86400 * 10**6:
            raise ValueError(text)
        zone = (zone_hour * 60 + zone_minute) * (-60 if found["sign"] == "-" else 60)
        moment = (_days(found) * 86400 - zone) * 10**6 + in_day
    if not _FIRST <= moment <= _LAST:
        raise ValueError(text)
    return moment


def _six_digits(fraction: str | None) -> str:
    return (fraction or "")[:6].ljust(6, "0")


CONVERTERS: dict[str, Callable[[str], int | float | bool]] = {
    "int": to_int,
    "float": to_float,
    "bool": to_bool,
    "date": to_days,
    "timestamp": to_microseconds,
}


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
