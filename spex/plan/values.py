"""XPath's three scalar types, and the conversions between them (sections 4.2 to 4.4)."""

import math
import re

Scalar = bool | float | str

SPACE = " \t\r\n"
WHOLE_DOUBLES = 2**53  # From here on, doubles skip whole numbers.
_DIGITS = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_STRICT_NUMBER = rf"-?{_DIGITS}"
_LENIENT_NUMBER = rf"[-+]?{_DIGITS}(?:[eE][-+]?[0-9]+)?"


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
