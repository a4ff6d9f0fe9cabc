"""Reads a regular expression of XPath (Functions and Operators 3.1, section 5.6.1).

It also takes what people know from Python, where XPath would give an error and the search stays
linear: \\b, \\A, \\Z, codes such as \\u00a0, flags such as (?i), and braces that are no counts.
"""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from spex.plan.regex.classes import CharacterClass, Dialect, spell_character
from spex.plan.values import SPACE

_CATEGORY = "L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|Z[slp]?|S[mcko]?|C[cfon]?"
_PROPERTY = re.compile(rf"\{{(?:({_CATEGORY})|Is([-a-zA-Z0-9]+))\}}")
_COUNTS = re.compile(r"\{(?!\})([0-9]*)(,)?([0-9]*)\}")
_CODE = re.compile("x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}")
_FLAGS = re.compile(r"\?([ism]*)(?:-([ism]+))?:")
_LEADING_FLAGS = re.compile(r"\(\?([ism]+)\)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_BOUNDS = {"?": (0, 1), "*": (0, math.inf), "+": (1, math.inf)}
_END_OF_TEXT = r"\Z"
_BOUNDARIES = (r"\b", r"\B")
_ANCHORS = {"A": "^", "Z": _END_OF_TEXT, "b": r"\b", "B": r"\B"}
_WORD = r"(?-i:[\p{L}\p{N}_])"  # as for \b in `re`; `regex` would add marks
_BOUNDARY = f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))"
_RESPELT: dict[Dialect, dict[str, str]] = {
    "re": {r"\B": r"(?!\b)"},  # Before Python 3.14, \B fails on the empty string.
    "regex": {r"\b": _BOUNDARY, r"\B": f"(?!{_BOUNDARY})"},
    "re2": {_END_OF_TEXT: "$"},
}
_LARGEST = 100_000  # The library `regex` writes counts out.


class BadPattern(Exception):
    pass


class Ways(NamedTuple):
    """At most `factor * n ** degree` ways to match from one place in a text of n characters."""

    factor: float = 1
    degree: float = 0
    size: float = 1  # of the pattern, with its least counts written out

    def repeated(self, fewest: int, most: float) -> Ways:
        if (size := self.size * max(fewest, 1)) > _LARGEST:
            raise BadPattern(f"its counts ask for more than {_LARGEST:,} characters")
        if (self.factor, self.degree) == (1, 0):
            return Ways(most - fewest + 1, 0, size) if most - fewest < 4 else Ways(1, 1, size)
        if most > 16:
            return Ways(1, math.inf, size)
        factor = min(self.factor, 1e6)
        total = sum(factor**count for count in range(fewest, int(most) + 1))
        return Ways(total, self.degree * most if most else 0, size)


