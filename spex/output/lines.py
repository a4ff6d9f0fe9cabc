"""Results as lines. Without colour, these are byte for byte the lines of the native engine."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spex.match import Match
    from spex.options import Delivery
    from spex.plan.values import Scalar

_SHOWN_AS_XML = ("element", "document", "comment", "processing-instruction")

_LABEL, _LINE, _TAG, _ATTRIBUTE_VALUE, _REMARK = "35", "32", "34", "32", "2"  # ANSI colours
_MARKUP = r"(?s)(<!--.*?-->|<\?.*?\?>)|<[^>]*>"


def format_named(results: Iterable[tuple[str, Match | Scalar]], delivery: Delivery) -> bytes:
    """The results of several queries, as JSON Lines."""
    records = ({"query": name, **_record(result)} for name, result in results)
    return _lines((_json(record, delivery.label) for record in records), delivery)


def format_matches(matches: Iterable[Match], delivery: Delivery, *, color: bool = False) -> bytes:
    if delivery.format == "json":
        return _lines((_json(_record(match), delivery.label) for match in matches), delivery)
    if delivery.format == "record":
        return _lines((_as_json(match, delivery) for match in matches), delivery)

    def content(match: Match) -> str:
        if delivery.format == "text" or match.kind not in _SHOWN_AS_XML:
            return match.value
        return paint_xml(match.xml) if color else match.xml

    return _lines((line_start(delivery, x.line, color) + content(x) for x in matches), delivery)


def line_start(delivery: Delivery, line: int, color: bool) -> str:
    number = _prefix(str(line), color, _LINE) if delivery.line_numbers else ""
    return _prefix(delivery.label, color) + number


def paint_xml(xml: str) -> str:
    return re.sub(_MARKUP, _paint_markup, xml)


def format_scalar(kind: str, text: str, delivery: Delivery, *, color: bool = False) -> bytes:
    """`kind` is "number", "string" or "boolean", and `text` the value as `string()` gives it."""
    if delivery.format == "json":
        line = _json(_scalar_record(kind, text), delivery.label)
    else:
        line = _prefix(delivery.label, color) + text
    return _lines([line], delivery)


def format_texts(texts: list[str], delivery: Delivery) -> bytes:
    """The lines of many scalars, in any format but "json"."""
    if not texts:
        return b""
    start, end = _prefix(delivery.label, color=False), delivery.terminator.decode()
    return f"{start}{(end + start).join(texts)}{end}".encode(errors="replace")


def format_records(records: Iterable[tuple[dict[str, object], str]], delivery: Delivery) -> bytes:
    """The lines of records that come as object and text. `line_numbers` puts "line" in front."""
    if delivery.format == "json":
        return _lines((_json(record, delivery.label) for record, _ in records), delivery)
    prefix = _prefix(delivery.label, color=False)
    if delivery.line_numbers:
        return _lines((f"{prefix}{record['line']}:{text}" for record, text in records), delivery)
    return _lines((prefix + text for _, text in records), delivery)


def _as_json(match: Match, delivery: Delivery) -> str:
    import json

    from spex.output.dicts import too_deep

    value = match.to_dict(delivery.force_list)
    place: dict[str, object] = {} if delivery.label is None else {"file": delivery.label}
    if delivery.line_numbers:
        place["line"] = match.line
    try:
        return json.dumps({**place, "record": value} if place else value, ensure_ascii=False)
    except RecursionError:
        raise too_deep() from None


def _scalar_record(kind: str, text: str) -> dict[str, object]:
    return {"kind": kind, "name": "", "value": text, "offset": None, "line": None}


def _record(match: Match | Scalar) -> dict[str, object]:
    if isinstance(match, bool | float | str):
        from spex.plan.values import to_string

        kind = {bool: "boolean", float: "number", str: "string"}[type(match)]
        return _scalar_record(kind, to_string(match))
    record: dict[str, object] = {"kind": match.kind, "name": match.name, "value": match.value}
    record |= {"offset": match.offset, "line": match.line}
    return {**record, "xml": match.xml} if match.kind == "element" else record


def _json(record: dict[str, object], label: str | None) -> str:
    import json

    return json.dumps(record if label is None else {"file": label, **record}, ensure_ascii=False)


def _lines(lines: Iterable[str], delivery: Delivery) -> bytes:
    return b"".join(line.encode(errors="replace") + delivery.terminator for line in lines)


def _prefix(label: str | None, color: bool, code: str = _LABEL) -> str:
    return "" if label is None else (_paint(label, code) if color else label) + ":"


def _paint_markup(markup: re.Match[str]) -> str:
    if markup[1]:
        return _paint(markup[0], _REMARK)
    # Canonical XML has double quotes in a tag only around attribute values.
    parts = re.split('("[^"]*")', markup[0])
    return "".join(_paint(part, _ATTRIBUTE_VALUE if part[0] == '"' else _TAG) for part in parts)


def _paint(text: str, code: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m"
