"""XPath's three scalar types, and the conversions between them (sections 4.2 to 4.4)."""

import math
import re

from spex.errors import OncePerRun

Scalar = bool | float | str

SPACE = " \t\r\n"
WHOLE_DOUBLES = 2**53  # From here on, doubles skip whole numbers.
_DIGITS = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_STRICT_NUMBER = rf"-?{_DIGITS}"
_LENIENT_NUMBER = rf"[-+]?(?:{_DIGITS}(?:[eE][-+]?[0-9]+)?|INF)"
_GAP = "[ \xa0\u202f]"
_LOOKALIKE = (
    rf"[-+]?(?:[$€£]{_GAP}?)?[0-9]+(?:(?:[,.']|{_GAP})[0-9]{{3}}(?![0-9]))*(?:[,.][0-9]+)?"
    rf"(?:{_GAP}?[%$€£])?"
)
_LONGEST_LOOKALIKE = 40  # bytes


def to_boolean(value: Scalar) -> bool:
    return bool(value) and value == value


def to_number(value: Scalar, strict: bool = False) -> float:
    """
    >>> to_number(" 1e-2 "), to_number("1e-2", strict=True)
    (0.01, nan)
    """
    if not isinstance(value, str):
        return float(value)
    text = value.strip(SPACE)
    is_number = re.fullmatch(_STRICT_NUMBER if strict else _LENIENT_NUMBER, text)
    return float(text) if is_number else math.nan


def looks_like_number(text: str) -> bool:
    """Whether people would read as a number a text that is none.

    >>> [looks_like_number(each) for each in ("1500,75", "1'000.5", "$3", "5 %", "1.2.3", "n/a")]
    [True, True, True, True, False, False]
    """
    text = text.strip(SPACE)
    return len(text.encode()) <= _LONGEST_LOOKALIKE and bool(re.fullmatch(_LOOKALIKE, text))


def lookalike_warning(text: str) -> str:
    return OncePerRun(
        f"{text.strip(SPACE)!r} looks like a number but is none, so it counts as NaN and compares"
        " as false; translate() can mend it, as in translate(., ',', '.')"
    )


def to_string(value: Scalar) -> str:
    """
    >>> to_string(1e21), to_string(-1.5e-7), to_string(-0.0), to_string(True)
    ('1000000000000000000000', '-0.00000015', '0', 'true')
    """
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if value == 0:
        return "0"
    shortest = repr(value)
    if "e" not in shortest:
        return shortest.removesuffix(".0")
    from decimal import Decimal

    return format(Decimal(shortest), "f")
