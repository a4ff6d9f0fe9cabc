"""The sinks of `--pretty`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from typing import TYPE_CHECKING, ClassVar

from spex.driver.query_sinks import Lines, Nodes
from spex.driver.sink import Sink, Warn
from spex.output.indenting import Indenter, Indenting, indent, indented
from spex.output.lines import format_matches, line_start, paint_xml
from spex.plan.nodes import COMMENT, INSTRUCTION, PARENTS
from spex.source.spool import Spool

if TYPE_CHECKING:
    from spex.engine import Pass
    from spex.options import Delivery

_PIECE_BYTES = 128 << 10
_NUMBER_BYTES = 24  # of a line, with its colon


def pretty_sink(result_kinds: int, engine: str, color: bool, terminator: bytes) -> Sink[bytes]:
    """Lines do not tell an element from a value that looks like one."""
    if result_kinds & ~(PARENTS | COMMENT | INSTRUCTION):
        return _OfMatches(engine, color)
    return _OfLines(engine, color, terminator)


def indenter_of(engine: str) -> Callable[[], Indenting]:
    if engine == "python":
        return Indenter
    from spex.native import _core

    return _core.Indenter


class _OfLines(Sink[bytes]):
    delivers: ClassVar = {"terminator": b"\0"}  # which XML cannot hold

    def __init__(self, engine: str, color: bool, terminator: bytes) -> None:
        self._engine, self._color, self._terminator = engine, color, terminator

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Sink[bytes]:
        sink = copy(self)
        sink._spool, sink._lines = Spool(delivery.max_memory), delivery
        sink._start = 0
        sink._label_bytes = 0 if delivery.label is None else len(delivery.label.encode()) + 1
        return sink

    _spool: Spool
    _lines: Delivery
    _start: int  # of the result that is not complete
    _label_bytes: int

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[bytes]:
        indenter = indenter_of(self._engine)
        for batch in Lines().take(engine_pass, may_wait):
            *results, rest = batch.split(b"\0")
            if results and self._start < self._spool.end:
                self._spool.append(results.pop(0))
                yield from self._spooled()
            out: list[bytes] = []
            for result in results:
                head, size = self._head(result)
                out += head, self._painted(indent(result[size:], indenter())), self._terminator
            if out:
                yield b"".join(out)
            self._spool.append(rest)

    def _spooled(self) -> Iterator[bytes]:
        spool, start = self._spool, self._start
        head, size = self._head(spool.read(start, start + self._label_bytes + _NUMBER_BYTES))

        def pieces() -> Iterator[bytes]:
            for at in range(start + size, spool.end, _PIECE_BYTES):
                yield spool.read(at, at + _PIECE_BYTES)

        yield head
        yield from map(self._painted, indented(pieces, indenter_of(self._engine)()))
        yield self._terminator
        self._start = spool.end
        spool.release(spool.end)

    def _head(self, result: bytes) -> tuple[bytes, int]:
        """The label and the line number as they are printed, and their size in the result."""
        size = label = self._label_bytes
        if self._lines.line_numbers:
            size = result.index(b":", label) + 1
        if not self._color:
            return result[:size], size
        line = int(result[label : size - 1]) if size > label else 0
        return line_start(self._lines, line, color=True).encode(), size

    def _painted(self, xml: bytes) -> bytes:
        """A piece may end inside a character, which Latin-1 passes through."""
        return paint_xml(xml.decode("latin-1")).encode("latin-1") if self._color else xml


class _OfMatches(Sink[bytes]):
    delivers: ClassVar = {"format": "matches"}

    def __init__(self, engine: str, color: bool, lines: Delivery | None = None) -> None:
        self._engine, self._color, self._lines = engine, color, lines

    def attached(self, engine_pass: Pass, delivery: Delivery, warn: Warn) -> Sink[bytes]:
        return _OfMatches(self._engine, self._color, delivery._replace(format="plain"))

    def take(self, engine_pass: Pass, may_wait: bool) -> Iterator[bytes]:
        assert self._lines is not None
        indenter = indenter_of(self._engine)
        for matches in Nodes().take(engine_pass, may_wait):
            for match in matches:
                if match.kind in ("element", "document"):
                    match.xml = indent(match.xml.encode(), indenter()).decode()
            yield format_matches(matches, self._lines, color=self._color)
