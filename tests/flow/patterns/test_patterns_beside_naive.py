"""Random patterns beside the naive version."""

import statistics
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spex.errors import ScriptError
from tests.flow.patterns.naive import matches
from tests.flow.running import STREAM, Simulation


def less(one, other):
    return None not in (one, other) and one < other


CONDITIONS = {
    "TRUE": lambda m: True,
    "v < 2": lambda m: less(m.value(), 2),
    "v > 0": lambda m: less(0, m.value()),
    "v < PREV(v)": lambda m: less(m.value(), m.value(back=1)),
    "v > PREV(v, 2)": lambda m: less(m.value(back=2), m.value()),
    "v > FIRST(v)": lambda m: less(m.value(index=0), m.value()),
    "A.v < v": lambda m: less(m.value("A"), m.value()),
    "PREV(B.v) IS NULL": lambda m: m.value("B", back=1) is None,
    "COALESCE(LAST(A.v, 1), 0) < 2": lambda m: (m.value("A", -2) or 0) < 2,
    "COUNT(*) < 4": lambda m: len(m.labels) < 4,
    "SUM(U.v) < 4": lambda m: bool(m.values("AC")) and sum(m.values("AC")) < 4,
}
MEASURES = {
    "COUNT(*)": lambda m: len(m.labels),
    "COUNT(A.*)": lambda m: m.labels.count("A"),
    "COUNT(B.v)": lambda m: len(m.values("B")),
    "COUNT(DISTINCT U.v)": lambda m: len(set(m.values("AC"))),
    "FIRST(B.v, 1)": lambda m: m.value("B", 1),
    "C.v": lambda m: m.value("C"),
    "PREV(FIRST(v))": lambda m: m.value(index=0, back=1),
    "MIN(A.v)": lambda m: min(m.values("A"), default=None),
    "MAX(v)": lambda m: max(m.values(), default=None),
    "AVG(B.v)": lambda m: statistics.fmean(m.values("B")) if m.values("B") else None,
    "CLASSIFIER()": lambda m: m.labels[-1:] or None,
}
QUANTIFIERS = {
    (0, None): "*",
    (1, None): "+",
    (0, 1): "?",
    (2, 2): "{2}",
    (2, None): "{2,}",
    (0, 2): "{,2}",
    (1, 3): "{1,3}",
}
SKIPS = ["PAST LAST ROW"] * 3 + ["TO NEXT ROW"] * 2 + ["TO FIRST B", "TO LAST C", "TO B"]


def random_pattern(random, depth):
    kind = random.choice(["letter", "chain", "choice", "repeat", "repeat"]) if depth else "letter"
    if kind == "letter":
        return random.choice("ABC" * 4 + "^$")
    if kind == "repeat":
        bounds = random.choice(list(QUANTIFIERS))
        return (kind, random_pattern(random, depth - 1), *bounds, random.random() < 0.7)
    return (kind, random_pattern(random, depth - 1), random_pattern(random, depth - 1))


def written(pattern):
    if isinstance(pattern, str):
        return pattern
    kind, *parts = pattern
    if kind == "repeat":
        body, least, most, greedy = parts
        return f"({written(body)}{QUANTIFIERS[least, most]}{'' if greedy else '?'})"
    return f"({(' | ' if kind == 'choice' else ' ').join(map(written, parts))})"


@settings(max_examples=max(settings.default.max_examples, 200))
@given(st.randoms(use_true_random=True))
def test_matches_are_those_of_backtracking(random):
    pattern = ("chain", *(random_pattern(random, 2) for _ in range(random.randint(1, 3))))
    if unused := [name for name in "ABC" if name not in written(pattern)]:
        pattern = ("choice", pattern, ("chain", *unused))
    defined = {name: random.choice(list(CONDITIONS)) for name in "ABC"}
    all_rows = random.random() < 0.3
    skip, within = random.choice(SKIPS), random.choice([None, None, 1, 3])
    times = accumulate(random.choices([0, 1, 1, 2], k=random.randint(0, 14)))
    rows = [(random.choice("xxy"), random.choice([0, 1, 2, 3] * 3 + [None]), t) for t in times]
    run = Simulation(
        f"""{STREAM.format("s", "")} SELECT * FROM s MATCH_RECOGNIZE (
          PARTITION BY k ORDER BY ts
          MEASURES {", ".join(f"{each} AS m{n}" for n, each in enumerate(MEASURES))}
          {"ALL ROWS" if all_rows else "ONE ROW"} PER MATCH
          AFTER MATCH SKIP {skip} PATTERN {written(pattern)} {f"WITHIN {within}" * bool(within)}
          SUBSET U = (A, C) DEFINE {", ".join(map(" AS ".join, defined.items()))})""",
        batch_size=random.choice([1, 3, 100]),
    )
    conditions = {name: CONDITIONS[text] for name, text in defined.items()}
    expected = {
        key: list(matches([r for r in rows if r[0] == key], pattern, conditions, skip, within))
        for key in "xy"
    }
    if any(None in found for found in expected.values()):
        run.offer("s", *rows)
        with pytest.raises(ScriptError, match="to skip to"):
            run.end()
        return
    cut = random.randint(0, len(rows))
    run.offer("s", *rows[:cut])
    run.reload()
    run.offer("s", *rows[cut:])
    run.end()
    (results,) = run.results
    assert [time for time, *_ in results] == sorted(time for time, *_ in results)
    for key, found in expected.items():
        if all_rows:
            found = [
                match._replace(labels=match.labels[:length])
                for match in found
                for length in range(bool(match.labels), len(match.labels) + 1)
            ]
        measured = [[measure(match) for measure in MEASURES.values()] for match in found]
        assert [row[all_rows:][: len(MEASURES)] for _, k, *row in results if k == key] == measured
