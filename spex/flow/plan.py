"""Plans: what both front ends make, and the graph turns into operators."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property

from spex.flow.columns import Columns
from spex.flow.operator import Operator
from spex_rewriter import Record


class Plan(Record, eq=False):
    """One output of an operator. Plans of the same kind, arguments and inputs share it."""

    kind: Callable[..., Operator]
    arguments: tuple[Hashable, ...]
    inputs: tuple[Plan, ...]
    columns: Columns
    deletes: bool = False  # whether rows also leave; if not, it is a stream
    output: int = 0
    bounded: bool | None = None  # whether its number of rows is; by default as for its inputs

    @cached_property
    def is_unbounded(self) -> bool:
        """Whether, as a relation, it can grow with the stream."""
        if self.bounded is None:
            return not self.inputs or any(each.is_unbounded for each in self.inputs)
        return not self.bounded

    def then(self, kind: Callable[..., Operator], *arguments: Hashable) -> Plan:
        """An operator that reads this plan and keeps its columns."""
        return Plan(kind, arguments, (self,), self.columns, self.deletes)

    def walk(self) -> Iterator[Plan]:
        """Itself and all that it reads, each once, and inputs first."""
        seen: set[Plan] = set()
        stack = [(self, False)]
        while stack:
            plan, expanded = stack.pop()
            if expanded:
                yield plan
            elif plan not in seen:
                seen.add(plan)
                stack += [(plan, True), *((each, False) for each in reversed(plan.inputs))]
