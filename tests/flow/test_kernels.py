"""The native loops over columns beside their twins in Python."""

from array import array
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
        ("steps", times),
        ("steps", array("q", times)),
        ("steps", range(len(rows))),
        ("weights", rows),
    ]:
        assert getattr(kernels, name)(*arguments) == IN_PYTHON[name](*arguments)
    floats = array("d", [each if isinstance(each, float) else 0 for each in values])
    assert list(kernels.without_nan(floats)) == IN_PYTHON["without_nan"](floats)
    for column in (values, floats, array("q", times)):
        native, twin = (each(keys, column) for each in (kernels.grouped, IN_PYTHON["grouped"]))
        assert repr([(key, list(group)) for key, group in native.items()]) == repr([*twin.items()])


@given(st.lists(st.floats() | st.floats(0, 1) | st.integers()))
def test_condensed_terms_have_the_same_sum(terms):
    def exactly(numbers):
        special = sorted(repr(each) for each in numbers if not isfinite(each))
        return special, sum(map(Fraction, filter(isfinite, numbers)))

    for condensed in (kernels.condensed, IN_PYTHON["condensed"]):
        for column in (terms, array("d", terms)):
            assert exactly(condensed(column)) == exactly(column)
