"""What a survey learns of a path, as bits that add up by `|`.

spex/native/tables/fields.cpp is the twin. A value rules out each type that would not give it back.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from spex.output.column_types import BOOL, FLOAT, INT, MOST_DIGITS, STRING, TIMESTAMP, ColumnType
from spex.output.values import converter
from spex.plan.values import SPACE

if TYPE_CHECKING:
    from spex.engine import Fields

MOST_LEVELS = 64  # below a record
REPEATS = 1  # in some parent
TOO_DEEP = 2  # Some record has more than MOST_LEVELS, here or below.
HAS_CHILDREN = 4
HAS_TEXT = 8  # of its own, and not blank
IS_FIELD = 16  # It is an attribute, has text or xsi:nil, or has neither attributes nor children.
_NO_INT, _NO_FLOAT, _NO_NARROW_DECIMAL, _NO_DECIMAL = (1 << bit for bit in range(5, 9))
_NO_BOOL, _NO_DATE, _NO_UTC_TIME, _NO_PLAIN_TIME = (1 << bit for bit in range(9, 13))
_FIRST_SCALE = 1 << 13  # A number sets the bit for its count of digits after the point.
NO_TYPE = _FIRST_SCALE - _NO_INT

_LONGEST_TYPED = 256  # in bytes, with the space around it
_NARROW_DIGITS, _FLOAT_DIGITS = 18, 15  # what 64 bits always hold
_NUMBER = r"(?!-[0.]*$)-?(0|[1-9][0-9]*)(?:\.([0-9]+))?"
_TIME = r"(?a)\d{4}-\d\d-\d\d(T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?(Z|\+00:00)?)?"


def traits_of(text: str) -> int:
    if len(text.encode()) > _LONGEST_TYPED:
        return NO_TYPE
    if not (text := text.strip(SPACE)):
        return 0
    if number := re.fullmatch(_NUMBER, text):
        return HAS_TEXT | _traits_of_number(text, *number.groups(""))
    possible = _NO_BOOL if text in ("true", "false") else 0
    if (time := re.fullmatch(_TIME, text)) and _converts(text, TIMESTAMP):
        possible = _NO_UTC_TIME if time[2] else _NO_PLAIN_TIME if time[1] else _NO_DATE
    return HAS_TEXT | NO_TYPE & ~possible


def _traits_of_number(text: str, whole: str, part: str) -> int:
    if (digits := len(whole + part)) > MOST_DIGITS:
        return NO_TYPE
    if part:
        possible = _NO_DECIMAL | _NO_NARROW_DECIMAL * (digits <= _NARROW_DIGITS)
    else:
        possible = _NO_INT * _converts(text, INT)
    if digits <= _FLOAT_DIGITS:
        possible |= _NO_FLOAT * (not part[1:].endswith("0"))
    elif part:
        possible |= _NO_FLOAT * (repr(float(text)) == text)
    return NO_TYPE & ~possible | _FIRST_SCALE << len(part)


def _converts(text: str, type: ColumnType) -> bool:
    try:
        converter(type)(text)
    except ValueError:
        return False
    return True


def inferred_type(traits: int) -> ColumnType:
    """
    >>> [str(inferred_type(traits_of("1.25") | traits_of(x))) for x in ("7", "8.50", "007")]
    ['float', 'decimal(18,2)', 'string']
    """
    if not traits & HAS_TEXT:
        return STRING
    candidates = [(_NO_INT, INT), (_NO_FLOAT, FLOAT), (_NO_BOOL, BOOL)]
    candidates += (_NO_DATE, ColumnType("date")), (_NO_UTC_TIME, TIMESTAMP)
    candidates.append((_NO_PLAIN_TIME, TIMESTAMP))
    if (scales := traits // _FIRST_SCALE).bit_count() == 1:
        scale = scales.bit_length() - 1
        for bit, digits in (_NO_NARROW_DECIMAL, _NARROW_DIGITS), (_NO_DECIMAL, MOST_DIGITS):
            candidates.append((bit, ColumnType("decimal", precision=digits, scale=scale)))
    return next((type for bit, type in candidates if not traits & bit), STRING)


def add_fields(total: Fields, more: Fields) -> None:
    for path, (count, traits) in more.items():
        count_before, traits_before = total.get(path, (0, 0))
        total[path] = count_before + count, traits_before | traits
