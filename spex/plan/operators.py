"""Builds the values of a logical plan, in the form that settles soonest and holds least."""

from __future__ import annotations

import math

from spex.plan import ranks
from spex.plan.functions import COMPARISONS, FUNCTIONS
from spex.plan.logical import (
    FALSE,
    HERE,
    LAST,
    POSITION,
    STRING,
    TRUE,
    Apply,
    Constant,
    Fold,
    Member,
    Nodes,
    Own,
    Union,
    Value,
)
from spex.plan.ordering import FINE_KEY, KEY_ORDER, ROUGH_NUMBER
from spex.plan.shape import DOWNWARD_AXES, axes, shape
from spex.plan.values import Scalar

# The functions that are computed while the text passes, without keeping it.
_READERS = ("number", "strict-number", "string-length", FINE_KEY)
_READERS_WITH_LITERAL = ("equals", "contains", "starts-with")


def constant(value: Scalar) -> Constant:
    if isinstance(value, bool):
        return TRUE if value else FALSE
    return Constant(value)


def apply(name: str, *arguments: Value) -> Value:
    function = FUNCTIONS.get(name) or COMPARISONS[name]
    variable = [argument for argument in arguments if not isinstance(argument, Constant)]
    if not variable:
        return constant(function(*(a.value for a in arguments if isinstance(a, Constant))))
    match variable, arguments:
        case [Fold(name="first") as first], _:
            # f(the first x) is the first f(x), which need not wait for the whole string.
            default = function(
                *(a.value if isinstance(a, Constant) else first.default for a in arguments)
            )
            inner = apply(name, *(first.value if a is first else a for a in arguments))
            return first.replace(value=inner, default=default)
        case _, (subject,) if subject is STRING and name in _READERS:
            return Own(name)
        case _, (subject, Constant(value=str(literal))) if subject is STRING:
            if name in _READERS_WITH_LITERAL:
                return Own(name, literal) if literal or name == "equals" else TRUE
            if name in (*ranks.RANKS, ROUGH_NUMBER) and "\0" not in literal:
                return Own(name, literal)
    return Apply(name, arguments)


def negation(value: Value) -> Value:
    match value:
        case Constant(value=truth):
            return constant(not truth)
        case Apply(name="not", arguments=(inner,)):
            return inner
    return Apply("not", (value,))


def junction(name: str, *values: Value) -> Value:
    """`and` or `or`, flattened."""
    neutral, decisive = (TRUE, FALSE) if name == "and" else (FALSE, TRUE)
    parts: list[Value] = []
    for value in values:
        if value is decisive:
            return decisive
        if isinstance(value, Apply) and value.name == name:
            parts.extend(value.arguments)
        elif value is not neutral:
            parts.append(value)
    if len(parts) < 2:
        return parts[0] if parts else neutral
    return Apply(name, tuple(parts))


def guarded(predicate: Value, subjects: Nodes) -> Value:
    """A formula can fail, so it waits for the conditions before it, and runs only if they hold."""
    is_and = isinstance(predicate, Apply) and predicate.name == "and"
    parts = list(predicate.operands() if is_and else [predicate])
    formulas = [n for n, p in enumerate(parts) if isinstance(p, Apply) and p.name == "formula"]
    for index in formulas:
        earlier = [Member(subjects)] if subjects.free else []
        parts[index] = with_guard(parts[index], junction("and", *earlier, *parts[:index]))  # type: ignore[arg-type]
    return junction("and", *parts) if formulas else predicate  # type: ignore[arg-type]


def with_guard(formula: Value, condition: Value) -> Value:
    assert isinstance(formula, Apply)
    use, text, _, *rest = formula.arguments
    return Apply("formula", (use, text, Apply("guard", (condition,)), *rest))


def exists(nodes: Nodes, condition: Value = TRUE) -> Value:
    return condition if nodes is HERE else Fold("any", nodes, condition)


def first(nodes: Nodes, value: Value) -> Value:
    return reduced("first", nodes, value)


def reduced(fold: str, nodes: Nodes, value: Value) -> Value:
    return value if nodes is HERE else Fold(fold, nodes, value)


