"""The DOCTYPEs of one input, as both tokenizers ask for them."""

from collections import Counter
from collections.abc import Callable

from spex.options import Reading
from spex.source.dtd.extent import DoctypeExtent
from spex.source.dtd.model import Dtd
from spex.source.dtd.references import References
from spex.source.problems import Problem

_MAX_REMEMBERED = 16


class Doctypes:
    """Turns DOCTYPEs into DTDs, and remembers them for concatenated documents that repeat them."""

    def __init__(self, reading: Reading, warn: Callable[[str], None]) -> None:
        self._reading = reading
        self._warn = warn
        self._extent = DoctypeExtent()
        self._remembered: dict[tuple[bytes, bool], Dtd] = {}
        # One budget for all DTDs, or each document could bring a bomb just below the limit.
        self._references = References(reading, Dtd(reading, warn, standalone=False), Counter())
        self._input_size = 0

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

    def _dtd(self, doctype: bytes, standalone: bool) -> Dtd:
        self._input_size += len(doctype)
        if known := self._remembered.get((doctype, standalone)):
            return known
        dtd = Dtd(self._reading, self._warn, standalone)
        if len(self._remembered) == _MAX_REMEMBERED:
            self._remembered.clear()
        self._remembered[doctype, standalone] = dtd
        return dtd
