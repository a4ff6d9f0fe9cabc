"""The memory class of a plan, in plain words: what it holds, which step is the cause, and what
would be cheaper.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import IntEnum
from functools import reduce
from operator import or_
from typing import NamedTuple

from spex.plan.logical import (
    DOCUMENT_NODE,
    HERE,
    LAST,
    STRING,
    Apply,
    ById,
    Fold,
    Member,
    Nodes,
    Operator,
    Own,
    Ranked,
    Ranking,
    Step,
    Union,
    Value,
    Where,
    path_text,
)
from spex.plan.nodes import PARENTS, TEXT
from spex.plan.shape import DOWNWARD_AXES, FORWARD_AXES, axes, position_limit, shape
from spex_rewriter import is_positional, syntax, unparse

_NO_WAIT, _INPUT_END = math.inf, -math.inf
_NEEDS_NO_TEXT = ("name", "local-name", "namespace-uri", "position", "identity", "path")
_WAITS_FOR_ROOT = "holds candidates until their element ends, at worst the root"
_BEHIND_ROOT = "the root can be a result, and all others wait until it is complete"


class Growth(IntEnum):
    DEPTH = 0
    RESULT = 1
    ONE_NODE = 2
    ONE_PARENT = 3
    CANDIDATES = 4
    VALUES = 5


CLASS_NAMES = {
    Growth.DEPTH: "depth only",
    Growth.RESULT: "one result",
    Growth.ONE_NODE: "one record",
    Growth.ONE_PARENT: "one parent",
    Growth.CANDIDATES: "whole document",
    Growth.VALUES: "growing set",
}


class Cost(NamedTuple):
    growth: Growth
    words: str
    cause: str = ""

    def __str__(self) -> str:
        if self.growth is Growth.DEPTH:
            return self.words
        because = f", because of {self.cause}" if self.cause else ""
        return f"{CLASS_NAMES[self.growth]}: {self.words}{because}"


class MemoryClass(NamedTuple):
    costs: tuple[Cost, ...]  # the worst first
    cheaper: str | None

    @property
    def name(self) -> str:
        return CLASS_NAMES[self.costs[0].growth]

    def __str__(self) -> str:
        return "\n".join([*map(str, self.costs), self._advice().strip()]).strip()

    def held_warning(self, kind: str, name: str, offset: int) -> str:
        node = f"<{name}>" if kind == "element" else f"the {kind} node {name}".rstrip()
        return (
            f"more than 32 MB are held, from {node} at byte {offset} on, which is not yet decided"
            f" or not yet complete.{self._advice()}"
        )

    def limit_message(self, max_memory: int) -> str:
        worst = self.costs[0]
        cause = f"{worst.cause} ({worst.words})" if worst.cause else "the open elements"
        return (
            f"memory limit of {max_memory:,} bytes passed by the state for {cause};"
            " raise it with --max-memory (max_memory= in Python)"
        )

    def _advice(self) -> str:
        if self.cheaper is None:
            return ""
        return f" If the root is not meant, this form is cheaper: {self.cheaper}"


def classify(plan: Operator, forward: syntax.Expr, *, are_results: bool = True) -> MemoryClass:
    """`are_results` says whether the nodes of `plan` are given out whole."""
    costs = [cost for operator in _walk(plan, set()) for cost in _state_costs(operator)]
    if isinstance(plan, Nodes):
        costs += _candidate_costs(plan, counted=False)
        results = _result_cost(plan) if are_results else None
        if results and all(c.growth < results.growth for c in costs):
            costs.append(results)
    else:
        for fold in _walk(plan, set()):
            if isinstance(fold, Fold) and fold.free and fold.name not in ("set", "list"):
                costs += _candidate_costs(fold.nodes, counted=fold.name != "first")
    for operator in _walk(plan, set()):
        match operator:
            case Fold(nodes=nodes, value=value) | Where(source=nodes, predicate=value):
                text = text_cost(nodes, value)
                if text and all(c.growth < text.growth for c in costs):
                    costs.append(text)
    blames_root = any(cost.words in (_WAITS_FOR_ROOT, _BEHIND_ROOT) for cost in costs)
    cheaper = _without_root(forward) if isinstance(plan, Nodes) and blames_root else None
    return class_of(costs, cheaper)


def class_of(costs: list[Cost], cheaper: str | None = None) -> MemoryClass:
    ranked = sorted(dict.fromkeys(costs), key=lambda cost: -cost.growth)
    worth_saying = [c for c in ranked if c.growth >= min(ranked[0].growth, Growth.ONE_PARENT)]
    return MemoryClass(tuple(worth_saying) or (Cost(Growth.DEPTH, "depth only"),), cheaper)


def text_cost(nodes: Nodes, value: Value) -> Cost | None:
    """What it takes to have `value` at each of `nodes`, if it needs their string values whole."""
    while isinstance(nodes, Where | Ranked):
        nodes = nodes.source
    if isinstance(nodes, Union):
        return max(filter(None, (text_cost(part, value) for part in nodes.parts)), default=None)
    if nodes is HERE or not _keeps_text(value) or not _kinds(nodes) & PARENTS:
        return None
    if _is_root(nodes) or _may_be_root(nodes):
        return Cost(Growth.CANDIDATES, "can hold all the text of the root", "its string value")
    name = _name(nodes)
    words = f"holds the text of one {f'`{name}`' if name else 'node'} at a time"
    return Cost(Growth.ONE_NODE, words, "its string value")


def _keeps_text(value: Value) -> bool:
    match value:
        case Apply(arguments=arguments):
            return any(map(_keeps_text, arguments))
        case Fold(nodes=nodes, value=inner):
            return nodes is HERE and _keeps_text(inner)
    return value == STRING


def _walk(operator: Operator, seen: set[Operator]) -> Iterator[Operator]:
    if operator not in seen:
        seen.add(operator)
        yield operator
        for operand in operator.operands():
            yield from _walk(operand, seen)


def _state_costs(operator: Operator) -> Iterator[Cost]:
    """Sets and lists, which cannot spill."""
    match operator:
        case ById(wanted=None):
            yield Cost(Growth.VALUES, "grows with the number of IDs", "id()")
        case Fold(name="set", cap=0, nodes=nodes) if not shape(nodes).single:
            yield _set_cost("grows with the distinct values of", nodes)
        case Fold(name="list", nodes=nodes):
            yield _set_cost("holds every", nodes)
        case Fold(name="count" | "sum", nodes=nodes) if not shape(nodes).distinct:
            yield _set_cost("holds every", nodes)
        case Ranked(source=nodes) if not nodes.free:
            yield _set_cost("holds every", nodes)
        case Step(axis=axis, ranking=Ranking(stages=stages)) if not position_limit(stages[0]):
            if axis.startswith(("preceding", "following")):
                growth = Growth.ONE_PARENT if axis.endswith("sibling") else Growth.VALUES
                words = "holds an entry for each node whose position can still matter"
                yield Cost(growth, words, operator.label)


def _set_cost(words: str, nodes: Nodes) -> Cost:
    text, used = path_text(nodes), axes(nodes)
    if used <= DOWNWARD_AXES:
        return Cost(Growth.ONE_NODE, f"{words} {text} within one context node", text)
    if used <= DOWNWARD_AXES | {"parent", "preceding-sibling", "following-sibling"}:
        return Cost(Growth.ONE_PARENT, f"{words} {text} under one parent", text)
    return Cost(Growth.VALUES, f"{words} {text}", text)


def _result_cost(nodes: Nodes) -> Cost | None:
    """A result is held until it is complete, and so are the results inside it."""
    while isinstance(nodes, Where | Ranked):
        nodes = nodes.source
    if isinstance(nodes, Union):
        return max(filter(None, map(_result_cost, nodes.parts)), default=None)
    if not _kinds(nodes) & (PARENTS | TEXT):
        return None
    if _is_root(nodes):
        return Cost(Growth.CANDIDATES, "the result is the root, and is held until it is complete")
    if _may_be_root(nodes):
        return Cost(Growth.CANDIDATES, _BEHIND_ROOT)
    name = _name(nodes)
    return Cost(Growth.RESULT, f"holds each {f'`{name}`' if name else 'node'} until it is complete")


def _candidate_costs(nodes: Nodes, counted: bool) -> Iterator[Cost]:
    """How long the nodes of a selection wait for their predicates."""
    if isinstance(nodes, Union):
        for part in nodes.parts:
            yield from _candidate_costs(part, counted)
    if not isinstance(nodes, Step | Where | Ranked):
        return
    yield from _candidate_costs(nodes.source, counted)
    wait = _own_wait(nodes, 0)
    if isinstance(nodes, Step) and nodes.axis not in FORWARD_AXES:
        wait = Wait(-1 if nodes.axis == "preceding-sibling" else 0, nodes.label)
        if nodes.axis == "preceding":
            wait = Wait(_INPUT_END, nodes.label)
    name = _name(nodes)
    if wait.level == _NO_WAIT or (counted and (wait.level >= 0 or wait.merges)):
        return
    if wait.level >= 0 and _is_root(nodes):
        words = "holds candidates until they are decided, at worst until the root ends"
        yield Cost(Growth.CANDIDATES, words, wait.cause)
    elif wait.level >= 0 and _may_be_root(nodes):
        yield Cost(Growth.CANDIDATES, _WAITS_FOR_ROOT, wait.cause)
    elif wait.level >= 0:
        words = f"one `{name}` at a time" if name else "one node below the root at a time"
        yield Cost(Growth.ONE_NODE, words, wait.cause)
    elif wait.cause == "last()":
        words = "holds candidates until enough others have come, or their parent ends"
        yield Cost(Growth.ONE_PARENT, words, wait.cause)
    elif wait.level == -1 and _depths(nodes)[1] > 2:
        words = "holds candidates until they are decided, at worst until their parent ends"
        yield Cost(Growth.ONE_PARENT, words, wait.cause)
    else:
        words = "holds candidates until they are decided, at worst until the input ends"
        yield Cost(Growth.CANDIDATES, words, wait.cause)


def _last_step(nodes: Nodes) -> Step | None:
    while isinstance(nodes, Where | Ranked):
        nodes = nodes.source
    return nodes if isinstance(nodes, Step) else None


def _name(nodes: Nodes) -> str | None:
    step = _last_step(nodes)
    names = [test.local for test in step.tests] if step else [None]
    return None if None in names else "` or `".join(dict.fromkeys(map(str, names)))


def _kinds(nodes: Nodes) -> int:
    step = _last_step(nodes)
    if step is None:
        return PARENTS
    kinds = step.kinds | (_kinds(step.source) if step.axis.endswith("self") else 0)
    return kinds & reduce(or_, (test.kinds for test in step.tests), 0)


def _depths(nodes: Nodes) -> tuple[float, float]:
    """The least and the greatest depth of a selection's nodes. The root element has depth 1."""
    if isinstance(nodes, Union):
        least, most = zip(*map(_depths, nodes.parts), strict=True)
        return min(least), max(most)
    if isinstance(nodes, Where | Ranked):
        return _depths(nodes.source)
    if not isinstance(nodes, Step):
        return (0, 0) if nodes is DOCUMENT_NODE else (2, math.inf)  # id() finds records
    low, high = _depths(nodes.source)
    match nodes.axis:
        case "self":
            return low, high
        case "child" | "attribute" | "namespace":
            return low + 1, high + 1
        case "descendant" | "descendant-or-self":
            return low + (nodes.axis == "descendant"), math.inf
        case "parent":
            return low - 1, high - 1
        case "ancestor" | "ancestor-or-self":
            return 0, high - (nodes.axis == "ancestor")
    # Only a comment or an instruction has the root before or after it.
    return (max(low, 2), high) if nodes.axis.endswith("sibling") else (2, math.inf)


