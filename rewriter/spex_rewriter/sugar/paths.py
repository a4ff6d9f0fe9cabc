"""Rules that make a path of an expression that gives nodes."""

from __future__ import annotations

import math

from ..analysis import is_plain, is_positional, uses_context, uses_position
from ..parser import parse
from ..syntax import (
    Binary,
    Call,
    Each,
    Expr,
    Filter,
    Literal,
    NameTest,
    Number,
    Path,
    Root,
    Sequence,
    Step,
)
from ..tree import path
from .order import is_flat, keeps_order
from .spelling import HERE, SELF, Nesting, can_copy, is_nodes, joined, negated, spelling, where


@spelling("Steps into nodes that do not contain each other find their nodes in document order.")
def turn_map_into_step(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> turn_map_into_step.show("/a/b ! c/@k")
    '/a/b/(c/@k)'
    >>> turn_map_into_step.show("//b ! c")
    """
    match expr:
        case Each("!", source, body) if is_nodes(source) and keeps_order(body, is_flat(source)):
            return expr.replace(operator="/")
    return None


@spelling("A path in the place of a step goes on from the nodes before it.")
def join_steps(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> join_steps.show("//a/(b/c)"), join_steps.show("//a/(b | c)[d]")
    ('//a/b/c', '(//a/(b | c))[d]')
    >>> join_steps.show("//a/(b | c)[1]")
    """
    if not (isinstance(expr, Each) and expr.operator == "/"):
        return None
    match expr.body:
        case Path(None, steps):
            return path(expr.source, *steps)
        case Path(Expr() as start, steps) if is_nodes(start) and uses_context(start):
            return path(expr.replace(body=start), *steps)
        case Filter(base, predicates) if is_nodes(base) and not any(map(is_positional, predicates)):
            return Filter(expr.replace(body=base), predicates, expr.body.at)
    return None


@spelling("A step sorts its nodes and drops those that repeat, as a union does.")
def unite_sequence_in_step(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> unite_sequence_in_step.show("//a/(c, b)")
    '//a/(c | b)'
    >>> unite_sequence_in_step.show("//a ! (c, b)")
    """
    match expr:
        case Each("/", _, Sequence(items)) if items and all(map(is_nodes, items)):
            return expr.replace(body=joined("|", items))
        case Path(Sequence(items), steps) if items and all(map(is_nodes, items)):
            return Path(joined("|", items), steps)
    return None


@spelling("A union as a step is the union of the paths through each branch.")
def distribute_step_over_union(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> distribute_step_over_union.show("/osm/(way | relation)")
    '/osm/(way) | /osm/(relation)'
    >>> distribute_step_over_union.show("/osm/(way except relation)")
    """
    match expr:
        case Each("/", source, Binary("|", left, right)) if can_copy(source):
            if is_nodes(left) and is_nodes(right):
                return Binary("|", expr.replace(body=left), expr.replace(body=right))
    return None


@spelling("Nodes for which nothing is given may as well be left out.")
def turn_if_into_filter(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> turn_if_into_filter.show("//a ! (if (b) then name() else ())")
    '//a[b] ! name()'
    >>> turn_if_into_filter.show("//a ! (if (b) then position() else ())")
    """
    if not (isinstance(expr, Each) and is_nodes(expr.source)) or uses_position(expr.body):
        return None
    match expr.body:
        case Call("if", (condition, body, Sequence(()))):
            return expr.replace(source=where(expr.source, condition), body=body)
        case Call("if", (condition, Sequence(()), body)):
            return expr.replace(source=where(expr.source, negated(condition)), body=body)
    return None


@spelling("Each branch is a path that starts only if its condition holds.")
def turn_if_into_union(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> turn_if_into_union.show("//a/(if (@k) then b else c)")
    '//a/(self::node()[@k]/(b) | self::node()[not(@k)]/(c))'
    >>> turn_if_into_union.show("//a/(if (@k) then b else 'c')")
    """
    if not (isinstance(expr, Call) and expr.name == "if") or uses_position(expr):
        return None
    condition, *branches = expr.arguments
    paths: list[Expr] = []
    for test, branch in zip((condition, negated(condition)), branches, strict=True):
        if is_nodes(branch) and uses_context(branch):
            paths.append(Each("/", where(HERE, test), branch))
        elif is_nodes(branch) and place.is_at_root:
            paths.append(where(branch, where(path(Root(), SELF), test)))
        elif branch != Sequence():
            return None
    return joined("|", paths) if paths and can_copy(condition) else None


@spelling("Two steps along one axis differ only in their tests.")
def exclude_by_test(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> exclude_by_test.show("a[* except b[c]]"), exclude_by_test.show("a[@* except @id]")
    ('a[*[not(self::b[c])]]', "a[@*[not(name() = 'id')]]")
    >>> exclude_by_test.show("a[* except b[1]]")
    """
    match expr:
        case Binary("except" | "intersect", Path(None, (Step(axis),)) as left, right):
            if is_plain(expr, at_root=place.is_at_root) or not (test := _as_test(right, axis)):
                return None
            return where(left, negated(test) if expr.operator == "except" else test)
    return None


def _as_test(nodes: Expr, axis: str) -> Expr | None:
    match nodes:
        case Binary("|", left, right):
            one, other = _as_test(left, axis), _as_test(right, axis)
            return one and other and Binary("or", one, other)
        case Path(None, (step,)) if step.axis == axis != "namespace":
            if axis != "attribute" and not any(map(is_positional, step.predicates)):
                return Path(None, (step.replace(axis="self"),))
            match step:
                case Step("attribute", NameTest("", name), ()):
                    return Binary("=", Call("name"), Literal(name))
    return None


@spelling("These functions choose items by their positions.")
def pick_by_position(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> pick_by_position.show("subsequence(//a, 3, 2)")
    '(//a)[position() >= 3 and position() < 5]'
    >>> pick_by_position.show("subsequence(//a, 2.5)")
    """
    if not isinstance(expr, Call) or not expr.arguments:
        return None
    numbers = [int(each.value) for each in expr.arguments[1:] if _is_whole(each)]  # type: ignore[attr-defined]
    if len(numbers) < len(expr.arguments) - 1:
        return None
    match expr.name, numbers:
        case "head", []:
            test = "1"
        case "tail", []:
            test = "position() > 1"
        case "remove", [position]:
            test = f"position() != {position}"
        case "subsequence", [start]:
            test = f"position() >= {start}"
        case "subsequence", [start, length]:
            test = f"position() >= {start} and position() < {start + length}"
        case _:
            return None
    return Filter(expr.arguments[0], (parse(test),), expr.at)


def _is_whole(expr: Expr) -> bool:
    return isinstance(expr, Number) and math.isfinite(expr.value) and expr.text.isdigit()


@spelling("Every node lies in the document, and has children if the child axis finds any.")
def spell_node_function(expr: Expr, place: Nesting) -> Expr | None:
    """
    >>> spell_node_function.show("a[has-children()]"), spell_node_function.show("a[root()/b]")
    ('a[boolean(node())]', 'a[/b]')
    >>> spell_node_function.show("root(a)")
    """
    match expr:
        case Call("has-children", arguments) if arguments in ((), (HERE,)):
            return Call("boolean", (Path(None, (SELF.replace(axis="child"),)),))
        case Call("root", arguments) if arguments in ((), (HERE,)):
            return Root()
    return None
