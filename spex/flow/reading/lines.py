"""The lines of a text file, as they come."""

from __future__ import annotations

import io
from collections.abc import Iterator

from spex.errors import SourceError
from spex.source.document import Document
from spex.source.text import decode

_LONGEST_LINE = 256 << 20


def read_lines(document: Document, encoding: str | None) -> Iterator[list[str]]:
    """The whole lines of each chunk, with their ends. There are none while the input stalls."""
    begun, count, after_return = list[str](), 0, False
    try:
        for text in decode(document.take_chunks(), encoding or "utf-8"):
            if text:
                text, after_return = text.removeprefix("\n" * after_return), text.endswith("\r")
            lines = io.StringIO(text, newline="").readlines()
            rest = lines.pop() if lines and not lines[-1].endswith(("\n", "\r")) else ""
            if lines:
                lines[0], begun = "".join(begun) + lines[0], []
            begun += [rest] * bool(rest)
            count += len(lines)
            yield lines
            if sum(map(len, begun)) > _LONGEST_LINE:
                raise SourceError(f"line {count + 1} is longer than 256 MB")
    except UnicodeDecodeError as error:
        raise SourceError(
            f"line {count + 1} is not in {error.encoding}; name the right encoding with --encoding"
        ) from None
    if begun:
        yield ["".join(begun)]
