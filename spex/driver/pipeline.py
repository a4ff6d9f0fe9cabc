"""Two threads on input that is not split: one reads and transcodes, the other runs the engine."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import closing

from spex.source.chunks import STALL, Chunk, Stream, in_batches, read_ahead

Groups = Generator[Iterable[Chunk], None, None]  # for each chunk, its pieces in UTF-8

PIPELINE_AFTER_CHUNKS = 32


def pipelined(groups: Groups) -> Groups:
    """The bytes of `groups`. Once they have proved many, another thread reads and transcodes."""
    for count, group in enumerate(groups, 1):
        yield group
        if count == PIPELINE_AFTER_CHUNKS:
            break
    else:
        return
    with closing(read_ahead(_joined(groups))) as pieces:
        for piece in pieces:
            yield (piece,) if piece else ()


def _joined(groups: Groups) -> Stream:
    """With longer pieces, the engine needs the GIL less often, which transcoding holds."""
    for batch in in_batches(_copies(groups)):
        yield b"".join(batch)
        if batch and not batch[-1]:
            yield STALL


def _copies(groups: Groups) -> Stream:
    for group in groups:
        piece = None
        for piece in group:
            yield bytes(piece)
        if piece is None:
            yield STALL
