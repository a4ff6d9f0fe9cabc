"""The scalar functions and the casts, as templates of code."""

from __future__ import annotations

from typing import NamedTuple

from spex.flow.columns import TABLE_TYPES, Type
from spex.flow.cql.code import NUMBERS

_TEXT, _WHOLE = (Type.TEXT,), (Type.INTEGER,)


class Scalar(NamedTuple):
    template: str
    takes: tuple[tuple[Type, ...], ...]
    result: Type | None = None  # by default that of the first argument


SCALARS: dict[str, tuple[Scalar, ...]] = {
    "ABS": (Scalar("abs({0})", (NUMBERS,)),),
    "ROUND": (Scalar("rounded({0})", (NUMBERS,)), Scalar("rounded({0}, {1})", (NUMBERS, _WHOLE))),
    "FLOOR": (Scalar("floor({0})", (NUMBERS,), Type.INTEGER),),
    "CEIL": (Scalar("ceil({0})", (NUMBERS,), Type.INTEGER),),
    "SQRT": (Scalar("sqrt({0})", (NUMBERS,), Type.DOUBLE),),
    "LN": (Scalar("log({0})", (NUMBERS,), Type.DOUBLE),),
    "EXP": (Scalar("exp({0})", (NUMBERS,), Type.DOUBLE),),
    "POWER": (Scalar("power({0}, {1})", (NUMBERS, NUMBERS), Type.DOUBLE),),
    "MOD": (Scalar("remainder({0}, {1})", (_WHOLE, _WHOLE)),),
    "LENGTH": (Scalar("len({0})", (_TEXT,), Type.INTEGER),),
    "LOWER": (Scalar("{0}.lower()", (_TEXT,)),),
    "UPPER": (Scalar("{0}.upper()", (_TEXT,)),),
    "TRIM": (Scalar("{0}.strip()", (_TEXT,)),),
    "REPLACE": (Scalar("{0}.replace({1}, {2}) if {1} else {0}", (_TEXT, _TEXT, _TEXT)),),
    "SUBSTR": (
        Scalar("substring({0}, {1})", (_TEXT, _WHOLE)),
        Scalar("substring({0}, {1}, {2})", (_TEXT, _WHOLE, _WHOLE)),
    ),
}

SYNONYMS = {"IFNULL": "COALESCE", "SUBSTRING": "SUBSTR", "CEILING": "CEIL", "POW": "POWER"}

CASTS: dict[tuple[Type, Type], str] = {
    **{(type, type): "{0}" for type in TABLE_TYPES},
    **{(Type.ANY, type): f"to_{name}(str({{0}}).strip())" for type, name in TABLE_TYPES.items()},
    **{
        (Type.TEXT, type): f"to_{name}({{0}}.strip())"
        for type, name in TABLE_TYPES.items()
        if type is not Type.TEXT
    },
    **{(type, Type.TEXT): "str({0})" for type in (*NUMBERS, Type.ANY)},
    **{(type, Type.BOOLEAN): "bool({0})" for type in NUMBERS},
    **{(type, Type.TIMESTAMP): "timestamp(microseconds({0}))" for type in NUMBERS},
    **{(type, Type.DOUBLE): "float({0})" for type in (Type.INTEGER, Type.BOOLEAN)},
    **{(type, Type.INTEGER): "truncate({0})" for type in (Type.DOUBLE, Type.BOOLEAN)},
    (Type.BOOLEAN, Type.TEXT): "str({0}).lower()",
    (Type.TIMESTAMP, Type.TEXT): "timestamp_text({0})",
    (Type.TIMESTAMP, Type.INTEGER): "{0} // 1_000_000",
    (Type.TIMESTAMP, Type.DOUBLE): "{0} / 1_000_000",
}
