"""What a message says of a value that does not convert."""

from __future__ import annotations

from spex.output.column_types import ColumnType
from spex.output.times import CERTAIN, DIGITS, REFUSED, likely_formats

_SHOWN_CHARACTERS = 80
_EXAMPLES = {
    "int": "an int (a whole number within 64 bits)",
    "float": "a float",
    "bool": "a bool (true, false, 1 or 0)",
    "date": "a date (like 2024-01-31)",
    "timestamp": "a timestamp (like 2024-01-31T12:00:00Z, or seconds since 1970)",
}
_AFTER_FIRST_NUMBER = {
    "s": "is too large for seconds since 1970, which the column's first number stands for",
    DIGITS: "is not a date in 8 or 14 digits, which is the form of the column's first number",
    REFUSED: "could be several times",
    CERTAIN: "could be several times, and this task cannot see the column's first number",
}


def quoted(text: str) -> str:
    return repr(text[:_SHOWN_CHARACTERS]) + "..." * (len(text) > _SHOWN_CHARACTERS)


def why_not(text: str, declared: ColumnType, decided: ColumnType, in_sql: bool = False) -> str:
    """Why a text does not convert. `decided` is the type after the column's first number."""
    shown, type = quoted(text), declared.leaf

    def spelled(format: str) -> str:
        return f"{type.kind.upper()} FORMAT '{format}'" if in_sql else f"{type.kind}({format})"

    if type.kind == "decimal":
        return (
            f"{shown} is not a {type} (a number with up to {type.precision - type.scale} digits"
            f" before the point, and {type.scale} after it)"
        )
    if type.format:
        return f"{shown} is not a {spelled(type.format)}"
    reason = f"{shown} is not {_EXAMPLES[type.kind]}"
    if type.kind not in ("date", "timestamp"):
        return reason
    if not (formats := likely_formats(text.strip())):
        return f"{reason}; a format reads other spellings, as in {spelled('%d.%m.%Y')}"
    if decided.leaf.format:
        reason = f"{shown} {_AFTER_FIRST_NUMBER[decided.leaf.format]}"
    return f"{reason}; {' or '.join(map(spelled, formats))} would read it"
