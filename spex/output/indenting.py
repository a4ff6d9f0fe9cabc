"""Indents results that are XML in its one spelling, by two spaces.

Whether an element has mixed content shows only at its end. So a result is read twice: first to
note the elements that must stay as they are, at a bit each, and then to write it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

_BLANKS = b" \t\n"
_PRESERVE = b' xml:space="preserve"'
# In this spelling, "<" and ">" stand in no text and in no value. A leaf needs no second look.
_TOKEN = re.compile(
    rb"(?s)([^<]*+)(?:"
    rb"(<[^/!?][^>]*+(?:(?<=/)>|>[^<]*+</[^>]*+>)|<!--.*?-->|<\?.*?\?>)"
    rb"|(<[^/!?][^>]*+>)|(</[^>]*+>)|(<.*)|\Z)"
)
Tokens = list[tuple[bytes, bytes, bytes, bytes, bytes]]  # text, and one of: leaf, start, end, rest


def _tokens(pieces: Iterable[bytes]) -> Iterator[Tokens]:
    rest: list[bytes] = []
    size = 0
    for piece in pieces:
        rest.append(piece)
        if (size := size - len(piece)) < 0:  # Markup that is cut is tried again at twice its size.
            tokens: Tokens = _TOKEN.findall(b"".join(rest))
            rest = [token[4] for token in tokens[-2:]]
            size = sum(map(len, rest))
            yield tokens
    yield _TOKEN.findall(b"".join(rest))


def verbatim_elements(pieces: Iterable[bytes]) -> bytearray:
    """A bit for each start tag that is no leaf's: whether its content stays as it is."""
    bits, count = bytearray(), 0
    open_: list[int] = []
    is_childless = False
    for tokens in _tokens(pieces):
        for text, leaf, start, end, _ in tokens:
            if open_ and (text.strip(_BLANKS) or (end and is_childless)):
                bits[open_[-1] >> 3] |= 1 << (open_[-1] & 7)
            if start:
                if not count & 7:
                    bits.append(0)
                bits[-1] |= (_PRESERVE in start) << (count & 7)
                open_.append(count)
                count += 1
            elif end:
                open_.pop()
            is_childless = bool(start) or (is_childless and not (leaf or end))
    return bits


def indented(pieces: Iterable[bytes], verbatim: bytearray) -> Iterator[bytes]:
    """Of the same pieces again. What stands before the first tag, such as a line number, stays."""
    count = depth = kept_depth = 0  # the last within the outermost verbatim element
    line = b""
    for tokens in _tokens(pieces):
        out: list[bytes] = []
        for text, leaf, start, end, _ in tokens:
            if kept_depth:
                out += text, leaf, start, end
                kept_depth += bool(start) - bool(end)
            elif end:
                depth -= 1
                out += (line := b"\n" + b"  " * depth), end
            elif leaf or start:
                out += line or text, leaf, start
                if start and verbatim[count >> 3] >> (count & 7) & 1:
                    kept_depth = 1
                elif start:
                    depth += 1
                line = b"\n" + b"  " * depth
            elif not line:
                out.append(text)
            count += bool(start)
        yield b"".join(out)


def indent(xml: bytes) -> bytes:
    r"""
    >>> indent(b"<a> <b>x</b><p><i>y</i>z</p></a>")
    b'<a>\n  <b>x</b>\n  <p><i>y</i>z</p>\n</a>'
    """
    return b"".join(indented([xml], verbatim_elements([xml])))
