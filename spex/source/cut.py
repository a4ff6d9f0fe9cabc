"""A place in a document from which a pass can start: for a thread, a cluster or a new query."""

from __future__ import annotations

from spex.tuples import NamedTuple


class InputPlace(NamedTuple):
    offset: int = 0  # in bytes of UTF-8
    line: int = 1
    column: int = 1

    def moved(self, start: InputPlace, end: InputPlace) -> InputPlace:
        """This place, after the text that leads from `start` to `end`."""
        lines = end.line - start.line
        column = end.column if lines else self.column + end.column - start.column
        return InputPlace(self.offset + end.offset - start.offset, self.line + lines, column)


class Excerpt(NamedTuple):
    position: int
    content: bytes

    @property
    def span(self) -> tuple[int, int]:
        return self.position, self.position + len(self.content)


class Cut(NamedTuple):
    """A place right after a tag, and all that a reader must know there."""

    position: int  # among the input's own bytes, whatever their encoding
    place: InputPlace
    prolog: tuple[Excerpt, ...]  # the XML declaration and the DOCTYPE in force
    ancestors: tuple[Excerpt, ...]  # the start tags of the open elements

    @property
    def preamble(self) -> bytes:
        """What a new pass reads in the place of all before the cut."""
        return b"".join(each.content for each in (*self.prolog, *self.ancestors))
