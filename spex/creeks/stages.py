"""The operators of all standing queries, as a tree of networks.

A *stage* is one network, with an outlet for each distinct run of operators. It reads annotations of
its own input only. So an operator that could see what an earlier one has added goes into a later
stage, which reads that outlet. Queries that start alike share outlets, stages and transducers.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spex.creeks.lowering import CreekLowering
from spex.creeks.operators import Aggregation, Join, Operator, Selection
from spex.plan.memory import Cost, Growth, MemoryClass
from spex.plan.network import Network

Chain = tuple[Operator, ...]


class Outlet(NamedTuple):
    operators: Chain
    queries: tuple[str, ...]  # that end here
    reader: Stage | None

    @property
    def join(self) -> Join | None:
        return next((each for each in self.operators if isinstance(each, Join)), None)


class Stage(NamedTuple):
    """A `spex.engine.Plan`."""

    outlets: tuple[Outlet, ...]
    network: Network
    memory: MemoryClass
    obstacle_to_splitting: str | None = "creeks make one new stream"

    def with_readers(self) -> list[Stage]:
        readers = (outlet.reader for outlet in self.outlets if outlet.reader)
        return [self, *(stage for reader in readers for stage in reader.with_readers())]


def build_stage(
    chains: Mapping[str, Chain], lowering: CreekLowering, sync_every: int, top: int = 0
) -> Stage:
    """With `top` = 1, an element around the input stands for the stream."""
    rests: dict[Chain, dict[str, Chain]] = {}
    for name, chain in chains.items():
        cut = next((n for n in range(len(chain)) if _sees_new(chain[n], chain[:n])), len(chain))
        rests.setdefault(chain[:cut], {})[name] = chain[cut:]
    outlets = []
    for operators, by_name in rests.items():
        longer = {name: rest for name, rest in by_name.items() if rest}
        reader = build_stage(longer, lowering, sync_every, 1) if longer else None
        outlets.append(Outlet(operators, tuple(n for n in by_name if n not in longer), reader))
    network = lowering.network(rests, top, sync_every)
    return Stage(tuple(outlets), network, _memory(list(rests), sync_every))


def _sees_new(operator: Operator, earlier: Chain) -> bool:
    """Whether it depends on what the earlier ones write, or would change what they count."""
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
    if sync_every > 1:
        costs.append(Cost(Growth.ONE_PARENT, "holds what comes between messages", "--sync-every"))
    return MemoryClass(tuple(dict.fromkeys(costs)) or (Cost(Growth.DEPTH, "depth only"),), None)