class Pattern:
    """
    >>> Pattern("^a.(b|c)$", "").spelling("re2")
    '^a[^\\\\x0a\\\\x0d](b|c)$'
    """

    def __init__(self, text: str, flags: str) -> None:
        self.groups = 0
        self.has_back_reference = False
        self._text, self._flags, self._at = text, flags, 0
        self._closed: set[int] = set()
        self._pieces: list[str | tuple[CharacterClass, bool]] = []  # a class with the flag i
        self.ways = Ways()
        if "q" in flags:
            self._pieces += map(spell_character, map(ord, text))
            return
        if "x" in flags:
            self._text = _without_space(text)
        while leading := _LEADING_FLAGS.match(self._text, self._at):
            self._flags, self._at = self._flags + leading[1], leading.end()
        self.ways = self._alternatives()
        if self._peek():
            raise BadPattern("a ) closes no group; write \\) for the character")

    def has_boundary(self) -> bool:
        return any(each in self._pieces for each in _BOUNDARIES)

    def escapes(self) -> set[str]:
        classes = (each[0] for each in self._pieces if not isinstance(each, str))
        return {escape for each in classes for escape in each.all_escapes()}

    def spelling(self, dialect: Dialect) -> str:
        respelt = _RESPELT[dialect]
        return "(?i)" * ("i" in self._flags) + "".join(
            respelt.get(each, each) if isinstance(each, str) else each[0].spelling(dialect, each[1])
            for each in self._pieces
        )

    def _peek(self, ahead: int = 0) -> str:
        return self._text[self._at + ahead : self._at + ahead + 1]

    def _next(self, missing: str) -> str:
        if not (character := self._peek()):
            raise BadPattern(missing)
        self._at += 1
        return character

    def _takes(self, text: str) -> bool:
        found = self._text.startswith(text, self._at)
        self._at += len(text) * found
        return found

    def _alternatives(self) -> Ways:
        ways = self._branch()
        while self._takes("|"):
            self._pieces.append("|")
            other = self._branch()
            ways = Ways(
                ways.factor + other.factor, max(ways.degree, other.degree), ways.size + other.size
            )
        return ways

    def _branch(self) -> Ways:
        ways = Ways(size=0)
        while self._peek() not in ("", "|", ")"):
            piece = self._quantified(self._atom())
            ways = Ways(
                min(ways.factor * piece.factor, 1e100),
                ways.degree + piece.degree,
                ways.size + piece.size,
            )
        return ways

    def _quantified(self, atom: Ways) -> Ways:
        if counts := _COUNTS.match(self._text, self._at):
            if len(counts[0]) > 50:
                raise BadPattern("its counts are too high")
            fewest = int(counts[1] or 0)
            most = int(counts[3]) if counts[3] else math.inf if counts[2] else fewest
            if most < math.inf and most > max(fewest, 1 << 30):
                most = math.inf  # No text is that long, and the libraries refuse such a count.
            if most < fewest:
                raise BadPattern(f"{counts[0]} has its counts in the wrong order")
            spelling = f"{{{fewest},{'' if most == math.inf else most}}}"
            self._at = counts.end()
        elif (spelling := self._peek()) in _BOUNDS:
            fewest, most = _BOUNDS[self._next("")]
        else:
            return atom
        if self._pieces[-1] in _ANCHORS.values():
            self._pieces[-1:] = ["(?:", self._pieces[-1], ")"]
        self._pieces.append(spelling + "?" * self._takes("?"))
        return atom.repeated(fewest, most)

    def _atom(self) -> Ways:
        character = self._next("")
        piece: str | CharacterClass
        if character == "(":
            return self._group()
        if character in "?*+" or _COUNTS.match(self._text, self._at - 1):
            raise BadPattern(f"{character} has nothing to repeat; write \\{character} for itself")
        if character in "^$" and "m" in self._flags:
            piece = f"(?m:{character})"
        elif character in "^$":
            piece = "^" if character == "^" else _END_OF_TEXT
        elif character == ".":
            piece = "(?s:.)" if "s" in self._flags else r"[^\x0a\x0d]"
        elif character == "[":
            piece = self._class()
        elif character != "\\":
            piece = spell_character(ord(character))
        elif self._peek() in _ANCHORS:
            piece = _ANCHORS[self._next("")]
        elif "1" <= self._peek() <= "9":
            piece = self._back_reference()
        elif isinstance(escape := self._escape(), int):
            piece = spell_character(escape)
        else:
            piece = CharacterClass(escapes=(escape,))
        self._pieces.append(piece if isinstance(piece, str) else (piece, "i" in self._flags))
        return Ways()

    def _group(self) -> Ways:
        outer, number = self._flags, 0
        if found := _FLAGS.match(self._text, self._at):
            self._flags = "".join({*outer, *found[1]} - {*(found[2] or "")})
            self._at, ignores_case = found.end(), "i" in self._flags
            is_same = ignores_case == ("i" in outer)
            self._pieces.append("(?:" if is_same else "(?i:" if ignores_case else "(?-i:")
        elif self._text.startswith(("?=", "?!", "?<=", "?<!"), self._at):
            raise BadPattern(
                "there is no look-around; test twice, as in matches(., 'a') and"
                " not(matches(., 'b')), or put a group back with $1 in replace()"
            )
        elif self._peek() == "?":
            raise BadPattern("(? takes a colon, or the flags i, s and m; (?i) must come first")
        else:
            number = self.groups = self.groups + 1
            self._pieces.append("(")
        ways = self._alternatives()
        self._flags = outer
        self._pieces.append(self._next("a ( is not closed"))
        self._closed.add(number)
        return ways

    def _back_reference(self) -> str:
        number = int(self._next(""))
        while "0" <= self._peek() <= "9" and 10 * number + int(self._peek()) <= self.groups:
            number = 10 * number + int(self._next(""))
        if number not in self._closed:
            raise BadPattern(f"\\{number} comes before the end of a group {number}")
        self.has_back_reference = True
        return rf"(?({number})\g<{number}>|)"  # A group that took no part counts as empty.

    def _escape(self) -> int | str:
        """After a backslash: the code of one character, or the name of a class."""
        if found := _CODE.match(self._text, self._at):
            self._at, code = found.end(), int(found[0][1:], 16)
            if 0xD800 <= code < 0xE000 or code > 0x10FFFF:
                raise BadPattern(f"\\{found[0]} is no character")
            return code
        letter = self._next("it ends with a \\")
        if letter in "sSiIcCdDwW":
            return letter
        if letter in "pP":
            if not (found := _PROPERTY.match(self._text, self._at)):
                raise BadPattern(f"\\{letter} needs a category, as in {{Lu}}, or {{IsGreek}}")
            self._at = found.end()
            return f"{letter}{{{found[1] or f'Block={found[2]}'}}}"
        if letter.isalnum() and letter not in _CONTROLS:
            raise BadPattern(f"there is no \\{letter} here; write a code as in \\u00a0")
        return ord(_CONTROLS.get(letter, letter))

    def _class(self) -> CharacterClass:
        negated = self._takes("^")
        ranges: list[tuple[int, int]] = []
        escapes: list[str] = []
        minus = None
        while not ((ranges or escapes) and self._takes("]")):
            if (ranges or escapes) and self._takes("-["):
                minus = self._class()
                if not self._takes("]"):
                    raise BadPattern("a subtracted class must come last in its class")
                break
            first = last = self._member()
            if isinstance(first, str):
                escapes.append(first)
                continue
            is_range = self._peek(1) not in "[]" and self._peek(1) + self._peek(2) != "-["
            if is_range and self._takes("-"):
                last = self._member()
            if isinstance(last, str) or last < first:
                raise BadPattern(f"the range from {chr(first)!r} needs a later character to end it")
            ranges.append((first, last))
        return CharacterClass(tuple(ranges), tuple(escapes), negated, minus)

    def _member(self) -> int | str:
        character = self._next("a [ is not closed")
        if character in "[]":
            raise BadPattern(f"in a class, write \\{character} for a {character}")
        return self._escape() if character == "\\" else ord(character)


def _without_space(text: str) -> str:
    """The flag `x` keeps white space only inside classes."""
    kept, depth, is_escaped = [], 0, False
    for character in text:
        if depth or character not in SPACE:
            kept.append(character)
            if not is_escaped:
                depth = max(depth + (character == "[") - (character == "]"), 0)
            is_escaped = character == "\\" and not is_escaped
    return "".join(kept)