def _is_root(nodes: Nodes) -> bool:
    return bool(_kinds(nodes) & PARENTS) and max(_depths(nodes)) <= 1


def _may_be_root(nodes: Nodes) -> bool:
    """A step with a name is taken to mean records."""
    return bool(_kinds(nodes) & PARENTS) and _name(nodes) is None and _depths(nodes)[0] <= 1


class Wait(NamedTuple):
    """Something is decided when the element at `level` ends. The context is level 0."""

    level: float = _NO_WAIT
    cause: str = ""
    merges: bool = False  # all who wait have the same future


def _own_wait(nodes: Nodes, level: float) -> Wait:
    """What the predicates of the last operator wait for, at a node on `level`."""
    match nodes:
        case Where(predicate=predicate):
            return _wait(predicate, level)
        case Step(ranking=Ranking() as ranking) | Ranked(ranking=ranking):
            return min(_wait(value, level) for value in (ranking.where, *ranking.stages))
    return Wait()


def _wait(value: Value, level: float) -> Wait:
    match value:
        case Own(name=name) if name not in _NEEDS_NO_TEXT:
            if value is LAST:
                return Wait(level - 1, "last()", merges=True)
            return Wait(level, "its string value")
        case Apply(name=name, arguments=arguments):
            latest = min(_wait(argument, level) for argument in arguments)
            keeps = name in ("and", "or", "not") or latest.cause == "last()"
            return latest if keeps else latest._replace(merges=False)
        case Member(nodes=nodes):
            return min([Wait(), *_waits_along(nodes, level)[0][1:]])._replace(merges=False)
        case Fold(nodes=nodes):
            waits, reached = _waits_along(nodes, level)
            if not _ends_at_attribute(nodes):
                waits.append(_wait(value.value, reached))
            if any(axis.startswith("preceding") for axis in axes(nodes)):
                waits = [wait for wait in waits if wait.level < level]  # The rest has ended.
            latest = min([Wait(), *waits])
            return Wait(latest.level, path_text(nodes), merges=value.name == "any")
    return Wait()


