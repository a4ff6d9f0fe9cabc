"""XPath's three scalar types, and the conversions between them (sections 4.2 to 4.4)."""

import math
import re
from collections.abc import Callable
from contextvars import ContextVar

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
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])[-+0-9:.TZ ]*"
_WHOLE = "[-+]?[0-9]+"
_LONGEST_LOOKALIKE = 40  # bytes

# How the run on this thread warns. The functions of XPath 3.1 get no run as an argument.
WARN: ContextVar[Callable[[str], None] | None] = ContextVar("warn", default=None)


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


def misleads(text: str, number: float) -> bool:
    """Whether people would not expect the number that a text has become.

    >>> [misleads(each, to_number(each)) for each in ("1500,75", "2024-01-01", "9" * 19, "n/a")]
    [True, True, True, False]
    """
    if (
        abs(number) < WHOLE_DOUBLES
        or len((text := text.strip(SPACE)).encode()) > _LONGEST_LOOKALIKE
    ):
        return False
    return bool(re.fullmatch(_WHOLE if number == number else f"{_LOOKALIKE}|{_DATE}", text))


def lookalike_warning(text: str) -> str:
    """The warning for a text that `misleads`."""
    if re.fullmatch(_WHOLE, text := text.strip(SPACE)):
        reason = (
            "is too long for a double to tell from its neighbours; a cast keeps it exact, as in"
            " xs:integer(@id) + 1 or max(//@id/xs:integer(.))"
        )
    elif re.fullmatch(_DATE, text):
        cast = "xs:dateTime" if "T" in text else "xs:date"
        reason = (
            "is used as a number, so it counts as NaN and compares as false; compare it with a"
            f" date in quotes, or cast it, as in max(//@when/{cast}(.))"
        )
    else:
        reason = (
            "looks like a number but is none, so it counts as NaN and compares as false;"
            " translate() can mend it, as in translate(., ',', '.')"
        )
    return OncePerRun(f"{text!r} {reason}")


def warn_if_misleading(text: str, number: float) -> None:
    if (warn := WARN.get()) and misleads(text, number):
        WARN.set(None)
        warn(lookalike_warning(text))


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


def pack_answer(value: Scalar) -> str:
    """One item of a sequence in a set of queries: a letter for its type, its text, and NUL.

    >>> unpack_answers("".join(map(pack_answer, ["", 1e21, -math.inf, False])))
    ['', 1e+21, -inf, False]
    """
    if isinstance(value, float):
        return f"n{repr(value).upper()}\0"
    return f"{'s' if isinstance(value, str) else 'b'}{to_string(value)}\0"


def unpack_answers(packed: str) -> list[Scalar]:
    convert: dict[str, Callable[[str], Scalar]] = {"s": str, "n": float, "b": "true".__eq__}
    return [convert[item[0]](item[1:]) for item in packed.split("\0")[:-1]]
