"""From families of queries to one network: a `lane` for each, and `outputs` to read them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from spex.matching.families import Family
from spex.matching.slots import FLAG, ORDERINGS, KeyTest, Lookup
from spex.plan.builder import Builder
from spex.plan.logical import STRING, Nodes, Value
from spex.plan.network import Network
from spex.plan.nodes import ELEMENT
from spex.plan.patterns import NOWHERE, ROOT
from spex.plan.transducers import sets
from spex.plan.values import to_number, to_string
from spex_rewriter.analysis import SCALAR_TYPES

if TYPE_CHECKING:
    from spex.plan.schema.assumptions import Assumption
    from spex.plan.schema.planner import SchemaPlanner


class LaneBuilder(Builder):
    def __init__(self, names: Sequence[str], strict: bool, planner: SchemaPlanner | None) -> None:
        super().__init__()
        self._planner = planner
        self._assumed: list[Assumption] = []
        self._names, self._strict = names, strict
        self._lanes: list[int] = []
        self._result_kinds = 0
        # All look-ups of one kind know the same constants, so that equal keys stay shared.
        self._constants: dict[str, dict[str | float, int]] = defaultdict(dict)

    def add_lane(self, family: Family) -> None:
        plan = written = family.candidates or family.planned.logical
        if self._planner:
            plan, assumed = self._planner.simplify(plan)
            self._assumed += assumed
        if isinstance(plan, Nodes):
            head, reach, _ = self.select(plan)
            if family.keys and isinstance(written, Nodes):
                reach = self.reach(written, ROOT)  # Keys look up along the steps that were dropped.
            self._result_kinds |= self.patterns.kinds(reach)
        else:
            assert isinstance(plan, Value)
            head, reach = self.value(plan, ROOT), ROOT
        columns = [(probe, self._column(family, place, probe)) for place, probe in family.keys]
        columns.sort(key=lambda column: _search_order(*column))
        numbers = {probe: number for number, (probe, _) in enumerate(columns)}
        terms = (sorted({(negated, numbers[p]) for p, negated in term}) for term in family.terms)
        queries = [member.query for member in family.members]
        rows = sorted(zip(*(constants for _, constants in columns), queries, strict=True))
        operators = [p.name if p.name in (*ORDERINGS, FLAG) else "in" for p, _ in columns]
        lane = sets.Lane(
            head=head,
            keys=tuple(self.value(probe.key, reach) for probe, _ in columns),
            operators=tuple(operators),
            terms=tuple(tuple((key, negated) for negated, key in term) for term in terms),
            queries=tuple(row[-1] for row in rows),
            constants=tuple(row[:-1] for row in rows),
            gives_value=not isinstance(plan, Nodes),
            gives_items=isinstance(plan, Value) and family.planned.result_type not in SCALAR_TYPES,
            watch=reach,
            title=self._title(queries),
        )
        self._lanes.append(self.add(lane))
        self.forget_plans()

    def _column(self, family: Family, place: int | None, probe: KeyTest) -> list[float]:
        """Numbers to compare with, or the places of constants in their look-up (-1 for NaN)."""
        if place is None:
            return [0] * len(family.members)
        constants = [member.constants[place] for member in family.members]
        if probe.name in ORDERINGS:
            return [to_number(each, self._strict) for each in constants]
        if probe.name == "number=":
            constants = [to_number(each, self._strict) for each in constants]
        else:
            constants = list(map(to_string, constants))
        known = self._constants[probe.name]
        return [known.setdefault(c, len(known)) if c == c else -1 for c in constants]

    def _title(self, queries: list[int]) -> str:
        names = ", ".join(self._names[query] for query in queries[:3])
        return names + f" and {len(queries) - 3:,} more" * (len(queries) > 3)

    def _value(self, value: Value, at: int) -> int:
        if not isinstance(value, Lookup):
            return super()._value(value, at)
        inputs = () if value.key is STRING else (self.value(value.key, at),)
        return self.add(sets.Lookup(value.name, inputs))

    def network(self, *, documents: bool, record_depth: int | None) -> Network:
        """A `record_depth` asks for the places at which records start; 0 guesses that depth."""
        for index, each in enumerate(self.transducers):
            if isinstance(each, sets.Lookup):
                constants = tuple(self._constants[each.comparison])
                self.transducers[index] = each.replace(constants=constants)
        levels = 1 if documents else 0 if record_depth is None else record_depth or 2
        level, watch = ROOT, NOWHERE
        for _ in range(levels):
            level = self.patterns.of_kinds(self.patterns.child(level), ELEMENT)
            watch = self.patterns.union(watch, level)
        lanes, names = tuple(self._lanes), tuple(self._names)
        outputs = sets.Outputs(lanes, names, documents, record_depth or 0, watch)
        network = self.finish(outputs, self._result_kinds or ELEMENT)
        return self._planner.finish(network, self._assumed) if self._planner else network


def _search_order(probe: KeyTest, constants: list[float]) -> tuple[bool, bool, int]:
    """Rows are searched key by key, so the keys that rule out most, and soonest, come first."""
    return probe.name in ORDERINGS, probe.key.free, -len(set(constants))
