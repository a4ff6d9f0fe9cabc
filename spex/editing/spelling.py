"""Between UTF-8 and a file's own encoding: the way back to its bytes, and new text in it."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

from spex.source.charsets import SUPERSET_OR_MARK, to_the_letter
from spex.source.spool import Spool

_BLOCK_CHARACTERS = 256
_LONGEST_CHARACTER = 8  # in bytes, which EUC-KR reaches
_SHIFTING = ("iso2022", "utf-7", "hz")
# Outside of attribute values, these parts of checked XML have no character references.
_MARKUP = r"""(?s)(<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>)|<(?:[^>"']|"[^"]*"|'[^']*')*>|[^<]+"""


class Unspellable(Exception):
    """The message says what the encoding cannot do."""


class WayBack:
    """Gives the original bytes of each next stretch of the UTF-8.

    Encoding the text again is only a guess, which the bytes must confirm: Shift_JIS, for one, has
    several codes for a character.
    """

    def __init__(self, raw: Spool, codec: str) -> None:
        if codec.startswith(_SHIFTING):
            raise Unspellable(f"bytes of {codec} depend on those before; convert it to UTF-8 first")
        self._raw, self._codec = raw, codec
        self._utf8 = codecs.getincrementaldecoder("utf-8")()
        self._ahead = ""  # what the last code stood for beyond the last stretch
        mark = "\ufeff".encode(codec) if codec.startswith(("utf-16", "utf-32")) else b""
        self._start = 0  # The byte order mark goes with the first stretch.
        self._at = len(mark) if raw.read(0, len(mark)) == mark else 0

    def bytes_of(self, utf8: bytes) -> bytes:
        text = self._utf8.decode(utf8)
        if self._codec.startswith("iso8859-"):  # One byte each, also where it cannot be written.
            self._at += len(text)
        elif not self._confirms(text):
            for start in range(0, len(text), _BLOCK_CHARACTERS):
                if not self._confirms(block := text[start : start + _BLOCK_CHARACTERS]):
                    for character in block:
                        self._decode(character)
        found = self._raw.read(self._start, self._at)
        self._raw.release(self._at)
        self._start = self._at
        return found

    def _confirms(self, text: str) -> bool:
        try:
            guess = text.encode(self._codec)
        except UnicodeError:
            return False
        if self._ahead or self._raw.read(self._at, self._at + len(guess)) != guess:
            return False
        self._at += len(guess)
        return True

    def _decode(self, character: str) -> None:
        code = self._raw.read(self._at, self._at + _LONGEST_CHARACTER)
        size = 0
        while not self._ahead.startswith(character):
            if (size := size + 1) > len(code):
                raise Unspellable(f"the bytes of {character!r} cannot be told in {self._codec}")
            self._ahead = code[:size].decode(self._codec, SUPERSET_OR_MARK)
        self._ahead, self._at = self._ahead[1:], self._at + size


def spell_name(name: str, codec: str) -> bytes:
    """The bytes of a name, or of any other text in which references do not count."""
    if (spelled := _exactly(name, codec)) is None:
        raise Unspellable(f"{name} cannot be written in {to_the_letter(codec)}")
    return spelled


def spell_text(text: str, codec: str) -> bytes:
    """
    >>> spell_text("é€", "latin-1")
    b'\\xe9&#8364;'
    """
    if (spelled := _exactly(text, codec)) is not None:
        return spelled
    return b"".join(_exactly(each, codec) or f"&#{ord(each)};".encode(codec) for each in text)


def spell_xml(xml: str, codec: str) -> bytes:
    if (spelled := _exactly(xml, codec)) is not None:
        return spelled
    pieces = []
    for token in re.finditer(_MARKUP, xml):
        if token[0][0] != "<":
            pieces.append(spell_text(token[0], codec))
            continue
        parts = [token[0]] if token[1] else re.split("""("[^"]*"|'[^']*')""", token[0])
        pieces += ((spell_text if n % 2 else spell_name)(p, codec) for n, p in enumerate(parts))
    return b"".join(pieces)


def _exactly(text: str, codec: str) -> bytes | None:
    """Some codecs write a character as another one, such as the yen sign as a backslash."""
    with suppress(UnicodeError):
        if (spelled := text.encode(codec)).decode(codec) == text:
            return spelled
    return None
