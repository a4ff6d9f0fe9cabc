"""JSON Lines: an object on each line."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any, cast

from spex.errors import SourceError
from spex.flow.batch import Batch
from spex.flow.columns import Column
from spex.flow.reading.conversion import Conversion
from spex.flow.reading.values import Batches, ValueReader
from spex.output.column_types import ColumnType

_SPELLED_KINDS = ("string", "decimal")  # in which 1.10 is not 1.1
_TEXT_OR_NULL = {str, type(None)}


class _Digits(str):
    """A number as it is written."""


_with_digits = json.JSONDecoder(parse_float=_Digits, parse_int=_Digits, parse_constant=_Digits)


def read_json(
    chunks: Iterator[list[str]], count: int, known: int, readers: Sequence[ValueReader]
) -> Iterator[Batches | int]:
    """Reads the chunks, which follow `count` lines. An earlier run has read `known` lines."""
    for lines in chunks:
        passed = min(max(known - count, 0), len(lines))
        count += passed
        texts, objects, numbers, failure = [], [], [], None
        for count, line in enumerate(lines[passed:], count + 1):  # noqa: B020
            if line.isspace():
                continue
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                failure = f"line {count} is not JSON: {getattr(error, 'msg', error)}"
                break
            if not isinstance(value, dict):
                failure = f"line {count} is not a JSON object"
                break
            texts.append(line)
            objects.append(value)
            numbers.append(count)
        for number, reader in enumerate(cast(Sequence[JsonReader], readers)):
            yield ((number, batch) for batch in reader.read_lines(texts, objects, numbers))
        if failure:
            raise SourceError(failure)
        yield max(count, known)


class _Text(Conversion):
    """JSON can spell half a surrogate pair, which is no character."""

    def of_all(self, values: Sequence[Any]) -> Sequence[Any]:
        "".join(filter(None, values)).encode()
        return values

    def of_one(self, value: Any) -> Any:
        return self.of_all([value])[0]


class JsonReader(ValueReader):
    def read_lines(
        self, texts: Sequence[str], objects: Sequence[Any], lines: Sequence[int]
    ) -> Iterator[Batch]:
        """Lines are parsed again only if a column wants the digits of a number."""
        fields: list[Sequence[Any]] = list(zip(*map(self._picked, objects), strict=True))
        spelled = None
        for index, (values, field) in enumerate(zip(fields, self._layout.fields, strict=False)):
            if field.type.kind in _SPELLED_KINDS and not set(map(type, values)) <= _TEXT_OR_NULL:
                spelled = spelled or [self._picked(_with_digits.decode(each)) for each in texts]
                fields[index] = [_as_text(each[index]) for each in spelled]
        return self.read(fields, lines)

    def _conversion_of(self, type_: ColumnType) -> Conversion:
        return _Text(type_) if type_.kind == "string" else Conversion(type_)

    def _reason(self, column: Column, conversion: Conversion, value: Any) -> str:
        reason = super()._reason(column, conversion, value)
        return reason + ", since it has half a surrogate pair" * isinstance(conversion, _Text)


def _as_text(value: Any) -> str | None:
    return None if value is None else str(value) if isinstance(value, str) else _as_json(value)


def _as_json(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        members = (f"{_as_json(key)}: {_as_json(each)}" for key, each in value.items())
        return f"{{{', '.join(members)}}}"
    return value if isinstance(value, _Digits) else json.dumps(value, ensure_ascii=False)
