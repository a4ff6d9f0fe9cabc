"""Rules that remove `let`, `for`, `some` and `every`."""

from __future__ import annotations

from ..analysis import free_locals, in_own_context, is_plain, reads_input, type_of, uses_context
from ..language import COMPARISONS
from ..syntax import Binary, Binding, Call, Each, Expr, Literal, Local, Number, Path, Sequence
from ..tree import map_operands, path, walk
from .spelling import HERE, Nesting, can_copy, is_nodes, joined, negated, spelling, where


@spelling("A variable stands for its value wherever the context is the same, or does not matter.")
def inline_let(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> inline_let.show("a[let $n := count(b) return $n > 1 and $n < 5]")
    'a[count(b) > 1 and count(b) < 5]'
    >>> inline_let.show("a[let $k := @k return b[@k = $k]]")
    """
    if not (isinstance(expr, Binding) and expr.keyword == "let"):
        return None
    value, uses = expr.value, _uses(expr)
    if uses_context(value) and not _shares_context(expr):
        return None
    is_cheap = is_plain(value) or not (reads_input(value) or free_locals(value))
    fits = can_copy(value, uses) if is_cheap else uses == 1 and _shares_context(expr)
    return _with_value(expr, value) if fits else None


@spelling("A variable that is read only in the context of its `for` can be the context itself.")
def turn_for_into_map(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> turn_for_into_map.show("for $w in /osm/way return count($w/nd)")
    '/osm/way ! count(nd)'
    >>> turn_for_into_map.show("for $a in //a return //b[@k = $a/@k]")
    """
    if isinstance(expr, Binding) and expr.keyword == "for" and _can_be_context(expr):
        return Each("!", expr.value, _with_value(expr, HERE))
    return None


@spelling("Some node satisfies a condition if a predicate finds one, and all do if none fails it.")
def turn_quantifier_into_predicate(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> turn_quantifier_into_predicate.show("every $b in b satisfies $b/@k")
    'not(b[not(@k)])'
    >>> turn_quantifier_into_predicate.show("some $b in b satisfies $b/@k = @k")
    """
    if not (isinstance(expr, Binding) and expr.keyword in ("some", "every")):
        return None
    if not _can_be_context(expr):
        return None
    condition = _with_value(expr, HERE)
    if expr.keyword == "some":
        return Call("boolean", (where(expr.value, condition),))
    return negated(where(expr.value, negated(condition)))


@spelling("A comparison of nodes already asks whether some of them satisfies it.")
def turn_some_into_comparison(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> turn_some_into_comparison.show("a[some $b in b satisfies $b/@k = @k]")
    'a[b/@k = @k]'
    >>> turn_some_into_comparison.show("a[some $b in b satisfies $b/@k = $b/@j]")
    """
    match expr:
        case Binding("some", name, nodes, Binary(operator, left, right)) if (
            operator in COMPARISONS and is_nodes(nodes) and _uses(expr) == 1
        ):
            for side, other in (left, right), (right, left):
                start = side.start if isinstance(side, Path) else side
                if start == Local(name) and type_of(other) in ("node-set", "string", "number"):
                    return _with_value(expr, nodes)
    return None


@spelling("A quantifier over constants is an `or` or an `and` of its condition for each.")
def unroll_quantifier(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> unroll_quantifier.show("a[some $w in ('x', 'y') satisfies contains(., $w)]")
    "a[contains(., 'x') or contains(., 'y')]"
    >>> unroll_quantifier.show("a[some $w in (b, 'y') satisfies contains(., $w)]")
    """
    match expr:
        case Binding("some" | "every" as keyword, _, Sequence((_, _, *_) as items), body) if all(
            isinstance(item, Literal | Number) for item in items
        ) and can_copy(body):
            conditions = (_with_value(expr, item) for item in items)
            return joined("or" if keyword == "some" else "and", conditions)
    return None


def _uses(binding: Binding) -> int:
    return sum(node == Local(binding.name) for node in walk(binding.body))


def _shares_context(binding: Binding) -> bool:
    """Whether the variable is read only in the context that the binding has."""
    return in_own_context(binding.body).count(Local(binding.name)) == _uses(binding)


def _can_be_context(binding: Binding) -> bool:
    return is_nodes(binding.value) and not uses_context(binding.body) and _shares_context(binding)


def _with_value(binding: Binding, value: Expr) -> Expr:
    variable = Local(binding.name)

    def substituted(expr: Expr) -> Expr:
        if isinstance(expr, Path) and expr.start == variable and value is HERE:
            return substituted(path(None, *expr.steps))
        return value if expr == variable else map_operands(expr, substituted)

    return substituted(binding.body)
