"""Plans how an element that lies whole on the scanner's tape is decided without futures.

A query is cut where names alone no longer decide it. The nodes that it has reached there are its
*records*, and the rest is a *program*: a logical plan that starts at a record, and is simply
evaluated, with short circuits. In `//a[b = 1]/c`, that is `.[b = 1]/c` at each `a`.

An engine may run the programs at all the records in an element, and pass over its tokens, if no
step leads into the element or out of it. Patterns called *barriers* cover the elements at which
one might. The network always gives the same results, and takes whatever the tape cannot.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from spex.plan.logical import (
    HERE,
    TRUE,
    Apply,
    Constant,
    Fold,
    Nodes,
    Own,
    Ranked,
    Ranking,
    Step,
    Union,
    Value,
    Where,
    path_text,
)
from spex.plan.nodes import ELEMENT, NAMESPACE, PARENTS
from spex.plan.selections import relation_of
from spex.plan.shape import (
    DOWNWARD_AXES,
    FORWARD_AXES,
    is_last,
    needs_content,
    position_limit,
    shape,
)
from spex_rewriter import Record

if TYPE_CHECKING:
    from spex.plan.selections import SelectionBuilder

_ONLY_THE_LAST = -1
_MOST_PROGRAMS, _MOST_OPERATORS = 32, 1000
_IN_ORDER = Ranking(TRUE, ())


class Program(Record):
    sink: int  # the transducer that takes the nodes, each with its values
    records: int  # a pattern that is exact
    path: str  # the same, as text
    nodes: Nodes
    values: tuple[Value, ...]
    needs: tuple[str, ...]  # A record gives nothing unless it holds elements of these local names.

    def _compared(self) -> tuple[object, ...]:
        return self.sink, self.records, str(self)  # Logical plans compare by identity.

    def __str__(self) -> str:
        holding = f" that holds {', '.join(self.needs)}" if self.needs else ""
        lines = [f"at each {self.path}{holding}", *self.nodes._lines(1, set())]
        if self.values:
            lines.append("and at each of those nodes")
            lines += (line for value in self.values for line in value._lines(1, set()))
        return "\n".join(lines)


class TapePlan(Record):
    """What an engine may decide on the tape. With no programs, the network takes every token."""

    obstacle: str = ""
    programs: tuple[Program, ...] = ()
    barrier: int = 0
    # Steps lead forward into these only while an open element has a future or a register.
    barrier_under_futures: int = 0
    awaited: int = 0  # the open elements whose ends are worth waiting for, while input is at hand

    def rewired(self, new: Callable[[int], int]) -> TapePlan:
        return self.replace(programs=tuple(p.replace(sink=new(p.sink)) for p in self.programs))

    def __str__(self) -> str:
        return "\n".join(map(str, self.programs)) or f"not used: {self.obstacle}"


class _Unfit(Exception):
    pass


class TapePlanner:
    """Every transducer that watches a node must be covered by the selections that are added."""

    def __init__(self, builder: SelectionBuilder, most_operators: int = _MOST_OPERATORS) -> None:
        self._builder, self._patterns = builder, builder.patterns
        self._programs: list[Program] = []
        self._barriers: list[int] = []
        self._barriers_under_futures: list[int] = []
        self._obstacle = ""
        self._operators, self._most_operators = 0, most_operators

    def add(self, sink: int, selection: Nodes, *values: Value) -> None:
        if self._obstacle or any(each.sink == sink for each in self._programs):
            return
        try:
            for start, rest in self._split(selection):
                self._programs.append(self._program(sink, start, rest, values))
        except _Unfit as unfit:
            self.refuse(str(unfit))

    def refuse(self, obstacle: str) -> None:
        self._obstacle = self._obstacle or obstacle

    def finish(self) -> TapePlan:
        if self._obstacle or not self._programs:
            return TapePlan(self._obstacle or "the query reads no nodes")
        union = self._patterns.union
        barrier = union(*self._barriers)
        awaited = union(self._patterns.parents(barrier), *(p.records for p in self._programs))
        programs = tuple(self._programs)
        return TapePlan("", programs, barrier, union(*self._barriers_under_futures), awaited)

    def _split(self, nodes: Nodes) -> list[tuple[Nodes, Nodes]]:
        """For each path of a selection: what names alone decide, and the rest."""
        if self._builder.select(nodes).exact:
            return [(nodes, HERE)]
        match nodes:
            case Step(source=source) | Where(source=source):
                return [(start, nodes.replace(source=rest)) for start, rest in self._split(source)]
            case Union(parts=parts):
                return [each for part in parts for each in self._split(part)]
        raise _Unfit(f"{path_text(nodes)} is taken from the whole document")

    def _program(self, sink: int, start: Nodes, rest: Nodes, values: tuple[Value, ...]) -> Program:
        records = self._builder.select(start).reach
        if _starts_inside(rest):
            records = self._patterns.of_kinds(records, PARENTS)
        if self._patterns.kinds(records) & NAMESPACE and _may_be_namespace(start):
            raise _Unfit("namespace nodes are not on the tape")
        if len(self._programs) == _MOST_PROGRAMS:
            raise _Unfit("the query has too many paths")
        nodes = self._nodes(rest, records)
        at = self._builder.reach(nodes, records)
        planned = tuple(self._value(value, at) for value in values)
        needs = tuple(dict.fromkeys(_needed_names(nodes)[0]))
        return Program(sink, records, path_text(start), nodes, planned, needs)

    def _count(self) -> None:
        self._operators += 1
        if self._operators > self._most_operators:
            raise _Unfit("the query is too large")

    def _nodes(self, nodes: Nodes, at: int) -> Nodes:
        """The same nodes, with positions that are ready to run. Notes the barriers on the way."""
        self._count()
        reach = self._builder.reach
        match nodes:
            case Step(source=source, ranking=ranking):
                source = self._nodes(source, at)
                self._note_barriers(nodes, reach(source, at))
                ranking = ranking and self._ranking(ranking, reach(nodes, at))
                return nodes.replace(source=source, ranking=ranking)
            case Where(source=source, predicate=predicate):
                return Where(self._nodes(source, at), self._value(predicate, reach(source, at)))
            case Ranked(source=source, ranking=ranking):
                in_order = _in_order(self._nodes(source, at))
                return Ranked(in_order, self._ranking(ranking, reach(source, at)))
            case Union(parts=parts):
                return Union(tuple(self._nodes(part, at) for part in parts))
        if nodes is not HERE:
            raise _Unfit("a predicate or a column reads an absolute path, or an ID")
        return nodes

    def _ranking(self, ranking: Ranking, at: int) -> Ranking:
        stages = tuple(self._value(stage, at) for stage in ranking.stages)
        limits = (_ONLY_THE_LAST if is_last(s) else position_limit(s) for s in ranking.stages)
        return Ranking(self._value(ranking.where, at), stages, False, tuple(limits))

    def _value(self, value: Value, at: int) -> Value:
        self._count()
        match value:
            case Own(name="markup" | "fields"):
                raise _Unfit("a column copies markup")
            case Own(name="identity" | "path"):
                raise _Unfit("a sequence asks which node it holds")
            case Apply(name="guard"):
                return Constant("true")  # A program stops at the first condition that fails.
            case Own(name="record-number"):
                raise _Unfit("a column numbers the records")
            case Constant() | Own():
                return value
            case Apply(name=name, arguments=arguments):
                return Apply(name, tuple(self._value(each, at) for each in arguments))
            case Fold(name=name):
                nodes = self._nodes(value.nodes, at)
                each = self._value(value.value, self._builder.reach(nodes, at))
                is_repeated = name in ("count", "sum") and not shape(nodes).distinct
                if name in ("first", "list") or is_repeated:
                    nodes = _in_order(nodes)
                return value.replace(nodes=nodes, value=each)
        raise _Unfit("a predicate or a column reads an absolute path, or an ID")

    def _note_barriers(self, step: Step, context: int) -> None:
        patterns = self._patterns
        reached = self._builder.step_reach(step, context)[0]
        # Positions count what lies beside an element, whether or not a context is open.
        downward = self._barriers if step.ranking else self._barriers_under_futures
        match relation_of(step):
            case _ if step.axis == "namespace":
                raise _Unfit("namespace nodes are not on the tape")
            case "following" | "preceding":
                raise _Unfit(f"{step.label} looks across the whole document")
            case "child":
                downward.append(reached)
            case "descendant":
                downward.append(patterns.child(patterns.within(context)))
            case "parent":
                self._barriers.append(context)
            case "ancestor":
                self._barriers.append(patterns.child(patterns.within(reached)))
            case "following-sibling":
                self._barriers.append(context)
                self._barriers_under_futures.append(reached)
            case "preceding-sibling":
                self._barriers += context, reached


def _may_be_namespace(nodes: Nodes) -> bool:
    match nodes:
        case Step(axis=axis, source=source):
            return axis == "namespace" or _may_be_namespace(source)
        case Union(parts=parts):
            return any(map(_may_be_namespace, parts))
    return False


def _starts_inside(nodes: Nodes) -> bool:
    """Whether only an element or the document can be a context that gives any."""
    while isinstance(nodes, Step | Where) and nodes.source is not HERE:
        nodes = nodes.source
    if isinstance(nodes, Where):
        return needs_content(nodes.predicate)
    return isinstance(nodes, Step) and nodes.axis in ("child", "descendant", "attribute")


def _in_order(nodes: Nodes) -> Nodes:
    return nodes if _comes_in_order(nodes) else Ranked(nodes, _IN_ORDER)


def _comes_in_order(nodes: Nodes) -> bool:
    """Whether following the steps meets the nodes in document order, and each of them once."""
    match nodes:
        case Where(source=source):
            return _comes_in_order(source)
        case Step(source=source, axis=axis):
            if shape(source).single:
                return _comes_in_order(source) and (axis in FORWARD_AXES or shape(nodes).single)
            is_kept = axis in ("self", "attribute") or (
                axis in DOWNWARD_AXES and shape(source).flat
            )
            return is_kept and _comes_in_order(source)
    return not isinstance(nodes, Union)


def _needed_names(nodes: Nodes) -> tuple[list[str], bool]:
    """Names that the context must hold if there are to be any nodes, and whether the steps have
    all stayed inside it."""
    if not isinstance(nodes, Step | Where | Ranked):
        return [], nodes is HERE
    names, is_inside = _needed_names(nodes.source)
    match nodes:
        case Where(predicate=predicate) if is_inside:
            names += _names_for_truth(predicate)
        case Step(axis="child" | "descendant", tests=(test,)) if is_inside:
            names += [test.local] if test.local and test.kinds == ELEMENT else []
        case Step(axis=axis):
            is_inside = is_inside and axis in DOWNWARD_AXES
    return names, is_inside


def _names_for_truth(predicate: Value) -> list[str]:
    match predicate:
        case Apply(name="and", arguments=arguments):
            return [name for each in arguments for name in _names_for_truth(each)]
        case Fold(name="any", nodes=nodes) | Fold(name="first", default=False, nodes=nodes):
            return _needed_names(nodes)[0]
    return []