def compare_numbers(operator: str, left: Value, right: Value) -> Value:
    if (right is POSITION and left is not POSITION) or _only_constant(left, right):
        return compare_numbers(ranks.MIRRORED[operator], right, left)
    match right:
        case Apply(name="-" | "+", arguments=(last, Constant(value=float(gap)))):
            if left is POSITION and last is LAST and gap.is_integer() and abs(gap) < 2**31:
                # With last() alone on its side, its rising bound can decide.
                opposite = "+" if right.name == "-" else "-"
                return apply(operator, apply(opposite, left, Constant(gap)), last)
        case Constant(value=float(bound)) if _is_count(left) and abs(bound) < 2**31:
            assert isinstance(left, Fold)
            left = left.replace(cap=max(math.floor(bound) + 1, 1))
    return apply(operator, _compared(left), _compared(right))


def compare_by_rank(function: str, operator: str, text: Value, other: ranks.Exact) -> Value:
    table, rank_of = ranks.ranked(function, [other])
    return apply(operator, apply(function, text, Constant(table)), Constant(rank_of[other]))


def compare_texts(operator: str, left: tuple[Nodes, Value], right: tuple[Nodes, Value]) -> Value:
    """An ordering as `spex.plan.ordering` defines it. Each side is a text at each of some nodes."""
    rough, fine = [], []
    for (nodes, text), is_lesser in (left, "<" in operator), (right, ">" in operator):
        raised = "raised" if is_lesser and "=" in operator else ""
        number, key = apply(ROUGH_NUMBER, text, Constant(raised)), apply(FINE_KEY, text)
        rough.append(reduced("min" if is_lesser else "max", nodes, number))
        fine.append(reduced("least" if is_lesser else "greatest", nodes, key))
    # A side without a key settles the fine part. The narrower side tends to be known first.
    has_keys = [apply("boolean", key) for key in fine]
    if _breadth(left[0]) > _breadth(right[0]):
        has_keys.reverse()
    order = apply(KEY_ORDER, *(fine if "<" in operator else fine[::-1]))  # the lesser side first
    in_order = apply(operator.replace(">", "<"), order, Constant(0.0))
    return junction("or", compare_numbers(operator, *rough), junction("and", *has_keys, in_order))


def _only_constant(left: Value, right: Value) -> bool:
    return isinstance(left, Constant) and not isinstance(right, Constant)


def _is_count(value: Value) -> bool:
    return isinstance(value, Fold) and value.name == "count"


def _compared(value: Value) -> Value:
    if isinstance(value, Fold) and value.name in ("count", "max", "min"):
        return value.replace(compared=True)
    return value


def compare_strings(operator: str, left: Value, right: Value) -> Value:
    """`=` or `!=` on two strings, or on two booleans."""
    if _only_constant(left, right):
        left, right = right, left
    equal = apply("equals", left, right)
    return equal if operator == "=" else negation(equal)


def compare_keys(
    operator: str, left: Nodes, left_key: Value, right: Nodes, right_key: Value
) -> Value:
    """`=` or `!=` between the keys of two node-sets. A scalar is a key of the context node."""
    if operator == "!=":
        keys = _keys(left, left_key, cap=2), _keys(right, right_key, cap=2)
        return junction("and", exists(left), exists(right), Apply("differ", keys))
    if _breadth(left) > _breadth(right):
        left, left_key, right, right_key = right, right_key, left, left_key
    probes = _keys(left, left_key)
    parts = right.parts if isinstance(right, Union) else (right,)
    return junction("or", *(Apply("join", (probes, _keys(part, right_key))) for part in parts))


def _keys(nodes: Nodes, key: Value, cap: int = 0) -> Value:
    return key if nodes is HERE else Fold("set", nodes, key, cap=cap)


def _breadth(nodes: Nodes) -> int:
    """Orders sets by how large they tend to be; the larger side of a join is hashed."""
    if nodes is HERE:
        return 0
    if shape(nodes).single:
        return 1
    return 2 if axes(nodes) <= DOWNWARD_AXES else 4 if nodes.free else 3
