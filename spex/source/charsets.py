"""Encodings by name, and what becomes of bytes that they do not define."""

from __future__ import annotations

import codecs
import re
from functools import lru_cache
from typing import Any

UTF8 = "utf-8"

# Names in use that Python does not know, without punctuation.
_MORE_NAMES = {
    "utf8sig": UTF8,
    "utf8bom": UTF8,
    "utf8mb4": UTF8,
    "unicode": "utf-16",
    "ucs2": "utf-16",
    "iso10646ucs2": "utf-16",
    "ucs4": "utf-32",
    "iso10646ucs4": "utf-32",
    "windows31j": "cp932",
    "iso88598i": "iso8859-8",
    "macce": "mac-latin2",
}
_NOT_CHARSETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "charmap", "undefined")

# Windows writes the characters of these supersets under the name of the standard.
_SUPERSETS = {
    "shift_jis": "cp932",
    "euc_jp": "euc_jis_2004",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
}

# Under these names, browsers read the bytes 0x80 to 0x9F as those of a Windows code page.
_WINDOWS_PAGES = {"iso8859-1": "cp1252", "iso8859-9": "cp1254", "iso8859-11": "cp874"}
_WINDOWS = "-windows"
XML_1_1 = "-xml1.1"  # after the name of a codec, for a document with that version's line ends

# The error handlers leave a lone surrogate for each undecodable byte: U+DC00 plus the byte.
MARK = "spex-mark"
SUPERSET_OR_MARK = "spex-superset-or-mark"
_FIRST_MARK = 0xDC00


@lru_cache(maxsize=64)
def find_codec(name: str) -> str | None:
    """Python's name for an encoding in any spelling, or None if there is no such codec."""
    if name.lower() == UTF8:  # The patterns below would slow down every start.
        return UTF8
    from encodings.aliases import aliases

    bare = _bare(name.lower().removeprefix("x-"))
    for spelling in (_MORE_NAMES.get(bare), name, bare, re.sub("^(windows|win|ms)", "cp", bare)):
        if spelling and (codec := _look_up(spelling)):
            return codec
    for alias, module in aliases.items():
        if bare in (_bare(alias), _bare(module)):
            return _look_up(module)
    return None


@lru_cache(maxsize=64)
def utf8_table(codec: str) -> bytes:
    """For each byte of a single-byte codec: three bytes with its UTF-8, and how many are used."""
    characters = (bytes([byte]).decode(codec, "ignore").encode() for byte in range(256))
    return b"".join(each.ljust(3, b"\0") + bytes([len(each)]) for each in characters)


def _bare(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name)


def _look_up(name: str) -> str | None:
    try:
        codec = codecs.lookup(name).name
        if codec in _NOT_CHARSETS or codec.endswith(XML_1_1):
            return None
        "<".encode(codec)  # refuses codecs such as base64
    except (LookupError, ValueError):
        return None
    return codec


def extends_ascii(codec: str) -> bool:
    """Whether a declaration that was read as ASCII can really be in this encoding."""
    return b"<?xml".decode(codec, "replace") == "<?xml"


def as_labelled(codec: str) -> str:
    """What to read if an input has this label."""
    return codec + _WINDOWS if codec in _WINDOWS_PAGES else codec


def to_the_letter(codec: str) -> str:
    """The standard codec behind one that `as_labelled` has given."""
    return codec.replace(_WINDOWS, "")


def _labelled_codec(name: str) -> codecs.CodecInfo | None:
    """The codec of `as_labelled`. It writes only what the standard and Windows agree on."""
    name = name.replace("_", "-")
    if not name.endswith(_WINDOWS) or not (page := _WINDOWS_PAGES.get(to_the_letter(name))):
        return None
    standard = [bytes([byte]).decode(to_the_letter(name), "ignore") for byte in range(256)]
    read = [bytes([byte]).decode(page, "ignore") or standard[byte] for byte in range(256)]
    table: Any = "".join(each or "\ufffe" for each in read)
    codes = {ord(each): byte for byte, each in enumerate(read) if each and each == standard[byte]}

    def encode(text: str, errors: str = "strict") -> tuple[bytes, int]:
        return codecs.charmap_encode(text, errors, codes)

    def decode(data: Any, errors: str = "strict") -> tuple[str, int]:
        return codecs.charmap_decode(data, errors, table)

    class Decoder(codecs.IncrementalDecoder):
        def decode(self, input: Any, final: bool = False) -> str:
            return decode(input, self.errors)[0]

    return codecs.CodecInfo(encode, decode, incrementaldecoder=Decoder, name=name)


def with_old_line_ends(text: str) -> str:
    """Spells the line ends of XML 1.1 (section 2.11) as those of XML 1.0.

    U+0085 joins a carriage return before it, as a line feed does. U+2028 joins nothing.
    """
    return text.replace("\x85", "\n").replace("\u2028", "\r\n")


def _xml_1_1_codec(name: str) -> codecs.CodecInfo | None:
    """The codec of an edit in XML 1.1. It refuses the characters that need a reference there."""
    base, suffix, _ = name.replace("_", "-").partition(XML_1_1)
    if not suffix:
        return None
    inner = codecs.lookup(base)

    def encode(text: str, errors: str = "strict") -> tuple[bytes, int]:
        if found := re.search("[\x7f-\x9f\u2028]", text):
            raise UnicodeEncodeError(name, text, *found.span(), "it needs a reference")
        return inner.encode(text, errors)

    def decode(data: Any, errors: str = "strict") -> tuple[str, int]:
        text, size = inner.decode(data, errors)
        return with_old_line_ends(text), size

    return codecs.CodecInfo(encode, decode, name=base + suffix)


def marked_byte(mark: str) -> int:
    return ord(mark) & 0xFF


def repair(text: str) -> tuple[str, int]:
    """The text with U+FFFD for each mark, and their number."""
    return re.subn("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def _mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    undecodable = error.object[error.start : error.end]
    return "".join(chr(_FIRST_MARK + byte) for byte in undecodable), error.end


def _superset_or_mark(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if superset := _SUPERSETS.get(error.encoding):
        for end in (error.start + 2, error.start + 4):
            try:
                return error.object[error.start : end].decode(superset), end
            except UnicodeDecodeError:
                continue
    return _mark(error)


codecs.register(_labelled_codec)
codecs.register(_xml_1_1_codec)
codecs.register_error(MARK, _mark)
codecs.register_error(SUPERSET_OR_MARK, _superset_or_mark)
