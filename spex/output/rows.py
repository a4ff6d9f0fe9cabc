"""Rows as CSV, TSV and JSON Lines: byte for byte what spex/native/tables/text.cpp writes."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

from spex.output.values import timestamp_text

Row = Sequence[Any]

_FORMULA = re.compile(r"[\t\r]|[ \t\r\n]*[-+=@]")
_HARMLESS = re.compile(r"[ \n]*[-+]((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?[ \t\r\n]*", re.ASCII)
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
        objects = (dict(zip(names, map(_finite, row), strict=True)) for row in rows)
        return "".join(_to_json(each) + "\n" for each in objects).encode(), 0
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


def _finite(value: object) -> object:
    """JSON has no NaN and no infinity."""
    return None if isinstance(value, float) and not math.isfinite(value) else value
