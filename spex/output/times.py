"""Dates and times from text, or else ValueError. spex/native/tables/times.cpp is the twin."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date

from spex.tuples import NamedTuple

UNITS = ("s", "ms", "us", "excel")
# Formats that nobody spells. Each says what a plain number is in a column that was given none.
DIGITS = "digits"  # a date in 8 or 14 digits
CERTAIN = "certain"  # seconds, if it can be nothing else: for readers that miss the first number
REFUSED = "refused"  # a fault, since the first number could be several things

SECOND = 10**6
DAY = 86400 * SECOND
_EPOCH = date(1970, 1, 1).toordinal()
_FIRST_DAY, _LAST_DAY = 1 - _EPOCH, date.max.toordinal() - _EPOCH
_EXCEL_EPOCH, _EXCEL_LEAP_DAY = -25569, 60  # Spreadsheets count a 29 February 1900.
_PLACES = {"s": 6, "ms": 3, "us": 0}  # the digits between the unit and a microsecond

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
# In minutes ahead of UTC. Names with several common meanings, such as IST, are left out.
_ZONES = {"z": 0, "gmt": 0, "utc": 0, "ut": 0, "edt": -240, "est": -300, "cdt": -300, "cst": -360}
_ZONES |= {"mdt": -360, "mst": -420, "pdt": -420, "pst": -480, "akdt": -480, "akst": -540}
_ZONES |= {"hst": -600, "wet": 0, "west": 60, "bst": 60, "cet": 60, "cest": 120, "met": 60}
_ZONES |= {"mest": 120, "mez": 60, "mesz": 120, "eet": 120, "eest": 180, "msk": 180, "sast": 120}
_ZONES |= {"hkt": 480, "sgt": 480, "jst": 540, "kst": 540, "awst": 480, "acst": 570, "acdt": 630}
_ZONES |= {"aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780}

SPACE = r"[ \t\r\n]"
WEEKDAY, MONTH = ("|".join(f"{n}|{n[:3]}" for n in names) for names in (_WEEKDAYS, _MONTHS))
ZONE = r"(?:gmt|utc)?[-+]\d\d(?:(?=[:\d]):?\d\d|(?![:\d]))|(?!(?:gmt|utc)[-+])[a-z]+"
_MINUTES = r"(?P<minute>[0-5]\d)(?::?(?P<second>[0-5]\d|60)(?:[.,](?P<part>\d+))?)?"
_ISO = (
    r"(?P<year>\d{4})(?:/(?P<slashed>\d\d?+/\d\d?+)|-(?P<ordinal>\d{3})"
    r"|(?P<dash>-?)(?:w(?P<week>\d\d)(?P=dash)(?P<weekday>\d)|(?P<month>\d\d)(?P=dash)(?P<day>\d\d)))"
    rf"(?:(?:t|(?<=^\d{{8}})(?=\d{{4}})|{SPACE}+(?=\d\d[:\d]))(?P<hour>\d\d)(?::?{_MINUTES})?)?"
    rf"{SPACE}*(?P<zone>{ZONE})?"
)
_RFC_822 = (
    rf"(?:(?:{WEEKDAY}),?{SPACE}*)?(?P<day>\d\d?){SPACE}+(?P<month>{MONTH}){SPACE}+"
    rf"(?P<year>\d{{4}}|\d\d(?={SPACE}))(?:{SPACE}+(?P<hour>\d\d?):{_MINUTES}"
    rf"{SPACE}*(?:(?P<zone>{ZONE})(?:{SPACE}+\([a-z]+\))?)?)?"
)
# What exports write for a date that is unknown or partly known, or miscount, as in 20240230.
_NEARLY_A_DATE = r"(?:0{8}|9{8}|(?:19|20)\d\d(?:0\d|1[0-2])(?:[0-2]\d|3[01]))(?:\d{6})?"
_NUMBER = r"([-+]?)([0-9]+)(?:\.([0-9]+))?"


class WrittenTime(NamedTuple):
    days: int  # since 1970
    time: int = 0  # in microseconds since midnight
    zone: int = 0  # in seconds ahead of UTC

    def microseconds(self) -> int:
        moment = self.days * DAY + self.time - self.zone * SECOND
        require(_FIRST_DAY <= moment // DAY <= _LAST_DAY)
        return moment

    def day(self) -> int:
        require(_FIRST_DAY <= self.days <= _LAST_DAY)
        return self.days


class UndecidedError(Exception):
    """A plain number, its argument, in a column that has not decided how to read them."""


def read_time(text: str, format: str) -> WrittenTime:
    """`format` is a `ColumnType.format` without codes.

    >>> read_time("19700102010000 +0100", ""), read_time("1500", "ms").time
    (WrittenTime(days=1, time=3600000000, zone=3600), 1500000)
    """
    if number := re.fullmatch(_NUMBER, text):
        return _from_number(number, format)
    try:
        return _from_iso(text)
    except ValueError:
        return _from_rfc_822(text)


def format_after(number: str) -> str:
    """How a column of timestamps reads plain numbers, if this is the first.

    >>> format_after("1700000000"), format_after("20240131"), format_after("45663.375")
    ('s', 'digits', 'refused')
    """
    if _reads(number, DIGITS) or re.fullmatch(_NEARLY_A_DATE, number):
        return DIGITS
    return REFUSED if _digits(number) in (12, 13) or _may_be_excel(number) else "s"


def format_alone(text: str) -> str:
    """The format of a number outside any column. A small one is seconds, so a series of them is.

    >>> format_alone("20240131"), format_alone("202401311200"), format_alone("45663")
    ('digits', 'refused', 's')
    """
    return format_after(text) if _digits(text) >= 8 else "s"


def likely_formats(text: str) -> list[str]:
    """The formats that would read a plain number, with the likeliest first."""
    digits = _digits(text)
    if digits == 12:
        return ["%Y%m%d%H%M"] * _reads(text + "00", DIGITS) + ["ms"]
    if _reads(text, DIGITS):
        return ["%Y%m%d", "s"] if digits == 8 else ["%Y%m%d%H%M%S"]
    if digits and _may_be_excel(text):
        return ["excel", "s"]
    return [unit for unit in _PLACES if digits and _reads(text, unit)][:1]


def _digits(text: str) -> int:
    """How many digits a plain number has before its point; 0 for any other text."""
    number = re.fullmatch(_NUMBER, text)
    return len(number[2]) if number else 0


def _may_be_excel(number: str) -> bool:
    return 20_000 <= float(number) <= 80_000


def _reads(text: str, format: str) -> bool:
    with suppress(ValueError):
        read_time(text, format).microseconds()
        return True
    return False


def _from_number(number: re.Match[str], format: str) -> WrittenTime:
    sign, whole, part = number.groups()
    if not format:
        raise UndecidedError(number[0])
    if format == DIGITS:
        require(len(whole) in (8, 14))
        return _from_iso(number[0])
    if format == "excel":
        require(not sign and len(whole) <= 7 and int(whole) != _EXCEL_LEAP_DAY)
        milliseconds = (fraction(part, 11) * 86_400_000 + 10**11 // 2) // 10**11
        day = int(whole) + (int(whole) < _EXCEL_LEAP_DAY)
        return WrittenTime(_EXCEL_EPOCH + day, milliseconds * 1000)
    if format == CERTAIN and 9 <= len(whole) <= 11:
        format = "s"
    require(format in _PLACES and len(whole) + _PLACES[format] <= 18)
    count = int(whole) * 10 ** _PLACES[format] + fraction(part, _PLACES[format])
    return WrittenTime(*divmod(-count if sign == "-" else count, DAY))


def _from_iso(text: str) -> WrittenTime:
    found = parsed(_ISO, text)
    year = int(found["year"])
    if found["week"]:
        days = days_of(date.fromisocalendar(year, int(found["week"]), int(found["weekday"])))
    elif found["ordinal"]:
        days = days_of_ordinal(year, int(found["ordinal"]))
    else:
        parts = found["slashed"].split("/") if found["slashed"] else found.group("month", "day")
        days = days_of(date(year, *map(int, parts)))
    return _with_time(days, found)


def _from_rfc_822(text: str) -> WrittenTime:
    found = parsed(_RFC_822, text)
    year = int(found["year"])
    if len(found["year"]) == 2:
        year += 2000 if year < 50 else 1900  # RFC 2822, 4.3
    return _with_time(days_of(date(year, month_of(found["month"]), int(found["day"]))), found)


def _with_time(days: int, found: re.Match[str]) -> WrittenTime:
    hour, minute, second = (int(each or 0) for each in found.group("hour", "minute", "second"))
    time = ((hour * 60 + minute) * 60 + second) * SECOND + fraction(found["part"], 6)
    require(hour < 24 or time == DAY)
    return WrittenTime(days, time, zone_of(found["zone"] or "z"))


def parsed(pattern: str, text: str) -> re.Match[str]:
    """A no-break space counts as a plain one."""
    plain = text.replace("\xa0", " ").replace("\u202f", " ")
    if found := re.fullmatch(pattern, plain, re.ASCII | re.IGNORECASE):
        return found
    raise ValueError(text)


def require(condition: bool) -> None:
    if not condition:
        raise ValueError("no such time")


def fraction(digits: str | None, places: int) -> int:
    return int("0" + (digits or "")[:places].ljust(places, "0"))


def days_of(day: date) -> int:
    return day.toordinal() - _EPOCH


def days_of_ordinal(year: int, day: int) -> int:
    days = days_of(date(year, 1, 1)) + day - 1
    require(day > 0 and days <= days_of(date(year, 12, 31)))
    return days


def month_of(name: str) -> int:
    return [each[:3] for each in _MONTHS].index(name[:3].lower()) + 1


def weekday_of(name: str) -> int:
    """The number of a weekday, from 1 for Monday."""
    return [each[:3] for each in _WEEKDAYS].index(name[:3].lower()) + 1


def zone_of(text: str) -> int:
    if text.lower() in _ZONES:
        return 60 * _ZONES[text.lower()]
    sign, hour, minute = parsed(r"[a-z]*([-+])([01]\d|2[0-3]):?([0-5]\d)?", text).groups()
    return (int(hour) * 60 + int(minute or 0)) * (-60 if sign == "-" else 60)
