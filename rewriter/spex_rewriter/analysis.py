"""What can be known about an expression without a document."""

from __future__ import annotations

from typing import Any

from .language import (
    ALL_FUNCTIONS,
    ARITHMETIC,
    FAR_AXES,
    FUNCTIONS,
    LATER_OPERATORS,
    READS_CONTEXT_NODE,
    REVERSE_AXES,
    SET_OPERATORS,
)
from .syntax import (
    Binary,
    Binding,
    Call,
    Cast,
    Each,
    Expr,
    Filter,
    Literal,
    Local,
    Negate,
    Number,
    Path,
    Root,
    Step,
    Variable,
)
from .tree import operands, walk

SCALAR_TYPES = ("string", "number", "boolean")
_NODE_TYPES = ("node-set", "any")
_MARKS = ("_later", "_no_path"), ("_later_at_root", "_no_path_at_root")
_OF_OPERATOR = {
    **dict.fromkeys(SET_OPERATORS, "node-set"),
    **dict.fromkeys((*ARITHMETIC, "idiv"), "number"),
    "||": "string",
    "to": "sequence",
}


def type_of(expr: Expr) -> str:
    """One of "node-set", "string", "number", "boolean" and "sequence"; "any" for a variable.

    Beyond XPath 1.0 it is rough: `a eq b` may be empty, and a "number" may be a date.
    """
    if isinstance(expr, (Path, Root)):
        return "node-set"
    if isinstance(expr, Binary):
        return _OF_OPERATOR.get(expr.operator, "boolean")
    if isinstance(expr, Call):
        if expr.name != "if":
            return str(ALL_FUNCTIONS[expr.name].result)
        one, other = map(type_of, expr.arguments[1:])
        return one if one == other != "any" else "sequence"
    match expr:
        case Number() | Negate():
            return "number"
        case Literal():
            return "string"
        case Variable():
            return "any"
        case Filter(nodes) | Each("/", _, nodes) if type_of(nodes) in _NODE_TYPES:
            return "node-set"
        case Binding("let"):
            return type_of(expr.body)
        case Binding("some" | "every") | Cast("castable"):
            return "boolean"
    return "sequence"


def is_plain(expr: Expr, *, at_root: bool = False, with_formulas: bool = False) -> bool:
    """Whether a network computes `expr`: it is XPath 1.0 with its leniencies, and `if` on scalars.

    With `with_formulas`, its predicates may be any expression that needs no outer variable.
    """
    pending: list[Any] = [(expr, at_root, None)]
    while pending:
        node, is_at_root, _ = link = pending.pop()
        fits = _MARKS[is_at_root][with_formulas] not in vars(node)
        fits = fits and _is_plain_itself(node, is_at_root)
        for operand, shares_context in operands(node) if fits else ():
            if shares_context or not with_formulas:
                pending.append((operand, is_at_root and shares_context, link))
            elif free_locals(operand):
                fits = False
        if not fits:
            # Callers go on to ask of the parts, which would be quadratic without these marks.
            while link:
                node, is_at_root, link = link
                vars(node)[_MARKS[is_at_root][with_formulas]] = True
            return False
    return True


def is_plain_nearby(expr: Expr, *, at_root: bool = False) -> bool:
    """Whether `expr` is plain but for the predicates of paths that need no context.

    A network decides those once. Inside a formula, each context would go through all their nodes.
    """
    if is_plain(expr, at_root=at_root):
        return True
    return is_plain(expr, at_root=at_root, with_formulas=True) and all(
        is_plain_nearby(operand)
        for node in in_own_context(expr)
        for operand, shares_context in operands(node)
        if not shares_context and uses_context(node)
    )


def _is_plain_itself(expr: Expr, at_root: bool) -> bool:
    if isinstance(expr, Path):
        return expr.start is None or type_of(expr.start) in _NODE_TYPES
    match expr:
        case Binary(operator, left, right) if operator in SET_OPERATORS:
            if type_of(left) not in _NODE_TYPES or type_of(right) not in _NODE_TYPES:
                return False
            if operator == "|" or at_root or not uses_context(right):
                return True
            return operator == "intersect" and not uses_context(left)
        case Binary(operator):
            return operator not in LATER_OPERATORS
        case Call("if"):
            return type_of(expr) in SCALAR_TYPES
        case Call(name, arguments):
            if name not in FUNCTIONS or len(arguments) > FUNCTIONS[name].most:
                return False
            takes_nodes = arguments and FUNCTIONS[name].takes_nodes
            return not takes_nodes or type_of(arguments[0]) in _NODE_TYPES
        case Filter(base):
            return type_of(base) in _NODE_TYPES
    return isinstance(expr, (Literal, Number, Root, Negate, Variable))


def free_locals(expr: Expr) -> set[str]:
    """The variables that a `for`, `let`, `some` or `every` around `expr` must bind."""
    nodes = list(walk(expr))
    used = {node.name for node in nodes if isinstance(node, Local)}
    return used and used - {node.name for node in nodes if isinstance(node, Binding)}


def in_own_context(expr: Expr) -> list[Expr]:
    """`expr`, and all its parts outside predicates and the right sides of `/` and `!`."""
    found = [expr]
    for node in found:
        found += [operand for operand, shares_context in operands(node) if shares_context]
    return found


def uses_context(expr: Expr) -> bool:
    for node in in_own_context(expr):
        match node:
            case Path(None) | Call("position" | "last" | "lang"):
                return True
            case Call(name, ()) if name in READS_CONTEXT_NODE:
                return True
    return False


def reads_input(expr: Expr) -> bool:
    def starts_anew(node: Expr | Step) -> bool:
        return isinstance(node, Root) or (isinstance(node, Call) and node.name == "id")

    return uses_context(expr) or any(map(starts_anew, walk(expr)))


def uses_position(expr: Expr, functions: tuple[str, ...] = ("position", "last")) -> bool:
    """Whether `expr` calls position() or last() in its own context, not in a predicate's."""
    return any(isinstance(node, Call) and node.name in functions for node in in_own_context(expr))


def may_be_number(expr: Expr) -> bool:
    match expr:
        case Call("if", (_, one, other)):
            return may_be_number(one) or may_be_number(other)
        case Call(name) if ALL_FUNCTIONS[name].returns.startswith(("string", "boolean")):
            return False
        case Binding("for" | "let", body=body):
            return may_be_number(body)
    return type_of(expr) in ("number", "any", "sequence")


def is_positional(predicate: Expr) -> bool:
    """Whether a predicate may depend on where its node stands among the others."""
    return may_be_number(predicate) or uses_position(predicate)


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
