"""Exact sums, and totals that are taken in parts, beside fractions."""

import math
import pickle
import random
import struct
from functools import reduce

import pytest

import spex
from spex.engine import Total
from spex.options import Delivery, Reading
from spex.plan import compile_query
from tests.engines.running import ENGINES, finish, start
from tests.native.scan.recording import pieces
from tests.oracle import OF_NUMBERS

LARGEST, SMALLEST = 1.7976931348623157e308, 5e-324
CASES = [
    [],
    [-0.0],
    [-0.0, 0.0],
    [0.0, -0.0],
    [0.1, 0.2, 0.3],
    [0.1] * 3,
    [1e100, 1.0, -1e100, 1e-100],
    [2.0**53, 1.0],
    [2.0**53, 1.0, 1e-300],
    [2.0**53 + 2, 1.0, -1e-300],
    [LARGEST, LARGEST],
    [-LARGEST, -LARGEST, LARGEST],
    [LARGEST, 2.0**970, -SMALLEST],
    [LARGEST, 2.0**969, 2.0**969],
    [LARGEST, LARGEST, -math.inf],
    [math.inf, 0.1, 0.2, -math.inf],
    [0.1, 0.2, math.nan, 1.0],
    [1.0, 1e-20, -SMALLEST, -1e-20, -1.0],
    [1e300, 1.0, 9 * SMALLEST, -1e300, -1.0, 0.0],
]


def random_numbers(rng):
    def any_double():
        (number,) = struct.unpack("d", rng.randbytes(8))
        return number if math.isfinite(number) else 0.0

    scale = 2.0 ** rng.randint(-1070, 1000)
    kinds = [any_double, lambda: rng.randint(-999, 99_999) / 100, lambda: rng.random() * scale]
    draws = rng.sample(kinds, rng.randint(1, 3))
    numbers = [rng.choice(draws)() for _ in range(rng.randint(1, 12))]
    return numbers + [-number for number in numbers if rng.random() < 0.4]


def records(numbers):
    texts = (repr(number).replace("inf", "1e999") for number in numbers)
    return [f'<g><a k="{text}">{text}</a></g>'.encode() for text in texts]


def expected(numbers):
    """As text, which tells -0 from 0 and makes NaN equal."""
    answers = {name: repr(function(numbers)) for name, function in OF_NUMBERS.items()}
    return answers | {"count": repr(float(len(numbers)))}


def answers_of(total):
    return {name: repr(total.answer(name)) for name in (*OF_NUMBERS, "count")}


def samples(engine):
    rng = random.Random(1)
    return CASES + [random_numbers(rng) for _ in range(300 if engine == "native" else 10)]


@pytest.mark.parametrize(
    "nodes", ["//a", "/r/g/a/@k", "//g[../z]/a", "//a[following::z]/text()", "//z/preceding::a"]
)
def test_aggregates_are_exact_until_they_are_rounded_once(engine, nodes):
    queries = {name: spex.compile(f"{name}({nodes})", engine=engine) for name in expected([])}
    of_nodes = ENGINES[engine](compile_query(nodes))
    for numbers in samples(engine):
        document = b"".join([b"<r>", *records(numbers), b"<z/></r>"])
        found = {name: repr(query.evaluate(document)) for name, query in queries.items()}
        assert found == expected(numbers), numbers
        run = of_nodes.start(Reading(), Delivery("total"), print)
        assert finish(run, *pieces(document, 17 + len(numbers) ** 2)) == []
        assert answers_of(run.take_total()) == found, numbers


def test_a_sum_that_is_shared_does_not_change_afterwards(engine):
    numbers = [0.1, 0.2, 0.3, 1e-40, 0.7, 1e40, -1e40, 0.9]
    document = b"".join([b"<r>", *records(numbers), b"</r>"])
    columns = {"before:float": "sum(preceding::a)", "after:float": "sum(following-sibling::g/a)"}
    rows = spex.rows("//g", document, columns, engine=engine)
    assert [tuple(row.values()) for row in rows] == [
        (math.fsum(numbers[:at]), math.fsum(numbers[at + 1 :])) for at in range(len(numbers))
    ]


def test_totals_of_parts_merge_in_any_order(engine):
    rng = random.Random(2)
    for numbers in samples(engine):
        run, parts = start(engine, "//g[a]/a", format="total"), []
        run.feed(b"<r>")
        for record in records(numbers):
            run.feed(record)
            assert run.is_at_rest() == ENGINES[engine].can_resume
            if rng.random() < 0.4:
                parts.append(pickle.loads(pickle.dumps(run.take_total())))
        parts += run.take_total(), run.take_total()
        assert parts[-1] == Total()
        rng.shuffle(parts)
        assert answers_of(reduce(Total.merged, parts)) == expected(numbers), numbers
        assert run.results() == len(numbers)


@pytest.mark.parametrize(("strict", "answer"), [(False, "1135.0"), (True, "nan")])
def test_a_total_reads_numbers_as_its_query_does(engine, strict, answer):
    document = b"<r><a>1<a>2</a>3</a><a> 1e3 </a><a>1<!--c-->0</a></r>"
    query = compile_query("sum(//a)", strict=strict)
    whole = ENGINES[engine](query).start(Reading(), Delivery(), print)
    part = ENGINES[engine](query.total[1]).start(Reading(), Delivery("total"), print)
    finish(part, document)
    assert repr(part.take_total().answer("sum")) == repr(finish(whole, document)) == answer


def test_a_total_that_waits_is_small_and_not_at_rest(engine):
    run = start(engine, "//a[following::z]", format="total", max_memory=20_000)
    run.feed(b"<r>" + b"<a>0.1</a>" * 1000)
    assert not run.is_at_rest()
    assert run.take_total() == Total()
    run.feed(b"<z/>")
    assert run.take_total().answer("sum") == 100
