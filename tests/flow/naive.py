"""CQL by its definition: at each instant, fill the windows and ask SQLite the whole query again.

A query here is a tree that knows its SQL. Times are in microseconds.
"""

import sqlite3
from collections import Counter
from contextlib import closing
from typing import NamedTuple

SECOND = 1_000_000


class Stream(NamedTuple):
    tuples: list  # of a time and a row
    last_instant: int | None


class Window(NamedTuple):
    kind: str = "unbounded"  # or "now", "range", "slide", "rows", "partition"
    size: int = 0  # seconds or rows
    slide: int = 0

    def holds(self, tuples, now):
        length, slide = self.size * SECOND, self.slide * SECOND
        seen = [row for time, row in tuples if time <= now]
        match self.kind:
            case "now":
                return [row for time, row in tuples if time == now]
            case "range":
                return [row for time, row in tuples if now - length < time <= now]
            case "slide":
                end = now - now % slide
                return [row for time, row in tuples if end - length <= time < end]
            case "rows":
                return seen[-self.size :]
            case "partition":
                keys = {row[0] for row in seen}
                return [row for k in keys for row in [r for r in seen if r[0] == k][-self.size :]]
        return seen

    def last_instant(self, stream):
        """The end of the input closes the windows that are open."""
        last = stream.last_instant
        if self.kind != "slide":
            return last
        return max(last, (last + self.size * SECOND) // (self.slide * SECOND) * self.slide * SECOND)

    def instants(self, tuples, last):
        times = [time for time, _ in tuples]
        if self.kind == "slide":
            step = self.slide * SECOND
            return range(times[0] // step * step + step, last + 1, step) if times else []
        return times + [time + self.size * SECOND for time in times if self.kind == "range"]


class Input(NamedTuple):
    source: object  # the name of a stream, "t" for the table, or a Query
    window: Window = Window()


class Query(NamedTuple):
    """`sql` has a `{}` for each input. Every result has the columns k and v."""

    sql: str
    inputs: tuple
    is_monotonic: bool  # if its inputs are
    is_preloaded: bool  # whether it may have rows before any tuple
    mode: str | None = None

    @property
    def is_stream(self):
        return bool(self.mode) or (self.only_grows and not self.is_preloaded)

    @property
    def only_grows(self):
        return self.is_monotonic and all(
            window.kind == "unbounded"
            and (isinstance(source, str) or source.mode or source.only_grows)
            for source, window in self.inputs
        )


def in_order(records, slack):
    """Drops each tuple that more than `slack` later ones came before, and sorts the rest."""
    kept = []
    for time, row in records:
        if sum(earlier > time for earlier, _ in kept) <= slack:
            kept.append((time, row))
    kept.sort(key=lambda pair: pair[0])
    return Stream(kept, kept[-1][0] if kept else None)


def results_of(query, streams, table):
    """The time, the row and the sign of each."""
    return _evaluate(query, {name: streams[name] for name in _streams_read(query)}, table)[0]


def _streams_read(query):
    for source, _ in query.inputs:
        if source != "t":
            yield from _streams_read(source) if isinstance(source, Query) else [source]


def _evaluate(query, streams, table):
    windows = []
    sql = _flattened(query, streams, table, windows)
    ends = [window.last_instant(s) for s, window in windows if s.last_instant is not None]
    if query.mode in ("DSTREAM", "RSTREAM") or query.is_preloaded or not query.only_grows:
        ends += [each.last_instant for each in streams.values() if each.last_instant is not None]
    if not ends:
        return [], None
    last = max(ends)
    inputs = [each.last_instant for each in streams.values() if each.last_instant is not None]
    # The end of the input expires nothing in a RANGE window.
    stops = [
        max([s.last_instant or 0, *inputs]) if window.kind == "range" else last
        for s, window in windows
    ]
    instants = {
        time
        for (stream, window), stop in zip(windows, stops, strict=True)
        for time in window.instants(stream.tuples, last)
        if time <= stop
    }
    if query.mode != "RSTREAM":
        instants |= {t + 1 for s, window in windows if window.kind == "now" for t, _ in s.tuples}
    results, before = [], Counter()
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA case_sensitive_like = ON")
        for name in ["t", *(f"w{number}" for number in range(len(windows)))]:
            database.execute(f"CREATE TABLE {name} (k TEXT, v INTEGER)")
        database.executemany("INSERT INTO t VALUES (?, ?)", table)
        for now in sorted(time for time in instants if time <= last):
            for number, (stream, window) in enumerate(windows):
                database.execute(f"DELETE FROM w{number}")
                rows = window.holds(stream.tuples, min(now, stops[number]))
                database.executemany(f"INSERT INTO w{number} VALUES (?, ?)", rows)
            relation = Counter(database.execute(sql))
            inserted, deleted, before = relation - before, before - relation, relation
            plus = {"DSTREAM": deleted, "RSTREAM": relation}.get(query.mode, inserted)
            results += [(now, row, -1) for row in deleted.elements() if not query.mode]
            results += [(now, row, 1) for row in plus.elements()]
    return results, last


def _flattened(query, streams, table, windows):
    parts = []
    for source, window in query.inputs:
        if source == "t":
            parts.append("t")
        elif isinstance(source, Query) and not source.mode and _is_inlined(query, source):
            parts.append(f"({_flattened(source, streams, table, windows)})")
        else:
            if isinstance(source, Query):
                results, last = _evaluate(source, streams, table)
                stream = Stream([(time, row) for time, row, _ in results], last)
            else:
                stream = streams[source]
            parts.append(f"w{len(windows)}")
            windows.append((stream, window))
    return query.sql.format(*parts)


def _is_inlined(query, source):
    """In FROM, a monotonic query is a stream. A side of UNION or EXCEPT is part of a query."""
    return not source.is_stream or query.sql.startswith("SELECT * FROM {} ")
