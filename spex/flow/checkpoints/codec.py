"""Pieces as MessagePack. A value that it lacks is an array that starts with a tag.

The tags are part of the stored format: none may change its meaning.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import IO, Any

import msgpack

from spex.errors import ConversionError
from spex.flow.batch import Batch
from spex.flow.state import Pieces

_FEW_ROWS = 16


class _Columns(list[Any]):
    """A list of tuples of one length, turned on its side, which spares a call for each tuple."""


class Packed(bytes):
    """A piece that `pack` has packed already."""


def _turned(value: Any) -> Any:
    """The value with its long lists of tuples turned into `_Columns`."""
    if type(value) is tuple and len(value) < _FEW_ROWS:
        return tuple(map(_turned, value))
    if type(value) is not list or len(value) < _FEW_ROWS or type(value[0]) is not tuple:
        return value
    if not value[0] or set(map(type, value)) != {tuple}:
        return value
    try:
        return _Columns(map(_turned, map(list, zip(*value, strict=True))))
    except ValueError:  # The tuples differ in length.
        return value


def _of_batch(batch: Batch) -> list[Any]:
    width = len(batch[:1].rows[0]) if batch else 0
    columns = (list(batch.column(index)) for index in range(width))
    return [list(batch.times), list(batch.signs or ()), *columns]


def _to_batch(parts: list[Any]) -> Batch:
    times, signs, *columns = parts
    rows = list(zip(*columns, strict=True)) if columns else [()] * len(times)
    return Batch(times, rows, signs or None)


def _to_random(parts: list[Any]) -> Random:
    random = Random(0)
    random.setstate(tuple(parts))
    return random


_Kind = tuple[type, Callable[[Any], Any], Callable[[list[Any]], Any]]
_KINDS: dict[int, _Kind] = {
    1: (tuple, iter, tuple),
    2: (set, iter, set),
    3: (frozenset, iter, frozenset),
    4: (deque, lambda queue: [queue.maxlen, *queue], lambda parts: deque(parts[1:], parts[0])),
    5: (int, lambda number: [hex(number)], lambda parts: int(parts[0], 16)),  # beyond 64 bits
    6: (Decimal, lambda number: [str(number)], lambda parts: Decimal(parts[0])),
    7: (Fraction, Fraction.as_integer_ratio, lambda parts: Fraction(*parts)),
    8: (date, lambda day: [day.isoformat()], lambda parts: date.fromisoformat(*parts)),
    9: (datetime, lambda time: [time.isoformat()], lambda parts: datetime.fromisoformat(*parts)),
    10: (timedelta, lambda d: [d.days, d.seconds, d.microseconds], lambda parts: timedelta(*parts)),
    11: (Random, Random.getstate, _to_random),
    12: (Batch, _of_batch, _to_batch),
    13: (range, lambda steps: [steps.start, steps.stop, steps.step], lambda parts: range(*parts)),
    14: (_Columns, iter, lambda parts: list(zip(*parts, strict=True))),
}
_TAGS = {kind: (msgpack.ExtType(tag, b""), parts) for tag, (kind, parts, _) in _KINDS.items()}


def pack(piece: Any) -> bytes:
    if type(piece) is Packed:
        return piece
    packed: bytes = msgpack.packb(
        _turned(piece), default=_tagged, strict_types=True, unicode_errors="surrogatepass"
    )
    return packed


def unpacked(file: IO[bytes]) -> Pieces:
    yield from msgpack.Unpacker(file, max_buffer_size=0, **_UNPACKING)


def unpack(packed: bytes | bytearray) -> Any:
    return msgpack.unpackb(packed, **_UNPACKING)


def _tagged(value: Any) -> list[Any]:
    if type(value) not in _TAGS:
        raise ConversionError(
            f"a checkpoint cannot hold a value of the type {type(value).__name__}; "
            "give numbers, text, times, or tuples, lists and dicts of them"
        )
    tag, parts = _TAGS[type(value)]
    return [tag, *parts(value)]


def _untagged(items: list[Any]) -> Any:
    if items and type(items[0]) is msgpack.ExtType:
        return _KINDS[items[0].code][2](items[1:])
    return items


_UNPACKING = {"list_hook": _untagged, "strict_map_key": False, "unicode_errors": "surrogatepass"}
