"""Value comparisons such as `eq`, and general ones such as `=` (XPath 3.1, section 3.7)."""

from __future__ import annotations

import math
from decimal import Decimal
from typing import Any

from spex.plan.atomic.casts import cast_item
from spex.plan.atomic.items import (
    NUMBERS,
    TYPE_NAMES,
    Item,
    Items,
    Untyped,
    atomized,
    described,
    fail,
    is_node,
    number,
    pack,
    text,
    truth,
)
from spex.plan.atomic.times import Temporal
from spex.plan.functions import COMPARISONS
from spex.plan.ordering import fine_key, key_order, rough_number
from spex.plan.ranks import TEXT_RANK, YEAR_RANK, rank_function, year_rank
from spex.plan.values import SPACE, WHOLE_DOUBLES

VALUE_COMPARISONS = {"eq": "=", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def family(item: Item) -> type:
    """Values can be compared if they are of one family."""
    kind = type(item)
    return float if kind in NUMBERS else str if kind is Untyped else kind


def comparable(left: Item, right: Item) -> tuple[Any, Any]:
    """Two values that Python compares as `eq` and `lt` compare these."""
    if type(left) is not type(right) and family(left) is not family(right):
        raise fail("XPTY0004", f"{described(left)} cannot be compared with {described(right)}")
    if isinstance(left, Temporal):
        return left.instant, right.instant
    if type(left) is float or type(right) is float:
        return number(left), number(right)
    return left, right


def compare_values(operator: str, left: Items, right: Items) -> bool | tuple[()]:
    holds = COMPARISONS[VALUE_COMPARISONS[operator]]
    if len(left) == len(right) == 1:
        return holds(*comparable(atomized(left[0]), atomized(right[0])))
    if not left or not right:
        return ()
    most, symbol = max(len(left), len(right)), VALUE_COMPARISONS[operator]
    reason = f"'{operator}' compares single values, not {most}; '{symbol}' takes sequences"
    raise fail("XPTY0004", reason)


def compare_general(operator: str, left: Items, right: Items) -> bool:
    """As in compatibility mode, where `<` makes numbers of its operands. But it compares dates as
    dates, and a string that is no number as text."""
    holds = COMPARISONS[operator]
    if (len(left) == 1 and type(left[0]) is bool) or (len(right) == 1 and type(right[0]) is bool):
        return holds(truth(left), truth(right))
    orders = operator not in ("=", "!=")
    if len(left) == len(right) == 1:
        return holds(*_general_pair(atomized(left[0]), atomized(right[0]), orders))
    ones, others = [*map(atomized, left)], [*map(atomized, right)]
    kinds = {*map(type, ones), *map(type, others)}
    if operator == "=" and (kinds <= {str, Untyped} or (len(kinds) == 1 and float not in kinds)):
        return not set(ones).isdisjoint(others)
    return any(holds(*_general_pair(one, other, orders)) for one in ones for other in others)


def _general_pair(left: Item, right: Item, orders: bool) -> tuple[Any, Any]:
    kinds = type(left), type(right)
    if not NUMBERS.isdisjoint(kinds):
        return _as_numbers(left, right)
    if orders and not isinstance(left, Temporal) and not isinstance(right, Temporal):
        return _in_order(left, right)
    if str in kinds and not orders:
        return text(left), text(right)
    if isinstance(left, str):
        left = cast_item(left, TYPE_NAMES[kinds[1]])
    elif isinstance(right, str):
        right = cast_item(right, TYPE_NAMES[kinds[0]])
    return comparable(left, right)


def _in_order(left: Item, right: Item) -> tuple[Any, Any]:
    """What `<` compares of two texts or booleans. A string counts as a literal in a network."""
    functions = {rank_function("<", each) for each in (left, right) if type(each) is str}
    if TEXT_RANK in functions:
        return text(left), text(right)
    if isinstance(left, str) and isinstance(right, str):
        one, other = fine_key(left), fine_key(right)
        if not math.isnan(order := key_order(one, other)):
            return order, 0
        if isinstance(one, str) or isinstance(other, str):
            as_number = year_rank if YEAR_RANK in functions else rough_number
            return as_number(left, ""), as_number(right, "")
    return _as_numbers(left, right)


def _as_numbers(left: Item, right: Item) -> tuple[Any, Any]:
    """Doubles, unless those would lose the difference between two exact values."""
    kinds = {type(left), type(right)}
    is_exact = kinds <= {int, Decimal, str, Untyped}
    one, other = number(left, is_exact), number(right, is_exact)
    if one != other or not is_exact:
        return one, other
    if kinds <= NUMBERS:
        return left, right
    if not WHOLE_DOUBLES <= abs(one) < float("inf"):
        return one, other
    return Decimal(text(left).strip(SPACE)), Decimal(text(right).strip(SPACE))


def is_equal(left: Item, right: Item) -> bool:
    """As `eq`, but values that cannot be compared differ."""
    return family(left) is family(right) and COMPARISONS["="](*comparable(left, right))


def is_deep_equal(left: Item, right: Item) -> bool:
    if is_node(left) or is_node(right):
        return is_node(left) and is_node(right) and left.deep_key == right.deep_key
    return is_equal(left, right) or (left != left and right != right)


def distinct_key(item: Item) -> str:
    """A key that is the same for values that `distinct-values` takes for equal.

    >>> len({distinct_key(each) for each in (1, 1.0, Decimal("1.00"))})
    1
    """
    item = atomized(item)
    if isinstance(item, Temporal):
        return f"{pack(item)[0]}{item.instant}"
    return {float: "d", str: "s", bool: "b"}[family(item)] + text(item)
