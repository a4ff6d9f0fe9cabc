"""Patterns, and an automaton that lists the ways to go on in the standard's order of preference.

A state is what remains of the pattern. States are made when they are first reached, so that
`{1,100000}` costs no more than the rows that it has taken.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, TypeAlias

# Plain data, so that a checkpoint can hold a state: the number of a variable, "^", "$",
# ("chain", *parts), ("choice", *options) or ("repeat", body, least, most, is_greedy).
Pattern: TypeAlias = Any
Rest: TypeAlias = tuple[Pattern, ...]  # None ends a round that has taken no row so far
NO_ROW = -1  # in place of a variable, the end of the input


class State:
    """
    >>> state = State((("repeat", 0, 0, None, True), 1), {})  # A* B
    >>> [(variable, after.accepts) for variable, after in state.moves]
    [(0, False), (1, True)]
    """

    def __init__(self, rest: Rest, known: dict[Rest, State], at_start: bool = False) -> None:
        self.rest, self._known = rest, known
        self._ways, self.accepts = _ways(rest, at_start)
        self.accepts_end = (NO_ROW, ()) in self._ways

    @cached_property
    def moves(self) -> list[tuple[int, State]]:
        """The variables and next states that are preferred to ending here, the best first."""
        return [(variable, self.of(rest)) for variable, rest in self._ways]

    def of(self, rest: Rest) -> State:
        """Another state of the same automaton."""
        if rest not in self._known:
            self._known[rest] = State(rest, self._known)
        return self._known[rest]


def _ways(start: Rest, at_start: bool, at_end: bool = False) -> tuple[list[tuple[int, Rest]], bool]:
    """Each variable that can come next, with what then remains; and whether it can end here."""
    found: dict[tuple[int, Rest], None] = {}
    stack, seen = [start], set[Rest]()
    while stack:
        if not (todo := stack.pop()):
            return list(found), True
        if todo in seen:
            continue
        seen.add(todo)
        rest = todo[1:]
        match todo[0]:
            case None:  # an empty round is the last
                stack.append(rest[1:])
            case int(variable):
                found[variable, tuple(each for each in rest if each is not None)] = None
            case "^" if at_start:
                stack.append(rest)
            case "$" if at_end:
                stack.append(rest)
            case "$" if _ways(rest, at_start, at_end=True)[1]:
                found[NO_ROW, ()] = None
            case ("chain", *parts):
                stack.append((*parts, *rest))
            case ("choice", *options):
                stack += [(option, *rest) for option in reversed(options)]
            case ("repeat", _, _, 0, _):
                stack.append(rest)
            case ("repeat", body, least, most, is_greedy):
                again = ("repeat", body, max(least - 1, 0), most and most - 1, is_greedy)
                if least:
                    stack.append((body, again, *rest))
                else:
                    more = (body, None, again, *rest)
                    stack += [rest, more] if is_greedy else [more, rest]
    return list(found), False
