"""Guessing where the records of a plain file begin. Nothing here is trusted: a run checks it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spex.source.chunks import CHUNK_BYTES, Chunk

_NAME = re.compile(rb"<([^\s/>!?<]+)[\s/>]")
_START_TAG = re.compile(rb"""<[^!?/](?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+>""")
_WINDOWS = (4 << 10, 64 << 10, 1 << 20)


class Surroundings(NamedTuple):
    """Where records lie: under which open elements, and how one starts."""

    ancestors: tuple[int, ...]  # the offsets of their start tags
    preamble: bytes  # the prolog and those start tags
    places: tuple[int, ...]  # of the start tags within the preamble
    boundary: re.Pattern[bytes]


class PlainFile:
    """Reads by position, so several threads may use it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def chunks(self, start: int, end: int) -> Iterator[Chunk]:
        """Up to `end` or to the end of the file, in one reused buffer."""
        buffer = memoryview(bytearray(CHUNK_BYTES))
        while start < end and (
            count := os.preadv(self._descriptor, [buffer[: end - start]], start)
        ):
            start += count
            yield buffer[:count]

    def surroundings(self, ancestors: Sequence[int], record_from: int) -> Surroundings | None:
        """The first start tag from `record_from` on is taken to be a record's."""
        name = self._search(_NAME, record_from)
        if not name or not ancestors or ancestors[0] > _WINDOWS[-1]:
            return None
        preamble, places = os.pread(self._descriptor, ancestors[0], 0), []
        for offset in ancestors:
            tag = _START_TAG.match(os.pread(self._descriptor, _WINDOWS[1], offset))
            if not tag:
                return None
            places.append(len(preamble))
            preamble += tag[0]
        boundary = re.compile(rb">\s*<" + re.escape(name[1]) + rb"[\s/>]")
        return Surroundings(tuple(ancestors), preamble, tuple(places), boundary)

    def boundary_from(self, start: int, surroundings: Surroundings) -> int | None:
        """Right after the last markup before what looks like a record."""
        found = self._search(surroundings.boundary, start)
        return start + found.start() + 1 if found else None

    def _search(self, pattern: re.Pattern[bytes], start: int) -> re.Match[bytes] | None:
        windows = (os.pread(self._descriptor, size, start) for size in _WINDOWS)
        return next(filter(None, map(pattern.search, windows)), None)
