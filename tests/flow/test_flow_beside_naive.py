"""Random scripts give what the naive evaluator gives, however they are cut and scheduled."""

from collections import Counter
from random import Random

from hypothesis import given, note
from hypothesis import strategies as st

from spex.flow.schedulers import Chain
from tests.flow import naive, scripts
from tests.flow.running import Arbitrary, Simulation

_DECLARATIONS = """
    CREATE STREAM r (k TEXT, v INTEGER, ts TIMESTAMP) ORDER BY ts SLACK {};
    CREATE STREAM s (k TEXT, v INTEGER, ts TIMESTAMP) ORDER BY ts SLACK {};
    CREATE TABLE t (k TEXT, v INTEGER);
"""


def _run(script, inputs, random=None, **limits):
    if random is None:
        run = Simulation(script)
    else:
        scheduler = random.choice([Arbitrary(random), Chain()])
        run = Simulation(
            script, scheduler, capacity=random.choice([1, 2, 50]), batch_size=3, **limits
        )
        for box in run.graph.wiring.boxes:
            box.operator.most_tuples = random.choice([1, 2, 100])
    waiting = {name: list(records) for name, records in inputs.items()}
    while random and waiting:
        name, count = random.choice(list(waiting)), random.randint(1, 4)
        run.offer(name, *waiting[name][:count])
        del waiting[name][:count]
        if not waiting[name]:
            del waiting[name]
            run.program.input_named(name).inlet.close()
        for _ in range(random.choice([0, 3, 100])):
            run.graph.step()
        if random.random() < 0.02:
            run.reload()
    for name, records in waiting.items():
        run.offer(name, *records)
    run.end()
    return run.results


@given(st.data(), scripts.records(), scripts.records(), st.lists(scripts.ROWS, max_size=4))
def test_random_scripts(data, r, s, table):
    views = []
    drawn = data.draw(st.lists(scripts.queries(1, views), min_size=1, max_size=2))
    slacks = data.draw(st.tuples(st.integers(0, 2), st.integers(0, 2)))
    script = _DECLARATIONS.format(*slacks) + "\n".join([*views, *(f"{text};" for text, _ in drawn)])
    note(script)
    inputs = {
        "t": table,
        "r": [(*row, time / naive.SECOND) for time, row in r],
        "s": [(*row, time / naive.SECOND) for time, row in s],
    }
    streams = {"r": naive.in_order(r, slacks[0]), "s": naive.in_order(s, slacks[1])}

    results = _run(script, inputs)

    for (_, query), found in zip(drawn, results, strict=True):
        has_signs = not query.mode and not query.only_grows
        expected = [
            (time / naive.SECOND, *row, *["-+"[sign > 0]] * has_signs)
            for time, row, sign in naive.results_of(query, streams, table)
        ]
        assert Counter(found) == Counter(expected)
        assert [result[0] for result in found] == [result[0] for result in expected]
    assert _run(script, inputs, Random(data.draw(st.integers(0, 1000)))) == results
    spilled = _run(script, inputs, Random(len(script)), max_memory=1)
    assert list(map(Counter, spilled)) == list(map(Counter, results))
