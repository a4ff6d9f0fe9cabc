"""Patterns and tests as a user would write them, to state assumptions."""

from __future__ import annotations

from collections.abc import Iterable

from spex.plan.nodes import ELEMENT, KIND_NAMES, Test, Tests
from spex.plan.patterns import Patterns

_LONGEST_PATH = 200


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    """
    >>> listed("abc")
    'a, b or c'
    """
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def tests_text(tests: Tests) -> str:
    texts = list(dict.fromkeys(map(_test_text, tests)))
    return texts[0] if len(texts) == 1 else f"({'|'.join(texts)})"


def _test_text(test: Test) -> str:
    if test.kinds == ELEMENT or test.local:
        return f"{test.prefix}:{test.local or '*'}" if test.prefix else test.local or "*"
    return f"{KIND_NAMES.get(test.kinds, 'node')}()"


class Paths:
    def __init__(self, patterns: Patterns) -> None:
        self._patterns = patterns
        self._texts: dict[int, str] = {}

    def of(self, pattern: int) -> str:
        """The document node is the empty string, so that steps can be appended."""
        if pattern not in self._texts:
            text = self._text(pattern)
            self._texts[pattern] = text if len(text) < _LONGEST_PATH else "..." + text[-100:]
        return self._texts[pattern]

    def _text(self, index: int) -> str:
        pattern = self._patterns.table[index]
        paths = list(dict.fromkeys(map(self.of, pattern.operands)))
        match pattern.kind:
            case "child":
                return f"{paths[0]}/node()"
            case "within":
                return f"{paths[0]}/"
            case "test":
                inner = self._patterns.table[pattern.operands[0]]
                wanted = tests_text(pattern.tests)
                if inner.kind == "child":
                    return f"{self.of(inner.operands[0])}/{wanted}"
                same = paths[0].endswith(f"/{wanted}") or wanted == "node()"
                return paths[0] if same else f"{paths[0]}/self::{wanted}"
            case "union":
                shortest = min(paths, key=len)
                if set(paths) == {shortest, f"{shortest}//node()"}:
                    return f"{shortest}/"
                return f"({' | '.join(path or '/' for path in paths)})"
        return ""
