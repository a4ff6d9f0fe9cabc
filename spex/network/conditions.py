"""Three-valued logic on annotations: true, false, or still open.

A settled input drops out of its formula at once, and formulas over the same inputs merge. That is
why a million candidates that all wait for the same thing cost one future.
"""

from __future__ import annotations

from collections.abc import Callable

from spex.network.futures import Annotation, Edge, Future, Runtime, is_open, resolve


class Junction(Future):
    """`or` if true is decisive, `and` if false is."""

    def __init__(self, runtime: Runtime, decisive: bool, left: Future, right: Future) -> None:
        super().__init__(runtime)
        self.decisive = decisive
        self.operands = left, right
        self.listen(left)
        self.listen(right)

    def hear(self, edge: Edge) -> None:
        self.unlisten_all()
        left, right = map(resolve, self.operands)
        simpler = _simplify(self.decisive, left, right)
        if simpler is None:
            self.operands = left, right
            self.listen(left)
            self.listen(right)
        else:
            del self.operands
            self.settle(simpler)


def _simplify(decisive: bool, left: Annotation, right: Annotation) -> Annotation:
    """What the junction equals, if that exists already; otherwise None."""
    if left is decisive or right is decisive:
        return decisive
    if not isinstance(left, Future) or left is right:
        return right
    if not isinstance(right, Future):
        return left
    for _, twin in right.recent_listeners():
        if isinstance(twin, Junction) and (twin.decisive, twin.operands) == (
            decisive,
            (left, right),
        ):
            return twin
    return None


def junction(decisive: bool, left: Annotation, right: Annotation) -> Annotation:
    left, right = resolve(left), resolve(right)
    simpler = _simplify(decisive, left, right)
    return Junction(left.runtime, decisive, left, right) if simpler is None else simpler


def both(left: Annotation, right: Annotation) -> Annotation:
    return junction(False, left, right)


def either(left: Annotation, right: Annotation) -> Annotation:
    return junction(True, left, right)


class Negation(Future):
    def hear(self, edge: Edge) -> None:
        self.settle(negate(edge.source))


def negate(condition: Annotation) -> Annotation:
    condition = resolve(condition)
    if not isinstance(condition, Future):
        return not condition
    for _, twin in condition.recent_listeners():
        if isinstance(twin, Negation):
            return twin
    negation = Negation(condition.runtime)
    negation.listen(condition)
    return negation


class Deferred(Future):
    """A function, applied once its arguments are known."""

    def __init__(self, function: Callable[..., Annotation], arguments: list[Annotation]) -> None:
        waiting = [argument for argument in arguments if isinstance(argument, Future)]
        super().__init__(waiting[0].runtime)
        self.function, self.arguments = function, arguments
        self.listen(waiting[0])

    def hear(self, edge: Edge) -> None:
        arguments = list(map(resolve, self.arguments))
        waiting = next(filter(is_open, arguments), None)
        if waiting is None:
            result = self.function(*arguments)
            del self.function, self.arguments
            self.settle(result)
        else:
            self.listen(waiting)


def when_known(function: Callable[..., Annotation], *arguments: Annotation) -> Annotation:
    resolved = list(map(resolve, arguments))
    return Deferred(function, resolved) if any(map(is_open, resolved)) else function(*resolved)


def gate(condition: Annotation, value: Annotation, empty: Annotation) -> Annotation:
    """`value` if the condition holds, and otherwise `empty`."""
    if empty is False:
        return both(condition, value)
    return when_known(lambda holds: value if holds else empty, condition)
