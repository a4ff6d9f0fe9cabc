"""MATCH_RECOGNIZE by backtracking over a list of all rows, which are (key, value, time).

A pattern is a letter, an anchor, ("chain", ...), ("choice", ...) or
("repeat", body, least, most, greedy).
"""

from typing import NamedTuple


class Mapped(NamedTuple):
    """The variables of consecutive rows of a partition."""

    rows: list
    start: int
    labels: str

    @property
    def end(self):
        return self.start + len(self.labels)

    def positions(self, variables="ABC"):
        return [at for at, label in enumerate(self.labels, self.start) if label in variables]

    def values(self, variables="ABC"):
        found = (self.rows[at][1] for at in self.positions(variables))
        return [value for value in found if value is not None]

    def value(self, variables="ABC", index=-1, back=0):
        positions = self.positions(variables)
        if not -len(positions) <= index < len(positions) or positions[index] < back:
            return None
        return self.rows[positions[index] - back][1]


def ways(pattern, mapped, admits):
    """All the ways to extend a mapping, the preferred first."""
    if pattern in ("^", "$"):
        if mapped.end == (0 if pattern == "^" else len(mapped.rows)):
            yield mapped
        return
    if isinstance(pattern, str):
        longer = mapped._replace(labels=mapped.labels + pattern)
        if longer.end <= len(mapped.rows) and admits(longer):
            yield longer
        return
    kind, *parts = pattern
    if kind == "choice":
        for part in parts:
            yield from ways(part, mapped, admits)
    elif kind == "chain" and not parts:
        yield mapped
    elif kind == "chain":
        for longer in ways(parts[0], mapped, admits):
            yield from ways(("chain", *parts[1:]), longer, admits)
    else:
        yield from _rounds(*parts, mapped, admits)


def _rounds(body, least, most, greedy, mapped, admits, done=0):
    if done >= least and not greedy:
        yield mapped
    if done != most:
        for longer in ways(body, mapped, admits):
            if longer == mapped and done >= least:
                yield longer
            else:
                yield from _rounds(body, least, most, greedy, longer, admits, done + 1)
    if done >= least and greedy:
        yield mapped


def matches(rows, pattern, conditions, skip, within):
    """Of one partition. Ends with None where SKIP TO has nowhere to go."""

    def admits(mapped):
        span = rows[mapped.end - 1][2] - rows[mapped.start][2]
        return (within is None or span <= within) and conditions[mapped.labels[-1]](mapped)

    start = 0
    while start < len(rows):
        match = next(ways(pattern, Mapped(rows, start, ""), admits), None)
        if match is None or not match.labels or skip == "TO NEXT ROW":
            start += 1
        elif skip == "PAST LAST ROW":
            start = match.end
        else:
            start = (match.positions(skip[-1]) or [start])[0 if "FIRST" in skip else -1]
            if start == match.start:
                yield None
                return
        if match:
            yield match
