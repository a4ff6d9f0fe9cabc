"""CSV and JSON Lines. The first line says which it is."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from itertools import chain

from spex.errors import SourceError
from spex.flow.batch import EMPTY
from spex.flow.reading.delimited import Delimited
from spex.flow.reading.json_lines import JsonReader, read_json
from spex.flow.reading.layout import Layout, ReadOptions
from spex.flow.reading.skipping import Skipping
from spex.flow.reading.trail import Visit
from spex.flow.reading.values import Batches, ValueReader
from spex.source.document import Document
from spex.source.text import decode

_LONGEST_LINE = 256 << 20


def read_plain(
    document: Document,
    visit: Visit,
    layouts: Sequence[Layout],
    options: ReadOptions,
    skippings: Sequence[Skipping],
) -> Batches:
    """The batches of each layout, with its number. They are empty while the input stalls."""
    name, readers = document.name or "the input", list[ValueReader]()
    chunks = _whole_lines(read_lines(document, options.settings.encoding), visit)
    try:
        skipped = 0
        for lines in chunks:
            start = next((at for at, line in enumerate(lines) if line.strip()), len(lines))
            skipped += start
            if start == len(lines):
                yield 0, EMPTY
                continue
            first, rest = lines[start].lstrip(), chain([lines[start:]], chunks)
            if first.startswith("<"):
                raise SourceError(
                    "this is XML; say where its records are, as in FROM '/feed/trade'"
                )
            kind = JsonReader if first.startswith("{") else ValueReader
            pairs = zip(layouts, skippings, strict=True)
            readers = [kind(name, layout, options, skipping) for layout, skipping in pairs]
            if kind is JsonReader:
                steps = read_json(rest, skipped, visit.start or 0, readers)
            else:
                table = Delimited(name, readers, layouts, options.warn, visit.notes)
                steps = table.read(rest, skipped, visit.start or 0)
            yield from _marking(steps, visit, readers)
    except SourceError as error:
        raise SourceError(f"{name}: {error}") from None
    finally:
        for reader in readers:
            reader.finish()


def _whole_lines(chunks: Iterator[list[str]], visit: Visit) -> Iterator[list[str]]:
    """An earlier run may have come to the end of a file in the middle of a line."""
    count, (number, length) = 0, visit.unended or (0, 0)
    for lines in chunks:
        if 0 < number - count <= len(lines) and lines[number - count - 1][length:].strip("\r\n"):
            raise SourceError(
                f"line {number} has grown since an earlier run counted it; start anew, "
                "and read a file that is being written with --follow"
            )
        count += len(lines)
        if lines and not lines[-1].endswith(("\n", "\r")):
            visit.note_unended(count, len(lines[-1]))
        yield lines


def _marking(steps: Iterator[Batches | int], visit: Visit, readers: list[ValueReader]) -> Batches:
    """A number among the steps says that so many lines are done."""
    for reader, formats in zip(readers, visit.notes.get("formats", ()), strict=False):
        reader.formats = formats
    for step in steps:
        if isinstance(step, int):
            visit.notes["formats"] = [reader.formats for reader in readers]
            visit.mark(step)
            yield 0, EMPTY
        else:
            yield from step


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
