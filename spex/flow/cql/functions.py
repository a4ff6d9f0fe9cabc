"""The scalar functions, arithmetic and casts, with the types that they take and give."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from decimal import MAX_PREC
from itertools import chain
from typing import Any

from spex.flow import scalars
from spex.flow.columns import NUMBERS, TIMES, Type
from spex.flow.formula import NULL, TRUE, Apply, Case, Constant, Formula
from spex.flow.scalars import EXACT, or_null
from spex.flow.times import DAY, SECOND, to_date
from spex.output import values
from spex.output.rows import value_text
from spex.tuples import NamedTuple

Function = Callable[..., Any]
_TEXT, _WHOLE = (Type.TEXT,), (Type.INTEGER,)


class Scalar(NamedTuple):
    function: Function
    takes: tuple[tuple[Type, ...], ...]
    result: Type | None = None  # by default that of the first argument
    optional: int = 0  # of the last arguments


SCALARS = {
    "ABS": Scalar(abs, (NUMBERS,)),
    "ROUND": Scalar(scalars.rounded, (NUMBERS, _WHOLE), optional=1),
    "FLOOR": Scalar(or_null(math.floor), (NUMBERS,), Type.INTEGER),
    "CEIL": Scalar(or_null(math.ceil), (NUMBERS,), Type.INTEGER),
    "SQRT": Scalar(or_null(math.sqrt), (NUMBERS,), Type.DOUBLE),
    "LN": Scalar(or_null(math.log), (NUMBERS,), Type.DOUBLE),
    "EXP": Scalar(or_null(math.exp), (NUMBERS,), Type.DOUBLE),
    "POWER": Scalar(or_null(math.pow), (NUMBERS, NUMBERS), Type.DOUBLE),
    "MOD": Scalar(scalars.remainder, (_WHOLE, _WHOLE)),
    "LENGTH": Scalar(len, (_TEXT,), Type.INTEGER),
    "LOWER": Scalar(str.lower, (_TEXT,)),
    "UPPER": Scalar(str.upper, (_TEXT,)),
    "TRIM": Scalar(str.strip, (_TEXT,)),
    "REPLACE": Scalar(scalars.replaced, (_TEXT, _TEXT, _TEXT)),
    "SUBSTR": Scalar(scalars.substring, (_TEXT, _WHOLE, _WHOLE), optional=1),
}
SYNONYMS = {"IFNULL": "COALESCE", "SUBSTRING": "SUBSTR", "CEILING": "CEIL", "POW": "POWER"}

_ARITHMETIC: dict[str, Function] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": scalars.ratio,
    "%": scalars.remainder,
}
_ON_DECIMALS: dict[Function, Function] = {  # Python's own operators round to 28 digits
    operator.add: EXACT.add,
    operator.sub: EXACT.subtract,
    operator.mul: EXACT.multiply,
    operator.neg: EXACT.minus,
    abs: EXACT.abs,
    scalars.remainder: or_null(EXACT.remainder),
}
_FROM_TEXT: dict[Type, Function] = {
    Type.INTEGER: values.to_int,
    Type.DOUBLE: values.to_float,
    Type.BOOLEAN: values.to_bool,
    Type.DATE: scalars.to_midnight,
    Type.TIMESTAMP: scalars.to_microseconds,
}
_CASTS: dict[tuple[Type, Type], Function] = {
    **{(type, Type.TEXT): str for type in (Type.INTEGER, Type.DOUBLE, Type.ANY)},
    **{(type, Type.TEXT): value_text for type in (Type.DECIMAL, Type.BOOLEAN)},
    **{(type, Type.BOOLEAN): bool for type in NUMBERS},
    **{(type, Type.DOUBLE): or_null(float) for type in (*NUMBERS, Type.BOOLEAN)},
    **{(type, Type.INTEGER): or_null(int) for type in (*NUMBERS, Type.BOOLEAN)},
    **{(type, Type.INTEGER): lambda time: time // SECOND for type in TIMES},
    **{(type, Type.DOUBLE): lambda time: time / SECOND for type in TIMES},
    **{(type, Type.TIMESTAMP): or_null(lambda n: scalars.later(0, n)) for type in NUMBERS},
    (Type.TIMESTAMP, Type.TEXT): or_null(values.timestamp_text),
    (Type.TIMESTAMP, Type.DATE): lambda time: time - time % DAY,
    (Type.DATE, Type.TEXT): lambda time: to_date(time).isoformat(),
    (Type.DATE, Type.TIMESTAMP): int,
}


def applied(type: Type, function: Function, *operands: Formula, scale: int = 0) -> Formula:
    """A call of a function. A DECIMAL result is exact, and has `scale` places."""
    if type is not Type.DECIMAL:
        return Apply(type, function, operands)
    exact = Apply(type, _ON_DECIMALS.get(function, function), operands)
    return Apply(type, scalars.rescaled, (exact, whole(scale)), scale=scale)


def whole(number: int) -> Formula:
    return Constant(Type.INTEGER, number)


def cast(formula: Formula, type: Type, precision: int = 0, scale: int = 0) -> Formula:
    """The formula in another type. Raises ValueError, with a sentence for the user."""
    if formula.type is type is not Type.DECIMAL:
        return formula
    if formula.type in (Type.TEXT, Type.ANY) and type is not Type.TEXT:
        formula = applied(Type.TEXT, str.strip, cast(formula, Type.TEXT))
        if type in _FROM_TEXT:
            return applied(type, or_null(_FROM_TEXT[type]), formula)
    if type is Type.DECIMAL and formula.type in (*NUMBERS, Type.TEXT):
        operands = (_as_decimal(formula), whole(precision), whole(scale))
        return Apply(type, or_null(scalars.to_decimal), operands, scale=scale)
    if (formula.type, type) not in _CASTS:
        raise ValueError(f"{formula.type} cannot be cast to {type}")
    return applied(type, _CASTS[formula.type, type], formula)


def common_type(types: Sequence[Type]) -> Type | None:
    known = set(types) - {Type.ANY}
    for family in (NUMBERS, TIMES):
        if known and known <= set(family):
            return max(known, key=family.index)
    return None if len(known) > 1 else next(iter(known), Type.ANY)


def alike(formulas: Sequence[Formula]) -> list[Formula]:
    """The formulas in their common type. Raises ValueError if there is none."""
    formulas = _beside_decimals(formulas)
    if (type := common_type(types := [each.type for each in formulas])) is None:
        raise ValueError(f"these values differ in type: {', '.join(types)}")
    scale = max(each.scale for each in formulas) * (type is Type.DECIMAL)

    def widened(formula: Formula) -> Formula:
        if (formula.type, formula.scale) == (type, scale):
            return formula
        if formula.type is Type.ANY and type is not Type.DECIMAL:
            return Apply(type, scalars.first_known, (formula,), True, text=formula.text)
        return cast(formula, type, MAX_PREC, scale).replace(text=formula.text)

    return list(map(widened, formulas))


def comparable(formulas: Sequence[Formula]) -> list[Formula]:
    """The formulas in types whose values Python compares and hashes as SQL does."""
    formulas = _beside_decimals(formulas)
    if {Type.DECIMAL, Type.DOUBLE} <= {each.type for each in formulas}:
        return [cast(each, Type.DOUBLE).replace(text=each.text) for each in formulas]
    return formulas


def arithmetic(left: Formula, symbol: str, right: Formula) -> Formula:
    """Arithmetic on two numbers or on a time and a number, or the difference of two times."""
    if right.type in TIMES:
        seconds = applied(Type.DOUBLE, scalars.seconds_between, left, right)
        if left.type is right.type is Type.DATE:
            return arithmetic(cast(seconds, Type.INTEGER), "/", whole(DAY // SECOND))
        return seconds
    if left.type in TIMES:
        counts_days = (left.type, right.type) == (Type.DATE, Type.INTEGER)
        unit = (DAY // SECOND if counts_days else 1) * (-1 if symbol == "-" else 1)
        length = right if unit == 1 else arithmetic(right, "*", whole(unit))
        type = Type.DATE if counts_days else Type.TIMESTAMP
        return applied(type, or_null(scalars.later), left, length)
    left, right = comparable((left, right))
    types = {left.type, right.type}
    type = next(t for t in (Type.DOUBLE, Type.DECIMAL, Type.ANY, Type.INTEGER) if t in types)
    if type is Type.DECIMAL and (symbol == "/" or Type.ANY in types):
        return arithmetic(cast(left, Type.DOUBLE), symbol, cast(right, Type.DOUBLE))
    function = scalars.quotient if (type, symbol) == (Type.INTEGER, "/") else _ARITHMETIC[symbol]
    scale = left.scale + right.scale if symbol == "*" else max(left.scale, right.scale)
    return applied(type, function, left, right, scale=scale)


def _beside_decimals(formulas: Sequence[Formula]) -> list[Formula]:
    """A literal such as 0.1 is exact beside a DECIMAL."""
    has_decimal = any(each.type is Type.DECIMAL for each in formulas)
    return [_as_decimal(each) if has_decimal else each for each in formulas]


def _as_decimal(formula: Formula) -> Formula:
    return formula.as_decimal.replace(text=formula.text) if formula.as_decimal else formula


def combined(make: Callable[..., Formula], *operands: Formula) -> Formula:
    """What `make` gives, such that `1 + 0.19` is as exact beside a DECIMAL as `1.19` is."""
    formula = make(*operands)
    if formula.type is Type.DOUBLE and all(o.type is not Type.ANY or o == NULL for o in operands):
        exact = make(*map(_as_decimal, operands))
        return formula.replace(as_decimal=exact) if exact.type is Type.DECIMAL else formula
    return formula


def negative(formula: Formula) -> Formula:
    return applied(formula.type, operator.neg, formula, scale=formula.scale)


def first_known(*formulas: Formula) -> Formula:
    first, *rest = alike(formulas)
    return Apply(first.type, scalars.first_known, (first, *rest), True, scale=first.scale)


def chosen(tests: Sequence[Formula], *formulas: Formula) -> Formula:
    """A CASE: the first formula whose test holds, or else the last."""
    choices = alike(formulas)
    operands = tuple(chain.from_iterable(zip((*tests, TRUE), choices, strict=True)))
    return Case(choices[0].type, operands, scale=choices[0].scale)
