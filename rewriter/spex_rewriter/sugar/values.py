"""Rules that spell conditions and strings as XPath 1.0 does."""

from __future__ import annotations

from ..analysis import is_plain, type_of
from ..language import COMPARISONS, VALUE_COMPARISONS
from ..syntax import Binary, Call, Expr, Literal, NameTest, Number, Path, Sequence, Step
from .spelling import HERE, Nesting, can_copy, is_nodes, joined, negated, spelling


@spelling("A choice is true if the branch that it takes is.")
def turn_if_into_logic(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> turn_if_into_logic.show("a[if (@k) then b else c = 1]")
    'a[@k and b or not(@k) and c = 1]'
    >>> turn_if_into_logic.show("a[if (@k) then b else 1]")
    """
    match expr:
        case Call("if", (test, one, other)) if place.is_tested and can_copy(test):
            return Binary("or", Binary("and", test, one), Binary("and", negated(test), other))
        case Sequence(()) if place.is_tested:
            return Call("false")
    return None


@spelling("The string of a choice is the string of the branch that it takes.")
def convert_in_branches(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> convert_in_branches.show("string(if (@k) then @k else 'none')")
    "string(if (@k) then string(@k) else 'none')"
    >>> convert_in_branches.show("string(if (@k) then 'k' else 'none')")
    """
    if not (isinstance(expr, Call) and expr.name in ("string", "concat")):
        return None
    arguments = tuple(_as_string(each) if _is_choice(each) else each for each in expr.arguments)
    return None if arguments == expr.arguments else expr.replace(arguments=arguments)


def _is_choice(expr: Expr) -> bool:
    return isinstance(expr, Call) and expr.name == "if"


def _as_string(expr: Expr) -> Expr:
    if isinstance(expr, Call) and _is_choice(expr):
        test, one, other = expr.arguments
        return expr.replace(arguments=(test, _as_string(one), _as_string(other)))
    if expr == Sequence():
        return Literal("")
    return expr if type_of(expr) == "string" else Call("string", (expr,))


@spelling("A comparison with a sequence holds if it does with one of its items.")
def compare_with_each_item(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> compare_with_each_item.show("a[@v = ('x', 'y')]")
    "a[@v = 'x' or @v = 'y']"
    >>> compare_with_each_item.show("a[true() = (b, c)]")
    """
    if not (isinstance(expr, Binary) and expr.operator in COMPARISONS):
        return None
    for side, other in ("right", expr.left), ("left", expr.right):
        sequence = getattr(expr, side)
        if isinstance(sequence, Sequence) and sequence.items and can_copy(other):
            is_fit = _is_comparable(other) or isinstance(other, Sequence)
            if is_fit and all(map(_is_comparable, sequence.items)):
                return joined("or", (expr.replace(**{side: item}) for item in sequence.items))
    return None


def _is_comparable(expr: Expr) -> bool:
    """A boolean is not: it would be compared with the truth of the whole other side."""
    return type_of(expr) in ("node-set", "string", "number", "any") and is_plain(expr)


@spelling("A position is a whole number.")
def bound_position_by_range(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> bound_position_by_range.show("a[position() = 2 to 4]")
    'a[position() >= 2 and position() <= 4]'
    >>> bound_position_by_range.show("a[@k = 2 to 4]")
    """
    match expr:
        case Binary("=", Call("position") as position, Binary("to", low, high)) if all(
            each == Call("last") or (isinstance(each, Number) and each.text.isdigit())
            for each in (low, high)
        ):
            return Binary("and", Binary(">=", position, low), Binary("<=", position, high))
    return None


@spelling("A comparison reads the values of nodes anyway, and repeated ones change nothing.")
def compare_nodes_directly(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> compare_nodes_directly.show("a[@k = distinct-values(//b)]")
    'a[@k = //b]'
    >>> compare_nodes_directly.show("a[true() = data(b)]")
    """
    if not (isinstance(expr, Binary) and expr.operator in COMPARISONS):
        return None
    for side, other in ("right", expr.left), ("left", expr.right):
        match getattr(expr, side):
            case Call("data" | "distinct-values", (nodes,)) if is_nodes(nodes):
                if _is_comparable(other):
                    return expr.replace(**{side: nodes})
    return None


@spelling("On single values of one type, both kinds of comparison agree.")
def generalize_comparison(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> generalize_comparison.show("a[@k eq 'x']"), generalize_comparison.show("count(a) gt 2")
    ("a[@k = 'x']", 'count(a) > 2')
    >>> generalize_comparison.show("a[b eq 'x']")
    """
    if not (isinstance(expr, Binary) and expr.operator in VALUE_COMPARISONS):
        return None
    types = {_single_type(side, place.is_tested) for side in (expr.left, expr.right)}
    if types == {"number"} or (types == {"string"} and expr.operator in ("eq", "ne")):
        return expr.replace(operator=VALUE_COMPARISONS[expr.operator])
    return None


def _single_type(expr: Expr, may_be_missing: bool) -> str | None:
    match expr:
        case Path(None, (Step("attribute", NameTest("", _)),)) if may_be_missing:
            return "string"
    return "string" if expr == HERE else type_of(expr) if is_plain(expr) else None


@spelling("`||` is defined as concat().")
def spell_concatenation(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> spell_concatenation.show("concat(a, '-') || b")
    "concat(a, '-', b)"
    >>> spell_concatenation.show("a | b")
    """
    match expr:
        case Binary("||", Call("concat", arguments), right):
            return Call("concat", (*arguments, right), expr.at)
        case Binary("||", left, right):
            return Call("concat", (left, right), expr.at)
    return None
