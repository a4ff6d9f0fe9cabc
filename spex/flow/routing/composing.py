"""Routes as XPath: what a statement selects, and how a path reads through a routed stream.

A routed stream is a new document, whose top-level elements are copies. A path over it can run on
the originals if it never looks outside the copy that it is in, and no original lies in another.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from spex.tuples import NamedTuple
from spex_rewriter import Expr, is_positional
from spex_rewriter.syntax import Binary, Binding, Call, Each, Filter, KindTest, Path, Root, Step
from spex_rewriter.tree import parts, path

_ANY_NODE = KindTest("node")
_SLASHES = Step("descendant-or-self", _ANY_NODE)
_EXACT_DESCENT = {"child": 1, "attribute": 1, "namespace": 1, "self": 0}
_LEAST_DESCENT = _EXACT_DESCENT | {"descendant": 1, "descendant-or-self": 0, "parent": -1}


class NotComposable(Exception):
    pass


class Pick(NamedTuple):
    """The matches of `returned` that are `picked` nodes or lie inside one. None picks all."""

    returned: Expr
    picked: Expr | None = None

    def as_expr(self) -> Expr:
        if self.picked is None:
            return self.returned
        ancestors = path(None, Step("ancestor-or-self", _ANY_NODE))
        return filtered(self.returned, [Binary("intersect", ancestors, self.picked)])


def absolute(expr: Expr) -> Expr:
    """A node-set whose context is the document node, so that it means the same in a predicate."""
    match expr:
        case Path(start, steps):
            return path(Root() if start is None else absolute(start), *steps)
        case Binary(operator, left, right):
            return Binary(operator, absolute(left), absolute(right))
        case Filter(base, predicates):
            return Filter(absolute(base), predicates)
    return expr


def filtered(nodes: Expr, conditions: Iterable[Expr]) -> Expr:
    """A condition on a node has no position, so a number is tested as a number."""
    predicates = tuple(
        Call("boolean", (each,)) if is_positional(each) else each for each in conditions
    )
    if not predicates:
        return nodes
    if isinstance(nodes, Path) and not any(map(is_positional, predicates)):
        last = nodes.steps[-1]
        step = last.replace(predicates=last.predicates + predicates)
        return path(nodes.start, *nodes.steps[:-1], step)
    return path(nodes, Step("self", _ANY_NODE, predicates))


def union(exprs: Iterable[Expr]) -> Expr:
    return reduce(lambda left, right: Binary("|", left, right), exprs)


def steps_after(prefix: Expr, whole: Expr) -> tuple[Step, ...] | None:
    """The downward steps by which `whole` goes on, if it starts as `prefix` does."""
    if not isinstance(whole, Path):
        return () if whole == prefix else None
    start, steps = (prefix.start, prefix.steps) if isinstance(prefix, Path) else (prefix, ())
    rest = whole.steps[len(steps) :]
    goes_down = all(_LEAST_DESCENT.get(step.axis, -1) >= 0 for step in rest)
    return (
        rest if (start, steps) == (whole.start, whole.steps[: len(steps)]) and goes_down else None
    )


def pick(returned: Expr, source: Expr, conditions: list[Expr]) -> Pick:
    """What a `return` picks; as one plain path if it can, since names then decide most of it."""
    picked = filtered(source, conditions)
    rest = steps_after(source, returned)
    if rest is not None and (not conditions or is_flat(source)):
        return Pick(path(picked, *rest))
    return Pick(returned, picked)


def is_flat(nodes: Expr) -> bool:
    """Whether all its nodes lie on one level, so that none is inside another."""
    return _level(nodes) is not None


def _level(nodes: Expr | None) -> int | None:
    match nodes:
        case Root():
            return 0
        case Path(start, steps) if all(step.axis in _EXACT_DESCENT for step in steps):
            level = _level(start)
            return None if level is None else level + sum(_EXACT_DESCENT[s.axis] for s in steps)
        case Filter(base):
            return _level(base)
        case Binary(operator, left, right) if operator != "|" or _level(left) == _level(right):
            return _level(left)
    return None


def composed(reader: Pick, inner: Iterable[Expr], routed: Expr) -> Pick:
    """`reader` over the stream of the elements `routed`, as a pick over their own document.

    The `inner` expressions will be evaluated at its nodes.
    """
    nodes = reader.as_expr()
    takes_whole = isinstance(nodes, Path) and nodes.start == Root() and _level(nodes) == 1
    if not is_flat(routed) and (reader.picked or not takes_whole):
        raise NotComposable
    returned, level = _rebased(reader.returned, routed)
    for expr in inner:
        _least_level(expr, level)
    return Pick(returned, reader.picked and _rebased(reader.picked, routed)[0])


def _rebased(nodes: Expr | None, routed: Expr) -> tuple[Expr, int]:
    """The nodes as a path through `routed`, and the highest level there that they can lie on."""
    match nodes:
        case Path(Root(), (first, *rest)):
            axis = {"child": "self", "descendant": "descendant-or-self"}.get(first.axis)
            if first == _SLASHES and rest and rest[0].axis in ("child", "descendant"):
                axis, first = "descendant-or-self", rest.pop(0)
            if axis is None or any(map(is_positional, first.predicates)):
                raise NotComposable
            steps = first.replace(axis=axis), *rest
            return path(routed, *steps), _least_level(path(None, *steps), 1)
        case Path(start, steps):
            base, level = _rebased(start, routed)
            return path(base, *steps), _least_level(path(None, *steps), level)
        case Filter(start, predicates) if not any(map(is_positional, predicates)):
            base, level = _rebased(start, routed)
            for predicate in predicates:
                _least_level(predicate, level)
            return Filter(base, predicates), level
        case Binary(operator, left, right):
            (one, level), (other, its_level) = _rebased(left, routed), _rebased(right, routed)
            return Binary(operator, one, other), min(level, its_level)
    raise NotComposable


def _least_level(expr: Expr, level: int) -> int:
    """The highest level that `expr` reaches from `level`. Raises if it leaves the top element."""
    match expr:
        case Root() | Each() | Binding() | Call(name="id" | "lang" | "root" | "path"):
            raise NotComposable
        case Path(start, steps):
            level = level if start is None else _least_level(start, level)
            for step in steps:
                if not (step.axis.endswith("-sibling") and level > 1):
                    level += _LEAST_DESCENT.get(step.axis, -level)
                if level < 1:
                    raise NotComposable
                for predicate in step.predicates:
                    _least_level(predicate, level)
            return level
        case Filter(base, predicates):
            level = _least_level(base, level)
            for predicate in predicates:
                _least_level(predicate, level)
            return level
    operands = (each for each in parts(expr) if isinstance(each, Expr))
    return min((_least_level(each, level) for each in operands), default=level)
