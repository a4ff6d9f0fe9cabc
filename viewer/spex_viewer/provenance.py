"""Which steps of the query each operator and each transducer stands for.

A network does not carry this, since equal transducers are shared wherever they come from. So the
planner's builder is run once more, and watched.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import TYPE_CHECKING

from spex.plan.builder import Builder, Rest
from spex.plan.logical import Nodes, Operator, Step, Value
from spex.plan.patterns import ROOT
from spex.plan.selections import Selection
from spex.plan.transducers import ALWAYS, FoldSpec, Transducer
from spex.plan.transducers.tables import Records
from spex_rewriter import deep_recursion, syntax, walk

if TYPE_CHECKING:
    from spex.plan import Compiled


class _WatchedBuilder(Builder):
    def __init__(self) -> None:
        self.origins: defaultdict[int, set[Operator]] = defaultdict(set)
        self._building: list[Operator] = []
        super().__init__()

    @contextmanager
    def _within(self, operator: Operator) -> Iterator[None]:
        self._building.append(operator)
        yield
        self._building.pop()

    def add(self, transducer: Transducer) -> int:
        index = super().add(transducer)
        self.origins[index].update(self._building[-1:])
        return index

    def select(self, nodes: Nodes) -> Selection:
        with self._within(nodes):
            return super().select(nodes)

    def value(self, value: Value, at: int) -> int:
        with self._within(value):
            return super().value(value, at)

    def branch(self, nodes: Nodes, spec: FoldSpec, rest: Rest, at: int) -> int:
        with self._within(nodes):
            return super().branch(nodes, spec, rest, at)


def _build(builder: Builder, compiled: Compiled) -> Iterator[tuple[int, int]]:
    """Each transducer that ends a part of the plan, with its twin in the query's network."""
    plan, network = compiled.logical, compiled.network
    if compiled.sequence:
        tables = [each for each in network.transducers if isinstance(each, Records)]
        for feed, table in zip(compiled.sequence.logical.feeds, tables, strict=True):
            selection, reach, _ = builder.select(feed.nodes)
            built = (selection, builder.value(feed.answers, reach))
            yield from zip([each for each in built if each != ALWAYS], table.edges(), strict=False)
    elif isinstance(plan, Value):
        yield from product([builder.value(plan, ROOT)], network.heads)
    else:
        assert isinstance(plan, Nodes)
        yield from product([builder.select(plan).transducer], network.heads)


def operators_by_transducer(compiled: Compiled) -> dict[int, set[Operator]]:
    builder, network = _WatchedBuilder(), compiled.network
    with deep_recursion():
        pairs = list(_build(builder, compiled))
    found: dict[int, set[Operator]] = {}
    for built, index in pairs:
        twin, transducer = builder.transducers[built], network.transducers[index]
        if index not in found and type(twin) is type(transducer):
            found[index] = builder.origins[built]
            pairs += zip(twin.edges(), transducer.edges(), strict=False)
    return found


class Places:
    """Leaves out the steps that the planner adds, as it does for `lang()`."""

    def __init__(self, compiled: Compiled) -> None:
        self._tests: defaultdict[int, set[str]] = defaultdict(set)
        for step in walk(compiled.rewrite.forward):
            if isinstance(step, syntax.Step) and step.at >= 0:
                self._tests[step.at].add(f"::{step.test}")

    def of(self, operator: object) -> list[int]:
        if not isinstance(operator, Step) or not operator.places:
            return []
        last = operator.places[-1]
        is_written = last < 0 or any(test in operator.label for test in self._tests[last])
        return [place for place in operator.places if place >= 0 and is_written]
