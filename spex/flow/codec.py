"""State as MessagePack, for checkpoints and for what spills. A value that MessagePack lacks is an
array that starts with a tag.

The tags are part of the stored format: none may change its meaning. spex/native/bind/codec.cpp has
the twins of the kernels.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from operator import getitem
from random import Random
from typing import IO, Any, TypeAlias

from spex.errors import ConversionError, SourceError
from spex.flow.batch import Batch
from spex.flow.kernels import kernel
from spex.flow.state import Pieces

Tagged: TypeAlias = tuple[int, Iterable[Any]]  # a tag, and the parts of a value
Split: TypeAlias = Callable[[Any], Tagged]
Build: TypeAlias = Callable[[int, Sequence[Any]], Any]
PICKLED = 127  # the tag of a pickle, which no checkpoint may have, since loading it runs code
_TOO_DEEP = (ValueError, RecursionError)


class Packed(bytes):
    """A piece that is packed already."""


def _of_batch(batch: Batch) -> list[Any]:
    width = len(batch[:1].rows[0]) if batch else 0
    columns = (list(batch.column(index)) for index in range(width))
    return [list(batch.times), list(batch.signs or ()), *columns]


def _to_batch(parts: Sequence[Any]) -> Batch:
    times, signs, *columns = parts
    rows = list(zip(*columns, strict=True)) if columns else [()] * len(times)
    return Batch(times, rows, signs or None)


def _of_datetime(time: datetime) -> list[Any]:
    """Its text has only the offset, which a named zone changes in summer."""
    from zoneinfo import ZoneInfo

    zone = time.tzinfo.key if isinstance(time.tzinfo, ZoneInfo) else None
    return [time.isoformat(), zone, time.fold] if zone or time.fold else [time.isoformat()]


def _to_datetime(parts: Sequence[Any]) -> datetime:
    from zoneinfo import ZoneInfo

    time, (zone, fold) = datetime.fromisoformat(parts[0]), parts[1:] or (None, 0)
    return time.replace(tzinfo=ZoneInfo(zone) if zone else time.tzinfo, fold=fold)


def _to_random(parts: Sequence[Any]) -> Random:
    random = Random(0)
    random.setstate(tuple(parts))
    return random


_Kind = tuple[type, Callable[[Any], Any], Callable[[Sequence[Any]], Any]]
_COLUMNS = 14  # a list of tuples, turned on its side; stored checkpoints may have it


@cache
def _kinds() -> dict[int, _Kind]:
    from fractions import Fraction  # slow to import, and most runs pack nothing

    return {
        1: (tuple, iter, tuple),
        2: (set, iter, set),
        3: (frozenset, iter, frozenset),
        4: (deque, lambda queue: [queue.maxlen, *queue], lambda parts: deque(parts[1:], parts[0])),
        5: (int, lambda number: [hex(number)], lambda parts: int(parts[0], 16)),  # beyond 64 bits
        6: (Decimal, lambda number: [str(number)], lambda parts: Decimal(parts[0])),
        7: (Fraction, Fraction.as_integer_ratio, lambda parts: Fraction(*parts)),
        8: (date, lambda day: [day.isoformat()], lambda parts: date.fromisoformat(*parts)),
        9: (datetime, _of_datetime, _to_datetime),
        10: (
            timedelta,
            lambda d: [d.days, d.seconds, d.microseconds],
            lambda parts: timedelta(*parts),
        ),
        11: (Random, Random.getstate, _to_random),
        12: (Batch, _of_batch, _to_batch),
        13: (
            range,
            lambda steps: [steps.start, steps.stop, steps.step],
            lambda parts: range(*parts),
        ),
    }


@cache
def _tags() -> dict[type, tuple[int, Callable[[Any], Any]]]:
    return {kind: (tag, parts) for tag, (kind, parts, _) in _kinds().items()}


@kernel
def packed(value: Any, split: Split) -> bytes:
    """Of whole numbers from 0 on, and of like tuples of them, the bytes keep the order."""
    import msgpack

    def tagged(value: Any) -> list[Any]:
        tag, parts = split(value)
        return [msgpack.ExtType(tag, b""), *map(exact, parts)]

    def exact(value: Any) -> Any:
        """The library would take a bytearray for bytes."""
        if (kind := type(value)) is list:
            return list(map(exact, value))
        if kind is dict:
            return dict(zip(value, map(exact, value.values()), strict=True))
        return tagged(value) if kind is bytearray else value

    data: bytes = msgpack.packb(
        exact(value), default=tagged, strict_types=True, unicode_errors="surrogatepass"
    )
    return data


@kernel
def packed_until(values: list[Any], split: Split, size: int) -> list[bytes]:
    """The first values, each packed, until their bytes pass a size."""
    done: list[bytes] = []
    while len(done) < len(values) and size >= 0:
        done.append(packed(values[len(done)], split))
        size -= len(done[-1])
    return done


@kernel
def unpacked(data: bytes | bytearray, build: Build) -> Any:
    import msgpack

    def untagged(items: list[Any]) -> Any:
        is_tagged = items and type(items[0]) is msgpack.ExtType
        return build(items[0].code, items[1:]) if is_tagged else items

    return msgpack.unpackb(
        data, list_hook=untagged, strict_map_key=False, unicode_errors="surrogatepass"
    )


def pack(piece: Any) -> bytes:
    """A piece as a checkpoint has it."""
    try:
        return piece if type(piece) is Packed else packed(piece, split_piece)
    except _TOO_DEEP:
        raise ConversionError(
            "a checkpoint cannot hold a value that contains itself, or is hundreds of levels deep"
        ) from None


def read_pieces(file: IO[bytes]) -> Pieces:
    """The library only finds where each piece ends, since it would call Python for each tuple."""
    import msgpack

    first = start = file.tell()
    scanner = msgpack.Unpacker(file, max_buffer_size=0)
    while True:
        try:
            scanner.skip()
        except msgpack.OutOfData:
            return
        ahead, end = file.tell(), first + scanner.tell()
        file.seek(start)
        piece, start = unpacked(file.read(end - start), build_piece), end
        file.seek(ahead)
        yield piece


def split_piece(value: Any) -> Tagged:
    if type(value) not in _tags():
        raise ConversionError(
            f"a checkpoint cannot hold a value of the type {type(value).__name__}; "
            "give numbers, text, times, or tuples, lists and dicts of them"
        )
    tag, parts = _tags()[type(value)]
    return tag, parts(value)


def build_piece(tag: int, parts: Sequence[Any]) -> Any:
    return list(zip(*parts, strict=True)) if tag == _COLUMNS else _kinds()[tag][2](parts)


def pack_some(values: list[Any], split: Split, size: int = 0) -> list[bytes]:
    try:
        return packed_until(values, split, size)
    except _TOO_DEEP:  # A list or a dict contains itself, which only a pickle can say.
        return packed_until(list(map(_for_pickle, values)), split, size)


class _Whole:
    """A value that is pickled, and comes back without this wrapping."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return getitem, ([self._value], 0)


def _for_pickle(value: Any, levels: int = 2) -> Any:
    """Leaves the stamps and the shape of a join's result, which the sorter reads as bytes."""
    if levels and type(value) is tuple:
        return tuple(_for_pickle(each, levels - 1) for each in value)
    return value if type(value) in (int, float) else _Whole(value)


def split_any(value: Any) -> Tagged:
    """For files of this process alone. A datetime may have a zone of any class."""
    if type(value) in _tags() and type(value) is not datetime:
        return split_piece(value)
    import pickle

    try:
        return PICKLED, [pickle.dumps(value, pickle.HIGHEST_PROTOCOL)]
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
        raise SourceError(f"a value cannot spill to disk: {error}; raise max_memory") from None


def build_any(tag: int, parts: Sequence[Any]) -> Any:
    if tag != PICKLED:
        return build_piece(tag, parts)
    import pickle

    return pickle.loads(parts[0])
