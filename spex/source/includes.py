"""Finding the `include` elements of XInclude in a stream of UTF-8.

It follows tags only to know namespaces and bases. What it lets through is checked by a tokenizer.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal

from spex.options import Reading
from spex.source.chunks import Chunk
from spex.source.dtd.model import Dtd
from spex.source.dtd.references import References
from spex.source.problems import XINCLUDE, Problem
from spex.tuples import NamedTuple

_TOKEN = re.compile(
    rb"""(?s)<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>"""
    # A declaration, or the DOCTYPE up to its internal subset.
    rb"""|<![A-Z](?:[^<>\["']++|"[^"]*+"|'[^']*+')*+[>\[]"""
    rb"""|<(?P<end>/?)(?P<name>[^\s<>/!?"']++)(?P<rest>(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+)>"""
)
_MAY_HOLD_BRACKET = re.compile(rb"<[!?]")
_ATTRIBUTE = re.compile(rb"""([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")


class Include(NamedTuple):
    href: str  # with `xml:base` applied
    attributes: dict[str, str]
    has_default_namespace: bool  # around it
    line: int


class IncludeFailure(NamedTuple):
    """An include whose file is missing, and that has no fallback."""

    include: Include
    reason: str


class _Open(NamedTuple):
    uris: dict[str, str]  # by prefix
    base: str = ""
    role: Literal["element", "include", "fallback"] = "element"
    is_kept: bool = True  # its content


class IncludeFinder:
    """Gives the input without its includes and their content, and each `Include` in its place.

    The reader calls `fall_back` for one whose file is missing, before it takes the next step.
    """

    def __init__(self, reading: Reading, warn: Callable[[str], None]) -> None:
        self._most_bytes = reading.max_token_bytes
        self._references = References(reading, Dtd(reading, warn, False), Counter())
        self._open = [_Open({"xi": XINCLUDE})]  # DTDs declare this prefix by default.
        self._rest = bytearray()  # a token that has not ended
        self._next_try = 0
        self._line = 1
        self._failures: dict[int, IncludeFailure] = {}  # by depth, until a fallback comes
        self.dropped_lines = 0

    def fall_back(self, include: Include, reason: str) -> None:
        self._failures[len(self._open)] = IncludeFailure(include, reason)

    def feed(
        self, piece: Chunk, *, final: bool = False
    ) -> Iterator[bytes | Include | IncludeFailure]:
        self._rest += piece
        if len(self._rest) < self._next_try and not final:
            return
        data, done, at = bytes(self._rest), 0, 0
        while (at := data.find(b"<", at)) >= 0:
            if not (token := _TOKEN.match(data, at)):
                may_end = _MAY_HOLD_BRACKET.match(data, at) or data.find(b"<", at + 1) < 0
                if may_end and not final and len(data) - at <= self._most_bytes:
                    break
                at += 1
                continue
            at = token.end()
            if not token["name"]:
                continue
            was_kept, is_end = self._open[-1].is_kept, bool(token["end"])
            if is_end and len(self._open) == 1:
                continue
            element, attributes = (self._open[-1], {}) if is_end else self._start(token)
            if element.role != "element":
                yield from self._text(data[done : token.start()], was_kept)
                line, done = self._line, at
                yield from self._text(token[0], False)
                if element.role == "include" and not is_end:
                    href = attributes.get("href", "")
                    href = href and _joined(element.base, href)
                    yield Include(href, attributes, bool(self._open[-2].uris.get("")), line)
            if is_end or token["rest"].endswith(b"/"):
                if failure := self._failures.pop(len(self._open), None):
                    yield failure
                self._open.pop()
        end = len(data) if at < 0 else at
        yield from self._text(data[done:end], self._open[-1].is_kept)
        del self._rest[:end]
        # A long token is tried ever more seldom, which keeps the time linear.
        self._next_try = 2 * len(self._rest) if len(self._rest) > 1 << 16 else 0

    def _text(self, text: bytes, is_kept: bool) -> Iterator[bytes]:
        self._line += (lines := text.count(b"\n"))
        if not is_kept:
            self.dropped_lines += lines
        elif text:
            yield text

    def _start(self, tag: re.Match[bytes]) -> tuple[_Open, dict[str, str]]:
        parent, name = self._open[-1], tag["name"]
        element, attributes = parent, {}
        if parent.role != "element":
            element = parent._replace(role="element")
        if b"xml" in tag["rest"] or name.endswith((b"include", b"fallback")):
            attributes = dict(map(self._attribute, _ATTRIBUTE.findall(tag["rest"])))
            declared = {
                key[len("xmlns:") :]: uri
                for key, uri in attributes.items()
                if key.partition(":")[0] == "xmlns"
            }
            base = _joined(parent.base, attributes.get("xml:base", ""))
            element = element._replace(uris=parent.uris | declared, base=base)
            prefix, _, local = name.decode(errors="replace").rpartition(":")
            if element.uris.get(prefix) == XINCLUDE:
                if local == "include" and parent.is_kept:
                    element = element._replace(role="include", is_kept=False)
                elif local == "fallback" and self._failures.pop(len(self._open), None):
                    element = element._replace(role="fallback", is_kept=True)
        self._open.append(element)
        return element, attributes

    def _attribute(self, found: tuple[bytes, bytes, bytes]) -> tuple[str, str]:
        name, literal = found[0].decode(errors="replace"), found[1] or found[2]
        try:
            return name, self._references.attribute_value(literal, 0)
        except (Problem, UnicodeError):  # It names no file then, and no namespace of ours.
            return name, literal.decode(errors="replace")


def _joined(base: str, reference: str) -> str:
    """Unlike `urljoin`, it keeps a `..` that leaves the base, so that it can be refused."""
    is_absolute = re.match(r"/|[A-Za-z][\w+.-]*:", reference)
    return (
        reference if is_absolute else base[: base.rfind("/") + 1] + reference if reference else base
    )
