"""The words of a creek expression."""

from __future__ import annotations

import re
from typing import NamedTuple, NoReturn

from spex.errors import QueryError
from spex_rewriter import caret_message

# Any letter beyond ASCII: XPath checks the names later, and exact ranges take long to compile.
_PART = r"[^\s\x00-@\[-^`{-\x7f](?:[^\s\x00-,./:-@\[-^`{-\x7f]|\\\.)*"
_NAME = rf"{_PART}(?::{_PART})?"
_TOKEN = re.compile(
    rf"""(?P<field>(?:\*|{_NAME})(?:\.@?{_NAME})*)
       | (?P<number>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
       | (?P<string>"[^"]*"|'[^']*')
       | (?P<variable>\${_NAME})
       | (?P<symbol><=|>=|!=|<>|==|[-+|(),=<>])
       | (?P<space>\s+)""",
    re.VERBOSE,
)
_HINTS = {
    '"': "this string has no closing quote",
    "'": "this string has no closing quote",
    ".": r"a dot parts an element from its attribute, as in B.y; write \. for a dot in a name",
    "@": "write an attribute after its element and a dot, as in B.y",
    "/": "a creek expression has no paths, but one cell for each level: | A | B.y = 5 |",
    "[": "write a condition as the cell itself: | A | B.y = 5 |",
    "&": "write 'and'",
}


class Token(NamedTuple):
    kind: str
    text: str
    at: int


def refuse(text: str, at: int, reason: str) -> NoReturn:
    printable = text.encode(errors="replace").decode()
    raise QueryError(caret_message(printable, at, reason))


def tokens_of(text: str) -> list[Token]:
    """The tokens of an expression. The last has the kind "end"."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        refuse(text, error.start, "the expression is not valid UTF-8")
    tokens, at = [], 0
    while at < len(text):
        found = _TOKEN.match(text, at)
        if not found:
            refuse(text, at, _HINTS.get(text[at], f"{text[at]!a} has no meaning here"))
        if found.lastgroup != "space":
            tokens.append(Token(str(found.lastgroup), found[0], at))
        at = found.end()
    return [*tokens, Token("end", "", at)]
