"""From the text of a routing statement to its clauses.

statement = (return | from | where | within)+
return    = "return" XPATH ">>" NAME ["where" XPATH]
from      = "from" XPATH "<<" NAME ["as" VARIABLE] ("," XPATH "<<" NAME ["as" VARIABLE])*
where     = "where" XPATH
within    = "within" NUMBER [UNIT] ["on" XPATH ("," XPATH)* ["slack" NUMBER]]
"""

from __future__ import annotations

import re

from spex.driver.settings import suggestion
from spex.flow.times import UNITS
from spex.tuples import NamedTuple
from spex_rewriter import Expr, XPathError, parse

# Both kinds of comments need spaces, since `a--b` and `/*/*/b` are XPath.
_STRING_OR_COMMENT = re.compile(
    r"""("[^"]*"|'[^']*')|(?<!\S)--.*|(?<!\S)/\*(?=\s)(?s:(?!<<|>>).)*?\s\*/"""
)
_CLAUSES = ("return", "from", "where", "within")
_END_OF_CONDITION = r"(?<![^\s)\]'\"])(?:return|from|where|within)\b|\Z"
_NAME = r"""[^\W\d][\w-]*|"[^"]+\""""


class Mistake(Exception):
    """`at` is an index into the text of the script."""

    def __init__(self, reason: str, at: int) -> None:
        self.reason, self.at = reason, at


class XPath(NamedTuple):
    expr: Expr
    at: int


class Name(NamedTuple):
    text: str
    at: int


class Return(NamedTuple):
    path: XPath
    stream: Name
    conditions: list[XPath]  # of this clause alone


class From(NamedTuple):
    path: XPath
    stream: Name
    variable: Name | None


class Within(NamedTuple):
    size: float
    unit: int | None  # in microseconds
    times: list[XPath]
    slack: int
    at: int


class Statement(NamedTuple):
    returns: list[Return]
    froms: list[From]
    conditions: list[XPath]
    within: Within | None


def parse_statement(script: str, start: int, end: int, strict: bool, max_depth: int) -> Statement:
    return _Parser(script, start, end, strict, max_depth).statement()


def only_statement(script: str, strict: bool, max_depth: int) -> Statement | None:
    """The statement, if it is a routing statement and the script has no other."""
    bare = _masked(script).rstrip("; \t\r\n")
    if ";" in bare or not re.match(r"\s*(return|from)\b", bare, re.IGNORECASE):
        return None
    return parse_statement(script, 0, len(bare), strict, max_depth)


def _masked(text: str) -> str:
    """Keywords and arrows are looked for where no string or comment can imitate them."""
    return _STRING_OR_COMMENT.sub(lambda found: ("'" if found[1] else " ") * len(found[0]), text)


