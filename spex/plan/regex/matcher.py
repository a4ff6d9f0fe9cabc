"""Chooses the library that runs a pattern on a text.

RE2 takes time linear in the text, but a call costs more than a short search. So a text goes to a
library that backtracks if it is so short that the pattern cannot take more than `_MOST_STEPS` for
each character: to `re`, or to `regex` where `re` lacks a class. What RE2 cannot run, which is
back-references, counts above 1,000 and word boundaries beyond ASCII, backtracks in `regex` for at
most `MOST_SECONDS`.
"""

from __future__ import annotations

import math
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, AnyStr, TypeVar

from spex.errors import EvaluationError, LimitError
from spex.plan.regex.syntax import BadPattern, Pattern, Ways

MOST_SECONDS = 2.0  # of CPU time, for one text
_MOST_STEPS = 1000
_RE2_BYTES = 64 << 20

Found = TypeVar("Found")


class Matcher:
    def __init__(self, text: str, flags: str) -> None:
        if unknown := set(flags) - set("ismxq"):
            reason = f"unknown flag {min(unknown)!r}: a pattern takes i, s, m, x and q"
            raise EvaluationError.of("FORX0001", reason)
        self._text = text
        try:
            self._pattern = pattern = Pattern(text, flags)
            self.groups, self._has_boundary = pattern.groups, pattern.has_boundary()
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
        if (not self._has_boundary or text.isascii()) and self._linear_test:
            return self._linear_test.search(text.encode()) is not None
        return self._within_limit(self._full.search, text) is not None

    def substitute(self, text: str, pieces: Sequence[str | int]) -> str:
        if (found := self._found_by_re2(text)) is not None:
            encoded = [each.encode() if isinstance(each, str) else each for each in pieces]
            return b"".join(_replaced(text.encode(), found, encoded)).decode()
        return "".join(_replaced(text, self._backtracked(text), pieces))

    def split(self, text: str) -> list[str]:
        if len(text) <= self.longest_plain and (self.takes_any_text or text.isascii()):
            return self.plain.split(text)[:: self.groups + 1]
        if (found := self._found_by_re2(text)) is not None:
            return [each.decode() for each in _replaced(text.encode(), found, ())]
        return _replaced(text, self._backtracked(text), ())

    def _found_by_re2(self, text: str) -> Iterable[Any] | None:
        """RE2's matches, or None if another library must search this text."""
        if len(text) <= self._longest_short or not self._linear:
            return None
        if not self._has_boundary:
            return self._linear.finditer(text.encode())  # type: ignore[no-any-return]
        if not text.isascii():
            return None
        # Only a boundary can give an empty match here, and RE2 goes on differently after one.
        found = list(self._linear.finditer(text.encode()))
        return found if all(each[0] for each in found) else None

    def _backtracked(self, text: str) -> Iterable[Any]:
        if len(text) <= self._longest_short:
            return self._full.finditer(text)  # type: ignore[no-any-return]
        return self._within_limit(lambda text, **limit: [*self._full.finditer(text, **limit)], text)

    def _within_limit(self, search: Callable[..., Found], text: str) -> Found:
        """The clock of `regex` also counts other threads, and on Windows other programs. So the
        search starts again, with more time, until this thread has had its own."""
        timeout = MOST_SECONDS * 1.25
        while True:
            start = time.thread_time()
            try:
                return search(text, timeout=timeout)
            except TimeoutError:
                if time.thread_time() - start >= MOST_SECONDS:
                    raise self._too_slow(text) from None
                timeout *= 2

    def _too_slow(self, text: str) -> LimitError:
        cause = r"\b and \B" if self._has_boundary else "such high counts"
        cause = "a back-reference" if self._pattern.has_back_reference else cause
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
        """The pattern compiled by RE2, or None if RE2 cannot run it."""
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
