"""The tokens of XPath (section 3.7 of version 1.0).

Whether `*` or `div` is an operator depends on what precedes it, which the parser knows. The lexer
never fails: what it does not know becomes a symbol, so that the earliest mistake is reported.
"""

from __future__ import annotations

import re


class Token:
    __slots__ = ("at", "kind", "text")

    def __init__(self, kind: str, text: str, at: int) -> None:
        self.kind = kind  # name, number, literal, variable, symbol or end
        self.text = text
        self.at = at


# XML 1.0, productions 4 and 4a, beyond ASCII.
NAME_START_RANGES = (
    (0xC0, 0xD6),
    (0xD8, 0xF6),
    (0xF8, 0x2FF),
    (0x370, 0x37D),
    (0x37F, 0x1FFF),
    (0x200C, 0x200D),
    (0x2070, 0x218F),
    (0x2C00, 0x2FEF),
    (0x3001, 0xD7FF),
    (0xF900, 0xFDCF),
    (0xFDF0, 0xFFFD),
    (0x10000, 0xEFFFF),
)
NAME_RANGES = (*NAME_START_RANGES, (0xB7, 0xB7), (0x300, 0x36F), (0x203F, 0x2040))

# The ranges of names are slow to compile, so the pattern sees stand-ins for their characters.
_NAME_START, _NAME_PART, _OTHER = "\x80", "\x81", "\x82"
_NCNAME = r"[A-Za-z_\x80][-.A-Za-z0-9_\x80\x81]*"
_TOKEN = re.compile(
    rf"""(?P<name>(?:{_NCNAME}|\*)(?::(?:{_NCNAME}|\*))?)
       | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
       | (?P<literal>(?:"[^"]*")+|(?:'[^']*')+)
       | (?P<variable>\${_NCNAME}(?::{_NCNAME})?)
       | (?P<symbol>//|::|\.\.|!==|===|[!<>=:]=|&&|\|\||<>|<<|>>|=>|\(:|[^ \t\r\n])""",
    re.VERBOSE,
)


def tokenize(text: str, *, skips_comments: bool = True) -> list[Token]:
    shape = text if text.isascii() else "".join(map(_stand_in, text))
    if skips_comments and "(:" in shape:
        shape = _without_comments(shape)
    tokens = [
        Token(str(found.lastgroup), text[found.start() : found.end()], found.start())
        for found in _TOKEN.finditer(shape)
    ]
    return [*tokens, Token("end", "", len(text))]


def _without_comments(text: str) -> str:
    """The text with spaces for its comments. Comments nest, and one that is never closed stays."""
    outside, inside = re.compile(r""""[^"]*"|'[^']*'|\(:"""), re.compile(r"\(:|:\)")
    at = depth = start = 0
    while found := (inside if depth else outside).search(text, at):
        at = found.end()
        if found[0] == "(:":
            start, depth = start if depth else found.start(), depth + 1
        elif depth and not (depth := depth - 1):
            text = text[:start] + " " * (at - start) + text[at:]
    return text


def _stand_in(char: str) -> str:
    if char.isascii():
        return char
    if any(low <= ord(char) <= high for low, high in NAME_START_RANGES):
        return _NAME_START
    return _NAME_PART if any(low <= ord(char) <= high for low, high in NAME_RANGES) else _OTHER
