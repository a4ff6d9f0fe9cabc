"""A part that expands XInclude. It reads the results of a pass over each included file."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from spex.driver.events import Closed, Event, Events, Warned
from spex.driver.job import Job
from spex.driver.part import Part
from spex.driver.query_sinks import Lines, Nodes
from spex.errors import LimitError, QueryError, XMLError
from spex.options import Delivery
from spex.output.markup import escape_text
from spex.plan import compile_query
from spex.source.characters import FORBIDDEN, is_name
from spex.source.charsets import MARK, find_codec
from spex.source.chunks import CHUNK_BYTES, as_source_error
from spex.source.dtd.files import Location, Missing, Unreadable, find_content
from spex.source.includes import Include, IncludeFailure, IncludeFinder

if TYPE_CHECKING:
    from spex.plan import Compiled
    from spex.source.chunks import Chunk

_MOST_NESTED = 32
_FREE_BYTES = 8 << 20
_COST_OF_INCLUDING = 1024  # Starting a pass takes time, so a bomb of tiny files is charged more.
_END = b"\0"  # of each included node
_ELEMENT_SCHEME = re.compile(r"element\(([^/()]*)((?:/[1-9]\d*)*)\)")
_XPATH_SCHEME = re.compile(r"(?s)((?:xmlns\([^=()]+=[^()]*\)\s*)*)(?:xpointer|xpath1)\((.*)\)")


class _Ledger:
    """What a document and all that it includes have cost. A file is input only once."""

    def __init__(self) -> None:
        self.input_bytes = self.included_bytes = 0
        self.paths: set[str] = set()


class IncludingPart(Part):
    def __init__(
        self, job: Job[Any], name: str | None, folder: str | None, charset: str | None = None
    ) -> None:
        super().__init__(job, name, folder, charset)
        if self._tap or job.engine.name == "live":  # Both find their way in the input by offsets.
            raise ValueError("xinclude serves neither editing nor a set of queries that can change")
        self._engine = job.engine.name
        self._finder = IncludeFinder(self._reading, self._warnings.append)
        self._location = Location(folder, folder) if folder else None
        self._around: tuple[str, ...] = ()  # the files that are being included
        self._ledger = _Ledger()
        self._added_lines = 0  # by which the pass has not yet been corrected

    def _feed(self, piece: Chunk) -> Events:
        self._ledger.input_bytes += 0 if self._around else len(piece)
        return self._use(self._finder.feed(piece))

    def _feed_end(self) -> Events:
        for piece in self._transcoder.close():
            yield from self._feed(piece)
        yield from self._use(self._finder.feed(b"", final=True))
        self.engine_pass.close()

    def _use(self, steps: Iterable[bytes | Include | IncludeFailure]) -> Events:
        for step in steps:
            if isinstance(step, IncludeFailure):
                raise _refusal(*step)
            if isinstance(step, Include):
                yield from self._include(step)
            else:
                self._feed_own(step)
            if self._has_enough():
                return

    def _feed_own(self, text: bytes) -> None:
        """A pass takes a new line number only right after markup."""
        engine_pass, finder, done = self.engine_pass, self._finder, 0
        while self._added_lines != finder.dropped_lines:
            if engine_pass.is_after_markup():
                offset, line, column = engine_pass.place()
                line += finder.dropped_lines - self._added_lines
                engine_pass.resume(offset, line, column, engine_pass.expansion()[0])
                self._added_lines = finder.dropped_lines
            elif end := text.find(b">", done) + 1:
                engine_pass.feed(text[done:end])
                done = end
            else:
                break
        engine_pass.feed(text[done:])

    def _include(self, include: Include) -> Events:
        try:
            if not include.href:
                raise Unreadable("a part of the same document cannot be included in one pass")
            path, location = find_content(include.href, self._location, self._reading)
            self._charge(include, path)
            with open(path, "rb") as file:
                chunks = iter(partial(file.read, CHUNK_BYTES), b"")
                parse = include.attributes.get("parse", "xml")
                if parse not in ("xml", "text"):
                    raise Unreadable(f"parse is 'xml' or 'text', not {parse!r}")
                if parse == "xml":
                    pieces = self._xml(include, path, location, chunks)
                else:
                    pieces = _text(include, chunks)
                for piece in pieces:
                    self._added_lines += piece.count(b"\n")
                    self.engine_pass.feed(piece)
                    yield from self._ready(may_wait=True)
        except Missing as why:
            self._finder.fall_back(include, str(why))
        except Unreadable as why:
            raise _refusal(include, str(why)) from None
        except OSError as error:
            raise _refusal(include, f"reading it failed ({as_source_error(error)})") from None

    def _charge(self, include: Include, path: str) -> None:
        ledger, size, factor = self._ledger, os.path.getsize(path), self._reading.max_expansion
        ledger.input_bytes += 0 if path in ledger.paths else size
        ledger.included_bytes += size + _COST_OF_INCLUDING
        ledger.paths.add(path)
        if ledger.included_bytes > max(_FREE_BYTES, factor * ledger.input_bytes):
            raise LimitError(
                f"includes expand beyond the limit of {factor} times the input;"
                " raise it with --max-expansion",
                include.line,
            )

    def _xml(
        self, include: Include, path: str, location: Location, chunks: Iterable[bytes]
    ) -> Iterator[bytes]:
        if path in self._around:
            raise Unreadable("it leads to a file that includes itself")
        if len(self._around) == _MOST_NESTED:
            raise Unreadable(f"includes are nested over the limit of {_MOST_NESTED}")
        pointer = include.attributes.get("xpointer")
        lines = Delivery(
            format="plain", terminator=_END, max_memory=self._settings.delivery.max_memory
        )
        settings = self._settings._replace(
            reading=self._settings.reading._replace(dtd=None),
            delivery=lines._replace(format="matches") if pointer else lines,
            encoding=None,
            with_filename=False,
        )
        job: Job[Any] = Job(_plan(pointer), self._engine, Nodes() if pointer else Lines(), settings)
        name = os.path.join(os.path.dirname(self._name or ""), include.href)
        part = IncludingPart(job, name, location.folder)
        part._location, part._ledger, part._around = location, self._ledger, (*self._around, path)
        nodes = self._nodes(part, chunks)
        if include.has_default_namespace:
            nodes = _without_default_namespace(nodes)
        piece = None
        for piece in nodes:
            yield piece.replace(_END, b"")
        if piece is None:
            raise Missing(f"{pointer!r} selects nothing in it")

    def _nodes(self, part: Part, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """The nodes that a part selects, as XML, each followed by `_END`."""
        with closing(part.whole(part.feed(chunks), part.close())) as events:
            for event in events:
                if isinstance(event, Warned):
                    self._warnings.append(f"{part._name}: {event.message}")
                elif isinstance(event, Closed) and event.failure:
                    raise event.failure
                elif isinstance(event, bytes):
                    yield event
                elif not isinstance(event, Event):
                    if any(match.kind in ("attribute", "namespace") for match in event):
                        raise Unreadable("an attribute or a namespace cannot be included")
                    yield b"".join(match.xml.encode() + _END for match in event)


@lru_cache(maxsize=64)
def _plan(pointer: str | None) -> Compiled:
    if not pointer:
        return compile_query("/node()")
    steps = _ELEMENT_SCHEME.fullmatch(f"element({pointer})" if is_name(pointer) else pointer)
    if steps and (is_name(steps[1]) or (not steps[1] and steps[2])):
        start = f"id('{steps[1]}')" if steps[1] else ""
        return compile_query(start + re.sub(r"\d+", r"*[\g<0>]", steps[2]))
    if not (scheme := _XPATH_SCHEME.fullmatch(pointer)):
        raise Unreadable(f"{pointer!r} is no ID, element() or xpointer()")
    namespaces = dict(re.findall(r"xmlns\(\s*([^=\s]+)\s*=\s*([^()]*)\)", scheme[1]))
    try:
        plan = compile_query(re.sub(r"\^([()^])", r"\1", scheme[2]), namespaces=namespaces)
    except QueryError as error:
        raise Unreadable(f"its xpointer is wrong: {error}") from None
    if plan.result_type != "node-set":
        raise Unreadable(f"{pointer!r} gives no nodes")
    return plan


def _without_default_namespace(nodes: Iterable[bytes]) -> Iterator[bytes]:
    """An included element must not take on its new parent's default namespace.

    Results escape ">" in values, so the first one ends the start tag.
    """
    head: bytes | None = b""  # of a node, until it tells whether it declares one
    for batch in nodes:
        for part in filter(None, re.split(b"(%b)" % _END, batch)):
            if part == _END:
                part, head = (head or b"") + part, b""
            elif head is not None:
                head += part
                if b">" not in head:
                    continue
                part, head = (
                    re.sub(rb'\A<[^!?][^ />]*+(?![^>]* xmlns=")', rb'\g<0> xmlns=""', head),
                    None,
                )
            yield part


def _text(include: Include, chunks: Iterable[bytes]) -> Iterator[bytes]:
    name = include.attributes.get("encoding", "utf-8")
    if not (codec := find_codec(name)):
        raise Unreadable(f"the encoding {name!r} is unknown")
    decoder = codecs.getincrementaldecoder("utf-8-sig" if codec == "utf-8" else codec)(MARK)
    for chunk in chain(chunks, [b""]):
        try:
            text = decoder.decode(chunk, not chunk)
        except UnicodeError as error:  # UTF-16 without a byte order mark
            raise Unreadable(str(error)) from None
        if FORBIDDEN.search(text):
            raise Unreadable(f"it has a forbidden character, or a byte that is not valid {name}")
        yield escape_text(text).replace("\n", "&#10;").encode()


def _refusal(include: Include, reason: str) -> XMLError:
    return XMLError(f"{include.href!r} is not included because {reason}", include.line)
