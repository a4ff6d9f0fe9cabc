"""Chooses the library that runs a pattern on a text.

RE2 takes time linear in the text, but a call costs more than a short search. So a text goes to a
library that backtracks if it is so short that the pattern cannot take more than `_MOST_STEPS` for
each character: to `re`, or to `regex` where `re` lacks a class. What RE2 cannot run, which is
back-references and counts above 1,000, backtracks in `regex` for at most `MOST_SECONDS`.
"""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, AnyStr

from spex.errors import EvaluationError, LimitError
from spex.plan.regex.syntax import BadPattern, Pattern, Ways

MOST_SECONDS = 2.0  # for one text
_MOST_STEPS = 1000
_RE2_BYTES = 64 << 20


class Matcher:
    def __init__(self, text: str, flags: str) -> None:
        if unknown := set(flags) - set("ismxq"):
            reason = f"unknown flag {min(unknown)!r}: a pattern takes i, s, m, x and q"
            raise EvaluationError.of("FORX0001", reason)
        self._text = text
        try:
            self._pattern = pattern = Pattern(text, flags)
            self.groups = pattern.groups
            self._longest_short = -1 if pattern.has_back_reference else _longest_safe(pattern.ways)
            # `plain` takes the texts up to `longest_plain`: those in ASCII, or any.
            escapes = pattern.escapes()
            self.takes_any_text = escapes.isdisjoint("wW")
            self.longest_plain = self._longest_short
            self.plain: re.Pattern[str]
            if pattern.has_back_reference or any(len(each) > 1 for each in escapes):
                self.plain, self.takes_any_text = self._full, True
            else:
                self.plain = re.compile(pattern.spelling("re"))
        except (BadPattern, RecursionError) as error:
            reason = "it nests too deeply" if isinstance(error, RecursionError) else str(error)
            reason = f"bad regular expression {text!r}: {reason}"
            raise EvaluationError.of("FORX0002", reason) from None

    def occurs_in(self, text: str) -> bool:
        if len(text) <= self._longest_short:
            return self._full.search(text) is not None
        if self._linear_test:
            return self._linear_test.search(text.encode()) is not None
        try:
            return self._full.search(text, timeout=MOST_SECONDS) is not None
        except TimeoutError:
            raise self._too_slow(text) from None

    def substitute(self, text: str, pieces: Sequence[str | int]) -> str:
        if len(text) > self._longest_short and self._linear:
            encoded = [each.encode() if isinstance(each, str) else each for each in pieces]
            data = text.encode()
            return b"".join(_replaced(data, self._linear.finditer(data), encoded)).decode()
        return "".join(_replaced(text, self._backtracked(text), pieces))

    def split(self, text: str) -> list[str]:
        if len(text) <= self.longest_plain and (self.takes_any_text or text.isascii()):
            return self.plain.split(text)[:: self.groups + 1]
        if len(text) > self._longest_short and self._linear:
            data = text.encode()
            return [each.decode() for each in _replaced(data, self._linear.finditer(data), ())]
        return _replaced(text, self._backtracked(text), ())

    def _backtracked(self, text: str) -> list[Any]:
        limit = None if len(text) <= self._longest_short else MOST_SECONDS
        try:
            return list(self._full.finditer(text, timeout=limit))
        except TimeoutError:
            raise self._too_slow(text) from None

    def _too_slow(self, text: str) -> LimitError:
        cause = "a back-reference" if self._pattern.has_back_reference else "such high counts"
        return LimitError(
            f"the pattern {self._text!r} passed the limit of {MOST_SECONDS:g} seconds on the text"
            f" {text[:60]!r}; without {cause}, it would take linear time"
        )

    @cached_property
    def _full(self) -> Any:
        import regex

        try:
            return regex.compile(self._pattern.spelling("regex"), regex.V0)
        except regex.error as error:
            is_block = error.msg == "unknown property value"
            raise BadPattern("it names no block of Unicode" if is_block else error.msg) from None

    @cached_property
    def _linear(self) -> Any:
        return self._with_re2(captures=True)

    @cached_property
    def _linear_test(self) -> Any:
        return self._with_re2(captures=False)

    def _with_re2(self, captures: bool) -> Any:
        """None if RE2 cannot run the pattern."""
        if self._pattern.has_back_reference:
            return None
        import re2

        options = re2.Options()
        options.log_errors, options.never_capture, options.max_mem = False, not captures, _RE2_BYTES
        try:
            return re2.compile(self._pattern.spelling("re2").encode(), options)
        except re2.error:
            return None


def _longest_safe(ways: Ways) -> int:
    """A search also tries each start, so it takes up to `factor * C(n, degree + 1)` steps."""
    if max(ways.factor, ways.size) > _MOST_STEPS or ways.degree > 8:
        return -1
    if not ways.degree:
        return sys.maxsize
    steps = _MOST_STEPS * math.factorial(int(ways.degree) + 1) / ways.factor
    return int(steps ** (1 / ways.degree))


def _replaced(text: AnyStr, found: Iterable[Any], pieces: Sequence[AnyStr | int]) -> list[AnyStr]:
    """The texts between the matches, with `pieces` for each match."""
    parts: list[AnyStr] = []
    end = 0
    for match in found:
        parts.append(text[end : match.start()])
        parts += (match[each] or text[:0] if isinstance(each, int) else each for each in pieces)
        end = match.end()
    parts.append(text[end:])
    return parts
