"""Rows as CSV, TSV and JSON Lines: byte for byte what spex/native/tables/text.cpp writes."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import lru_cache
from json.encoder import encode_basestring
from typing import TYPE_CHECKING, Any

from spex.output.values import timestamp_text

if TYPE_CHECKING:
    from spex.output.column_types import ColumnType

Row = Sequence[Any]

_FORMULA = re.compile(r"[\t\r]|[ \t\r\n]*[-+=@]")
_HARMLESS = re.compile(r"[ \n]*[-+]((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?[ \t\r\n]*", re.ASCII)
_SECOND = 1_000_000  # in microseconds
_MINUTE = 60 * _SECOND
_SEPARATORS = {"csv": ",", "tsv": "\t"}


def is_formula(text: str) -> bool:
    """Whether a spreadsheet might run it.

    >>> is_formula("=1+1"), is_formula("-5"), is_formula("-5+A1")
    (True, False, True)
    """
    return bool(_FORMULA.match(text) and not _HARMLESS.fullmatch(text))


def value_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool | list | tuple | dict):
        return _any_as_json(value)
    if _is_decimal(value):
        return f"{value:f}"
    if isinstance(value, datetime):
        return timestamp_text(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def _is_decimal(value: object) -> bool:
    """The module is slow to import, and there is no Decimal without it."""
    return isinstance(value, getattr(sys.modules.get("decimal"), "Decimal", ()))


_to_json = json.JSONEncoder(ensure_ascii=False, default=value_text).encode


def format_rows(
    rows: Iterable[Row],
    names: Sequence[str],
    types: Sequence[ColumnType | None],
    format: str,
    guard: bool,
) -> tuple[bytes, int]:
    """The lines, and how many cells got an apostrophe."""
    if format == "jsonl":
        return json_lines(list(zip(*rows, strict=True)), names, [None] * len(names)), 0
    separator = _SEPARATORS[format]
    needs_quotes = re.compile(f'[{separator}"\r\n]').search
    # Some readers skip an empty line. Only in a column of text would quotes say something else.
    lone_null = "" if types and types[0] and not (types[0].can_fail or types[0].children) else '""'
    lines, guarded = [], 0
    for row in rows:
        cells = []
        for value in row:
            text = value_text(value)
            if guard and isinstance(value, str) and is_formula(text):
                text, guarded = "'" + text, guarded + 1
            is_quoted = needs_quotes(text) or value == ""
            cells.append('"' + text.replace('"', '""') + '"' if is_quoted else text)
        lines.append((separator.join(cells) or lone_null) + "\n")
    return "".join(lines).encode(), guarded


def json_lines(
    columns: Sequence[Sequence[Any]], names: Sequence[str], types: Sequence[ColumnType | None]
) -> bytes:
    """A column at a time, which is fastest where its type is known."""
    members = (f"{encode_basestring(name).replace('%', '%%')}: %s" for name in names)
    template = f"{{{', '.join(members)}}}\n"
    encoders = (_ENCODERS.get(type.kind if type else None, _any_as_json) for type in types)
    texts = [
        ["null" if value is None else encode(value) for value in column]
        for column, encode in zip(columns, encoders, strict=False)
    ]
    lines = "".join(map(template.__mod__, zip(*texts, strict=True)))
    return lines.encode(errors="backslashreplace")  # as JSON escapes half a surrogate pair


def _number_as_json(number: float) -> str:
    """JSON has no NaN and no infinity."""
    return repr(number) if math.isfinite(number) else "null"


def _any_as_json(value: object) -> str:
    if isinstance(value, float):
        return _number_as_json(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_any_as_json, value))}]"
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        members = (f"{encode_basestring(key)}: {_any_as_json(own)}" for key, own in value.items())
        return f"{{{', '.join(members)}}}"
    return value_text(value) if _is_decimal(value) else _to_json(value)


@lru_cache(64)
def _minute_text(minute: int) -> str:
    return timestamp_text(minute * _MINUTE).removesuffix("00Z")


def _time_as_json(time: int) -> str:
    digits = str(100 * _SECOND + time % _MINUTE)
    fraction = f".{digits[3:]}" if time % _SECOND else ""
    return f'"{_minute_text(time // _MINUTE)}{digits[1:3]}{fraction}Z"'


_ENCODERS: dict[str | None, Callable[[Any], str]] = {
    "string": encode_basestring,
    "int": str,
    "float": _number_as_json,
    "bool": ("false", "true").__getitem__,
    "timestamp": _time_as_json,
}