class _Parser:
    def __init__(self, script: str, start: int, end: int, strict: bool, max_depth: int) -> None:
        text = script[start:end]
        indent = " " * start  # so that indexes are those of the script
        self._text = indent + _STRING_OR_COMMENT.sub(lambda m: m[1] or " " * len(m[0]), text)
        self._bare = indent + _masked(text)
        self._at, self._strict, self._max_depth = start, strict, max_depth

    def statement(self) -> Statement:
        start = self._skip_space()
        returns: list[Return] = []
        froms: list[From] = []
        conditions: list[XPath] = []
        within, clause = None, ""
        second = 0  # where another statement seems to start
        while (at := self._skip_space()) < len(self._text):
            follows_return = clause == "return"
            if not (clause in ("return", "from") and self._accept(",")):
                clause = self._clause()
            if clause == "return" and froms and returns and not follows_return:
                second = second or at
            if clause == "return":
                returns.append(Return(self._path_before(">>", "<<"), self._stream(), []))
            elif clause == "from":
                froms.append(self._from())
            elif clause == "where":
                own = returns[-1].conditions if follows_return and not froms else conditions
                own.append(self._xpath_before(_END_OF_CONDITION))
            elif within:
                raise Mistake("a statement has one window", at)
            else:
                within = self._within(at)
        if not returns or not froms:
            missing = "from PATH << STREAM" if returns else "return PATH >> STREAM"
            raise Mistake(f"this statement lacks a clause: {missing}", start)
        if second and not within and froms[-1].path.at > second:
            raise Mistake("is a semicolon missing before this statement?", second)
        return Statement(returns, froms, conditions, within)

    def _clause(self) -> str:
        at, word = self._at, (self._accept(r"\w+") or "").lower()
        if word not in _CLAUSES:
            hint = suggestion(word, _CLAUSES)
            raise Mistake(f"return, from, where, within or ; should be here{hint}", at)
        return word

    def _from(self) -> From:
        path = self._path_before(r"<<|\sas\s+\$", ">>")
        variable = self._variable()
        self._expect("<<", "<< and the name of a stream should be here")
        stream = self._stream()
        return From(path, stream, variable or self._variable())

    def _variable(self) -> Name | None:
        if not self._accept(r"as\b"):
            return None
        name = self._expect(r"\$[^\W\d][\w-]*", "a variable such as $x should be here")
        return name._replace(text=name.text[1:])

    def _stream(self) -> Name:
        self._accept(">>")
        name = self._expect(_NAME, "the name of a stream should be here")
        if name.text.lower() in _CLAUSES:
            raise Mistake("the name of a stream should be here", name.at)
        return name._replace(text=name.text.strip('"'))

    def _within(self, at: int) -> Within:
        size = self._expect(r"[0-9]+(\.[0-9]+)?", "the size of the window should be here").text
        unit = self._accept(rf"({'|'.join(UNITS)})s?\b")
        times: list[XPath] = []
        slack = 0
        if self._accept(r"on\b"):
            while not times or self._accept(","):
                times.append(self._xpath_before(rf",|\sslack\b|{_END_OF_CONDITION}"))
            if self._accept(r"slack\b"):
                slack = int(self._expect("[0-9]{1,9}", "a number of nodes should be here").text)
        if not (unit or times or float(size).is_integer()):
            raise Mistake("a window without a unit counts nodes, so its size is whole", at)
        length = UNITS[unit.upper().removesuffix("S")] if unit else None
        return Within(float(size), length, times, slack, at)

    def _path_before(self, arrow: str, wrong: str) -> XPath:
        found = re.compile(f"{arrow}|({wrong})", re.IGNORECASE).search(self._bare, self._at)
        if not found or found[1]:
            form = "return PATH >> STREAM" if arrow == ">>" else "from PATH << STREAM"
            raise Mistake(f"write this clause as: {form}", self._skip_space())
        return self._xpath_before(arrow)

    def _xpath_before(self, ends: str) -> XPath:
        """The XPath up to the first end that leaves it whole: `from` can also name an element."""
        start, mistakes = self._skip_space(), []
        for end in re.compile(ends, re.IGNORECASE).finditer(self._bare, start):
            text = self._text[start : end.start()]
            try:
                expr = parse(text, strict=self._strict, max_query_depth=self._max_depth)
            except XPathError as error:
                mistakes.append(Mistake(error.reason, start + min(error.at, len(text.rstrip()))))
            else:
                self._at = end.start()
                return XPath(expr, start)
        raise mistakes[0]

    def _skip_space(self) -> int:
        self._at = len(self._text) - len(self._text[self._at :].lstrip())
        return self._at

    def _accept(self, pattern: str) -> str | None:
        found = re.compile(pattern, re.IGNORECASE).match(self._text, self._skip_space())
        self._at = found.end() if found else self._at
        return found[0] if found else None

    def _expect(self, pattern: str, reason: str) -> Name:
        at = self._skip_space()
        if (text := self._accept(pattern)) is None:
            raise Mistake(reason, at)
        return Name(text, at)
