"""The lines of a text file, as they come."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator
from itertools import chain

from spex.errors import SourceError
from spex.source.document import Document
from spex.source.encoding import detect

_MARK_BYTES = 4
_LONGEST_LINE = 256 << 20


def read_lines(document: Document, encoding: str | None) -> Iterator[list[str]]:
    """The whole lines of each chunk, with their ends. There are none while the input stalls."""
    decoder: codecs.IncrementalDecoder | None = None
    head, begun, count, after_return = b"", list[str](), 0, False
    for chunk in chain(document.take_chunks(), [None]):
        is_last, data = chunk is None, head + (chunk or b"")
        head, failure = b"", None
        if decoder is None:
            if len(data) < _MARK_BYTES and not is_last and not (data and data.isascii()):
                head = data
                yield []
                continue
            found, has_mark = detect(data)
            encoding = found if has_mark and found else encoding or "utf-8"
            data = data.removeprefix("\ufeff".encode(encoding)) if has_mark else data
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(data, is_last)
        except UnicodeDecodeError as error:
            text, failure = error.object[: error.start].decode(error.encoding, "replace"), error
        if text:
            text, after_return = text.removeprefix("\n" * after_return), text.endswith("\r")
        lines = io.StringIO(text, newline="").readlines()
        rest = lines.pop() if lines and not lines[-1].endswith(("\n", "\r")) else ""
        if lines:
            lines[0], begun = "".join(begun) + lines[0], []
        begun += [rest] * bool(rest)
        if is_last and begun and not failure:
            lines.append("".join(begun))
        count += len(lines)
        yield lines
        if failure:
            raise SourceError(
                f"line {count + 1} is not in {encoding}; name the right encoding with --encoding"
            )
        if sum(map(len, begun)) > _LONGEST_LINE:
            raise SourceError(f"line {count + 1} is longer than 256 MB")
