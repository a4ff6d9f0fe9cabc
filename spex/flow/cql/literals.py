"""Types, counts and durations, as a script writes them."""

from __future__ import annotations

from spex.driver.settings import suggestion
from spex.flow.columns import TABLE_TYPES, Type
from spex.flow.cql.parser import Token
from spex.flow.cql.syntax import Node, Text
from spex.flow.times import SECOND, UNITS
from spex.output.column_types import ColumnType

_TYPES = {
    **{type.value: type for type in TABLE_TYPES},
    **dict.fromkeys(("VARCHAR", "CHAR", "STRING"), Type.TEXT),
    **dict.fromkeys(("INT", "SMALLINT", "BIGINT"), Type.INTEGER),
    **dict.fromkeys(("FLOAT", "REAL"), Type.DOUBLE),
    "NUMERIC": Type.DECIMAL,
    "BOOL": Type.BOOLEAN,
    "DATETIME": Type.TIMESTAMP,
}
_LONGEST = 1000 * 365 * UNITS["DAY"]


def type_of(text: Text, node: Node) -> ColumnType:
    word, *digits = node.children
    if word.upper() not in _TYPES:
        hint = suggestion(word.upper(), TABLE_TYPES) or f"; there are {', '.join(TABLE_TYPES)}"
        raise text.error(node, f"{word} is no type{hint}")
    if _TYPES[word.upper()] is not Type.DECIMAL:
        return TABLE_TYPES[_TYPES[word.upper()]]
    with text.blaming(node):
        return ColumnType.parse(f"decimal({','.join(digits)})")


def count_of(text: Text, number: Token, least: int) -> int:
    if not number.isdigit() or len(number) > 18 or int(number) < least:
        raise text.error(number, f"this must be a whole number, and at least {least}")
    return int(number)


def unit_of(text: Text, word: Token | None) -> int:
    """The microseconds in a unit of time, which is a second if none is written."""
    if word is None:
        return SECOND
    if (unit := word.upper().removesuffix("S")) not in UNITS:
        hint = suggestion(unit, UNITS) or f"; there are {', '.join(UNITS)}"
        raise text.error(word, f"{word} is no unit of time{hint}")
    return UNITS[unit]


def duration_of(text: Text, node: Node) -> int:
    number, unit = node.children
    length = float(number) * unit_of(text, unit)
    if not 1 <= length <= _LONGEST:
        raise text.error(node, "a duration lies between a microsecond and 1,000 years")
    return round(length)
