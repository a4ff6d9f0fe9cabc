"""Patterns, and an automaton that lists the ways to go on in the standard's order of preference.

A state is what remains of the pattern. States are made when they are first reached, so that
`{1,100000}` costs no more than the rows that it has taken.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias


@dataclass(frozen=True)
class Chain:
    parts: tuple[Pattern, ...]


@dataclass(frozen=True)
class Choice:
    options: tuple[Pattern, ...]


@dataclass(frozen=True)
class Repeat:
    body: Pattern
    least: int
    most: int | None
    is_greedy: bool


Pattern: TypeAlias = int | Chain | Choice | Repeat  # a number is a variable
_Rest: TypeAlias = tuple[Pattern | None, ...]  # None ends a round that has taken no row so far


class State:
    """
    >>> state = State((Repeat(0, 0, None, is_greedy=True), 1), {})  # A* B
    >>> [(variable, after.accepts) for variable, after in state.moves]
    [(0, False), (1, True)]
    """

    def __init__(self, rest: _Rest, known: dict[_Rest, State]) -> None:
        self._known = known
        self._ways, self.accepts = _ways(rest)

    @cached_property
    def moves(self) -> list[tuple[int, State]]:
        """Those that are preferred to ending here, the best first."""
        for _, rest in self._ways:
            if rest not in self._known:
                self._known[rest] = State(rest, self._known)
        return [(variable, self._known[rest]) for variable, rest in self._ways]


def _ways(start: _Rest) -> tuple[list[tuple[int, _Rest]], bool]:
    """Each variable that can come next, with what then remains; and whether it can end here."""
    found: dict[tuple[int, _Rest], None] = {}
    stack, seen = [start], set[_Rest]()
    while stack:
        if not (todo := stack.pop()):
            return list(found), True
        if todo in seen:
            continue
        seen.add(todo)
        head, rest = todo[0], todo[1:]
        if head is None:  # an empty round is the last
            stack.append(rest[1:])
        elif isinstance(head, int):
            found[head, tuple(each for each in rest if each is not None)] = None
        elif isinstance(head, Chain):
            stack.append(head.parts + rest)
        elif isinstance(head, Choice):
            stack += [(option, *rest) for option in reversed(head.options)]
        elif head.most == 0:
            stack.append(rest)
        else:
            again = replace(head, least=max(head.least - 1, 0), most=head.most and head.most - 1)
            if head.least:
                stack.append((head.body, again, *rest))
            else:
                more = (head.body, None, again, *rest)
                stack += [rest, more] if head.is_greedy else [more, rest]
    return list(found), False
