"""Parsing a script, and pointing at a place in it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from spex.driver.settings import suggestion
from spex.errors import QueryError, ScriptError
from spex.flow.cql.parser import END, LITERALS, UnexpectedError, parse
from spex.flow.cql.parser import Node as Node
from spex.flow.cql.parser import Token as Token

_WORDS = {
    END: "the end",
    "ROUTE": "RETURN",
    "_ORDER_BY": "ORDER",
    "NAME": "a name",
    "QUOTED_NAME": "a name",
    "STRING": "a string in single quotes",
    "NUMBER": "a number",
    "COMPARATOR": "a comparison",
}
_MOST_EXPECTED = 8
_ADVICE = {
    r"pattern\s+\w+[\s*+?{|]": "a PATTERN stands in parentheses, in MATCH_RECOGNIZE",
    r"offset\s+\d": "there is no OFFSET",
    r"intersect\b": "there is no INTERSECT; join the two queries, with SELECT DISTINCT",
    r"using\s*\(": "a join has no USING; write ON r.k = s.k",
    r"over\s*\(": "there is no OVER; a window follows its stream, as in FROM s [ROWS 10]",
    r"filter\s*\(": "an aggregate has no FILTER; write COUNT(CASE WHEN ... THEN 1 END)",
    r"with\s+\w+\s+as\b": "there is no WITH; name a query with CREATE VIEW",
    r"(create|select)\b": "is a semicolon missing? A subquery can stand only in FROM",
}


class Text:
    """A script, or one expression."""

    def __init__(self, text: str, name: str | None = None) -> None:
        self.whole = text
        self._name = name

    def parse(self, start: str = "start") -> Node:
        try:
            return parse(self.whole, start)
        except UnexpectedError as error:
            raise self._unexpected(error) from None

    def of(self, node: Node) -> str:
        """The text of a node as it is written, on one line."""
        return re.sub(r"\s*\n\s*", " ", self.whole[node.meta.start_pos : node.meta.end_pos])

    def error(self, place: Node | Token, reason: str) -> ScriptError:
        return self.error_at(place.meta.start_pos, reason)

    @contextmanager
    def blaming(self, place: Node | Token) -> Iterator[None]:
        """Gives a place to what the catalog, the types or the compiler of XPaths refuse."""
        try:
            yield
        except ScriptError:
            raise
        except (ValueError, QueryError) as error:
            raise self.error(place, str(error).partition("\n")[0]) from None

    def refuse_twins(self, places: Iterable[Node], names: Iterable[str], reason: str) -> None:
        """Refuses a result's column whose name is taken. `reason` has {} for that name."""
        taken = {"_time", "_op"}
        for place, name in zip(places, names, strict=True):
            if name.casefold() in taken:
                raise self.error(place, reason.format(name))
            taken.add(name.casefold())

    def misplaced(self, before: Node, place: Node, reason: str) -> ScriptError:
        """An error, unless what came before is a keyword that was taken for an alias."""
        word = self.of(before)
        if hint := _keyword_like(word):
            return self.error(before, f"unexpected {word}{hint}")
        return self.error(place, reason)

    def error_at(self, offset: int, reason: str) -> ScriptError:
        start = self.whole.rfind("\n", 0, offset) + 1
        line, column = self.whole.count("\n", 0, offset) + 1, offset - start + 1
        shown = self.whole[start:].partition("\n")[0].rstrip().replace("\t", " ")
        where = f"{self._name}: " * bool(self._name) + f"line {line}, column {column}"
        return ScriptError(f"{where}: {reason}\n  {shown}\n  {' ' * (column - 1)}^")

    def _unexpected(self, error: UnexpectedError) -> ScriptError:
        offset, at_end, accepted = error.offset, error.is_at_end, error.accepted
        rest = self.whole[offset:]
        if not at_end and rest[0] in "'\"`" and rest[0] not in rest[1:]:
            return self.error_at(offset, "this quote is never closed")
        before = re.search(r"\w*\s*\Z", self.whole[max(offset - 40, 0) : offset])
        previous = before[0] if before else ""
        if previous[-1:].isalpha() and rest[:1].isalnum():  # a keyword was only a word's start
            offset, rest, previous = offset - len(previous), previous + rest, ""
        word = "" if at_end else re.findall(r"\w+|.", rest[:80], re.DOTALL)[0]
        found = f"unexpected {word}" if word else "unexpected end"
        for pattern, advice in _ADVICE.items():
            if re.match(pattern, previous + rest, re.IGNORECASE):
                return self.error_at(offset - len(previous), advice)
            if re.match(pattern, rest, re.IGNORECASE):
                return self.error_at(offset, f"{found}; {advice}")
        expected = sorted(set(map(_spelling, accepted)))
        if hint := suggestion(word.upper(), expected):
            return self.error_at(offset, found + hint)
        # A misspelled keyword is taken for an alias, and only a later word is unexpected.
        for near in list(re.finditer(r"\w+", self.whole[:offset]))[-2:]:
            if near[0].upper() not in _CLAUSES and (hint := _keyword_like(near[0])):
                return self.error_at(near.start(), f"unexpected {near[0]}{hint}")
        if len(expected) <= _MOST_EXPECTED:
            found += f"; expected {' or '.join(expected)}"
        elif {"NUMBER", "STRING"} <= accepted:
            found += "; expected an expression"
        return self.error_at(offset, found)


_CLAUSES = (
    "MATCH_RECOGNIZE",
    "FROM",
    "WHERE",
    "GROUP",
    "HAVING",
    "UNION",
    "EXCEPT",
    "SLIDE",
    "SLACK",
    "QUALITY",
)


def _keyword_like(word: str) -> str:
    return suggestion(word.upper(), (each for each in _CLAUSES if abs(len(each) - len(word)) < 2))


def _spelling(terminal: str) -> str:
    if terminal in _WORDS:
        return _WORDS[terminal]
    if terminal not in LITERALS:
        return terminal.strip("_")
    literal = LITERALS[terminal]
    return literal.upper() if literal.isalpha() else f"'{literal}'"


def name_of(node: Node) -> str:
    (token,) = node.children
    return unquoted(token) if token.type == "QUOTED_NAME" else str(token)


def unquoted(token: Token) -> str:
    return token[1:-1].replace(token[0] * 2, token[0])
