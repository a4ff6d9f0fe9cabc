"""Finding places to cut a plain file without parsing it: see spex/native/splits/skimmer.hpp."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from spex.source.charsets import UTF8, XML_1_1
from spex.source.cut import Cut, Excerpt, InputPlace
from spex.source.encoding import Transcoder
from spex.source.plain_file import FILE_END, PlainFile

if TYPE_CHECKING:
    from spex.native._core import Skimmer

Span = tuple[int, int]

MOST_ANCESTORS = 256
_SINGLE_BYTE = ("iso8859-", "cp125", "koi8-")
_LONGEST_TAG = 16 << 20
_LOOK_AHEAD = 256 << 10


class Stride(NamedTuple):
    """What some bytes do to a reader's state. The default is that of no bytes."""

    end: int = 0
    utf8_bytes: int = 0
    newlines: int = 0
    last_line_characters: int = 0
    closed: int = 0
    opened: tuple[Span, ...] = ()
    declaration: Span | None = None
    doctype: Span | None = None

    def then(self, later: Stride) -> Stride:
        kept = len(self.opened) - later.closed
        return Stride(
            later.end,
            self.utf8_bytes + later.utf8_bytes,
            self.newlines + later.newlines,
            later.last_line_characters + (0 if later.newlines else self.last_line_characters),
            self.closed + max(-kept, 0),
            self.opened[: max(kept, 0)] + later.opened,
            later.declaration or self.declaration,
            later.doctype or (None if later.declaration else self.doctype),
        )

    def as_cut(self, excerpt: Callable[[int, int], Excerpt]) -> Cut | None:
        """The cut at the end of this stride, which must start where the file does."""
        if not self.end or self.closed or len(self.opened) > MOST_ANCESTORS:
            return None
        place = InputPlace(self.utf8_bytes, self.newlines + 1, self.last_line_characters + 1)
        prolog = tuple(excerpt(*span) for span in (self.declaration, self.doctype) if span)
        return Cut(self.end, place, prolog, tuple(excerpt(*span) for span in self.opened))


def can_be_cut(codec: str) -> bool:
    """Whether markup is ASCII in this codec, and decoding can start after any tag."""
    return codec == UTF8 or (codec.startswith(_SINGLE_BYTE) and not codec.endswith(XML_1_1))


def skim(file: PlainFile, start: int, stop: int, codec: str = UTF8, end: int = FILE_END) -> Skimmer:
    """Skims through the first tag that starts at `stop` or later, but not beyond `end`."""
    from spex.native._core import Skimmer

    skimmer, unused = Skimmer(start, stop, _utf8_widths(codec)), b""
    middle = min(max(start, stop), end)  # Remote requests grow, and little is needed after it.
    for chunk in chain(file.chunks(start, middle), file.chunks(middle, end)):
        data = unused + chunk if unused else chunk
        unused = bytes(data[skimmer.feed(data) :])
        if skimmer.is_done() or len(unused) > _LONGEST_TAG:
            break
    return skimmer


def guess_tag_end(file: PlainFile, start: int, stop: int, beyond: int = _LOOK_AHEAD) -> int | None:
    """The end of the first tag from `start` on, unless that lies in a long comment or CDATA."""
    ahead = file.excerpt(start, min(stop, start + _LOOK_AHEAD)).content
    for opening, closing in ((b"<![CDATA[", b"]]>"), (b"<!--", b"-->")):
        if (closed := ahead.find(closing)) >= 0 and ahead.find(opening, 0, closed) < 0:
            start += closed
            break
    skimmer = skim(file, start, start, end=stop + beyond)
    return Stride(*skimmer.whole()).end if skimmer.is_done() else None


def place_after(file: PlainFile, cut: Cut, end: int, codec: str) -> InputPlace:
    from spex.native._core import Ruler

    ruler = Ruler(_utf8_widths(codec), *cut.place)
    for chunk in file.chunks(cut.position, end):
        ruler.feed(chunk)
    return InputPlace(*ruler.place())


def lenient_transcoder(encoding: str | None) -> Transcoder:
    return Transcoder(encoding, strict=False, recover=True, warn=lambda message: None)


@lru_cache
def _utf8_widths(codec: str) -> bytes:
    if codec == UTF8:
        return b""
    transcoder = lenient_transcoder(codec)
    list(transcoder.feed(b"<a/>"))
    return bytes(sum(map(len, transcoder.feed(bytes([byte])))) for byte in range(256))
