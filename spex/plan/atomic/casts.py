"""Casts between the atomic types (Functions and Operators 3.1, section 19)."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from decimal import Decimal

from spex.errors import EvaluationError
from spex.plan.atomic.items import (
    NUMBERS,
    TYPE_NAMES,
    Item,
    Items,
    Untyped,
    atomized,
    described,
    fail,
    number,
    text,
)
from spex.plan.atomic.times import Date, DateTime, Duration, Moment
from spex.plan.values import SPACE, to_number

_INTEGER = re.compile(r"[-+]?[0-9]+")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)")


def _double(spelling: str) -> float | None:
    found = to_number(spelling)
    return found if found == found or spelling == "NaN" else None


# Each gives None for a text that does not spell a value of its type.
_FROM_TEXT: dict[str, Callable[[str], Item]] = {
    "boolean": {"true": True, "1": True, "false": False, "0": False}.get,
    "integer": lambda spelling: int(Decimal(spelling)) if _INTEGER.fullmatch(spelling) else None,
    "decimal": lambda spelling: Decimal(spelling) if _DECIMAL.fullmatch(spelling) else None,
    "double": _double,
    "date": Date.parse,
    "dateTime": DateTime.parse,
    "dayTimeDuration": Duration.parse,
}
_FORMS = {
    "date": "2024-12-31",
    "dateTime": "2024-12-31T23:59:00",
    "dayTimeDuration": "P1DT2H30M",
    "boolean": "true, false, 1 or 0",
}


def cast_item(item: Item, target: str) -> Item:
    """`target` is a name of TYPE_NAMES.

    >>> cast_item(" 12 ", "integer"), cast_item(0.1, "decimal"), cast_item(1e21, "string")
    (12, Decimal('0.1'), '1.0E21')
    """
    kind = type(item)
    if TYPE_NAMES[kind] == target:
        return item
    if target in ("string", "untypedAtomic"):
        spelling = _canonical(item) if kind is float else text(item)
        return spelling if target == "string" else Untyped(spelling)
    if isinstance(item, str):
        if (value := _FROM_TEXT[target](item.strip(SPACE))) is None:
            form = f", which is written as {_FORMS[target]}" if target in _FORMS else ""
            raise fail("FORG0001", f"{described(item)} is no xs:{target}{form}")
        return value
    if isinstance(item, Moment) and target in ("date", "dateTime"):
        return (Date if target == "date" else DateTime)(item.local, item.zone)
    if kind in NUMBERS or kind is bool:
        if target == "boolean":
            return bool(item) and item == item
        if target == "double":
            return number(item)
        if target in ("integer", "decimal"):
            if kind is float and not math.isfinite(item):
                raise fail("FOCA0002", f"{described(item)} is no xs:{target}")
            if target == "integer":
                return int(item)
            return Decimal(repr(item) if kind is float else item)
    raise fail("XPTY0004", f"{described(item)} cannot be cast to xs:{target}")


def cast(items: Items, target: str) -> Items:
    """`target` is as the query spells it: `xs:date`, or `xs:date?` if there may be no item."""
    if len(items) == 1:
        return (cast_item(atomized(items[0]), target[3:].rstrip("?")),)
    if items or not target.endswith("?"):
        raise fail("XPTY0004", f"a cast to {target.rstrip('?')} takes one value, not {len(items)}")
    return ()


def constructor(name: str) -> Callable[[Item | Items], Items]:
    """`xs:date(A)` casts the first item of A."""
    parse = _FROM_TEXT.get(name.removeprefix("xs:"))

    def construct(argument: Item | Items) -> Items:
        items = argument[:1] if type(argument) is tuple else (argument,)
        is_text = items and isinstance(items[0], str)
        if parse and is_text and (value := parse(items[0].strip(SPACE))) is not None:
            return (value,)
        return cast(items, f"{name}?")

    return construct


def cast_plain_numerals(texts: list[str], target: str) -> list[Item] | None:
    """Many integers or decimals at once. None if any text needs a closer look."""
    if target not in ("integer", "decimal") or not re.fullmatch(r"[-+.0-9]*", "".join(texts)):
        return None
    try:
        return [*map(int if target == "integer" else Decimal, texts)]
    except (ValueError, ArithmeticError):
        return None


def castable(items: Items, target: str) -> bool:
    try:
        cast(items, target)
    except EvaluationError:
        return False
    return True


def _canonical(double: float) -> str:
    if math.isinf(double):
        return "INF" if double > 0 else "-INF"
    if double == 0:
        return "-0" if math.copysign(1, double) < 0 else "0"
    if double != double or 1e-6 <= abs(double) < 1e6:
        return text(double)
    mantissa, exponent = f"{Decimal(repr(double)):E}".split("E")
    whole, _, fraction = mantissa.partition(".")
    return f"{whole}.{fraction.rstrip('0') or 0}E{int(exponent)}"
