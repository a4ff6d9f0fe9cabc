"""Finding a pattern in the rows of one partition, in one pass.

Each row starts an *attempt*. An attempt has the best match that it has found, and the *threads*
that would be preferred to that match, the best first. It is decided when no thread is left.
Threads in one state that remember the same for DEFINE have one future, so only the best goes on.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from spex.errors import ScriptError
from spex.flow.columns import Row
from spex.flow.formula import Formula
from spex.flow.patterns.automaton import Pattern, State
from spex.flow.patterns.registers import Contents, Register, Registers

POSITION = -1  # the argument that is the number of a row in its partition


class Argument(NamedTuple):
    """A value of each row: a formula over the row that lies `lag` before it."""

    formula: Formula
    lag: int = 0


class SkipTo(NamedTuple):
    register: int  # of those for MEASURES: it has the position at which to go on
    failure: str  # the message if it cannot


class Search(NamedTuple):
    """A condition reads (the row's values, the results of `defining`). A measure reads (the results
    of `measuring`, the last variable's name, the number of the match)."""

    pattern: Pattern
    variables: tuple[str, ...]
    arguments: tuple[Argument, ...]
    defining: tuple[Register, ...]
    conditions: tuple[Formula | None, ...]  # for each variable
    measuring: tuple[Register, ...]
    measures: tuple[Formula, ...]
    skip: Literal["past last row", "to next row"] | SkipTo
    within: int | None
    numbers_matches: bool


_Thread: TypeAlias = tuple[State, Contents, Contents]  # for DEFINE, and for MEASURES


class _Match(NamedTuple):
    end: int  # the position after its last row
    measured: Contents
    variable: str | None  # of its last row


class Attempt:
    __slots__ = ("match", "start", "threads", "time")

    def __init__(self, start: int, time: int, threads: list[_Thread], match: _Match | None) -> None:
        self.start, self.time, self.threads, self.match = start, time, threads, match


class Partition:
    __slots__ = ("attempts", "matches", "position", "recent", "size")

    def __init__(self) -> None:
        self.attempts: list[Attempt] = []
        self.recent: deque[Row] = deque()  # for PREV, the newest first
        self.position = self.matches = 0
        self.size = 0  # its threads, and the matches that wait for an earlier attempt


class Matcher:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._start = State((search.pattern,), {})
        self._defining = Registers(search.defining, len(search.variables))
        self._measuring = Registers(search.measuring, len(search.variables))
        self._lags = [argument.lag for argument in search.arguments]
        self.reach = max(self._lags, default=0)

    def take(self, partition: Partition, time: int, values: Row) -> None:
        """The next row, as the values of the arguments' formulas."""
        position = partition.position
        partition.position += 1
        values = (*self._lagged(partition.recent, values), position)
        start, measured = self._start, self._measuring.empty
        empty = _Match(position, measured, None) if start.accepts else None
        thread = (start, self._defining.empty, measured)
        partition.attempts.append(Attempt(position, time, [thread], empty))

        # Where matches cannot overlap, an attempt makes way for any earlier one that succeeds.
        is_exclusive = self._search.skip == "past last row"
        verdicts: dict[tuple[int, Contents], Contents | None] = {}
        seen: set[tuple[State, Contents]] = set()
        kept: list[Attempt] = []
        covered = 0
        for attempt in partition.attempts:
            if attempt.start < covered:
                continue
            if not is_exclusive or (self._search.within and kept and kept[-1].time < attempt.time):
                seen = set()
            self._advance(attempt, values, verdicts, seen)
            if attempt.threads or attempt.match:
                kept.append(attempt)
                if is_exclusive and attempt.match:
                    covered = attempt.match.end
        partition.attempts = kept

    def decided(self, partition: Partition) -> Iterator[Row]:
        """Take out the matches that nothing can change any more, and give their measures."""
        attempts, search = partition.attempts, self._search
        done = resume = 0
        for attempt in attempts:
            if attempt.start >= resume:
                if attempt.threads:
                    break
                if match := attempt.match:
                    partition.matches += 1
                    results = self._measuring.results(match.measured)
                    row = (results, match.variable, partition.matches)
                    resume = self._resume(attempt, match, results)
                    yield tuple(measure.over_rows([row])[0] for measure in search.measures)
            done += 1
        del attempts[:done]
        partition.size = sum(len(attempt.threads) or 1 for attempt in attempts)

    def _lagged(self, recent: deque[Row], values: Row) -> Row:
        if not self.reach:
            return values
        recent.appendleft(values)
        if (known := len(recent)) > self.reach + 1:
            recent.pop()
        return tuple(recent[lag][at] if lag < known else None for at, lag in enumerate(self._lags))

    def _advance(
        self,
        attempt: Attempt,
        values: Row,
        verdicts: dict[tuple[int, Contents], Contents | None],
        seen: set[tuple[State, Contents]],
    ) -> None:
        threads, attempt.threads = attempt.threads, []
        for state, before, measured in threads:
            for variable, after in state.moves:
                if (variable, before) not in verdicts:
                    verdicts[variable, before] = self._admit(variable, before, values)
                defined = verdicts[variable, before]
                if defined is None or (after, defined) in seen:
                    continue
                seen.add((after, defined))
                with_row = self._measuring.add(measured, variable, values)
                if after.moves:
                    attempt.threads.append((after, defined, with_row))
                if after.accepts:
                    name = self._search.variables[variable]
                    attempt.match = _Match(values[POSITION] + 1, with_row, name)
                    return

    def _admit(self, variable: int, before: Contents, values: Row) -> Contents | None:
        """What DEFINE remembers once the row is this variable's. None if it cannot be."""
        defined = before and self._defining.add(before, variable, values)
        if condition := self._search.conditions[variable]:
            row = (values, defined and self._defining.results(defined))
            return defined if condition.over_rows([row])[0] else None
        return defined

    def _resume(self, attempt: Attempt, match: _Match, results: list[Any]) -> int:
        """Where the next match can start, if `take` has not seen to that."""
        skip = self._search.skip
        if not isinstance(skip, SkipTo) or match.end == attempt.start:
            return 0
        position: int | None = results[skip.register]
        if position is None or position == attempt.start:
            raise ScriptError(skip.failure)
        return position
