"""The operators of all standing queries, as a tree of networks.

A *stage* is one network, with an outlet for each distinct run of operators. It reads annotations of
its own input only. So an operator that could see what an earlier one has added goes into a later
stage, which reads that outlet. Queries that start alike share outlets, stages and transducers.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spex.creeks.lowering import CreekLowering
from spex.creeks.operators import (
    Aggregation,
    Expression,
    Join,
    Operator,
    Partners,
    Selection,
    children_read,
)
from spex.plan.memory import Cost, Growth, MemoryClass
from spex.plan.network import Network

Chain = tuple[Operator, ...]
Steps = tuple[Operator | None, ...]  # None is where a new stage must start


class Outlet(NamedTuple):
    operators: Chain
    queries: tuple[str, ...]  # that end here
    reader: Stage | None

    @property
    def join(self) -> Join | None:
        return next((each for each in self.operators if isinstance(each, Join)), None)


class Stage(NamedTuple):
    """One network with its outlets. It serves as a `spex.engine.Plan`."""

    outlets: tuple[Outlet, ...]
    network: Network
    memory: MemoryClass
    obstacle_to_splitting: str | None = "creeks make one new stream"

    def with_readers(self) -> list[Stage]:
        readers = (outlet.reader for outlet in self.outlets if outlet.reader)
        return [self, *(stage for reader in readers for stage in reader.with_readers())]


def steps_of(expressions: Sequence[Expression]) -> Steps:
    """An expression reads children as those before it have left them."""
    steps: list[Operator | None] = []
    earlier: list[Operator] = []
    for expression in expressions:
        operators = [each.operator for each in expression.operators]
        if any(_changes_children(one, other) for one in earlier for other in operators):
            steps.append(None)
            earlier = []
        steps += operators
        earlier += operators
    return tuple(steps)


def _changes_children(earlier: Operator, reader: Selection | Aggregation | Join) -> bool:
    for field, level in children_read(reader):
        if isinstance(earlier, Selection) and earlier.level > level:
            return True
        if isinstance(earlier, Aggregation) and (
            earlier.context > level
            or (earlier.context, earlier.function) == (level, field.attribute)
        ):
            return True
    return False


def build_stage(
    chains: Mapping[str, Steps], lowering: CreekLowering, sync_every: int, top: int = 0
) -> Stage:
    """The stage that starts these chains. With `top` = 1, an outer element is the stream."""
    rests: dict[Chain, dict[str, Steps]] = {}
    for name, chain in chains.items():
        own: Chain = ()
        for step in chain:
            if step is None or _sees_new(step, own):
                break
            own += (step,)
        rest = chain[len(own) :]
        rests.setdefault(own, {})[name] = rest[1:] if rest[:1] == (None,) else rest
    outlets = []
    for operators, by_name in rests.items():
        longer = {name: rest for name, rest in by_name.items() if rest}
        reader = build_stage(longer, lowering, sync_every, 1) if longer else None
        outlets.append(Outlet(operators, tuple(n for n in by_name if n not in longer), reader))
    network = lowering.network(rests, top, sync_every)
    return Stage(tuple(outlets), network, _memory(list(rests), sync_every))


def _sees_new(operator: Operator, earlier: Chain) -> bool:
    """Whether an operator reads what the earlier ones write, or would change what they count."""
    for other in earlier:
        if isinstance(other, Selection):
            continue
        if not (isinstance(other, Aggregation) and isinstance(operator, Aggregation)):
            return True
        if operator.level == other.context + 1 and operator.of.element in ("*", other.function):
            return True
        if operator.context == other.context + 1:
            return True  # A new element is a context too.
    return False


def _memory(chains: Sequence[Chain], sync_every: int) -> MemoryClass:
    costs = [
        Cost(Growth.VALUES, "grows with the groups of one context", str(each))
        for chain in chains
        for each in chain
        if isinstance(each, Aggregation) and each.by
    ]
    readers = (each for chain in chains for each in chain if not isinstance(each, Partners))
    for field, _ in (pair for each in readers for pair in children_read(each)):
        strict = field._replace(only_attribute=True)
        words = f"holds an element that lacks the attribute; {strict} never does"
        costs.append(Cost(Growth.ONE_NODE, words, str(field)))
    if sync_every > 1:
        costs.append(Cost(Growth.ONE_PARENT, "holds what comes between messages", "--sync-every"))
    costs.sort(key=lambda cost: -cost.growth)
    return MemoryClass(tuple(dict.fromkeys(costs)) or (Cost(Growth.DEPTH, "depth only"),), None)
