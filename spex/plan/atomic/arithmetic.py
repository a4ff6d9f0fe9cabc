"""Arithmetic, rounding and totals.

In compatibility mode the operators make doubles of all numbers (XPath 3.1, section 3.5). The
functions keep integers and decimals exact, and so do the operators after a cast to those types.
"""

from __future__ import annotations

import math
from decimal import ROUND_HALF_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal, localcontext
from fractions import Fraction

from spex.plan import sums
from spex.plan.atomic.casts import cast_item
from spex.plan.atomic.comparisons import comparable, family
from spex.plan.atomic.items import (
    EXACT,
    NUMBERS,
    Item,
    Items,
    Untyped,
    atomized,
    described,
    fail,
    number,
)
from spex.plan.atomic.times import Duration, Moment, Temporal
from spex.plan.functions import FUNCTIONS

_QUOTIENTS = Context(prec=34, Emax=EXACT.Emax, Emin=EXACT.Emin)
_EXACT_OPERATORS = {
    "+": EXACT.add,
    "-": EXACT.subtract,
    "*": EXACT.multiply,
    "div": _QUOTIENTS.divide,
    "idiv": EXACT.divide_int,
    "mod": EXACT.remainder,
}
_LONGEST_DURATION = 10**39  # nanoseconds


def calculate(operator: str, lefts: Items, rights: Items) -> Item:
    if not lefts or not rights:
        return math.nan
    left, right = _operand(lefts[0]), _operand(rights[0])
    if type(left) is not float or type(right) is not float:
        return _of_times(operator, left, right)
    if operator != "idiv":
        return FUNCTIONS[operator](left, right)
    if right == 0:
        raise fail("FOAR0001", "idiv cannot divide by zero")
    if not math.isfinite(quotient := left / right):
        raise fail("FOAR0002", f"{described(left)} idiv {described(right)} is no integer")
    return int(quotient)


def calculate_exactly(operator: str, lefts: Items, rights: Items) -> Item:
    """Exact arithmetic on integers and decimals. Other operands, or a zero divisor, get doubles.

    >>> calculate_exactly("+", (Decimal("0.1"),), (Decimal("0.2"),))
    Decimal('0.3')
    """
    types = {type(each[0]) if each else None for each in (lefts, rights)}
    if not types <= {int, Decimal} or (operator in ("div", "idiv", "mod") and not rights[0]):
        return calculate(operator, lefts, rights)
    result = _EXACT_OPERATORS[operator](lefts[0], rights[0])
    return int(result) if operator == "idiv" or (types == {int} and operator != "div") else result


def negative(items: Items) -> float:
    operand = _operand(items[0]) if items else math.nan
    if isinstance(operand, Temporal):
        raise fail("XPTY0004", f"{described(operand)} takes no sign")
    return -operand


def negative_exactly(items: Items) -> Item:
    is_exact = items and type(items[0]) in (int, Decimal)
    return calculate_exactly("-", (0,), items) if is_exact else negative(items)


def _operand(item: Item) -> float | Temporal:
    return item if isinstance(item, Temporal) else number(item)


def _of_times(operator: str, left: Item, right: Item) -> Item:
    sign = -1 if operator == "-" else 1
    match left, operator, right:
        case Moment(), "-", Moment() if type(left) is type(right):
            return Duration(left.instant - right.instant)
        case Moment(), "+" | "-", Duration():
            return _moved(left, sign * right.instant)
        case Duration(), "+", Moment():
            return _moved(right, left.instant)
        case Duration(), "+" | "-", Duration():
            return _duration(left.instant + sign * right.instant)
        case Duration(), "div", Duration():
            if not right.instant:
                raise fail("FOAR0001", "a duration cannot be divided by a duration of zero")
            return _QUOTIENTS.divide(left.instant, right.instant)
        case float(), "*", Duration():
            return _scaled(right, operator, left)
        case Duration(), "*" | "div", float():
            return _scaled(left, operator, right)
    reason = f"'{operator}' cannot take {described(left)} and {described(right)}"
    if left != left or right != right:
        reason += "; cast the text of a node first, as in xs:date(@day)"
    raise fail("XPTY0004", reason)


def _moved(moment: Moment, nanoseconds: int) -> Moment:
    moved = type(moment)(moment.local + nanoseconds, moment.zone)
    if abs(moved.calendar()[0]) >= 10**9:
        raise fail("FODT0001", "the year has more than nine digits")
    return moved


def _duration(nanoseconds: int) -> Duration:
    if abs(nanoseconds) >= _LONGEST_DURATION:
        raise fail("FODT0002", "the duration is too long")
    return Duration(nanoseconds)


