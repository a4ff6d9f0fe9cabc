"""The functions of strings that XPath 1.0 lacks."""

from __future__ import annotations

import unicodedata

from spex.plan import regex
from spex.plan.atomic.items import Items, fail
from spex.plan.functions import words
from spex.plan.values import SPACE


def tokenize(text: str, pattern: str | None = None, flags: str = "") -> Items:
    return tuple(words(text) if pattern is None else regex.tokenize(text, pattern, flags))


def contains_token(texts: Items, token: str) -> bool:
    return any(token.strip(SPACE) in words(each) for each in texts)


def normalize_unicode(text: str, form: str = "NFC") -> str:
    match form.strip(SPACE).upper():
        case "":
            return text
        case "NFC" | "NFD" | "NFKC" | "NFKD" as known:
            return unicodedata.normalize(known, text)
    raise fail("FOCH0003", f"{form!r} is none of the forms NFC, NFD, NFKC and NFKD")


def encode_for_uri(text: str) -> str:
    from urllib.parse import quote

    return quote(text, safe="")


def from_codepoints(codes: Items) -> str:
    for code in codes:
        is_plain = 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0xFFFF < code < 0x110000
        if not is_plain and code not in (0x9, 0xA, 0xD):
            raise fail("FOCH0001", f"{code} is not the code of a character of XML")
    return "".join(map(chr, codes))
