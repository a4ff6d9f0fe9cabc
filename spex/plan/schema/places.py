"""Runs patterns over a schema instead of a document: what can a pattern match, and what must it?"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from spex.plan.logical import Step
from spex.plan.nodes import ELEMENT, Test, Tests
from spex.plan.patterns import NOWHERE, ROOT, Patterns
from spex.plan.schema.model import ANY_ELEMENT, Declaration, Schema

Declarations = frozenset[Declaration]


class Places:
    def __init__(self, schema: Schema, patterns: Patterns) -> None:
        self.schema, self.patterns = schema, patterns
        self._found: dict[int, Declarations] = {}
        self._paths = {schema.document: ROOT, ANY_ELEMENT: NOWHERE}

    def of(self, pattern: int) -> Declarations:
        """Covers every node of a valid document that matches the pattern."""
        if pattern not in self._found:
            self._found[pattern] = frozenset(self._find(pattern))
        return self._found[pattern]

    def _find(self, index: int) -> set[Declaration]:
        pattern = self.patterns.table[index]
        found = {each for operand in pattern.operands for each in self.of(operand)}
        match pattern.kind:
            case "root":
                return {self.schema.document}
            case "child":
                return {inner for each in found for inner in each.nodes_inside()}
            case "test":
                return {each for each in found if each.may_pass(pattern.tests)}
            case "within":
                waiting = list(found)
                while waiting:
                    news = set(waiting.pop().nodes_inside()) - found
                    found |= news
                    waiting += news
        return found

    def named_elements(self, pattern: int) -> dict[str, list[Declaration]]:
        """The pattern's elements by local name. None at all if a wildcard is among them."""
        return {} if ANY_ELEMENT in self.of(pattern) else by_name(self.of(pattern))

    def outside_wildcards(self, elements: Iterable[Declaration]) -> int:
        """A pattern for the elements that a path of names from the root tells from a wildcard."""
        return self.patterns.union(
            *map(self._path_to, sorted(elements, key=self._numbers.__getitem__))
        )

    def _path_to(self, element: Declaration) -> int:
        if element not in self._paths:
            self._paths[element] = NOWHERE  # Patterns have no cycles, so recursion ends here.
            parents = self.outside_wildcards(self._parents[element])
            path = self.children(parents, (Test(ELEMENT, element.local),))
            self._paths[element] = NOWHERE if ANY_ELEMENT in self.of(path) else path
        return self._paths[element]

    @cached_property
    def _parents(self) -> dict[Declaration, list[Declaration]]:
        """The parents of each declaration, in an order that is the same in every run."""
        parents: dict[Declaration, list[Declaration]] = {self.schema.document: []}
        waiting = [self.schema.document]
        for parent in waiting:
            for child in parent.content.children:
                if child not in parents:
                    waiting.append(child)
                parents.setdefault(child, []).append(parent)
        return parents

    @cached_property
    def _numbers(self) -> dict[Declaration, int]:
        return {each: number for number, each in enumerate(self._parents)}

    def children(self, pattern: int, tests: Tests) -> int:
        return self.patterns.test(self.patterns.child(pattern), tests)

    def descendants(self, pattern: int, tests: Tests) -> int:
        return self.children(self.patterns.within(pattern), tests)

    def is_only_way(self, start: int, steps: Sequence[Step]) -> bool:
        """Whether these child and descendant steps lead to every element below `start` that
        passes the last one's test. A state is an element and the steps that surely come next."""
        last = len(steps) - 1
        waiting = [(each, frozenset({0})) for each in self.of(start)]
        seen = set(waiting)
        while waiting:
            parent, next_steps = waiting.pop()
            for child in parent.content.children:
                if last not in next_steps and child.may_pass(steps[last].tests):
                    return False
                passed = (n + 1 for n in next_steps if n < last and child.must_pass(steps[n].tests))
                kept = (n for n in next_steps if steps[n].axis == "descendant")
                if (state := (child, frozenset((*passed, *kept)))) not in seen:
                    seen.add(state)
                    waiting.append(state)
        return True


def by_name(declarations: Declarations) -> dict[str, list[Declaration]]:
    """The elements among them, by local name."""
    groups: dict[str, list[Declaration]] = {}
    for each in declarations:
        if each.kind == ELEMENT and each.local:
            groups.setdefault(each.local, []).append(each)
    return dict(sorted(groups.items()))


def named(names: Sequence[str]) -> Tests:
    return tuple(Test(ELEMENT, name) for name in names)


def only_elements(tests: Tests) -> bool:
    return all(test.kinds == ELEMENT for test in tests)
