"""The join of two streams on one level: by key, within a window.

Both streams come with their elements framed, as `mark` in spex/network/creeks.py writes them. Each
element of the first gets its partners as last children. The other stream is read only as far as the
window of that element reaches, and what the window has left behind is forgotten.
"""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spex.creeks.operators import Join
from spex.errors import ConversionError, LimitError
from spex.output.times import format_alone, read_time
from spex.plan.values import to_number

_ELEMENT_BYTES = 300  # roughly, besides the XML
_NAME = re.compile(rb"<([^ />]+)")
_DEFAULT_NAMESPACE = re.compile(rb' xmlns="([^"]*)"')


class Framed(NamedTuple):
    key: bytes  # empty if the attribute is missing
    time: float
    inherited: bytes
    xml: bytes

    def default_namespace(self) -> bytes | None:
        found = _DEFAULT_NAMESPACE.search(self.inherited + self.xml[: self.xml.index(b">")])
        return found[1] if found else None


class _Unframer:
    """Takes the framed elements of one stream out of its bytes."""

    def __init__(self, join: Join, side: int, max_memory: int) -> None:
        self._join, self._max_memory = join, max_memory
        self._time = join.times[side] if join.times else None
        self._stream = ("first", "second")[side]
        self._fields: list[bytes] | None = None  # of the element that is open
        self._unfinished = bytearray()
        self._count = 0
        self._format = "" if join.has_unit else "s"  # of plain numbers; the first one decides
        self.latest = -math.inf

    def feed(self, data: bytes) -> Iterator[bytes | Framed]:
        *finished, rest = data.split(b"\0")
        for piece in finished:
            if self._fields is None:
                self._fields = []
                yield piece
                continue
            self._fields.append(bytes(self._unfinished) + piece)
            self._unfinished.clear()
            if len(self._fields) == 4:
                key, time, inherited, xml = self._fields
                self._fields = None
                yield Framed(key, self._checked_time(time.decode()), inherited, xml)
        if self._fields is None:
            yield rest
        else:
            self._unfinished += rest
            _check_memory(len(self._unfinished), self._max_memory, f"one element of {self._join}")

    def _checked_time(self, text: str) -> float:
        self._count += 1
        time = self._seconds(text.strip()) if self._time else float(self._count)
        if not time >= self.latest:
            problem = (
                "is no number of seconds and no ISO 8601 time"
                if math.isnan(time)
                else "lies before the one before it, and a window needs them in order"
            )
            raise ConversionError(
                f"element {self._count} of the join's {self._stream} stream:"
                f" {self._time} = {text!r} {problem}"
            )
        self.latest = time
        return time

    def _seconds(self, text: str) -> float:
        """A time as seconds, or NaN. As in a CAST of SQL, 20250106 is a date."""
        if math.isfinite(number := to_number(text)):
            self._format = self._format or format_alone(text)
            if self._format == "s":
                return number
        try:
            return read_time(text, self._format or "s").microseconds() / 1e6
        except ValueError:
            return math.nan


class Joiner:
    def __init__(self, join: Join, other: Iterable[bytes], max_memory: int) -> None:
        self._join, self._max_memory = join, max_memory
        self._ours, theirs = _Unframer(join, 0, max_memory), _Unframer(join, 1, max_memory)
        self._others = (
            each for data in other for each in theirs.feed(data) if isinstance(each, Framed)
        )
        self._theirs = theirs
        self._has_ended = False
        self._window: deque[Framed] = deque()
        self._by_key: dict[bytes, deque[Framed]] = {}
        self._held = self.peak_held_bytes = 0
        self._skips_line_end = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        """The joined XML. What is known is handed over before the other stream is waited for."""
        ready = bytearray()
        for each in self._ours.feed(data):
            if isinstance(each, bytes):
                ready += each.removeprefix(b"\n") if self._skips_line_end else each
                self._skips_line_end &= not each
                continue
            if self._is_behind(each.time) or len(ready) > 1 << 20:
                yield bytes(ready)
                ready.clear()
            joined = self._joined(each)
            ready += joined
            self._skips_line_end = not joined and self._join.level == 1
        yield bytes(ready)

    def _is_behind(self, time: float) -> bool:
        # Times can repeat, so only a later one shows that the window is complete.
        reach, latest = time + self._join.window, self._theirs.latest
        return not self._has_ended and (latest <= reach if self._join.times else latest < reach)

    def _joined(self, element: Framed) -> bytes:
        earliest, latest = element.time - self._join.window, element.time + self._join.window
        self._forget_before(earliest)
        while self._is_behind(element.time):
            if (other := next(self._others, None)) is None:
                self._has_ended = True
            elif other.key and other.time >= earliest:
                self._remember(other)
        partners = [each for each in self._by_key.get(element.key, ()) if each.time <= latest]
        if not partners:
            return element.xml if self._join.keeps_unmatched else b""
        has_default = bool(element.default_namespace())
        children = b"".join(_standing_alone(each, has_default) for each in partners)
        end_tag = b"</%s>" % _name(element.xml)
        if element.xml.endswith(b"/>"):
            return element.xml[:-2] + b">" + children + end_tag
        return element.xml[: -len(end_tag)] + children + end_tag

    def _remember(self, element: Framed) -> None:
        self._window.append(element)
        self._by_key.setdefault(element.key, deque()).append(element)
        self._held += _ELEMENT_BYTES + len(element.xml)
        if self._held > self.peak_held_bytes:
            self.peak_held_bytes = self._held
            _check_memory(self._held, self._max_memory, "the window of the join")

    def _forget_before(self, time: float) -> None:
        while self._window and self._window[0].time < time:
            element = self._window.popleft()
            self._held -= _ELEMENT_BYTES + len(element.xml)
            same_key = self._by_key[element.key]
            same_key.popleft()
            if not same_key:
                del self._by_key[element.key]


def _standing_alone(element: Framed, under_default_namespace: bool) -> bytes:
    declarations = element.inherited
    if under_default_namespace and element.default_namespace() is None:
        declarations += b' xmlns=""'
    if not declarations:
        return element.xml
    name_end = 1 + len(_name(element.xml))
    return element.xml[:name_end] + declarations + element.xml[name_end:]


def _name(xml: bytes) -> bytes:
    found = _NAME.match(xml)
    assert found
    return found[1]


def _check_memory(held: int, max_memory: int, cause: str) -> None:
    if held > max_memory:
        raise LimitError(
            f"memory limit of {max_memory:,} bytes passed by {cause};"
            " raise it with --max-memory (max_memory= in Python)"
        )
