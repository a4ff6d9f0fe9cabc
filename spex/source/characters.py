"""The characters and names of XML 1.0, fifth edition."""

import re
from functools import cache

# [2] Char, negated. Surrogates stand for undecodable bytes.
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# [4] NameStartChar and [4a] NameChar.
_START = (
    ":A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    "\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_REST = _START + "\\-.0-9\xb7\u0300-\u036f\u203f\u2040"
_ASCII_NAME = re.compile(r"[:A-Z_a-z][:A-Z_a-z\-.0-9]*")


@cache
def _unicode_name() -> re.Pattern[str]:
    """Compiled on demand, because that takes milliseconds."""
    return re.compile(f"[{_START}][{_REST}]*")


def is_name(text: str) -> bool:
    """[5] Name."""
    return bool((_ASCII_NAME if text.isascii() else _unicode_name()).fullmatch(text))


def is_qualified_name(name: str) -> bool:
    """Namespaces [7] QName, given a Name."""
    prefix, colon, local = name.partition(":")
    return not colon or (bool(prefix) and ":" not in local and is_name(local))


def is_character(code: int) -> bool:
    """[2] Char."""
    return code <= 0x10FFFF and not FORBIDDEN.match(chr(code))


def normalize_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def collapse_spaces(value: str) -> str:
    """The further normalisation of an attribute whose type is not CDATA (section 3.3.3)."""
    return " ".join(filter(None, value.split(" ")))
