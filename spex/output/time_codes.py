"""Moments by strptime's codes. spex/native/tables/time_codes.cpp is the twin.

Unlike `datetime.strptime`, it ignores the locale, applies the name of a zone, and never takes
digits back from a code: `%Y%m%d%H%M%S` must not read 202403052015 as 20:01:05.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache

from spex.output import times
from spex.output.times import UNITS

_SHORTHANDS = {"F": "%Y-%m-%d", "T": "%H:%M:%S", "R": "%H:%M", "D": "%m/%d/%y", "X": "%H:%M:%S"}
_SHORTHANDS |= {"x": "%m/%d/%y", "c": "%a %b %d %H:%M:%S %Y"}
_SHORTHANDS |= {"A": "%a", "B": "%b", "h": "%b", "e": "%d", "Z": "%z"}

_Code = tuple[str, str, Callable[[str], int]]  # the code it amounts to, its pattern, its value


def _number(code: str, lowest: int, highest: int) -> _Code:
    def value(text: str) -> int:
        times.require(lowest <= int(text) <= highest)
        return int(text)

    return code, rf"\d{{1,{len(str(highest))}}}", value


_CODES: dict[str, _Code] = {
    "Y": ("Y", r"\d{4}", int),
    "y": ("Y", r"\d\d", lambda text: int(text) + (2000 if int(text) < 69 else 1900)),
    "m": _number("m", 1, 12),
    "b": ("m", times.MONTH, times.month_of),
    "d": _number("d", 1, 31),
    "j": _number("j", 1, 366),
    "H": _number("H", 0, 23),
    "I": _number("I", 1, 12),
    "p": ("p", "[ap]m", lambda text: 12 * (text.lower() == "pm")),
    "M": _number("M", 0, 59),
    "S": _number("S", 0, 60),
    "f": ("f", r"\d+", lambda text: times.fraction(text, 6)),
    "z": ("z", times.ZONE, times.zone_of),
    "a": ("u", times.WEEKDAY, times.weekday_of),
    "u": _number("u", 1, 7),
    "w": ("u", "[0-6]", lambda text: int(text) or 7),
    "G": ("G", r"\d{4}", int),
    **{code: _number(code, 0, 53) for code in "UVW"},
}


def basic_codes(format: str) -> str:
    """The format without shorthands, and with one blank for any space.

    >>> basic_codes("%F  %R")
    '%Y-%m-%d %H:%M'
    """
    spelled = re.sub("%(.)", lambda code: _SHORTHANDS.get(code[1], code[0]), format)
    return re.sub(f"{times.SPACE}+", " ", spelled).strip(" ")


def check_codes(format: str) -> None:
    """Refuses a wrong format with a ValueError, which has a sentence for the user."""
    if not re.sub(times.SPACE, "", format).isprintable():
        raise ValueError(f"the format {format!r} has a character that cannot be printed")
    codes = [code for code in re.findall("%(.?)", basic_codes(format)) if code != "%"]
    if not codes:
        raise ValueError(
            f"a format has strptime's codes, as in %d.%m.%Y, or is one of {', '.join(UNITS)}"
        )
    for code in codes:
        if code not in _CODES:
            known = " ".join(f"%{each}" for each in sorted(_CODES | _SHORTHANDS, key=str.lower))
            raise ValueError(f"%{code} is no code of a format; there are {known}")
    meanings = [_CODES[code][0] for code in codes]
    if len(set(meanings)) < len(meanings):
        raise ValueError(f"{format} reads one part twice; %m is the month, and %M the minute")
    for code, other in ("Ip", "pI", "GV", "VG"):
        if code in codes and other not in codes:
            raise ValueError(f"%{code} needs %{other} in the same format")


@lru_cache(256)
def _compiled(format: str) -> tuple[str, list[_Code]]:
    pattern, codes = "", []
    for piece in re.findall("%?.", basic_codes(format)):
        if code := _CODES.get(piece[1:]):
            codes.append(code)
            pattern += f"((?>{code[1]}))"
        else:
            pattern += f"{times.SPACE}+" if piece == " " else re.escape(piece[-1])
    return pattern, codes


def read_by_codes(text: str, format: str) -> times.WrittenTime:
    pattern, codes = _compiled(format)
    found = zip(codes, times.parsed(pattern, text).groups(), strict=True)
    parts = {code: value(each) for (code, _, value), each in found}
    hour = parts["I"] % 12 + parts["p"] if "I" in parts else parts.get("H", 0)
    seconds = (hour * 60 + parts.get("M", 0)) * 60 + parts.get("S", 0)
    time = seconds * times.SECOND + parts.get("f", 0)
    return times.WrittenTime(_days(parts), time, parts.get("z", 0))


def _days(parts: dict[str, int]) -> int:
    year, weekday = parts.get("Y", 1900), parts.get("u", 1)
    if "V" in parts:
        return times.days_of(date.fromisocalendar(parts["G"], parts["V"], weekday))
    if "j" in parts:
        return times.days_of_ordinal(year, parts["j"])
    if "U" not in parts and "W" not in parts:
        return times.days_of(date(year, parts.get("m", 1), parts.get("d", 1)))
    opening, week = (1, parts["W"]) if "W" in parts else (7, parts["U"])
    first = (opening - date(year, 1, 1).isoweekday()) % 7 + 1  # the day on which week 1 starts
    return times.days_of_ordinal(year, first + 7 * (week - 1) + (weekday - opening) % 7)
