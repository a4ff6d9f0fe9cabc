"""The library of atomic values on its own. The W3C's suite, in tests/suites, tests it at large."""

import math
import pickle
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

from spex import EvaluationError
from spex.plan import atomic
from spex.plan.atomic import Date, DateTime, Duration, Total, Untyped, call
from spex_rewriter.functions import FUNCTIONS, LATER_FUNCTIONS

NEED_NODES = {"last", "position", "id", "local-name", "namespace-uri", "name", "lang"}
NEED_NODES |= {"root", "path", "has-children"}
BIG = 1234567890123456789
LEAP_DAY, NOON = Date.parse("2024-02-29"), DateTime.parse("2024-02-29T12:00:00.5-05:00")
SAMPLES = ["a", Untyped("1"), True, BIG, Decimal("-1.5"), -0.0, math.inf, LEAP_DAY, NOON]
SAMPLES += [Duration(-1), math.nan, 10**400]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("+", (Decimal("0.1"), Decimal("0.2")), 0.1 + 0.2),
        ("+", ((), 1), math.nan),
        ("*", (("2", "x"), True), 2.0),
        ("idiv", (-7, 2), -3),
        ("-", (LEAP_DAY, Date.parse("2023-12-31")), Duration.parse("P60D")),
        ("+", (LEAP_DAY, Duration.parse("PT47H")), Date.parse("2024-03-01")),
        ("=", (Untyped(str(BIG)), (BIG - 1, BIG + 1)), False),
        ("=", (Untyped(f" 0{BIG}.0"), BIG), True),
        ("=", ((*range(100_000),), (*range(100_000, 200_000),)), False),
        ("=", ((math.nan, 1.0), (math.nan, 2.0)), False),
        ("=", (Untyped("0.1"), Decimal("0.1")), True),
        ("=", (Untyped("false"), True), True),
        ("<", (Untyped("9"), Untyped("10")), True),
        ("<", (Untyped("9"), "10"), True),
        ("<", (Untyped("2023-12-31"), "2024-01-01"), True),
        ("<", (Untyped("2024-02-29T18:00:00+02:00"), NOON), True),
        ("lt", (Untyped("9"), Untyped("10")), False),
        ("eq", ((), 1), ()),
        ("to", (Untyped("2"), 3.0), (2, 3)),
        ("sum", ((Decimal(f"{10**40}.1"), 1),), Decimal(f"{10**40 + 1}.1")),
        ("sum", ((0.1, 0.2, Untyped("0.3")),), 0.6),
        ("avg", ((1, 2),), Decimal("1.5")),
        ("max", ((1, 2.5, 3),), 3.0),
        ("min", ((1, math.nan, 0),), math.nan),
        ("max", (("b", "a"),), "b"),
        ("round", (Decimal("1.125"), 2), Decimal("1.13")),
        ("round-half-to-even", (Decimal("18.15"), 1), Decimal("18.2")),
        ("round", (-0.4,), -0.0),
        ("round", (5, -(10**9)), 0),
        ("sort", ((2, math.nan, Decimal(1)),), (math.nan, Decimal(1), 2)),
        ("distinct-values", ((1, 1.0, "1", Untyped("1"), True),), (1, "1", True)),
        ("seconds-from-dateTime", (NOON,), Decimal("0.5")),
        ("year-from-date", (Untyped("-12000-01-01"),), -12000),
        ("substring", ((12345, 6), "2", 2), "23"),
        ("castable", ("2023-02-29", "xs:date"), False),
    ],
)
def test_answers(name, arguments, expected):
    assert repr(call(name, *arguments)) == repr(
        expected if type(expected) is tuple else (expected,)
    )


def test_every_function_answers_or_names_a_code():
    table = FUNCTIONS | LATER_FUNCTIONS
    arities = {name: len(table[name].parameters) for name in table.keys() - NEED_NODES}
    arities |= dict.fromkeys(("+", "*", "div", "idiv", "mod", "=", "<", "eq", "lt", "to", "||"), 2)
    values = [*SAMPLES, (), tuple(SAMPLES)]
    for name, arity in arities.items():
        for first in values:
            for other in values if arity > 1 else [None]:
                try:
                    items = call(name, *[first, other, other, ""][:arity])
                except EvaluationError as error:
                    assert error.code in str(error)
                else:
                    assert all(atomic.pack(item) for item in items)


def test_an_error_quotes_the_value_and_survives_pickling():
    with pytest.raises(
        EvaluationError, match=r"'31\.12\.2024' is no xs:date.*2024-12-31"
    ) as caught:
        call("xs:date", Untyped("31.12.2024"))
    assert pickle.loads(pickle.dumps(caught.value)).code == "FORG0001"


def test_packing_keeps_type_and_value():
    assert repr([atomic.unpack(atomic.pack(each)) for each in SAMPLES]) == repr(SAMPLES)


def test_times_become_those_of_python():
    assert atomic.to_python(LEAP_DAY) == date(2024, 2, 29)
    assert atomic.to_python(NOON) == datetime(2024, 2, 29, 17, 0, 0, 500000, UTC)
    assert atomic.to_python(Duration.parse("-P1DT1S")) == -timedelta(1, 1)


@pytest.mark.parametrize("name", ["sum", "avg", "min", "max"])
def test_totals_merge(name):
    items = (3, Decimal("0.25"), -1, 0.5)
    for cut in range(5):
        left, right = Total(name), Total(name)
        left.of(items[:cut]), right.of(items[cut:])
        left.merge(right)
        assert repr(left.result()) == repr(call(name, items))
