"""`<` between two texts of the input, also where they are dates or long numbers.

The order has two parts, and a pair is in order if either part says so. The *rough* part compares
doubles, as XPath 1.0 does. The *fine* part compares keys, which only the texts have that doubles
fail on: ISO 8601 dates, and numbers from 2^53 on. Each part is a fold, so no values are held.
The key of several texts is the best key of a date, followed by the best key of a number.
"""

from __future__ import annotations

import math
import re

from spex.plan.values import SPACE, WHOLE_DOUBLES, to_number

ROUGH_NUMBER, FINE_KEY, KEY_ORDER = "rough-number", "fine-key", "key-order"

_DATE = (
    r"(?a)(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?)?"
    r"(?: ?(?:Z|([-+])(\d\d)(?::?(\d\d))?))?"
)
_REVERSED_DIGITS = str.maketrans("0123456789", "9876543210")


def date_key(text: str) -> str | None:
    """Keys sort as the instants do. A time without a zone is in UTC.

    >>> date_key("2024-01-01T01:00:00.0+01:00") == date_key("2024-01-01"), date_key("2024-02-30")
    (True, None)
    """
    if not (found := re.fullmatch(_DATE, text.strip(SPACE))):
        return None
    from datetime import date

    year, month, day, hour, minute, second, zone_hour, zone_minute = (
        int(part or 0) for part in found.group(1, 2, 3, 4, 5, 6, 9, 10)
    )
    try:
        days = date(year, month, day).toordinal() + 10  # so that no zone makes the sum negative
    except ValueError:
        return None
    zone = (zone_hour * 60 + zone_minute) * (-1 if found[8] == "-" else 1)
    seconds = ((days * 24 + hour) * 60 + minute - zone) * 60 + second
    return f"d{seconds:012}{(found[7] or '').rstrip('0')}"


def _is_long(number: float) -> bool:
    return WHOLE_DOUBLES <= abs(number) < math.inf


def fine_key(text: str) -> str | float:
    """A key's first letter tells a date from a number. NaN stands for no key.

    >>> fine_key("9007199254740993"), fine_key("-1e19"), fine_key("12")
    ('n+0159007199254740993', 'n!9808~', nan)
    """
    if not _is_long(number := to_number(text)):
        return date_key(text) or math.nan
    from decimal import Decimal

    exact = Decimal(text.strip(SPACE))
    digits = f"{exact.adjusted():03}" + "".join(map(str, exact.as_tuple().digits)).rstrip("0")
    return f"n+{digits}" if number > 0 else f"n!{digits.translate(_REVERSED_DIGITS)}~"


def rough_number(text: str, raised: str) -> float:
    """The lesser side of `<=` is `raised`, which leaves a tie of long numbers to their keys."""
    number = to_number(text)
    return math.nextafter(number, math.inf) if raised and _is_long(number) else number


def halves(key: str) -> tuple[str, str]:
    """The key of a date and that of a number. Either may be empty."""
    date, mark, number = key.partition("n")
    return date, mark + number


def key_order(left: str | float, right: str | float) -> float:
    """-1, 0 or 1: the lesser of the order of the dates and that of the numbers, or else NaN."""
    if not (isinstance(left, str) and isinstance(right, str)):
        return math.nan
    pairs = zip(halves(left), halves(right), strict=True)
    return min((float((a > b) - (a < b)) for a, b in pairs if a and b), default=math.nan)


def order_of_texts(left: str, right: str) -> tuple[float, float]:
    """Both parts for one pair: two numbers that compare as the texts do."""
    order = key_order(fine_key(left), fine_key(right))
    return (to_number(left), to_number(right)) if math.isnan(order) else (order, 0.0)
