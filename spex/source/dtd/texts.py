"""The texts that a DTD is read from: a subset, and the parameter entities that it has entered."""

import re
from typing import NamedTuple

from spex.options import Reading
from spex.source.characters import is_name
from spex.source.dtd.files import Location, Unreadable, open_named_by_document
from spex.source.dtd.model import Dtd
from spex.source.dtd.references import References
from spex.source.dtd.words import WORD, Word, Words
from spex.source.problems import Problem

# Entering an entity takes as long as reading many bytes, so a bomb of tiny ones is charged more.
_COST_OF_ENTERING = 64


class Parameter(NamedTuple):
    text: str | None  # None for an external one
    system: str
    location: Location | None


class MissingParameter(Exception):
    """A declaration needs a parameter entity from a part of the DTD that was not read."""


class Text:
    def __init__(
        self, text: str, location: Location | None, file: str | None, is_external: bool
    ) -> None:
        self.text = text
        self.position = 0
        self.location = location
        self.file = file  # its name, if the text is a whole file
        self.is_external = is_external  # it was reached through a file
        self.entity = ""


class Texts:
    """A stack, with the text that is being read on top."""

    def __init__(
        self, outermost: Text, dtd: Dtd, reading: Reading, references: References, input_size: int
    ) -> None:
        self.parameters: dict[str, Parameter] = {}
        self.input_size = input_size  # what the expansion is measured against
        self._stack = [outermost]
        self._entered: set[str] = set()
        self._counted_files: set[tuple[str, int]] = set()
        self._dtd = dtd
        self._reading = reading
        self._references = references

    @property
    def top(self) -> Text:
        return self._stack[-1]

    @property
    def depth(self) -> int:
        return len(self._stack)

    @property
    def position(self) -> int:
        """The position in the outermost text."""
        return self._stack[0].position

    def file_and_line(self) -> str | None:
        """Where the innermost file is being read."""
        for text in reversed(self._stack):
            if text.file:
                line = text.text.count("\n", 0, text.position) + 1
                return f"{text.file}, line {line}"
        return None

    def enter(self, name: str, at: int, may_be_missing: bool = False) -> None:
        """[69] PEReference."""
        dtd = self._dtd
        dtd.has_outside_parts = True
        if not is_name(name):
            raise Problem("dtd", f"{name!r} is not a valid name", at=at)
        if name in self._entered:
            raise Problem("dtd", f"the parameter entity %{name}; contains itself", at=at)
        if name not in self.parameters and dtd.standalone and not self.top.is_external:
            raise Problem("dtd", f"the parameter entity %{name}; is not declared", at=at)
        text = self._text_of(self.parameters[name]) if name in self.parameters else None
        if text is None:
            if dtd.unread and not may_be_missing:
                raise MissingParameter
            return
        try:
            self._references.charge(len(text.text) + _COST_OF_ENTERING, self.input_size)
        except Problem as problem:
            problem.at = at
            raise
        text.entity = name
        self._entered.add(name)
        self._stack.append(text)

    def enter_inside_declaration(self, name: str, at: int) -> None:
        if not self.top.is_external:
            reason = f"the internal subset allows %{name}; only between declarations"
            raise Problem("dtd", reason, at=at)
        self.enter(name, at)

    def enter_literal(self, literal: str) -> int:
        """Returns the new depth."""
        self._stack.append(Text(literal, self.top.location, None, self.top.is_external))
        return self.depth

    def _text_of(self, parameter: Parameter) -> Text | None:
        if parameter.text is not None:
            return Text(parameter.text, self.top.location, None, self.top.is_external)
        try:
            file = open_named_by_document(parameter.system, parameter.location, self._reading)
        except Unreadable as why:
            self._dtd.unread = self._dtd.unread or (parameter.system, str(why))
            return None
        if (identity := (file.location.folder, len(file.text))) not in self._counted_files:
            self._counted_files.add(identity)  # a file is input once, under however many names
            self.input_size += len(file.text)
        return Text(file.text, file.location, file.name, is_external=True)

    def leave(self) -> None:
        self._entered.discard(self._stack.pop().entity)

    def leave_finished(self, down_to: int) -> bool:
        """Leaves the texts that have ended, and says whether the one at that depth has too."""
        while self.top.position >= len(self.top.text):
            if self.depth == down_to:
                return True
            self.leave()
        return False

    def resume(self, depth: int, pattern: re.Pattern[str] | None, position: int) -> None:
        """Goes on in the text at `depth`: at `position`, or at the pattern's next match."""
        while self.depth > depth:
            self.leave()
        found = pattern and pattern.search(self.top.text, position)
        self.top.position = found.start() if found else position

    def words(self, closers: tuple[str, ...]) -> Words:
        """The words up to a closer, a "<" or the text's end, with parameter entities replaced."""
        words = []
        depth = last_depth = self.depth
        follows_blank = False
        while not self.leave_finished(down_to=depth):
            top, at = self.top, self.position
            word = WORD.match(top.text, top.position)
            assert word
            top.position = word.end()
            # An entity's text gets a space at both ends (section 4.4.8).
            follows_blank |= bool(word.lastgroup) or self.depth != last_depth
            last_depth = self.depth
            if word["reference"]:
                self.enter_inside_declaration(word["reference"], at)
            elif not word["blank"]:
                words.append(Word(word[0], follows_blank, at))
                follows_blank = False
                if word[0] in closers or word[0] == "<":
                    return Words(words, self._reading)
        return Words([*words, Word("", follows_blank, self.position)], self._reading)
