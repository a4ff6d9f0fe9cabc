"""Exact cuts of a file, whatever the query: summarise each stretch apart, then chain them.

A summary has to guess where its stretch begins, and could do so inside a comment or CDATA. It
counts only if the one before ends exactly there. Otherwise it is made again from the true place.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from spex.driver.skimming import Stride, can_be_cut, guess_tag_end, lenient_transcoder, skim
from spex.errors import XMLError
from spex.source import formats
from spex.source.charsets import to_the_letter
from spex.source.cut import Cut, Excerpt
from spex.source.declarations import MAX_DECLARATION_BYTES
from spex.source.files import InputFile
from spex.source.plain_file import opened


class Summary(NamedTuple):
    start: int
    to_cut: Stride | None
    whole: Stride | None  # None if no cut can follow: at the end, or after another encoding


class Stretch(NamedTuple):
    """A file from its first tag at or after `start` to the first at or after `stop`."""

    file: InputFile
    codec: str
    encoding: str | None  # the user's
    start: int
    stop: int

    def summarise(self, true_start: int | None = None) -> Summary | None:
        """The summary of this stretch, or None if it has no tag to start after."""
        with opened(self.file) as file:
            start = true_start
            if start is None:
                start = self.start and guess_tag_end(file, self.start, self.stop)
            if start is None:
                return None
            skimmer = skim(file, start, self.stop, self.codec)
        declarations = skimmer.declarations()
        if declarations is None or any(
            to_the_letter(_codec_after(each, self.encoding)) != to_the_letter(self.codec)
            for each in declarations
        ):
            return Summary(start, None, None)
        to_cut = skimmer.to_cut()
        whole = Stride(*skimmer.whole()) if skimmer.is_done() else None
        return Summary(start, Stride(*to_cut) if to_cut else None, whole)


def stretches(file: InputFile, codec: str, encoding: str | None, size: int) -> Iterator[Stretch]:
    for start in range(0, file.size or 0, size):
        yield Stretch(file, codec, encoding, start, start + size)


def chain_summaries(summaries: Iterable[tuple[Stretch, Summary | None]]) -> Iterator[Cut]:
    """At most one cut for each stretch of one file. They are exact if it is well-formed."""
    state, excerpt = Stride(), cache(read_excerpt)
    for stretch, summary in summaries:
        if state.end >= stretch.stop:
            continue
        if summary is None or summary.start != state.end:
            summary = stretch.summarise(state.end)
            assert summary is not None
        if summary.to_cut and (
            cut := state.then(summary.to_cut).as_cut(partial(excerpt, stretch.file))
        ):
            yield cut
        if summary.whole is None:
            return
        state = state.then(summary.whole)


def plain_codec(file: InputFile, encoding: str | None) -> str | None:
    """The codec of a file, or None if it is compressed, an archive or no XML."""
    head = read_excerpt(file, 0, MAX_DECLARATION_BYTES).content
    if formats.recognise(head[: formats.HEAD_BYTES], complete=True) != formats.PLAIN:
        return None
    codec = _codec_after(head[: head.find(b">") + 1], encoding)
    is_markup = head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
    return codec if is_markup or not can_be_cut(codec) else None


def read_excerpt(file: InputFile, start: int, end: int) -> Excerpt:
    with opened(file) as plain:
        return plain.excerpt(start, end)


def _codec_after(start: bytes, encoding: str | None) -> str:
    transcoder = lenient_transcoder(encoding)
    try:
        for _ in transcoder.feed(start + b" " * 4):  # It judges no fewer bytes.
            pass
    except XMLError:
        return "an unknown encoding"
    return transcoder.codec
