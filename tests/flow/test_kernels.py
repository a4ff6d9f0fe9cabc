"""The native loops over columns beside their twins in Python."""

from fractions import Fraction
from math import isfinite

from hypothesis import given
from hypothesis import strategies as st

from spex.flow import kernels
from spex.flow.kernels import IN_PYTHON

VALUES = st.none() | st.integers() | st.text(max_size=3) | st.floats() | st.tuples(st.integers())


@given(st.lists(st.tuples(st.sampled_from(["a", 1, 1.0, None]), VALUES, st.integers(-3, 3))))
def test_twins_agree(rows):
    keys, values, times = ([row[at] for row in rows] for at in range(3))
    for name, *arguments in [
        ("has_null", values),
        ("without_nan", values),
        ("is_sorted", times),
        ("is_sorted", range(len(rows))),
        ("weights", rows),
    ]:
        assert getattr(kernels, name)(*arguments) == IN_PYTHON[name](*arguments)
    native, twin = (each(keys, values) for each in (kernels.grouped, IN_PYTHON["grouped"]))
    assert list(native.items()) == list(twin.items())


@given(st.lists(st.floats() | st.floats(0, 1) | st.integers()))
def test_condensed_terms_have_the_same_sum(terms):
    def exactly(numbers):
        special = sorted(repr(each) for each in numbers if not isfinite(each))
        return special, sum(map(Fraction, filter(isfinite, numbers)))

    for condensed in (kernels.condensed, IN_PYTHON["condensed"]):
        assert exactly(condensed(terms)) == exactly(terms)
