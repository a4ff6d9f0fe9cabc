"""Exact cuts of a file, whatever the query: summarise each stretch apart, then chain them.

A summary has to guess where its stretch begins, and could do so inside a comment or CDATA. It
counts only if the one before ends exactly there. Otherwise it is made again from the true place.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from spex.cluster.files import InputFile, read_range
from spex.driver.parts import Place
from spex.errors import XMLError
from spex.source import formats
from spex.source.boundaries import PlainFile
from spex.source.charsets import UTF8
from spex.source.declarations import MAX_DECLARATION_BYTES
from spex.source.encoding import Transcoder

if TYPE_CHECKING:
    from spex.native._core import Skimmer

Span = tuple[int, int]

FILE_END = 1 << 62
_SINGLE_BYTE = ("iso8859-", "cp125", "koi8-")
_LONGEST_TAG = 16 << 20
_MOST_ANCESTORS = 256
_LOOK_AHEAD = 256 << 10


class Cut(NamedTuple):
    """A place right after a tag, and all that a reader must know there, as spans of the file."""

    position: int
    place: Place  # its offset counts UTF-8
    prolog: tuple[Span, ...]  # the XML declaration and the DOCTYPE in force
    ancestors: tuple[Span, ...]  # the start tags of the open elements

    def preamble(self, file: PlainFile) -> list[bytes]:
        return [read_range(file, *span) for span in (*self.prolog, *self.ancestors)]


class Change(NamedTuple):
    """What some bytes do to a reader's state. spex/native/splits/skimmer.hpp explains each."""

    end: int
    utf8_bytes: int
    newlines: int
    last_line_characters: int
    closed: int
    opened: tuple[Span, ...]
    declaration: Span | None
    doctype: Span | None

    def then(self, later: Change) -> Change:
        kept = len(self.opened) - later.closed
        return Change(
            later.end,
            self.utf8_bytes + later.utf8_bytes,
            self.newlines + later.newlines,
            later.last_line_characters + (0 if later.newlines else self.last_line_characters),
            self.closed + max(-kept, 0),
            self.opened[: max(kept, 0)] + later.opened,
            later.declaration or self.declaration,
            later.doctype or (None if later.declaration else self.doctype),
        )

    def as_cut(self) -> Cut:
        """Of a change that starts with the file."""
        place = Place(self.utf8_bytes, self.newlines + 1, self.last_line_characters + 1)
        prolog = tuple(span for span in (self.declaration, self.doctype) if span)
        return Cut(self.end, place, prolog, self.opened)


class Summary(NamedTuple):
    start: int
    to_cut: Change | None
    whole: Change | None  # None if no cut can follow: at the end, or after another encoding


class Stretch(NamedTuple):
    """It reaches from the first tag at or after `start` to the first at or after `stop`."""

    file: InputFile
    codec: str
    encoding: str | None  # the user's
    start: int
    stop: int

    def summarise(self, true_start: int | None = None) -> Summary | None:
        """None if it has no tag to start after."""
        from spex.native._core import Skimmer

        with self.file.opened() as file:
            start = self._guess_start(file) if true_start is None else true_start
            if start is None:
                return None
            skimmer = Skimmer(start, self.stop, _utf8_widths(self.codec))
            _skim(skimmer, file, start, FILE_END)
        declarations = skimmer.declarations()
        if declarations is None or any(
            _codec_after(each, self.encoding) != self.codec for each in declarations
        ):
            return Summary(start, None, None)
        to_cut = skimmer.to_cut()
        whole = Change(*skimmer.whole()) if skimmer.is_done() else None
        return Summary(start, Change(*to_cut) if to_cut else None, whole)

    def _guess_start(self, file: PlainFile) -> int | None:
        from spex.native._core import Skimmer

        if self.start == 0:
            return 0
        start = self.start
        ahead = read_range(file, start, min(self.stop, start + _LOOK_AHEAD))
        for opening, closing in ((b"<![CDATA[", b"]]>"), (b"<!--", b"-->")):
            if (closed := ahead.find(closing)) >= 0 and ahead.find(opening, 0, closed) < 0:
                start += closed
                break
        skimmer = Skimmer(start, start, b"")
        _skim(skimmer, file, start, self.stop + _LOOK_AHEAD)
        return Change(*skimmer.whole()).end if skimmer.is_done() else None


def stretches(file: InputFile, codec: str, encoding: str | None, size: int) -> Iterator[Stretch]:
    for start in range(0, file.size or 0, size):
        yield Stretch(file, codec, encoding, start, start + size)


def chain_summaries(summaries: Iterable[tuple[Stretch, Summary | None]]) -> Iterator[Cut]:
    """At most one cut for each stretch of one file. They are exact if it is well-formed."""
    state = Change(0, 0, 0, 0, 0, (), None, None)
    for stretch, summary in summaries:
        if state.end >= stretch.stop:
            continue
        if summary is None or summary.start != state.end:
            summary = stretch.summarise(state.end)
            assert summary is not None
        if summary.to_cut:
            at = state.then(summary.to_cut)
            if at.end and not at.closed and len(at.opened) <= _MOST_ANCESTORS:
                yield at.as_cut()
        if summary.whole is None:
            return
        state = state.then(summary.whole)


def plain_codec(file: InputFile, encoding: str | None) -> str | None:
    """Its codec, or None if the file is compressed, an archive or no XML."""
    with file.opened() as opened:
        head = read_range(opened, 0, MAX_DECLARATION_BYTES)
    if formats.recognise(head[: formats.HEAD_BYTES], complete=True) != formats.PLAIN:
        return None
    codec = _codec_after(head[: head.find(b">") + 1], encoding)
    is_markup = head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
    return codec if is_markup or not can_be_cut(codec) else None


def can_be_cut(codec: str) -> bool:
    """Whether markup is ASCII in it, and decoding can start after any tag."""
    return codec == UTF8 or codec.startswith(_SINGLE_BYTE)


def _skim(skimmer: Skimmer, file: PlainFile, start: int, end: int) -> None:
    unused = b""
    for chunk in file.chunks(start, end):
        data = unused + chunk if unused else chunk
        unused = bytes(data[skimmer.feed(data) :])
        if skimmer.is_done() or len(unused) > _LONGEST_TAG:
            return


def _transcoder(encoding: str | None) -> Transcoder:
    return Transcoder(encoding, strict=False, recover=True, warn=lambda message: None)


def _codec_after(start: bytes, encoding: str | None) -> str:
    transcoder = _transcoder(encoding)
    try:
        for _ in transcoder.feed(start + b" " * 4):  # It judges no fewer bytes.
            pass
    except XMLError:
        return "an unknown encoding"
    return transcoder.codec


@lru_cache
def _utf8_widths(codec: str) -> bytes:
    if codec == UTF8:
        return b""
    transcoder = _transcoder(codec)
    list(transcoder.feed(b"<a/>"))
    return bytes(sum(map(len, transcoder.feed(bytes([byte])))) for byte in range(256))
