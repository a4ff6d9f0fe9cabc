"""The extent of markup, in UTF-8 that a tokenizer has checked. Nothing here checks it again."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

CDATA = b"<![CDATA["
CLOSINGS = {b"<!--": b"-->", CDATA: b"]]>", b"<?": b"?>"}
TAG = re.compile(rb"""<(?![!?])(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
NAME = re.compile(rb"</?([^\s/>]+)")
ATTRIBUTE = re.compile(rb"""\s++(?P<name>[^\s=]++)\s*=\s*(?P<value>"[^"]*"|'[^']*')""")
_TOKEN = re.compile(TAG.pattern + rb"|<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>", re.DOTALL)


class Skimming(NamedTuple):
    skim: Callable[[bytes, int, int, int], tuple[int, int]]
    element_end: Callable[[bytes, int, int], int]


def name_of(tag: bytes) -> bytes:
    found = NAME.match(tag)
    assert found
    return found[1]


def skim(data: bytes, at: int, end: int, depth: int) -> tuple[int, int]:
    """From a place between tokens, `depth` elements deep, to the end tag of the outermost of them.

    It gives the place of that tag and 0, or else the end of the last whole token and its depth.

    >>> skim(b"<b>x</b></a>", 0, 12, 1), skim(b"<b>x</b></a>", 0, 6, 1)
    ((8, 0), (4, 2))
    """
    while (at := data.find(b"<", at, end)) >= 0:
        is_end_tag = data.startswith(b"</", at, end)
        if is_end_tag and depth == 1:
            return at, 0
        if not (token := _TOKEN.match(data, at, end)):
            return at, depth
        if is_end_tag:
            depth -= 1
        elif not (token[0].startswith((b"<!", b"<?")) or token[0].endswith(b"/>")):
            depth += 1
        at = token.end()
    return end, depth


def element_end(data: bytes, start: int, end: int) -> int:
    """The end of the element at `start`, or -1 if that lies beyond `end`."""
    tag = TAG.match(data, start, end)
    if tag and not tag[0].endswith(b"/>"):
        at, depth = skim(data, tag.end(), end, 1)
        tag = None if depth else TAG.match(data, at, end)
    return tag.end() if tag else -1


def skimming_of(engine: str) -> Skimming:
    if engine == "python":
        return Skimming(skim, element_end)
    from spex.native import _core

    return Skimming(_core.skim, _core.element_end)
