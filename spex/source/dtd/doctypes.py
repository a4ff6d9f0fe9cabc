"""The DOCTYPEs of one input, as both tokenizers ask for them."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, cast

from spex.options import Reading
from spex.source.dtd.extent import DoctypeExtent
from spex.source.dtd.model import Dtd
from spex.source.problems import Problem

if TYPE_CHECKING:
    from spex.source.dtd.reader import DtdReader

_MAX_REMEMBERED = 16


class Doctypes:
    """Turns DOCTYPEs into DTDs, and remembers them for concatenated documents that repeat them."""

    def __init__(self, reading: Reading, warn: Callable[[str], None]) -> None:
        self._reading = reading
        self._warn = warn
        self._extent = DoctypeExtent()
        self._remembered: dict[tuple[bytes, bool], Dtd] = {}

    def feed(self, more: bytes, final: bool, standalone: bool) -> tuple[int, Dtd] | None:
        """Takes the input from `<!DOCTYPE` on, and gives that one's length and DTD when it ends."""
        length = self._extent.feed(more, final)
        if (length or len(self._extent.text)) > self._reading.max_token_bytes:
            raise Problem("token-bytes", self._reading.max_token_bytes, "the DOCTYPE")
        if length is None:
            return None
        doctype = bytes(self._extent.text[:length])
        self._extent = DoctypeExtent()
        return length, self._dtd(doctype, standalone)

    def implied(self) -> Dtd:
        """The DTD of a document without a DOCTYPE."""
        return self._dtd(b"", standalone=False)

    @cached_property
    def _reader(self) -> "DtdReader":
        from spex.source.dtd.reader import DtdReader

        return DtdReader(self._reading, self._warn)

    def _dtd(self, doctype: bytes, standalone: bool) -> Dtd:
        key = (doctype, standalone)
        if key not in self._remembered:
            if len(self._remembered) == _MAX_REMEMBERED:
                self._remembered.clear()
            if doctype or self._reading.dtd is not None:
                self._remembered[key] = self._read(doctype, standalone)
            else:
                self._remembered[key] = Dtd(self._reading, self._warn, standalone)
        return self._remembered[key]

    def _read(self, doctype: bytes, standalone: bool) -> Dtd:
        """Reads a DTD once for a run, however many files and parts of files name it."""
        known, folder = self._reading.known_dtds, self._reading.folder
        key = (doctype, standalone, folder, type(folder))  # A `DtdFolder` allows less.
        if known and (shared := known.get(key)):
            return cast(Dtd, shared).for_another_pass(self._warn)
        dtd = self._reader.read(doctype, standalone)
        if known is not None and not dtd.unread:  # An archive may yet bring the missing part.
            if len(known) >= _MAX_REMEMBERED:
                known.clear()
            known[key] = dtd.for_another_pass(_ignore)
        return dtd


def _ignore(message: str) -> None:
    pass
