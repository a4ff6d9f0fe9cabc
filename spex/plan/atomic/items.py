"""The items of a sequence, and what each is as text, as a number and as a truth value."""

from __future__ import annotations

import math
from datetime import UTC, datetime, timedelta, timezone
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any

from spex.errors import EvaluationError
from spex.plan.atomic.times import Date, DateTime, Duration, Moment
from spex.plan.values import to_number, to_string, warn_if_misleading

Item = Any  # a value of a type in TYPE_NAMES, or else a node, which has a `string_value`
Items = tuple[Item, ...]

fail = EvaluationError.of
EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


class Untyped(str):
    """The text of a node. It takes the type that its use asks for."""

    __slots__ = ()


TYPE_NAMES: dict[type, str] = {
    str: "string",
    Untyped: "untypedAtomic",
    bool: "boolean",
    int: "integer",
    Decimal: "decimal",
    float: "double",
    Date: "date",
    DateTime: "dateTime",
    Duration: "dayTimeDuration",
}
NUMBERS = frozenset((int, Decimal, float))


def is_node(item: Item) -> bool:
    return type(item) not in TYPE_NAMES


def atomized(item: Item) -> Item:
    return item if type(item) in TYPE_NAMES else Untyped(item.string_value)


def text(item: Item) -> str:
    """What `string()` gives. A double is written as in XPath 1.0.

    >>> text(Decimal("1.500")), text(1e21), text(10**21)
    ('1.5', '1000000000000000000000', '1000000000000000000000')
    """
    kind = type(item)
    if kind is str or kind is Untyped:
        return str(item)
    if kind is float or kind is bool:
        return to_string(item)
    if kind is Decimal or kind is int:
        return f"{EXACT.normalize(item):f}" if item else "0"
    return str(atomized(item))


def number(item: Item, may_round: bool = False) -> float:
    """What `number()` gives. With `may_round`, the caller sees to long whole numbers."""
    if type(item) is int:
        return float(Decimal(item))  # which overflows to infinity, and not with an error
    if isinstance(item, float | Decimal | bool):
        return float(item)
    found = to_number(spelling := text(item))
    if not may_round or found != found:
        warn_if_misleading(spelling, found)
    return found


def truth(items: Items) -> bool:
    """The effective boolean value."""
    if not items:
        return False
    first = items[0]
    if is_node(first):
        return True
    if len(items) > 1 or isinstance(first, Moment | Duration):
        what = described(first) if len(items) == 1 else f"a sequence of {len(items)} values"
        raise fail("FORG0006", f"{what} is neither true nor false")
    return bool(first) and first == first


def described(item: Item) -> str:
    """The item with its type, shortened for a message."""
    shown = text(item)
    shown = shown if len(shown) <= 60 else f"{shown[:57]}..."
    if is_node(item) or type(item) is Untyped:
        return f"the text {shown!r}"
    return f"the xs:{TYPE_NAMES[type(item)]} {shown!r}"


def to_python(item: Item) -> Any:
    """A date loses its zone, and a time what is less than a microsecond."""
    try:
        if isinstance(item, Duration):
            return timedelta(microseconds=item.instant // 1000)
        if isinstance(item, Moment):
            moment = datetime.min + timedelta(microseconds=item.local // 1000)
            zone = timezone(timedelta(minutes=item.zone)) if item.zone else UTC
            return moment.date() if isinstance(item, Date) else moment.replace(tzinfo=zone)
    except OverflowError:
        reason = f"{described(item)} is beyond Python's datetime; ask for its string()"
        raise fail("FODT0001", reason) from None
    return str(item) if type(item) is Untyped else item


_TAGS = dict(zip(TYPE_NAMES, "subicdDTP", strict=True))
_UNPACK: dict[str, Any] = {
    "s": str,
    "u": Untyped,
    "b": "true".__eq__,
    "i": lambda digits: int(Decimal(digits)),
    "c": Decimal,
    "d": float,
    "D": Date.parse,
    "T": DateTime.parse,
    "P": Duration.parse,
}


def pack(item: Item) -> str:
    """An atomic value as a letter for its type, and its text.

    >>> pack(Decimal("1.50")), unpack(pack(-0.0))
    ('c1.5', -0.0)
    """
    is_negative_zero = type(item) is float and not item and math.copysign(1, item) < 0
    return _TAGS[type(item)] + ("-0" if is_negative_zero else text(item))


def unpack(packed: str) -> Item:
    return _UNPACK[packed[0]](packed[1:])
