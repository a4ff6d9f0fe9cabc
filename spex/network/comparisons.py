"""Comparisons of numbers, decided by bounds where the numbers are not final."""

from __future__ import annotations

import math

from spex.network.folds import Bounded
from spex.network.futures import Annotation, Edge, Future, resolve
from spex.plan.functions import COMPARISONS


def compare(operator: str, left: Annotation, right: Annotation) -> Annotation:
    left, right = resolve(left), resolve(right)
    verdict = _decide(operator, left, right)
    return Comparison(operator, left, right) if verdict is None else verdict


def _bounds(number: Annotation) -> tuple[float, float]:
    """The least and the most that a number can become. NaN is no bound: it compares as false."""
    if isinstance(number, Bounded):
        return (number.total, math.nan) if number.sign > 0 else (math.nan, number.total)
    return (math.nan, math.nan) if isinstance(number, Future) else (number, number)


def _decide(operator: str, left: Annotation, right: Annotation) -> bool | None:
    if not isinstance(left, Future) and not isinstance(right, Future):
        return COMPARISONS[operator](left, right)
    if left != left or right != right:
        return operator == "!="
    (left_low, left_high), (right_low, right_high) = _bounds(left), _bounds(right)
    if left_low > right_high or (left_low == right_high and operator in (">=", "<")):
        return operator in (">", ">=", "!=")
    if left_high < right_low or (left_high == right_low and operator in ("<=", ">")):
        return operator in ("<", "<=", "!=")
    return None


class Comparison(Future):
    def __init__(self, operator: str, left: Annotation, right: Annotation) -> None:
        super().__init__((left if isinstance(left, Future) else right).runtime)
        self.operator = operator
        self._watch(left, right)

    def _watch(self, left: Annotation, right: Annotation) -> None:
        self.operands = left, right
        for side, other in ((left, right), (right, left)):
            if isinstance(side, Bounded) and not isinstance(other, Future):
                side.set_alarm(self.listen(side), other)
            elif isinstance(side, Future):
                self.listen(side, to_progress=isinstance(other, Bounded))

    def hear(self, edge: Edge) -> None:
        left, right = map(resolve, self.operands)
        verdict = _decide(self.operator, left, right)
        self.unlisten_all()
        if verdict is None:
            self._watch(left, right)
        else:
            del self.operands
            self.settle(verdict)

    hear_progress = hear
