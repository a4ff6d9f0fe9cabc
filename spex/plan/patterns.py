"""Patterns: where in a document a transducer can matter, judged by names alone.

A pattern is matched against a node and the chain of its ancestors. The set of patterns that a node
matches follows from its parent's set and its own name, so an engine can run all of them as one
lazily built deterministic automaton, and wake only the transducers that a state lists.

Attributes and namespace nodes count as children here; tests tell them apart.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from spex.plan.nodes import ANY_KIND, DOCUMENT, Test, Tests, restrict
from spex.tuples import NamedTuple


class Pattern(NamedTuple):
    """Operands are indexes of earlier patterns.

    - `nowhere`, `root`;
    - `child`: the parent matches the operand;
    - `within`: the node or an ancestor matches the operand;
    - `test`: the node matches the operand and one of the tests;
    - `union`: the node matches one of the operands.
    """

    kind: str
    operands: tuple[int, ...] = ()
    tests: Tests = ()


NOWHERE, ROOT, ANYWHERE = range(3)


def matched_by_node(
    table: Sequence[Pattern], of_parent: frozenset[int] | None, passes: Callable[[Test], bool]
) -> frozenset[int]:
    """The patterns that a node matches, given those of its parent. The document has no parent."""
    above = of_parent or frozenset()
    matched: set[int] = set()
    for index, pattern in enumerate(table):
        here = not matched.isdisjoint(pattern.operands)
        match pattern.kind:
            case "root":
                here = of_parent is None
            case "child":
                here = pattern.operands[0] in above
            case "within":
                here = here or index in above
            case "test":
                here = here and any(map(passes, pattern.tests))
        if here:
            matched.add(index)
    return frozenset(matched)


class Patterns:
    """Collects patterns; equal ones get one index."""

    def __init__(self) -> None:
        self.table = [Pattern("nowhere"), Pattern("root"), Pattern("within", (ROOT,))]
        self._indexes = {pattern: index for index, pattern in enumerate(self.table)}
        self._kinds = [0, DOCUMENT, ANY_KIND]
        self._parents: dict[int, int] = {}
        self._ancestors: dict[int, int] = {}

    def kinds(self, pattern: int) -> int:
        return self._kinds[pattern]

    def child(self, parent: int) -> int:
        return self._add(Pattern("child", (parent,)), ANY_KIND & ~DOCUMENT) if parent else NOWHERE

    def within(self, ancestor: int) -> int:
        if self.table[ancestor].kind in ("nowhere", "within"):
            return ancestor
        return self._add(Pattern("within", (ancestor,)), ANY_KIND)

    def test(self, pattern: int, tests: Tests) -> int:
        tests = restrict(tests, self._kinds[pattern])
        if not tests:
            return NOWHERE
        if Test(self._kinds[pattern]) in tests:
            return pattern
        kinds = 0
        for test in tests:
            kinds |= test.kinds
        return self._add(Pattern("test", (pattern,), tests), kinds)

    def of_kinds(self, pattern: int, kinds: int) -> int:
        return self.test(pattern, (Test(kinds),))

    def union(self, *patterns: int) -> int:
        operands = tuple(sorted(set(patterns) - {NOWHERE}))
        if ANYWHERE in operands:
            return ANYWHERE
        if len(operands) < 2:
            return operands[0] if operands else NOWHERE
        kinds = 0
        for operand in operands:
            kinds |= self._kinds[operand]
        return self._add(Pattern("union", operands), kinds)

    def along(self, relation: str, context: int) -> int:
        """Covers every node that `relation` can lead to from a node that matches `context`."""
        match relation:
            case "self":
                return NOWHERE
            case "child" | "attribute":
                return self.child(context)
            case "descendant":
                return self.child(self.within(context))
            case "parent":
                return self.parents(context)
            case "ancestor":
                return self.ancestors(context)
            case "following-sibling" | "preceding-sibling":
                return self.child(self.parents(context))
        return ANYWHERE if context > ROOT else NOWHERE

    def parents(self, pattern: int) -> int:
        if pattern not in self._parents:
            kind, operands, _ = self.table[pattern]
            if kind == "child":
                found = operands[0]
            else:
                inside = pattern if kind == "within" else NOWHERE
                found = self.union(inside, *map(self.parents, operands))
            self._parents[pattern] = found
        return self._parents[pattern]

    def ancestors(self, pattern: int) -> int:
        if pattern not in self._ancestors:
            kind, operands, _ = self.table[pattern]
            nearest = self.parents(pattern) if kind in ("child", "within") else NOWHERE
            self._ancestors[pattern] = self.union(nearest, *map(self.ancestors, operands))
        return self._ancestors[pattern]

    def _add(self, pattern: Pattern, kinds: int) -> int:
        if pattern not in self._indexes:
            self._indexes[pattern] = len(self.table)
            self.table.append(pattern)
            self._kinds.append(kinds)
        return self._indexes[pattern]
