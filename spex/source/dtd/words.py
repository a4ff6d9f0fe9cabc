"""The words of one declaration, and the small productions that are made of them."""

import re
from typing import NamedTuple, NoReturn

from spex.options import Reading
from spex.source.characters import FORBIDDEN, is_name, is_qualified_name
from spex.source.problems import Problem

NAME_LIKE = r"[^\x00-,/;-@\[-^`{-\x7f]+"  # letters, digits, "-.:_", and all beyond ASCII
WORD = re.compile(
    rf"""(?P<blank>[ \t\r\n]+)|%(?P<reference>{NAME_LIKE});|"[^"]*"|'[^']*'|#?{NAME_LIKE}|."""
)

_PUBLIC_ID = re.compile(r"[ \r\na-zA-Z0-9\-'()+,./:=?;!*#@$_%]*")
_OCCURRENCES = ("?", "*", "+")


class Word(NamedTuple):
    text: str
    follows_blank: bool
    at: int


class Words:
    """A cursor. The last word, usually ">", is never passed."""

    def __init__(self, words: list[Word], reading: Reading) -> None:
        self._words = words
        self._index = 0
        self._reading = reading

    @property
    def next(self) -> Word:
        return self._words[self._index]

    def fail(self, expected: str) -> NoReturn:
        found = repr(self.next.text[:40]) if self.next.text else "its end"
        raise Problem("dtd", f"expected {expected}, found {found}", at=self.next.at)

    def _advance(self) -> str:
        self._index += 1
        return self._words[self._index - 1].text

    def accept(self, *choices: str) -> str | None:
        return self._advance() if self.next.text in choices else None

    def expect(self, *choices: str) -> str:
        return self.accept(*choices) or self.fail(" or ".join(map(repr, choices)))

    def blank(self) -> None:
        """[3] S."""
        if not self.next.follows_blank:
            self.fail("a space")

    def end(self, *closers: str) -> None:
        if self.next.text not in closers:
            self.fail(" or ".join(map(repr, closers)))

    def name(self) -> str:
        """[5] Name."""
        if len(self.next.text.encode(errors="replace")) > self._reading.max_name_bytes:
            raise Problem("name-bytes", self._reading.max_name_bytes, at=self.next.at)
        return self._advance() if is_name(self.next.text) else self.fail("a name")

    def qualified_name(self) -> str:
        if self._reading.strict and not is_qualified_name(self.next.text):
            self.fail("a name with at most one prefix")
        return self.name()

    def unprefixed_name(self) -> str:
        if self._reading.strict and ":" in self.next.text:
            self.fail("a name without a colon")
        return self.name()

    def has_literal(self) -> bool:
        return len(self.next.text) > 1 and self.next.text[0] in "\"'"

    def literal(self) -> str:
        """A blank, and then what stands between quotes."""
        if not self.has_literal():
            self.fail("a value in quotes")
        self.blank()
        if FORBIDDEN.search(self.next.text):
            self.fail("only characters of XML, in the declared encoding")
        return self._advance()[1:-1]

    def external_id(self, may_lack_system: bool = False) -> str:
        """[75] ExternalID, or also [83] PublicID. Returns the system literal."""
        self.blank()
        if self.expect("SYSTEM", "PUBLIC") == "PUBLIC":
            if self.has_literal() and not _PUBLIC_ID.fullmatch(self.next.text[1:-1]):
                self.fail("a public identifier")
            self.literal()
            if may_lack_system and not self.has_literal():
                return ""
        return self.literal()

    def enumeration(self, of_names: bool) -> None:
        """[59] Enumeration, or the list of [58] NotationType."""
        self.expect("(")
        while True:
            if not self.next.text or not is_name(("" if of_names else "_") + self.next.text):
                self.fail("a name")
            self._advance()
            if self.expect("|", ")") == ")":
                return

    def content_model(self) -> None:
        """[46] contentspec."""
        if self.expect("EMPTY", "ANY", "(") == "(":
            self._mixed() if self.accept("#PCDATA") else self._children()

    def _mixed(self) -> None:
        """[51] Mixed, after "#PCDATA"."""
        has_names = False
        while self.expect("|", ")") == "|":
            self.qualified_name()
            has_names = True
        if (self.next.follows_blank or not self.accept("*")) and has_names:
            self.fail("'*' right after ')'")

    def _children(self) -> None:
        """[47] children, after its first parenthesis."""
        separators = [""]  # of each open group, once it is known
        while True:
            while self.accept("("):
                separators.append("")
            self.qualified_name()
            self._occurrence()
            while self.accept(")"):
                self._occurrence()
                separators.pop()
                if not separators:
                    return
            separators[-1] = self.expect(*(separators[-1] or ",|"), ")")

    def _occurrence(self) -> None:
        if not self.next.follows_blank:
            self.accept(*_OCCURRENCES)
