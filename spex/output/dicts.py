"""Nodes as the values of xmltodict. Its native twin is spex/native/results/json_record.cpp."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from typing import Any

from spex.errors import LimitError

# `Match.xml` is canonical, so these patterns need not know the whole of XML.
_TOKEN = re.compile(r"(?s)<!--.*?-->|<\?.*?\?>|<(/?)([^ />]+)([^>]*?)(/?)>|([^<]+)")
_ATTRIBUTE = re.compile(r' ([^ =]+)="([^"]*)"')
_ESCAPES = (
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", '"'),
    ("&amp;", "&"),  # last, or "&amp;lt;" would be unescaped twice
)


def attributes_in(tag: str) -> list[tuple[str, str]]:
    return [(name, _unescape(value)) for name, value in _ATTRIBUTE.findall(tag)]


def names_in(force_list: str | Iterable[str]) -> tuple[str, ...]:
    names = tuple(force_list) if isinstance(force_list, Iterable) else (force_list,)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f'force_list has names, as in ["author"], not {force_list!r}')
    return (force_list,) if isinstance(force_list, str) else names


def value_of(xml: str, is_document: bool, inherited: int, force_list: Container[str]) -> Any:
    """xmltodict's value of a node. Its first `inherited` namespace declarations are left out."""
    document: dict[str, Any] = {}
    levels: list[tuple[dict[str, Any], list[str]]] = [(document, [])]  # fields and text so far
    for token in _TOKEN.finditer(xml):
        is_end, name, attributes, is_empty, text = token.groups()
        if text:
            levels[-1][1].append(_unescape(text))
        elif name and not is_end:
            own, inherited = attributes_in(attributes)[inherited:], 0
            levels.append(({f"@{key}": value for key, value in own}, []))
        if is_end or is_empty:
            fields, pieces = levels.pop()
            text = "".join(pieces).strip()
            if fields and text:
                _add(fields, "#text", text, force_list)
            value = fields or text or None
            if len(levels) == 1 and not is_document:
                return value
            _add(levels[-1][0], name, value, force_list)
    return document


def _add(fields: dict[str, Any], key: str, value: object, force_list: Container[str]) -> None:
    if key not in fields:
        fields[key] = [value] if key in force_list else value
    elif isinstance(fields[key], list):
        fields[key].append(value)
    else:
        fields[key] = [fields[key], value]


def _unescape(value: str) -> str:
    if "&" in value:
        if "&#" in value:
            value = re.sub(r"&#(\d+);", lambda control: chr(int(control[1])), value)
        for escape, character in _ESCAPES:
            value = value.replace(escape, character)
    return value


def too_deep() -> LimitError:
    return LimitError(
        "a record is nested too deeply for Python's json module; raise sys.setrecursionlimit,"
        " or use Match.to_dict or the native engine's --to-json"
    )
