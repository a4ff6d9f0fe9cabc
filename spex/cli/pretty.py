"""The sinks of `--pretty`."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, ClassVar

from spex.driver.query_sinks import Lines, Nodes
from spex.driver.sink import Sink, Warn
from spex.output.indenting import indent, indented, verbatim_elements
from spex.output.lines import format_matches
from spex.plan.nodes import PARENTS
from spex.source.spool import Spool

if TYPE_CHECKING:
    from spex.engine import Pass
    from spex.options import Delivery

_PIECE_BYTES = 128 << 10


def pretty_sink(result_kinds: int, color: bool, terminator: bytes) -> Sink[bytes]:
    """Lines do not tell an element from a text that looks like one, and have no colour."""
    return _OfMatches(color) if color or result_kinds & ~PARENTS else _OfLines(terminator)


class _OfLines(Sink[bytes]):
    delivers: ClassVar = {"terminator": b"\0"}  # which XML cannot hold

    def __init__(self, terminator: bytes) -> None:
        self._terminator = terminator

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Sink[bytes]:
        sink = copy(self)
        sink._spool = Spool(delivery.max_memory)
        sink._start = 0
        sink._label_bytes = 0 if delivery.label is None else len(delivery.label.encode()) + 1
        return sink

    _spool: Spool
    _start: int  # of the result that is not complete
    _label_bytes: int

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[bytes]:
        label = self._label_bytes
        for batch in Lines().take(engine_pass, may_wait):
            *results, rest = batch.split(b"\0")
            if results and self._start < self._spool.end:
                self._spool.append(results.pop(0))
                yield from self._spooled()
            if results:
                yield b"".join(x[:label] + indent(x[label:]) + self._terminator for x in results)
            self._spool.append(rest)

    def _spooled(self) -> Iterator[bytes]:
        spool, start = self._spool, self._start + self._label_bytes

        def pieces() -> Iterator[bytes]:
            return (
                spool.read(at, at + _PIECE_BYTES) for at in range(start, spool.end, _PIECE_BYTES)
            )

        yield spool.read(self._start, start)
        yield from indented(pieces(), verbatim_elements(pieces()))
        yield self._terminator
        self._start = spool.end
        spool.release(spool.end)


class _OfMatches(Sink[bytes]):
    delivers: ClassVar = {"format": "matches"}

    def __init__(self, color: bool, lines: Delivery | None = None) -> None:
        self._color, self._lines = color, lines

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Sink[bytes]:
        return _OfMatches(self._color, delivery._replace(format="plain"))

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[bytes]:
        assert self._lines is not None
        for matches in Nodes().take(engine_pass, may_wait):
            for match in matches:
                if match.kind in ("element", "document"):
                    match.xml = indent(match.xml.encode()).decode()
            yield format_matches(matches, self._lines, color=self._color)
