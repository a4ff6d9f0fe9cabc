"""Text that is not XML: scripts, files of queries, and plain tuples."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from spex.errors import SourceError
from spex.source.chunks import Chunk
from spex.source.encoding import detect

_MARK_BYTES = 4
_CHUNK_BYTES = 1 << 20
_LARGEST_FILE = 256 << 20


class MisplacedXMLError(SourceError):
    """A document was named where a script or a file of queries belongs."""


def read_text(path: str) -> str:
    """A script or a file of queries, with "\\n" for any line end. "-" is standard input."""
    pieces: list[str] = []
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            for piece in decode(iter(partial(file.read, _CHUNK_BYTES), b"")):
                if not pieces and piece.lstrip().startswith("<"):
                    raise MisplacedXMLError(f"{path} is XML")
                pieces.append(piece)
                if len(pieces) > _LARGEST_FILE // _CHUNK_BYTES + 1:  # the end is a piece too
                    raise SourceError(f"{path} is larger than {_LARGEST_FILE >> 20} MB")
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise _not_text(path, _joined(pieces), f"this is not {error.encoding.upper()}") from None
    text = _joined(pieces)
    if "\0" in text:
        cause = "this has a NUL, as UTF-16 without a byte order mark does"
        raise _not_text(path, text.partition("\0")[0], cause)
    return text


def _joined(pieces: list[str]) -> str:
    return "".join(pieces).replace("\r\n", "\n").replace("\r", "\n")


def _not_text(path: str, before: str, cause: str) -> SourceError:
    line = before.count("\n") + 1
    return SourceError(f"{path}, line {line}: {cause}; save the file as UTF-8")


def decode(chunks: Iterable[Chunk], encoding: str = "utf-8") -> Iterator[str]:
    """The text of each chunk, which may be empty. A byte order mark overrides `encoding`.

    All text before a wrong byte is delivered, and then `UnicodeDecodeError` is raised.
    """
    decoder: codecs.IncrementalDecoder | None = None
    head = b""
    for chunk in chain(chunks, [None]):
        is_last, data, head = chunk is None, head + (chunk or b""), b""
        if decoder is None:
            may_be_mark = not data or data[0] in b"\x00\xef\xfe\xff"
            if may_be_mark and len(data) < _MARK_BYTES and not is_last:
                head = data
                yield ""
                continue
            marked, has_mark = detect(data)
            if marked and has_mark:
                encoding, data = marked, data.removeprefix("\ufeff".encode(marked))
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(data, is_last)
        except UnicodeDecodeError as error:
            error.encoding = encoding  # codecs that use a table call themselves "charmap"
            yield error.object[: error.start].decode(encoding, "replace")
            raise
        yield text
