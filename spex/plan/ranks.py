"""Comparisons with a constant that doubles would get wrong: of text, and of long whole numbers.

Both become comparisons of a *rank* in a *table*: sorted constants with NUL between them. The
constant at byte i of the table has the rank 2i + 1, and a value just below it 2i. A query's table
has one constant, and that of a set of queries all those of one shape.

A year in quotes needs no table: it is its own rank, and its dates rank just above it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import Any

from spex.plan.ordering import date_key
from spex.plan.values import SPACE, WHOLE_DOUBLES, to_number
from spex.tuples import NamedTuple
from spex_rewriter import syntax, type_of

MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
RANKS = TEXT_RANK, NUMBER_RANK, YEAR_RANK = "text-rank", "number-rank", "year-rank"
Exact = str | int | float  # an int only where a double cannot stand for it


def number_constant(literal: str) -> float:
    number = float(literal)
    is_exact = WHOLE_DOUBLES <= abs(number) < math.inf and literal.lstrip("+-").isdigit()
    return int(_decimal(literal)) if is_exact else number


def constant_of(expr: syntax.Expr) -> Exact | None:
    match expr:
        case syntax.Literal(value=text):
            return text
        case syntax.Number():
            return int(expr.digits) if expr.digits else expr.value
        case syntax.Negate(operand=syntax.Number() as number) if number.digits:
            return -int(number.digits)
    return None


def rank_function(operator: str, constant: Exact | None) -> str | None:
    """What a text is compared with the constant by, unless XPath 1.0 has it right.

    >>> rank_function("<", "2024-01-01"), rank_function("=", 2**53), rank_function("<", "12")
    ('text-rank', 'number-rank', None)
    """
    if not isinstance(constant, str):
        return NUMBER_RANK if isinstance(constant, int) else None
    if operator in ("=", "!="):
        return None
    if math.isnan(number := to_number(constant)):
        return TEXT_RANK
    if len(constant) == 4 and constant.isdigit():
        return YEAR_RANK
    is_whole = constant.strip(SPACE).lstrip("+-").isdigit()
    return NUMBER_RANK if is_whole and WHOLE_DOUBLES <= abs(number) < math.inf else None


class ByRank(NamedTuple):
    """`subject operator constant`, to be decided by a rank function."""

    function: str
    subject: syntax.Expr  # nodes or a string
    operator: str
    constant: Exact


def by_rank(operator: str, left: syntax.Expr, right: syntax.Expr) -> ByRank | None:
    """The comparison as one of ranks, or None if XPath 1.0 has it right."""
    found = None
    for subject, symbol, other in ((left, operator, right), (right, MIRRORED[operator], left)):
        constant = constant_of(other)
        if constant is None or not (function := rank_function(symbol, constant)):
            continue
        if function == NUMBER_RANK and isinstance(whole := constant_of(subject), int):
            subject = syntax.Literal(str(whole))
        if type_of(subject) in ("node-set", "string") and (not found or function == TEXT_RANK):
            found = ByRank(function, subject, symbol, constant)
    return found


def are_computed_texts(*sides: syntax.Expr) -> bool:
    """Whether only the input can tell if the sides are dates or long numbers."""
    return all(type_of(s) in ("node-set", "string") and constant_of(s) is None for s in sides)


def ranked(function: str, constants: Iterable[Exact]) -> tuple[str, dict[Exact, float]]:
    """The table, and the rank of each constant."""
    if function == YEAR_RANK:
        return "", {each: float(each) for each in constants}
    if function == TEXT_RANK:  # No text of XML lies between NUL and the next character.
        keys: dict[Exact, Any] = {each: str(each).replace("\0", "\1") for each in constants}
    else:
        keys = {each: int(_decimal(str(each))) for each in constants}
    table = "\0".join(map(str, sorted(set(keys.values()))))
    return table, {each: _rank(key, table, type(key)) for each, key in keys.items()}


def text_rank(text: str, table: str) -> float:
    return _rank(text, table, str)


def number_rank(text: str, table: str) -> float:
    """
    >>> number_rank("9007199254740993", "9007199254740992"), number_rank("1e19", f"{10**19}")
    (34.0, 1.0)
    """
    if math.isnan(number := to_number(text)):
        return number
    is_exact = abs(number) < WHOLE_DOUBLES or math.isinf(number)
    return _rank(number if is_exact else _decimal(text), table, int)


def year_rank(text: str, table: str) -> float:
    return int(text.strip(SPACE)[:4]) + 0.5 if date_key(text) else to_number(text)


def _decimal(text: str) -> Any:
    from decimal import Decimal

    return Decimal(text.strip(SPACE))


@lru_cache(maxsize=256)
def _entries(table: str, kind: type) -> tuple[list[Any], list[int]]:
    """The constants, and where each starts."""
    texts = table.split("\0")
    return [*map(kind, texts)], [0, *accumulate(len(text.encode()) + 1 for text in texts)]


def _rank(key: Any, table: str, kind: type) -> float:
    from bisect import bisect_left

    in_order, starts = _entries(table, kind)
    index = bisect_left(in_order, key)
    return 2.0 * starts[index] + (index < len(in_order) and in_order[index] == key)