def _scaled(duration: Duration, operator: str, by: float) -> Duration:
    if by != by:
        raise fail("FOCA0005", f"a duration {operator} NaN is no duration")
    if math.isinf(by) if operator == "*" else not by:
        raise fail("FODT0002", f"a duration {operator} {described(by)} is infinite")
    if math.isinf(by):
        return Duration(0)
    factor = Fraction(repr(by))
    return _duration(round(duration.instant * (factor if operator == "*" else 1 / factor)))


def absolute(value: Item) -> Item:
    return value.copy_abs() if type(value) is Decimal else abs(value)


def floor(value: Item) -> Item:
    return FUNCTIONS["floor"](value) if type(value) is float else type(value)(math.floor(value))


def ceiling(value: Item) -> Item:
    return FUNCTIONS["ceiling"](value) if type(value) is float else type(value)(math.ceil(value))


def rounded(value: Item, places: int = 0, to_even: bool = False) -> Item:
    """
    >>> rounded(Decimal("-2.5")), rounded(1250, -2, to_even=True), rounded(35.425, 2)
    (Decimal('-2'), 1200, 35.42)
    """
    exact = Decimal(value)
    if not exact.is_finite() or places >= -int(exact.as_tuple().exponent):
        return value
    unit = Decimal((0, (1,), min(-places, exact.adjusted() + 2)))
    rule = ROUND_HALF_EVEN if to_even else ROUND_HALF_UP if value > 0 else ROUND_HALF_DOWN
    return type(value)(exact.quantize(unit, rule, EXACT))


class Total:
    """`sum`, `avg`, `min` or `max` of items that come one by one. Their order does not matter.

    >>> Total("sum").of((Decimal("0.1"), Decimal("0.2"), 1))
    (Decimal('1.3'),)
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._count = 0
        self._example: Item = None  # of the widest type so far
        self._extreme: Item = None
        self._exact = Decimal(0)  # the sum of integers and decimals, or of nanoseconds
        self._doubles: float | sums.ExactSum = 0.0

    def of(self, items: Items) -> Items:
        self.extend(items)
        return self.result()

    def extend(self, items: Items) -> None:
        if self.name in ("sum", "avg") and {*map(type, items)} in ({int}, {Decimal}):
            with localcontext(EXACT):
                self._count += len(items) - 1
                items = (sum(items),)
        for item in items:
            self.add(item)

    def add(self, item: Item) -> None:
        item = atomized(item)
        if type(item) is Untyped:
            item = number(item)  # As for nodes in XPath 1.0, a text that is no number gives NaN.
        self._count += 1
        if type(item) is not type(self._example):
            self._admit(item)
        if self.name in ("min", "max"):
            self._challenge(item)
        elif type(item) is float:
            self._doubles = sums.add(self._doubles, item)
        else:
            self._exact = EXACT.add(self._exact, item.instant if type(item) is Duration else item)

    def merge(self, other: Total) -> None:
        if other._count:
            self._count += other._count
            self._admit(other._example)
            if other._extreme is not None:
                self._challenge(other._extreme)
            self._exact = EXACT.add(self._exact, other._exact)
            self._doubles = sums.add(self._doubles, other._doubles)

    def result(self) -> Items:
        kind = type(self._example)
        if not self._count:
            return (0,) if self.name == "sum" else ()
        if self.name in ("min", "max"):
            return (cast_item(self._extreme, "double") if kind is float else self._extreme,)
        divisor = self._count if self.name == "avg" else 1
        if kind is float:
            return (sums.mean(sums.add(self._doubles, float(self._exact)), divisor),)
        if kind is Duration:
            return (_duration(round(Fraction(self._exact) / divisor)),)
        return (kind(self._exact) if divisor == 1 else _QUOTIENTS.divide(self._exact, divisor),)

    def _admit(self, item: Item) -> None:
        kind, example = type(item), self._example
        if self.name in ("sum", "avg") and kind not in NUMBERS and kind is not Duration:
            reason = f"{self.name}() takes numbers or durations, not {described(item)}"
            raise fail("FORG0006", reason)
        if example is not None and family(example) is not family(item):
            both = f"{described(example)} and {described(item)}"
            raise fail("FORG0006", f"{self.name}() cannot take both {both}")
        if example is None or kind is float or type(example) is int:
            self._example = item

    def _challenge(self, item: Item) -> None:
        if self._extreme is None or item != item:
            self._extreme = item
            return
        new, old = comparable(item, self._extreme)
        if type(new) is float and old == old:
            new, old = sums.rank(new), sums.rank(old)
        if new < old if self.name == "min" else new > old:
            self._extreme = item
