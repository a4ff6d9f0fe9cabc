"""Results for a terminal, which would obey control characters in a value or in a file's name."""

import codecs
import re

# Tabs, line ends, the NUL of -0 and the colours of `lines` stay. A surrogate is a stray byte.
_OBEYED = re.compile(
    r"\x1b(?!\[(?:[02]|3[245])m)|\r(?!\n|\Z)|[\x01-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f]"
    r"|[\udc80-\udcff]"
)


class Escaper:
    r"""Spells each such character as JSON does, so that a line of JSON keeps its value.

    >>> Escaper().escaped(b"\x1b[2J\t\xc2\x9b")
    b'\\u001b[2J\t\\u009b'
    """

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")

    def escaped(self, data: bytes) -> bytes:
        """The next piece of the output, which may be cut inside a character."""
        text = self._decoder.decode(data)
        return _OBEYED.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()
