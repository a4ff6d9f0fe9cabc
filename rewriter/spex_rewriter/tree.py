"""Visiting and rebuilding syntax trees."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .syntax import Binary, Binding, Call, Cast, Each, Expr, Filter, Negate, Path, Sequence, Step


def walk(expr: Expr | Step) -> Iterator[Expr | Step]:
    """Every expression and step, each before its parts, from left to right."""
    pending = [expr]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(parts(node)))


def parts(node: Expr | Step) -> tuple[Expr | Step, ...]:
    if isinstance(node, Step):
        return node.predicates
    if isinstance(node, Path):
        return node.steps if node.start is None else (node.start, *node.steps)
    if isinstance(node, Binary):
        return node.left, node.right
    if isinstance(node, Call):
        return node.arguments
    if isinstance(node, Filter):
        return node.base, *node.predicates
    if isinstance(node, (Negate, Cast)):
        return (node.operand,)
    if isinstance(node, Each):
        return node.source, node.body
    if isinstance(node, Binding):
        return node.value, node.body
    return node.items if isinstance(node, Sequence) else ()


def operands(expr: Expr) -> list[tuple[Expr, bool]]:
    """The operands in the order of `map_operands`, and whether each has the context of `expr`."""
    if isinstance(expr, Path):
        inner = [(each, False) for step in expr.steps for each in step.predicates]
        return inner if expr.start is None else [(expr.start, True), *inner]
    changes_context = isinstance(expr, (Filter, Each))
    found = enumerate(parts(expr))
    return [(each, not (index and changes_context)) for index, each in found]  # type: ignore[misc]


def map_operands(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """`expr` with `change` applied to the expressions directly in it, predicates included."""

    def changed(operands: tuple[Expr, ...]) -> tuple[Expr, ...]:
        return tuple([change(operand) for operand in operands])

    match expr:
        case Path(start, steps):
            start = None if start is None else change(start)
            return path(start, *[Step(s.axis, s.test, changed(s.predicates), s.at) for s in steps])
        case Binary(operator, left, right):
            return Binary(operator, change(left), change(right), expr.at)
        case Call(name, arguments):
            return Call(name, changed(arguments), expr.at)
        case Filter(base, predicates):
            return Filter(change(base), changed(predicates), expr.at)
        case Negate(operand):
            return Negate(change(operand))
        case Cast(operator, operand, type):
            return Cast(operator, change(operand), type)
        case Each(operator, source, body):
            return Each(operator, change(source), change(body), expr.at)
        case Binding(keyword, name, value, body):
            return Binding(keyword, name, change(value), change(body))
        case Sequence(items):
            return Sequence(changed(items))
    return expr


def path(start: Expr | None, *steps: Step) -> Expr:
    """`start/steps`, where `start` may be a path, or the steps may be missing."""
    if isinstance(start, Path):
        return Path(start.start, start.steps + steps)
    return Path(start, steps) if steps or start is None else start
