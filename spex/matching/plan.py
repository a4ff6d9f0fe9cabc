"""A set of queries, compiled into one network."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

from spex.matching.families import BadQuery, Sorter
from spex.matching.lanes import LaneBuilder
from spex.plan import plan_query, schema_planner
from spex.plan.memory import Cost, Growth, MemoryClass, classify
from spex.plan.network import Network
from spex.plan.splitting import obstacle_to_splitting
from spex.plan.transducers.sets import Lane, Outputs
from spex_rewriter import deep_recursion

_MOST_CLASSIFIED = 200  # families; it takes as long as planning them


class SetPlan:
    """Queries are known by their numbers. A mistake in one is reported under its `place`."""

    def __init__(
        self,
        names: Sequence[str],
        xpaths: Sequence[str],
        language: Mapping[str, Any],
        *,
        places: Sequence[str] | None = None,
        share: bool = True,
        documents: bool = False,
        record_depth: int | None = None,
    ) -> None:
        self._made_with = {
            "places": places,
            "share": share,
            "documents": documents,
            "record_depth": record_depth,
        }
        self._given_language = language
        planner = schema_planner(language.get("schema"))
        language = {**language, "schema": None}  # One planner serves all the queries.
        self.names, self.xpaths, self.language = names, xpaths, language
        self.warnings: list[str] = []
        self._examples: list[int] = []  # one query of each family
        builder = LaneBuilder(names, bool(language.get("strict")), planner)
        sorter = Sorter(xpaths, language, as_tests=documents)

        def place(query: int) -> str:
            return places[query] if places else f"query {names[query]!r}"

        try:
            with deep_recursion(), _without_collector():
                for family in sorter.families() if share else sorter.apart():
                    self._examples.append(family.members[0].query)
                    builder.add_lane(family)
                    found = family.planned.pitfalls
                    if planner:
                        query, keywords = family.planned.rewrite.original, family.planned._keywords
                        found += planner.warnings(query, keywords["namespaces"], keywords["strict"])
                    if found:
                        first, others = family.members[0].query, len(family.members) - 1
                        where = place(first) + f" and {others:,} like it" * bool(others)
                        self.warnings += (f"{where}: {warning}" for warning in found)
                    if not share:
                        builder.stop_sharing()
                self.network: Network = builder.network(
                    documents=documents, record_depth=record_depth
                )
        except BadQuery as bad:
            raise type(bad.error)(f"{place(bad.query)}: {bad.error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(_replanned, **self._given_language), (
            self.names,
            self.xpaths,
            self._made_with,
        )

    @cached_property
    def has_values(self) -> bool:
        """Whether a query gives a number, a string or a boolean."""
        return any(isinstance(each, Lane) and each.gives_value for each in self.network.transducers)

    @cached_property
    def memory(self) -> MemoryClass:
        costs: dict[tuple[Growth, str], Cost] = {}
        for query in self._examples[:_MOST_CLASSIFIED]:
            planned = plan_query(self.xpaths[query], **self.language)
            with deep_recursion():
                cost = classify(planned.logical, planned.rewrite.forward).costs[0]
            cause = cost.cause and f"{cost.cause} in the query {self.names[query]}"
            costs.setdefault(cost[:2], cost._replace(cause=cause))
        ranked = sorted(costs.values(), key=lambda cost: -cost.growth)
        return MemoryClass(tuple(ranked) or (Cost(Growth.DEPTH, "depth only"),), None)

    @property
    def obstacle_to_splitting(self) -> str | None:
        if isinstance(output := self.network.output, Outputs) and output.separates_documents:
            return "each top-level element is a document of its own"
        if self.has_values:
            return "a query gives one answer for the whole document"
        return obstacle_to_splitting(self.network)


def _replanned(
    names: Sequence[str], xpaths: Sequence[str], options: dict[str, Any], **language: Any
) -> SetPlan:
    return SetPlan(names, xpaths, language, **options)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Planning makes millions of objects and no cycles, and would be searched again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
