"""Finding a pattern in the rows of one partition, in one pass.

Each row starts an *attempt*. An attempt has the best match that it has found, and the *threads*
that would be preferred to that match, the best first. It is decided when no thread is left.
Threads in one state that remember the same for DEFINE have one future, so only the best goes on.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from spex.errors import ScriptError
from spex.flow.columns import Row
from spex.flow.formula import Formula
from spex.flow.patterns.automaton import NO_ROW, Pattern, State
from spex.flow.patterns.registers import Contents, Register, Registers
from spex.tuples import NamedTuple

# Values that every row has: its number in its partition, and in MEASURES its variable's name.
POSITION, CLASSIFIER = -2, -1


class Argument(NamedTuple):
    """A value of each row: a formula over the row that lies `lag` before it."""

    formula: Formula
    lag: int = 0


class SkipTo(NamedTuple):
    register: int  # of those for MEASURES: it has the position at which to go on
    failure: str  # the message if it cannot


class Search(NamedTuple):
    """A condition reads (the row's values, the results of `defining`). A measure reads (the row's
    values, the results of `measuring` so far, their final results, [the number of the match])."""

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
    all_rows: bool  # then the last of `measuring` lists the values of all rows
    shows_empty: bool


_Thread: TypeAlias = tuple[State, Contents, Contents]  # for DEFINE, and for MEASURES
_Match: TypeAlias = tuple[int, Contents, Row]  # its end, and if it is empty its row's values


@dataclass(slots=True)
class Attempt:
    start: int
    time: int
    threads: list[_Thread]
    match: _Match | None


@dataclass(slots=True)
class Partition:
    attempts: list[Attempt] = field(default_factory=list)
    recent: deque[Row] = field(default_factory=deque)  # for PREV, the newest first
    position: int = 0
    matches: int = 0
    size: int = 0  # its threads, and the matches that wait for an earlier attempt


class Matcher:
    def __init__(self, search: Search) -> None:
        self._search = search
        known: dict[Any, State] = {}
        self._starts = [State((search.pattern,), known, at_start) for at_start in (False, True)]
        self._defining = Registers(search.defining, len(search.variables))
        self._measuring = Registers(search.measuring, len(search.variables))
        self._lags = [argument.lag for argument in search.arguments]
        self.reach = max(self._lags, default=0)
        first, later = ((each.moves, each.accepts) for each in self._starts)
        self.is_anchored = first != later

    def take(self, partition: Partition, time: int, values: Row) -> None:
        """The next row, as the values of the arguments' formulas."""
        position = partition.position
        partition.position += 1
        values = (*self._lagged(partition.recent, values), position, None)
        start, measured = self._starts[not position], self._measuring.empty
        empty = (position, measured, values) if start.accepts else None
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
                    covered = attempt.match[0]
        partition.attempts = kept

    def stop(self, attempt: Attempt, at_end: int | None = None) -> None:
        """Lets an attempt take no more rows. `at_end` is the position where the input ended."""
        ending = [thread for thread in attempt.threads if thread[0].accepts_end][:1]
        attempt.threads = [(state.of(("$",)), a, b) for state, a, b in ending if at_end is None]
        if ending and at_end is not None:
            attempt.match = at_end, ending[0][2], ()

    def decided(self, partition: Partition) -> Iterator[Row]:
        """Take out the matches that nothing can change any more, and give their measures."""
        attempts, search = partition.attempts, self._search
        done = resume = 0
        for attempt in attempts:
            if attempt.start >= resume:
                if attempt.threads:
                    break
                if attempt.match:
                    end, measured, values = attempt.match
                    partition.matches += 1
                    final = self._measuring.results(measured)
                    resume = self._resume(attempt.start, end, final)
                    for seen in self._rows_of(final, values):
                        row = (*seen, final, [partition.matches])
                        yield tuple([measure.of(row) for measure in search.measures])
            done += 1
        del attempts[:done]
        partition.size = sum(len(attempt.threads) or 1 for attempt in attempts)

    def dump(self, partition: Partition) -> Any:
        """A partition as plain data, for a checkpoint."""
        dump = self._measuring.dump
        attempts = [
            (
                each.start,
                each.time,
                [
                    (state.rest, defined, dump(measured))
                    for state, defined, measured in each.threads
                ],
                each.match and (each.match[0], dump(each.match[1]), each.match[2]),
            )
            for each in partition.attempts
        ]
        return attempts, partition.recent, partition.position, partition.matches, partition.size

    def load(self, dumped: Any) -> Partition:
        load, state_of = self._measuring.load, self._starts[0].of
        attempts = [
            Attempt(
                start,
                time,
                [(state_of(rest), defined, load(measured)) for rest, defined, measured in threads],
                match and (match[0], load(match[1]), match[2]),
            )
            for start, time, threads, match in dumped[0]
        ]
        return Partition(attempts, *dumped[1:])

    def _rows_of(self, final: list[Any], values: Row) -> Iterator[tuple[Row, list[Any]]]:
        """For each row that a match gives, its values and the results so far."""
        search, contents = self._search, self._measuring.empty
        trail = final[-1] if search.all_rows else ()
        if not trail and search.shows_empty:
            yield values, final
        for values in trail:
            variable = search.variables.index(values[CLASSIFIER])
            contents = self._measuring.add(contents, variable, values)
            # To list the rows so far, for each of them, would take quadratic time.
            yield values, self._measuring.results((*contents[:-1], None))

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
                named = (*values[:CLASSIFIER], self._search.variables[variable])
                with_row = self._measuring.add(measured, variable, named)
                if after.moves:
                    attempt.threads.append((after, defined, with_row))
                if after.accepts:
                    attempt.match = values[POSITION] + 1, with_row, ()
                    return

    def _admit(self, variable: int, before: Contents, values: Row) -> Contents | None:
        """What DEFINE remembers once the row is this variable's. None if it cannot be."""
        if variable == NO_ROW:
            return None
        defined = before and self._defining.add(before, variable, values)
        if condition := self._search.conditions[variable]:
            row = (values, defined and self._defining.results(defined))
            return defined if condition.of(row) else None
        return defined

    def _resume(self, start: int, end: int, results: list[Any]) -> int:
        """Where the next match can start."""
        skip = self._search.skip
        if not isinstance(skip, SkipTo) or end == start:
            return 0 if skip == "to next row" else end
        position: int | None = results[skip.register]
        if position is None or position == start:
            raise ScriptError(skip.failure)
        return position
