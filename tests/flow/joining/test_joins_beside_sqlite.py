"""XJoin and MJoin beside SQLite, with random orders of arrival, stalls and tiny memory limits."""

import sqlite3
from collections import Counter
from contextlib import closing
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spex.flow.joining import join, state
from tests.flow.running import STREAM, Arbitrary, Simulation, answers

# A window, and which tuples of the table {0} it holds at the instant :now.
WINDOWS = {
    "": "ts <= :now",
    "[RANGE 3]": "ts <= :now AND ts > :now - 3",
    "[RANGE 9]": "ts <= :now AND ts > :now - 9",
    "[ROWS 4]": "rowid IN (SELECT rowid FROM {0} WHERE ts <= :now ORDER BY rowid DESC LIMIT 4)",
}


def random_streams(random, count):
    keys = random.choice([["hot"], ["hot"] * 5 + ["a", "b", None], [*"abcdef", None]])
    streams = {}
    for name in "rstu"[:count]:
        times = accumulate(random.choices([0, 1, 1, 2], k=random.randint(1, 42 // count)))
        streams[name] = [(random.choice(keys), random.randrange(3), time) for time in times]
    return streams


def run_at_random(random, streams, query):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(state, "PARTITIONS", random.choice([1, 2, 5]))
        patch.setattr(join, "_LEAST_ROOM", random.choice([1000, 3000, 9000]) * len(streams))
        run = Simulation(
            "".join(STREAM.format(name, "") for name in streams) + query,
            Arbitrary(random),
            max_memory=random.choice([1, 2000, 5000, 12_000, 30_000]),
            batch_size=random.choice([1, 2, 5]),
            capacity=random.choice([1, 4, 100]),
        )
        rest = {name: list(records) for name, records in streams.items()}
        stalls, stored_share = random.choice([0, 0.1, 0.5]), random.choice([0, 0.5, 1])
        run.graph.step()
        while names := [name for name in rest if rest[name]]:
            for box in run.graph.wiring.boxes:
                box.operator.most_tuples = random.choice([1, 100])
                box.operator.is_live = random.random() >= stored_share
            name, count = random.choice(names), random.randint(1, 4)
            run.offer(name, *rest[name][:count])
            del rest[name][:count]
            if not rest[name] and random.random() < 0.5:
                run.program.input_named(name).inlet.close()
            if random.random() < stalls:
                run.clock.advance(random.choice([1, 1, 100]))
                for _ in range(random.randint(1, 40)):  # it may end in the middle of a phase
                    run.graph.step()
            if random.random() < 0.1:
                run.reload()
        run.end()
    return run.results[0]


def loaded(streams):
    database = sqlite3.connect(":memory:")
    for name, records in streams.items():
        database.execute(f"CREATE TABLE {name} (k, v, ts)")
        database.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", records)
    return closing(database)


def select(sources, more=""):
    """`sources` has what to read under each name."""
    values = ", ".join(f"{name}.v" for name in sources)
    equalities = " AND ".join(f"r.k = {name}.k" for name in list(sources)[1:])
    return f"SELECT r.k, {values}{more} FROM {', '.join(sources.values())} WHERE {equalities}"


@pytest.mark.parametrize("count", [2, 3], ids=["xjoin", "mjoin"])
@settings(max_examples=settings.default.max_examples // 2)
@given(random=st.randoms(use_true_random=True))
def test_streams_give_the_multiset_of_sqlite(count, random):
    streams = random_streams(random, count if count == 2 else random.choice([3, 3, 4]))
    names = {name: name for name in streams}
    results = run_at_random(random, streams, select(names))
    latest = f", MAX({', '.join(f'{name}.ts' for name in streams)})"
    with loaded(streams) as database:
        expected = Counter((time, *row) for *row, time in database.execute(select(names, latest)))
    assert Counter(results) == expected


@pytest.mark.parametrize("count", [2, 3], ids=["xjoin", "mjoin"])
@settings(max_examples=settings.default.max_examples // 2)
@given(random=st.randoms(use_true_random=True))
def test_windows_change_in_time_order_as_in_sqlite(count, random):
    streams = random_streams(random, count)
    windows = {name: random.choice(list(WINDOWS)[name == "r" :]) for name in streams}
    query = select({n: f"{n} {w}" for n, w in windows.items()})
    results = run_at_random(random, streams, query)
    held = {n: f"(SELECT * FROM {n} WHERE {WINDOWS[w].format(n)}) {n}" for n, w in windows.items()}
    expected, before = Counter(), Counter()
    with loaded(streams) as database:
        for now in range(max(records[-1][2] for records in streams.values()) + 1):
            rows = Counter(database.execute(select(held), {"now": now}))
            expected.update((now, *row, "+") for row in (rows - before).elements())
            expected.update((now, *row, "-") for row in (before - rows).elements())
            before = rows
    assert Counter(results) == expected
    assert [time for time, *_ in results] == sorted(time for time, *_ in results)
    assert results == answers(query, **streams)  # No spill changes the order within an instant.


CONDITIONS = [
    "r.v > s.v AND r.v < s.v + 2",
    "r.k = s.k AND s.v BETWEEN r.v - 1 AND r.v * 2.5",
    "r.v <= s.v AND s.v <= r.v AND r.k <> 'a'",
    "r.k = s.k AND s.v > 0",
    "r.k = s.k OR r.v = 1",
]


@settings(max_examples=settings.default.max_examples // 2)
@given(random=st.randoms(use_true_random=True))
def test_left_joins_and_spans_as_in_sqlite(monkeypatch, random):
    monkeypatch.setattr("spex.flow.store._LONG_LIST", random.choice([2, 100]))
    streams = random_streams(random, 3)
    windows = {name: random.choice(list(WINDOWS)) for name in streams}
    joins = random.choices(["JOIN", "LEFT JOIN"], k=2)
    query = f"""SELECT r.k, r.v, s.v, t.v FROM {{r}}
        {joins[0]} {{s}} ON {random.choice(CONDITIONS)} {joins[1]} {{t}} ON t.k = s.k AND t.v = r.v
        WHERE {random.choice(["TRUE", "s.v IS NULL", "r.v > 0", "t.v IS NULL OR s.v = 1"])}"""
    script = f"ISTREAM({query.format(**{n: f'{n} {w}' for n, w in windows.items()})})"
    held = {n: f"(SELECT * FROM {n} WHERE {WINDOWS[w].format(n)}) {n}" for n, w in windows.items()}
    expected, before = Counter(), Counter()
    with loaded(streams) as database:
        for now in range(max(records[-1][2] for records in streams.values()) + 1):
            rows = Counter(database.execute(query.format(**held), {"now": now}))
            expected.update((now, *row) for row in (rows - before).elements())
            before = rows
    assert Counter(run_at_random(random, streams, script)) == expected
