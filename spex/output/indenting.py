"""Indents results that are XML in its one spelling, by two spaces.

Whether an element has mixed content shows only at its end. So a result is read twice: first to
note the elements that must stay as they are, at a bit each, and then to write it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

_BLANKS = b" \t\n"
_PRESERVE = b' xml:space="preserve"'
# In this spelling, "<" and ">" stand in no text and in no value. A leaf needs no second look.
_TOKEN = re.compile(
    rb"(?s)([^<]*+)(?:"
    rb"(<[^/!?][^>]*+(?:(?<=/)>|>[^<]*+</[^>]*+>)|<!--.*?-->|<\?.*?\?>)"
    rb"|(<[^/!?][^>]*+>)|(</[^>]*+>)|(<.*)|\Z)"
)


class Indenting(Protocol):
    """Both readings get the same pieces. A call tells how much it has used: the rest is cut."""

    def survey(self, piece: bytes, /) -> int: ...
    def write(self, piece: bytes, /) -> tuple[int, bytes]: ...


class Indenter:
    def __init__(self) -> None:
        self._verbatim = bytearray()  # a bit for each start tag that is no leaf's
        self._open: list[int] = []
        self._surveyed = self._written = self._depth = 0
        self._verbatim_depth = 0  # within the outermost element that stays as it is
        self._is_childless = self._has_begun = False

    def survey(self, piece: bytes) -> int:
        used, open_, bits = len(piece), self._open, self._verbatim
        for text, leaf, start, end, rest in _TOKEN.findall(piece):
            if open_ and (text.strip(_BLANKS) or (end and self._is_childless)):
                bits[open_[-1] >> 3] |= 1 << (open_[-1] & 7)
            if start:
                if not self._surveyed & 7:
                    bits.append(0)
                bits[-1] |= (_PRESERVE in start) << (self._surveyed & 7)
                open_.append(self._surveyed)
                self._surveyed += 1
            elif end:
                open_.pop()
            if leaf or start or end:
                self._is_childless = bool(start)
            used -= len(rest)
        return used

    def write(self, piece: bytes) -> tuple[int, bytes]:
        used, out = len(piece), []
        for text, leaf, start, end, rest in _TOKEN.findall(piece):
            markup = leaf or start or end
            if self._verbatim_depth or not self._has_begun:
                out.append(text)
            elif markup:
                self._depth -= bool(end)
                out.append(b"\n" + b"  " * self._depth)
            out.append(markup)
            self._has_begun |= bool(markup)
            if self._verbatim_depth:
                self._verbatim_depth += bool(start) - bool(end)
            elif start and self._verbatim[self._written >> 3] >> (self._written & 7) & 1:
                self._verbatim_depth = 1
            elif start:
                self._depth += 1
            self._written += bool(start)
            used -= len(rest)
        return used, b"".join(out)


def indented(pieces: Callable[[], Iterable[bytes]], indenter: Indenting) -> Iterator[bytes]:
    """No piece that it gives ends inside markup."""
    for _ in _read(pieces(), lambda piece: (indenter.survey(piece), b"")):
        pass
    yield from _read(pieces(), indenter.write)


def _read(pieces: Iterable[bytes], step: Callable[[bytes], tuple[int, bytes]]) -> Iterator[bytes]:
    rest: list[bytes] = []
    size = 0
    for piece in pieces:
        rest.append(piece)
        if (size := size - len(piece)) < 0:  # Markup that is cut is tried again at twice its size.
            used, out = step(data := b"".join(rest))
            rest, size = [data[used:]], len(data) - used
            yield out
    yield step(b"".join(rest))[1]


def indent(xml: bytes, indenter: Indenting) -> bytes:
    r"""What stands before the first tag, such as a line number, stays.

    >>> indent(b"<a> <b>x</b><p><i>y</i>z</p></a>", Indenter())
    b'<a>\n  <b>x</b>\n  <p><i>y</i>z</p>\n</a>'
    """
    indenter.survey(xml)
    return indenter.write(xml)[1]
