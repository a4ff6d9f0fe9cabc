"""`lane`: the candidates of one query, or of many that differ only in constants.

Each query has a row with its constants, and selects a candidate if the condition holds and the
keys satisfy its constants as one of the terms asks. A row gets its results in document order, and
waits only for the candidates that it might still select, so no query delays another.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from spex.network.base import Node, NodeStream, Transducer
from spex.network.folds import Bounded
from spex.network.futures import Annotation, Edge, Future, Listener, resolve
from spex.network.kinds import KINDS
from spex.network.out import Candidate
from spex.network.sets import members_of
from spex.plan.functions import COMPARISONS
from spex.plan.transducers import sets
from spex.plan.values import Scalar, unpack_answers

if TYPE_CHECKING:
    from spex.network.outputs import Outputs


class Claim(Listener):
    """A candidate of a lane, with the rows that have neither got it nor been refused it."""

    def __init__(self, lane: Lane, values: list[Annotation], rows: list[int]) -> None:
        super().__init__(lane.runtime)
        self.lane, self.values, self.rows = lane, values, rows
        self.number = next(lane.outputs.claim_numbers)
        self.content: Candidate | None = None

    def hear(self, edge: Edge) -> None:
        self.lane.outputs.to_review[self.lane] = None

    hear_progress = hear


class Lane(Transducer):
    spec: sets.Lane

    def __init__(self, stream: NodeStream, spec: sets.Lane) -> None:
        super().__init__(stream, spec)
        self.rows = dict(zip(spec.queries, spec.constants, strict=True))
        self.retired: set[int] = set()
        self.claims: list[Claim] = []

    @property
    def outputs(self) -> Outputs:
        return cast("Outputs", self.stream.transducers[-1])

    def start(self, node: Node) -> None:
        values = [self.read(index, node) for index in (self.spec.head, *self.spec.keys)]
        rows = [row for row in self.rows if self.verdict(row, values) is not False]
        if rows and len(self.retired) < len(self.rows):
            claim = Claim(self, values, rows)
            if not self.spec.gives_value:
                claim.content = self.outputs.content_of(node)
            if claim.content and not claim.content.complete:
                self.stream.notify_at_end(self, node.depth)
            self.claims.append(claim)
            self.outputs.to_review[self] = None

    def end(self, depth: int) -> None:
        self.outputs.to_review[self] = None

    def verdict(self, row: int, values: list[Annotation]) -> bool | None:
        """Whether the row selects a candidate with these values; None while that is open."""
        condition, *keys = map(resolve, values)
        holds = self.spec.gives_value or condition
        verdicts = list(map(_satisfies, self.spec.operators, keys, self.rows[row]))
        of_terms = [
            _all([_negated(verdicts[key]) if negated else verdicts[key] for key, negated in term])
            for term in self.spec.terms
        ]
        some_term = _negated(_all(list(map(_negated, of_terms))))
        return _all([None if isinstance(condition, Future) else holds, some_term])

    def review(self) -> None:
        blocked: set[int] = set()
        for claim in self.claims:
            is_complete = claim.content is None or claim.content.complete
            waiting = []
            for row in claim.rows:
                verdict = self.verdict(row, claim.values)
                if verdict and is_complete and row not in blocked:
                    for result in self._results(claim):
                        self.outputs.deliver(row, claim, result)
                elif verdict is not False:
                    waiting.append(row)
            claim.rows = waiting
            if claim.content and not self.stream.delivery.unordered:
                blocked.update(waiting)
            claim.unlisten_all()
            claim.values = [resolve(value) for value in claim.values] if waiting else []
            for number, value in enumerate(claim.values):
                if isinstance(value, Future):
                    claim.listen(value, to_progress=number > 0)
            if not waiting and claim.content:
                self.outputs.let_go(claim.content)
        self.claims = [claim for claim in self.claims if claim.rows]

    def _results(self, claim: Claim) -> Sequence[Candidate | Scalar]:
        result = claim.content or resolve(claim.values[0])
        return unpack_answers(cast(str, result)) if self.spec.gives_items else [result]


def _all(verdicts: list[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True


def _negated(verdict: bool | None) -> bool | None:
    return None if verdict is None else not verdict


def _satisfies(operator: str, key: Annotation, constant: float) -> bool | None:
    if operator == "in":
        satisfied = str(int(constant)) in members_of(key)
    elif operator == "is":
        satisfied = key is True
    else:
        satisfied = bool(COMPARISONS[operator](_number_so_far(key, operator), constant))
    return satisfied or (None if isinstance(key, Future) else False)


def _number_so_far(key: Annotation, operator: str) -> Annotation:
    """A bound counts only if the key moves in the direction that the operator asks for."""
    if isinstance(key, Bounded) and (key.sign > 0) == (">" in operator):
        return key.total
    return math.nan if isinstance(key, Future) else key


KINDS["lane"] = Lane
