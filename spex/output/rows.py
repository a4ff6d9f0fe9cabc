"""Rows as CSV, TSV and JSON Lines: byte for byte what spex/native/tables/text.cpp writes."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import lru_cache
from json.encoder import encode_basestring
from typing import Any

from spex.output.values import timestamp_text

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
        return _to_json(value)
    if isinstance(value, datetime):
        return timestamp_text(value)
    return value.isoformat() if isinstance(value, date) else str(value)


_to_json = json.JSONEncoder(ensure_ascii=False, default=value_text).encode


def format_rows(
    rows: Iterable[Row], names: Sequence[str], format: str, guard: bool
) -> tuple[bytes, int]:
    """The lines, and how many cells got an apostrophe."""
    if format == "jsonl":
        return json_lines(list(zip(*rows, strict=True)), names, [None] * len(names)), 0
    separator = _SEPARATORS[format]
    needs_quotes = re.compile(f'[{separator}"\r\n]').search
    lines, guarded = [], 0
    for row in rows:
        cells = []
        for value in row:
            text = value_text(value)
            if guard and isinstance(value, str) and is_formula(text):
                text, guarded = "'" + text, guarded + 1
            cells.append('"' + text.replace('"', '""') + '"' if needs_quotes(text) else text)
        lines.append((separator.join(cells) or '""') + "\n")  # Readers skip an empty line.
    return "".join(lines).encode(), guarded


def json_lines(
    columns: Sequence[Sequence[Any]], names: Sequence[str], types: Sequence[str | None]
) -> bytes:
    """A column at a time, which is fastest where its type is known."""
    members = (f"{encode_basestring(name).replace('%', '%%')}: %s" for name in names)
    template = f"{{{', '.join(members)}}}\n"
    encoders = (_ENCODERS.get(type, _any_as_json) for type in types)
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
    return _number_as_json(value) if isinstance(value, float) else _to_json(value)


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