def _ends_at_attribute(nodes: Nodes) -> bool:
    step = _last_step(nodes)
    return step is not None and step.axis in ("attribute", "namespace")


def _waits_along(nodes: Nodes, level: float) -> tuple[list[Wait], float]:
    """What following a path waits for, and the level that it leads to."""
    if isinstance(nodes, Union):
        parts = [_waits_along(part, level) for part in nodes.parts]
        return [wait for waits, _ in parts for wait in waits], min(level for _, level in parts)
    if not isinstance(nodes, Step | Where | Ranked):
        if isinstance(nodes, ById):
            return [Wait(_INPUT_END)], _INPUT_END
        return [], _INPUT_END if nodes.free else level
    waits, level = _waits_along(nodes.source, level)
    if isinstance(nodes, Step):
        match nodes.axis:
            case "child" | "descendant" | "descendant-or-self":
                waits.append(Wait(level))
                level += 1
            case "following-sibling":
                waits.append(Wait(level - 1))
            case "following":
                waits.append(Wait(_INPUT_END))
            case "parent":
                level -= 1
            case "ancestor" | "ancestor-or-self":
                level = _INPUT_END
    if not _ends_at_attribute(nodes):
        waits.append(_own_wait(nodes, level))
    return waits, level


def _without_root(query: syntax.Expr) -> str | None:
    """`//*[p]` as `/*//*[p]`, which does not keep the root waiting ahead of everything else."""
    if not isinstance(query, syntax.Path) or query.start not in (None, syntax.Root()):
        return None
    slashes = syntax.Step("descendant-or-self", syntax.KindTest("node"))
    any_element = syntax.NameTest("*", "*")
    steps = query.steps
    first, *rest = steps[1:] if steps[0] == slashes and steps[1:] else steps
    descends = first.axis.startswith("descendant") or (first.axis, steps[0]) == ("child", slashes)
    if not descends or first.test not in (any_element, slashes.test):
        return None
    if any(map(is_positional, first.predicates)) or (rest and not first.predicates):
        return None
    is_parent = first.axis == "descendant-or-self" and first.predicates  # what `..` turns into
    inner = first.replace(axis="child", test=any_element if is_parent else first.test)
    below = (syntax.Step("child", any_element), slashes, inner, *rest)
    return unparse(syntax.Path(syntax.Root(), below), abbreviate=True)
