"""What can be known about an expression without a document."""

from __future__ import annotations

from .language import ARITHMETIC, FAR_AXES, FUNCTIONS, REVERSE_AXES, SET_OPERATORS
from .syntax import Binary, Call, Expr, Filter, Literal, Negate, Number, Step, Variable
from .tree import parts, walk


def type_of(expr: Expr) -> str:
    """One of "node-set", "string", "number" and "boolean"; "any" for a variable."""
    if isinstance(expr, Binary):
        if expr.operator in SET_OPERATORS:
            return "node-set"
        return "number" if expr.operator in ARITHMETIC else "boolean"
    if isinstance(expr, Call):
        return str(FUNCTIONS[expr.name].result)
    if isinstance(expr, Number | Negate):
        return "number"
    if isinstance(expr, Literal):
        return "string"
    return "any" if isinstance(expr, Variable) else "node-set"


def uses_position(expr: Expr) -> bool:
    """Whether `expr` calls position() or last() in its own context, not in a predicate's."""
    pending: list[Expr | Step] = [expr]
    while pending:
        node = pending.pop()
        if isinstance(node, Call) and node.name in ("position", "last"):
            return True
        if isinstance(node, Filter):
            pending.append(node.base)
        elif not isinstance(node, Step):
            pending.extend(parts(node))
    return False


def is_positional(predicate: Expr) -> bool:
    """Whether a predicate may depend on where its node stands among the others."""
    return type_of(predicate) in ("number", "any") or uses_position(predicate)


def has_reverse_axis(expr: Expr | Step) -> bool:
    return any(isinstance(node, Step) and node.axis in REVERSE_AXES for node in walk(expr))


def may_be_quadratic(expr: Expr) -> bool:
    """Whether `expr` has a far axis, and also position() or an equality of two unknown values."""
    is_far = counts_or_joins = False
    for node in walk(expr):
        if isinstance(node, Step):
            is_far |= node.axis in FAR_AXES
        elif isinstance(node, Call):
            counts_or_joins |= node.name == "position"
        elif isinstance(node, Binary) and node.operator == "=":
            sides = node.left, node.right
            counts_or_joins |= not any(isinstance(side, Literal | Number) for side in sides)
    return is_far and counts_or_joins
