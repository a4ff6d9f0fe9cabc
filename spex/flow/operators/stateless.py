"""Operators that look at one tuple at a time."""

from __future__ import annotations

from collections.abc import Sequence
from operator import not_
from random import Random

from spex.flow.aligned import Aligned, merged
from spex.flow.batch import Batch
from spex.flow.formula import Formula, listed
from spex.flow.operator import Operator, Results


class Filter(Operator):
    """An output for each predicate, where the first that holds wins, and one for the rest."""

    stateless = True
    needs_order = False

    def __init__(self, *predicates: Formula) -> None:
        self.predicates = predicates
        self.outputs = len(predicates) + 1

    def label(self) -> str:
        return f"filter {listed(self.predicates)}"

    def process(self, port: int, batch: Batch) -> Results:
        for output, predicate in enumerate(self.predicates):
            if not batch:
                return
            mask = predicate.over(batch)
            yield output, batch.where(mask)
            if max(self.read_outputs, default=0) == output:
                return
            batch = batch.where(list(map(not_, mask)))
        yield len(self.predicates), batch


class Map(Operator):
    stateless = True
    needs_order = False

    def __init__(self, *formulas: Formula) -> None:
        self.formulas = formulas

    def label(self) -> str:
        return f"map {listed(self.formulas)}"

    def process(self, port: int, batch: Batch) -> Results:
        if batch:
            columns = [formula.over(batch) for formula in self.formulas]
            yield Batch(batch.times, None, batch.signs, columns=columns)


class Union(Aligned):
    looks_back = False

    def label(self) -> str:
        return "union"

    def advance(self, parts: Sequence[Batch]) -> Results:
        return (merged(parts),)


class Sample(Operator):
    """Keeps each tuple of a stream with one probability. The draws are the same in every run."""

    saved = ("_random",)

    def __init__(self, share: float, seed: int = 0) -> None:
        self._share = share
        self._random = Random(seed)

    def label(self) -> str:
        return f"sample {self._share * 100:g}%"

    def process(self, port: int, batch: Batch) -> Results:
        draw, share = self._random.random, self._share
        return (batch.where([draw() < share for _ in batch.times]),)

    def error(self) -> str:
        return (
            f"a count of n sampled tuples stands for n / {self._share:g}, with a relative "
            f"standard error of sqrt({1 - self._share:g} / n)"
        )
