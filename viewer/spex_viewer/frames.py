"""The state of a run after one token, in words and numbers."""

from __future__ import annotations

from typing import NamedTuple

from spex.match import Match
from spex.network.observed import Token
from spex.plan.values import Scalar


class Carried(NamedTuple):
    """An annotation on the edge between two transducers."""

    source: int
    reader: int
    node: str
    value: str  # true, false, a number, a quoted string, a set, or the name of a condition


class Stack(NamedTuple):
    transducer: int
    depth: int
    top: tuple[tuple[str, str], ...]  # the uppermost entries, each a node and a value, top first


class Condition(NamedTuple):
    """An open condition (c1, c2, ...) or value (v1, ...), or one that this token settled."""

    name: str
    question: str
    progress: str
    outcome: str | None  # None while it is open
    transducer: int
    token: int  # where it was opened


class Candidate(NamedTuple):
    ordinal: int  # its node's place in document order
    node: str
    token: int  # where it starts
    state: str  # waiting, accepted or dropped
    note: str
    is_held: bool


class Frame(NamedTuple):
    token: Token
    sentence: str
    active: tuple[int, ...]  # the transducers that dealt with the token
    annotations: tuple[Carried, ...]
    stacks: tuple[Stack, ...]  # those that are not empty
    conditions: tuple[Condition, ...]  # of very many, the oldest and the newest
    open_conditions: int
    candidates: tuple[Candidate, ...]  # likewise
    held_candidates: int
    results: tuple[Match | Scalar, ...]  # that this token released
    held_bytes: int
    held_by: tuple[tuple[int, int], ...]  # transducers and their bytes

    def __repr__(self) -> str:
        return f"<Frame {self.token.number}: {self.sentence}>"
