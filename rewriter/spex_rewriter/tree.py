"""Visiting and rebuilding syntax trees."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .syntax import Binary, Call, Expr, Filter, Negate, Path, Step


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
    return (node.operand,) if isinstance(node, Negate) else ()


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
    return expr


def path(start: Expr | None, *steps: Step) -> Expr:
    """`start/steps`, where `start` may be a path, or the steps may be missing."""
    if isinstance(start, Path):
        return Path(start.start, start.steps + steps)
    return Path(start, steps) if steps or start is None else start
