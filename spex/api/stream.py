"""A stream of a `Flow`, and Aurora's operators on it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from typing import Any, Literal, TypeAlias

from spex.flow import builder
from spex.flow.batch import Batch
from spex.flow.box import Box
from spex.flow.builder import Expression, Length, Names, Order
from spex.flow.columns import Column, Columns, Type, as_dict
from spex.flow.formula import fields_of
from spex.flow.operators.band import BandJoin, Resample, Side
from spex.flow.operators.bsort import BSort
from spex.flow.operators.stateless import Filter, Map, Union
from spex.flow.operators.timeline import Timeline
from spex.flow.operators.window_aggregate import WindowAggregate
from spex.flow.ordering import Ordering
from spex.flow.plan import Plan
from spex.flow.program import Program
from spex.flow.relation import Relation
from spex.flow.shedding.gauge import rated
from spex.flow.shedding.quality import Curve, Point, Quality, delivered_curve, latency_curve
from spex.flow.times import to_datetime

Result: TypeAlias = dict[str, Any]
Ordered: TypeAlias = Order | tuple[Any, ...] | str | None


class Subscription:
    """A query in the graph."""

    def __init__(self, program: Program, box: Box) -> None:
        self._program, self._box = program, box

    def remove(self) -> None:
        """Take the query out, with the operators that no other query needs."""
        self._program.graph.remove(self._box)


class Stream:
    """A recipe: nothing runs until `to` or `collect` makes a query of it.

    An expression is CQL, such as "price * 2", or a function of a tuple, which it gets as a dict.
    An order is `(attribute, slack, group_by)`; by default it is the order of the stream itself.
    Along time, a length is a timedelta or a number of seconds.
    """

    def __init__(self, program: Program, relation: Relation, order: Order | None = None) -> None:
        self._program, self._relation, self._order = program, relation, order

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self._relation.plan.columns]

    def to(self, callback: Callable[[Result], object], name: str = "callback") -> Subscription:
        """Call a function with each result: the columns, `_time`, and for a relation `_op`."""
        plan = self._relation.to_stream("CHANGES")
        named = as_dict(plan.columns)

        def deliver(batch: Batch) -> None:
            for time, row, sign in batch:
                result = named(row)
                result["_time"] = to_datetime(time)
                if plan.deletes:
                    result["_op"] = "+" if sign > 0 else "-"
                callback(result)

        return Subscription(self._program, self._program.subscribe(name, plan, deliver))

    def collect(self) -> list[Result]:
        """A list that fills with the results as the flow runs."""
        results: list[Result] = []
        self.to(results.append, "list")
        return results

    def quality(
        self,
        *,
        latency: Mapping[Any, float] | None = None,
        delivered: Mapping[float, float] | None = None,
        value: tuple[str, Mapping[float, float]] | None = None,
        whole_windows: bool = False,
    ) -> Stream:
        """This stream's results, for `to` or `collect`, of which an overload may drop some.

        Each graph is a dict of points, with a utility from 0 to 1 for each.

        Args:
            latency: Over seconds or timedeltas, such as `{0.5: 1, 2: 0}`.
            delivered: Over the share of the results that are delivered, from 0 to 1.
            value: A column, and a graph over its values. The least valuable tuples go first.
            whole_windows: Lose whole windows, where otherwise results are marked `_approximate`.
        """
        quality = Quality(whole_windows=whole_windows)
        if latency is not None:
            quality = quality._replace(latency=latency_curve(_points("latency", latency)))
        if delivered is not None:
            quality = quality._replace(delivered=delivered_curve(_points("delivered", delivered)))
        if value is not None:
            if not (isinstance(value, (tuple, list)) and len(value) == 2):
                raise TypeError('value is a column and its graph, like ("price", {0: 0, 100: 1})')
            column = builder.column_of(self._relation.plan.columns, value[0]).index
            quality = quality._replace(values=Curve.of(_points("value", value[1])), column=column)
        return Stream(self._program, rated(self._relation, quality), self._order)

    def filter(self, *predicates: Expression) -> tuple[Stream, ...]:
        """A stream for each predicate, where the first that holds wins, and one for the rest."""
        if not predicates:
            raise TypeError("filter needs a predicate")
        formulas = [
            builder.formula_of(self._columns, each, is_condition=True) for each in predicates
        ]
        plan = self._plan.then(Filter, *formulas)
        return tuple(self._next(plan.replace(output=n)) for n in range(len(predicates) + 1))

    def map(self, *kept: str, **computed: Expression) -> Stream:
        """Tuples with the columns that are kept, then those that are computed."""
        formulas = [builder.column_of(self._columns, name) for name in kept]
        formulas += (builder.formula_of(self._columns, each) for each in computed.values())
        columns = _named([*kept, *computed], [formula.as_column("") for formula in formulas])
        order = self._order
        is_kept = order and {order.attribute, *order.group_by} <= set(kept)
        plan = self._plan.then(Map, *formulas).replace(columns=columns)
        return Stream(self._program, Relation.of_stream(plan), order if is_kept else None)

    def union(self, *others: Stream) -> Stream:
        """The tuples of streams with the same columns, in time order."""
        plans = [self._plan, *map(self._beside, others)]
        for plan in plans:
            if plan.columns != self._columns:
                mine, theirs = (
                    ", ".join(f"{column.name} {column.spelled_type}" for column in each)
                    for each in (self._columns, plan.columns)
                )
                raise ValueError(f"a union needs the same columns, not ({mine}) and ({theirs})")
        return self._next(Plan(Union, (), tuple(plans), self._columns))

    def bsort(self, order: Order | tuple[Any, ...]) -> Stream:
        """Sort as far as a buffer of `slack` tuples for each group can."""
        order = Order.of(order)
        plan = self._plan.then(BSort, builder.ordering_of(self._columns, order, sorts=True))
        return Stream(self._program, Relation.of_stream(plan), order._replace(slack=0))

    def sample(self, share: float, *, seed: int = 0) -> Stream:
        """Keep each tuple with this probability."""
        if not 0 < share <= 1:
            raise ValueError(f"a share is more than 0 and at most 1, not {share}")
        return self._next(self._program.catalog.sampled(self._plan, share, seed))

    def aggregate(
        self,
        *,
        size: Length,
        advance: Length | None = None,
        timeout: Length | None = None,
        group_by: Names = (),
        order: Ordered = None,
        **functions: str | Callable[[list[Result]], Any],
    ) -> Stream:
        """A tuple for each window and group: `start`, the groups, and the functions.

        Windows start at the multiples of `advance`, which is `size` by default. A function is an
        aggregate of CQL, such as "AVG(price)", or takes the list of the window's tuples.
        """
        ordering = self._ordering(order)
        timed = builder.is_timed(ordering)
        width = builder.length_of("size", size, timed=timed)
        step = width if advance is None else builder.length_of("advance", advance, timed=timed)
        patience = None if timeout is None else builder.length_of("timeout", timeout)
        asked = (builder.column_of(self._columns, name) for name in builder.names_of(group_by))
        keys = tuple(dict.fromkeys((*ordering.groups, *asked)))
        calls = tuple(builder.call_of(self._columns, each) for each in functions.values())
        start = Type.TIMESTAMP if timed else Type.INTEGER if isinstance(step, int) else Type.DOUBLE
        columns = _named(
            ["start", *(key.text for key in keys), *functions],
            [
                Column("", start),
                *(k.as_column("") for k in keys),
                *(c.as_column("") for c in calls),
            ],
        )
        arguments = (ordering, width, step, patience, keys, calls)
        return self._new(Plan(WindowAggregate, arguments, (self._plan,), columns))

    def join(
        self,
        other: Stream,
        *more: Stream,
        band: Length | None = None,
        window: Length | None = None,
        on: Names = (),
        where: Expression | None = None,
        order: Ordered = None,
        other_order: Ordered = None,
    ) -> Stream:
        """The tuples of this stream and the others side by side, where they are equal `on`.

        With a `band`, the ordered attributes of two streams differ by at most that much. Without
        one it is an XJoin or MJoin, which spills past `max_memory`: of all tuples so far, or of
        those whose times are less than `window` apart.

        A column whose name is taken gets the prefix `other_`, then `other2_` and so on.
        """
        inputs = (self._plan, *map(self._beside, (other, *more)))
        names = self.columns
        for number, stream in enumerate((other, *more), 1):
            prefix = f"other{number}_" if number > 1 else "other_"
            names += [prefix + name if name in names else name for name in stream.columns]
        columns = _named(names, [column for plan in inputs for column in plan.columns])
        if band is None:
            if order is not None or other_order is not None:
                raise TypeError("a join with an order needs a band")
            plan = builder.equality_join(inputs, on, window).replace(columns=columns)
        elif more or window is not None:
            raise TypeError("a join with a band has two streams and no window")
        else:
            plan = Plan(BandJoin, *self._banded(other, band, on, order, other_order), columns)
        return self._new(plan) if where is None else self._new(plan).filter(where)[0]

    def resample(
        self,
        other: Stream,
        *,
        band: Length,
        on: Names = (),
        order: Ordered = None,
        other_order: Ordered = None,
        **functions: str | Callable[[Result, list[Result]], Any],
    ) -> Stream:
        """Each tuple of this stream, with functions of those that `join` would pair it with.

        A function is an aggregate of CQL, or takes the tuple and the list of the others.
        """
        arguments, inputs = self._banded(other, band, on, order, other_order)
        calls = tuple(
            builder.call_of(other._columns, list if callable(each) else each)
            for each in functions.values()
        )
        types = [*self._columns, *(call.as_column("") for call in calls)]
        columns = _named([*self.columns, *functions], types)
        plan = Plan(Resample, (*arguments, calls), inputs, columns)
        formulas = fields_of(columns)
        for index, (name, function) in enumerate(functions.items(), len(self._columns)):
            if callable(function):
                applied = partial(_with_others, function, self.columns, name)
                formulas[index] = builder.formula_of(columns, applied)
        return self._new(
            plan.then(Map, *formulas) if any(map(callable, functions.values())) else plan
        )

    def late(self, side: Literal["own", "other"] = "own") -> Stream:
        """What came too late for this stream's order, or for the operator that made it."""
        plan, port = self._plan, ("own", "other").index(side)
        while plan.kind in (Filter, Map):
            (plan,) = plan.inputs
        if plan.kind not in _SETTING_ASIDE or plan.output or port >= len(plan.inputs):
            raise ValueError(
                "nothing is late here: this stream comes from no operator with an order"
            )
        return self._new(plan.replace(output=port + 1, columns=plan.inputs[port].columns))

    @property
    def _plan(self) -> Plan:
        if not self._relation.is_stream:
            raise ValueError("this is a relation; ISTREAM, DSTREAM or RSTREAM makes a stream of it")
        return self._relation.plan

    @property
    def _columns(self) -> Columns:
        return self._plan.columns

    def _new(self, plan: Plan) -> Stream:
        return Stream(self._program, Relation.of_stream(plan))

    def _next(self, plan: Plan) -> Stream:
        return Stream(self._program, Relation.of_stream(plan), self._order)

    def _beside(self, other: Stream) -> Plan:
        if not isinstance(other, Stream) or other._program is not self._program:
            raise ValueError(f"{other!r} is no stream of this flow")
        return other._plan

    def _ordering(self, order: Ordered) -> Ordering:
        return builder.ordering_of(self._columns, self._order if order is None else Order.of(order))

    def _banded(
        self, other: Stream, band: Length, on: Names, order: Ordered, other_order: Ordered
    ) -> tuple[tuple[Side, Side, float], tuple[Plan, Plan]]:
        plans = self._plan, self._beside(other)
        orderings = self._ordering(order), other._ordering(other_order or order)
        if len({(builder.is_timed(o), not o.attribute, len(o.groups)) for o in orderings}) > 1:
            raise ValueError(f"the orders by {orderings[0]} and by {orderings[1]} do not compare")
        left, right = map(Side, orderings, builder.keys_of(plans, on))
        timed = builder.is_timed(orderings[0])
        return (left, right, builder.length_of("band", band, timed=timed, may_be_zero=True)), plans

    def __repr__(self) -> str:
        return f"<Stream of ({', '.join(self.columns)})>"


_SETTING_ASIDE = (Timeline, WindowAggregate, BandJoin, Resample)


def _points(name: str, graph: Mapping[Any, float]) -> list[Point]:
    if not isinstance(graph, Mapping):
        raise TypeError(f"the graph of {name} is a dict from points to utilities, not {graph!r}")
    return sorted(
        (x.total_seconds() if isinstance(x, timedelta) else x, y) for x, y in graph.items()
    )


def _named(names: list[str], types: list[Column]) -> Columns:
    if not names:
        raise ValueError("a stream needs a column")
    for name in names:
        if names.count(name) > 1 or name in ("_time", "_op"):
            raise ValueError(f"there would be two columns {name}")
    return tuple(each._replace(name=name) for name, each in zip(names, types, strict=True))


def _with_others(function: Callable[..., Any], own: list[str], name: str, row: Result) -> Any:
    return function({each: row[each] for each in own}, row[name])
