"""Which elements are records, judged by their names and those of their ancestors."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from spex.plan.nodes import ELEMENT, Test
from spex.plan.patterns import ROOT, Patterns, matched_by_node

if TYPE_CHECKING:
    from spex.plan.network import Network

State = frozenset[int]  # the patterns that an element matches


class Scope:
    """A record is an outermost element that may be selected, or that can hold none that may.

    Attributes:
        is_guessed: No query selects the records, so they are taken to be the root's children.
    """

    def __init__(self, selecting: Network | None) -> None:
        self.is_guessed = not (selecting and selecting.result_kinds & ELEMENT)
        if selecting and not self.is_guessed:
            self._patterns, self._selected = selecting.patterns, selecting.output.watch
        else:
            patterns = Patterns()
            self._selected = patterns.child(patterns.child(ROOT))
            self._patterns = tuple(patterns.table)
        self._relevant, self._leading_down = {self._selected}, set[int]()
        for index in range(self._selected, -1, -1):
            kind, operands, _ = self._patterns[index]
            if index in self._relevant:
                self._relevant.update(operands)
                self._leading_down.update({"child": operands, "within": [index]}.get(kind, ()))
        self.of_document = matched_by_node(self._patterns, None, lambda test: False)
        self.state = lru_cache(1 << 12)(self._state)

    def is_record(self, state: State) -> bool:
        return self._selected in state or state.isdisjoint(self._leading_down)

    def is_named(self, parent: State, name: bytes) -> bool:
        """Whether the query tells this child from others."""
        return self.state(parent, name) != self.state(parent, b"")

    def _state(self, parent: State, name: bytes) -> State:
        local = name.rpartition(b":")[2].decode(errors="replace")

        def passes(test: Test) -> bool:
            return bool(test.kinds & ELEMENT) and test.local in (None, local)

        return matched_by_node(self._patterns, parent, passes) & self._relevant
