"""Applies a schema to any plan: `simplify` each query, build one network, and `finish` it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TypeVar, cast

from spex.plan.logical import Nodes, Operator, Value
from spex.plan.network import Network
from spex.plan.nodes import ELEMENT
from spex.plan.paths import PathLowering
from spex.plan.patterns import NOWHERE, ROOT, Pattern
from spex.plan.schema.assumptions import Assumption
from spex.plan.schema.closing import Closing
from spex.plan.schema.hints import Hints
from spex.plan.schema.model import Schema
from spex.plan.schema.places import Places
from spex.plan.schema.states import StateRemoval
from spex.plan.schema.wording import Paths
from spex.plan.selections import SelectionBuilder
from spex.plan.tape import TapePlan
from spex.plan.transducers.checks import Check
from spex_rewriter import Expr, deep_recursion

AnyPlan = TypeVar("AnyPlan", bound=Operator)


class SchemaPlanner:
    """Plans with a schema. Its table of patterns is its own, so its findings serve many queries."""

    def __init__(self, schema: Schema) -> None:
        self._builder = SelectionBuilder()
        self._patterns = self._builder.patterns
        self._places = Places(schema, self._patterns)
        self._paths = Paths(self._patterns)
        self._closing = Closing(self._places, self._paths)

    def fresh(self) -> SchemaPlanner:
        """Another for the same schema. One planner is not safe to share between threads."""
        return SchemaPlanner(self._places.schema)

    def warnings(
        self, query: Expr, namespaces: Mapping[str, str], strict: bool, within: Nodes | None = None
    ) -> list[str]:
        """A warning for each step that can never match. A relative query starts from `within`."""
        hints = Hints(self._builder, self._places, PathLowering(namespaces, strict))
        with deep_recursion():
            hints.follow(query, self._context(within))
        return list(hints.warnings)

    def simplify(
        self, plan: AnyPlan, within: Nodes | None = None
    ) -> tuple[AnyPlan, list[Assumption]]:
        """The plan with fewer states, and the assumptions that `finish` must be given for it."""
        removal = StateRemoval(self._builder, self._places, self._paths)
        with deep_recursion():
            if isinstance(plan, Nodes):
                simpler: Operator = removal.nodes(plan, self._context(within))
            else:
                simpler = removal.value(cast(Value, plan), self._context(within))
        return cast(AnyPlan, simpler), list(removal.assumed)

    def finish(self, network: Network, assumed: Iterable[Assumption]) -> Network:
        """Adds a `check` for each of `assumed`, and for each chance to settle something early.

        Checks stand just before the last transducer, and so see a node after those that they close.
        """
        closed: dict[Assumption, list[int]] = {each: [] for each in assumed}
        indexes = {pattern: index for index, pattern in enumerate(network.patterns)}
        table = list(network.patterns)

        @cache
        def imported(index: int) -> int:
            pattern = network.patterns[index]
            return self._added(pattern, [imported(each) for each in pattern.operands])

        @cache
        def exported(index: int) -> int:
            pattern = self._patterns.table[index]
            return added(pattern._replace(operands=tuple(map(exported, pattern.operands))))

        def added(pattern: Pattern) -> int:
            if indexes.setdefault(pattern, len(table)) == len(table):
                table.append(pattern)
            return indexes[pattern]

        def check(assumption: Assumption, inputs: list[int]) -> Check:
            rule, statement, gain, *patterns = assumption
            subject, mark, context = map(exported, patterns)
            watched = {subject, context, NOWHERE if rule == "placed" else mark} - {NOWHERE}
            watch = added(Pattern("union", tuple(sorted(watched))))
            return Check(rule, statement, gain, subject, mark, context, watch, tuple(inputs))

        with deep_recursion():
            for assumption, index in self._closing.chances(network, imported):
                closed.setdefault(assumption, []).append(index)
            checks = [check(*each) for each in closed.items()]
        *before, last = network.transducers
        return network._replace(
            transducers=(*before, *checks, last),
            patterns=tuple(table),
            watched_kinds=network.watched_kinds | (ELEMENT if checks else 0),
            tape=TapePlan("the checks of the schema read the tokens") if checks else network.tape,
        )

    def _context(self, within: Nodes | None) -> int:
        return ROOT if within is None else self._builder.reach(within, ROOT)

    def _added(self, pattern: Pattern, operands: list[int]) -> int:
        match pattern.kind:
            case "root":
                return ROOT
            case "child":
                return self._patterns.child(*operands)
            case "within":
                return self._patterns.within(*operands)
            case "test":
                return self._patterns.test(operands[0], pattern.tests)
        return self._patterns.union(*operands)
