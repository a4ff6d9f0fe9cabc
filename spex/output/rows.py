"""Rows as CSV, TSV and JSON Lines: byte for byte what spex/native/tables/text.cpp writes."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from json.encoder import encode_basestring
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from spex.output.values import timestamp_text

if TYPE_CHECKING:
    from spex.output.column_types import ColumnType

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
    columns = list(zip(*rows, strict=True))
    if format == "jsonl":
        return json_lines(columns, names, [None] * len(names)), 0
    return separated_lines(columns, types, format, guard)


def separated_lines(
    columns: Sequence[Sequence[Any]], types: Sequence[ColumnType | None], format: str, guard: bool
) -> tuple[bytes, int]:
    """As `format_rows`. Most columns of text have no special cell, and one sweep shows it."""
    separator, texts, guarded = _SEPARATORS[format], [], 0
    needs_quotes = re.compile(f'[{separator}"\r\n]').search
    for column in columns:
        classes = set(map(type, column))
        if classes <= {int, float}:
            column = list(map(str, column))
        elif classes != {str} or not _is_plain(column, separator, guard):
            values, column = column, []
            for value in values:
                text = value_text(value)
                if guard and isinstance(value, str) and is_formula(text):
                    text, guarded = "'" + text, guarded + 1
                is_quoted = needs_quotes(text) or value == ""
                column.append('"' + text.replace('"', '""') + '"' if is_quoted else text)
        texts.append(column)
    # Some readers skip an empty line. Only in a column of text would quotes say something else.
    if len(texts) == 1 and (not types[0] or types[0].can_fail or types[0].children):
        texts = [[text or '""' for text in texts[0]]]
    return "\n".join([*map(separator.join, zip(*texts, strict=True)), ""]).encode(), guarded


def _is_plain(texts: Sequence[str], separator: str, guard: bool) -> bool:
    if not all(texts) or any(map("".join(texts).__contains__, f'{separator}"\r\n')):
        return False
    return not guard or set(map(itemgetter(0), texts)).isdisjoint("\t -+=@")


def json_lines(
    columns: Sequence[Sequence[Any]], names: Sequence[str], types: Sequence[ColumnType | None]
) -> bytes:
    """A column at a time, which is fastest where its type is known. Timestamps come as text."""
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


_ENCODERS: dict[str | None, Callable[[Any], str]] = {
    "string": encode_basestring,
    "int": str,
    "float": _number_as_json,
    "bool": ("false", "true").__getitem__,
    "timestamp": '"{}"'.format,
}
