"""Putting values in place of variables."""

from __future__ import annotations

from collections.abc import Mapping

from .errors import XPathError
from .language import FUNCTIONS, SET_OPERATORS
from .recursion import deep_recursion
from .syntax import Binary, Call, Expr, Filter, Literal, Number, Path, Variable
from .tree import map_operands, walk


def bind(expr: Expr, variables: Mapping[str, str | float | int | bool]) -> Expr:
    """`expr` with a constant for each variable.

    >>> from spex_rewriter import parse
    >>> print(bind(parse("a[$n][@k = $key]"), {"n": 2, "key": "x"}))
    child::a[2][attribute::k = 'x']
    """
    if not any(isinstance(node, Variable) for node in walk(expr)):
        return expr

    def substitute(node: Expr) -> Expr:
        if isinstance(node, Variable):
            constant = _constant(node, variables)
            if isinstance(constant, Number) and isinstance(value := variables[node.name], float):
                return constant.replace(text=repr(value) + "e0" * ("e" not in repr(value)))
            return constant
        for operand in _node_set_operands(node):
            if isinstance(operand, Variable):
                raise XPathError(
                    f"${operand.name} is used as a node-set, but a variable (--arg) holds"
                    " a string, a number or a boolean",
                    operand.at,
                )
        return map_operands(node, substitute)

    with deep_recursion():
        return substitute(expr)


def _node_set_operands(expr: Expr) -> tuple[Expr | None, ...]:
    match expr:
        case Path(start) | Filter(start):
            return (start,)
        case Binary(operator, left, right) if operator in SET_OPERATORS:
            return left, right
        case Call(name, arguments) if name in FUNCTIONS and FUNCTIONS[name].takes_nodes:
            return arguments[:1]
    return ()


def _constant(variable: Variable, variables: Mapping[str, object]) -> Expr:
    name = variable.name
    if name not in variables:
        reason = f"the variable ${name} has no value; give it one with --arg {name} VALUE"
        raise XPathError(reason, variable.at)
    value = variables[name]
    if isinstance(value, bool):
        return Call("true" if value else "false", (), variable.at)
    if isinstance(value, str):
        return Literal(value)
    if isinstance(value, int | float):
        return Number.whole(value) if isinstance(value, int) else Number(float(value))
    reason = f"${name} must be a string, a number or a boolean, not {type(value).__name__}"
    raise XPathError(reason, variable.at)
