"""What a drop on an edge does to the results of a query, as far as its plan tells."""

from __future__ import annotations

from typing import Any

from spex.flow.box import reachable
from spex.flow.horizons import Time, UntilEnd
from spex.flow.operators.aggregate import Aggregate
from spex.flow.operators.sets import Difference
from spex.flow.operators.sources import Source, Table
from spex.flow.operators.stateless import Filter, Map, Sample, Union
from spex.flow.operators.streams import Instants, ToStream
from spex.flow.operators.timeline import Timeline
from spex.flow.operators.window_aggregate import SlideAggregate, WindowAggregate
from spex.flow.operators.windows import RangeWindow, SlideWindow
from spex.flow.plan import Plan
from spex.flow.times import END
from spex.tuples import NamedTuple

FOREVER = 2 * END
_ROW_BY_ROW = (Source, Table, Timeline, Filter, Map, Sample, Union, Instants, Time, UntilEnd)
TIME_ONLY = (Instants, Time)  # they pass on no values


class Effect(NamedTuple):
    """The effect of a drop on one edge, along one path to a result."""

    column: int | None  # where the value that the output rates is on this edge
    distorts: bool = False  # whether results change, and do not merely go missing
    reach: int = 0  # for how long they do
    is_remembered: bool = False  # by an operator that only a window on this side makes forget

    @property
    def lasts(self) -> int:
        return FOREVER if self.is_remembered else min(self.reach, FOREVER)

    def before(self, plan: Plan, port: int) -> Effect:
        """The effect on an input of `plan`, if this is the one on its output."""
        effect = self._replace(column=_column_before(plan, port, self.column))
        kind: Any = plan.kind
        arguments: Any = plan.arguments
        if kind in _ROW_BY_ROW or _is_lookup(plan):
            return effect
        if is_join(plan):
            return effect._replace(is_remembered=True)
        if kind is ToStream:
            return effect._replace(reach=effect.lasts, is_remembered=True)
        if kind is RangeWindow:
            return effect._replace(reach=effect.reach + arguments[0], is_remembered=False)
        if kind in (SlideWindow, SlideAggregate):
            distorts = effect.distorts or kind is SlideAggregate
            return Effect(effect.column, distorts, effect.reach + arguments[0] + arguments[1])
        if kind is WindowAggregate and arguments[0].attribute is None:
            return Effect(None, True, effect.lasts + arguments[1])
        if kind in (Aggregate, Difference):
            return effect._replace(distorts=True, is_remembered=True)
        return Effect(effect.column, True, FOREVER)


class Windows(NamedTuple):
    """Windows that start at `offset` plus a multiple of `slide`. Results come at their ends."""

    range: int
    slide: int
    offset: int


def is_join(plan: Plan) -> bool:
    """Whether the plan's rows are those of its inputs, side by side."""
    return plan.kind.__name__.endswith("Join") and plan.output == 0


def can_be_distorted(result: Plan) -> bool:
    def inputs(plan: Plan) -> tuple[Plan, ...]:
        return () if plan.kind in (Table, Timeline) else plan.inputs

    return any(Effect(None).before(plan, 0).distorts for plan in reachable([result], inputs))


def windows_of(result: Plan) -> Windows | None:
    """The windows of a query, if each result tells of the tuples of one window alone."""
    plan, is_restreamed = result, False
    while plan.kind not in (SlideAggregate, SlideWindow, WindowAggregate):
        if plan.kind is ToStream and plan.arguments[0] == "RSTREAM" and not is_restreamed:
            is_restreamed = True
        elif plan.kind not in (Filter, Map) and not (plan.deletes and _is_relational(plan)):
            return None
        plan = next((each for each in plan.inputs if each.deletes), plan.inputs[0])
    if not all(each.kind in _ROW_BY_ROW or _is_lookup(each) for each in plan.inputs[0].walk()):
        return None
    arguments: Any = plan.arguments
    if plan.kind is not WindowAggregate:
        length, slide = arguments[:2]
        return Windows(length, slide, -length % slide) if is_restreamed else None
    ordering, size, advance, timeout = arguments[:4]
    is_plain = ordering.attribute is None and timeout is None and plan.output == 0
    return Windows(size, advance, 0) if is_plain else None


def _is_relational(plan: Plan) -> bool:
    return (plan.kind in (Aggregate, Difference) and len(plan.inputs) == 1) or _is_lookup(plan)


def _is_lookup(plan: Plan) -> bool:
    """Whether the plan is a join in which all inputs but one are tables."""
    return is_join(plan) and sum(each.is_unbounded or each.deletes for each in plan.inputs) == 1


def _column_before(plan: Plan, port: int, column: int | None) -> int | None:
    if column is None:
        return None
    if plan.kind is Map:
        formula: Any = plan.arguments[column]
        index: int | None = formula.index
        return index
    if is_join(plan):
        column -= sum(len(each.columns) for each in plan.inputs[:port])
        return column if 0 <= column < len(plan.inputs[port].columns) else None
    copies = (Filter, Sample, Union, RangeWindow, SlideWindow)
    return (
        column if plan.kind in copies or (plan.kind in (ToStream, UntilEnd) and port == 0) else None
    )
